package arrowio_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/arrowio"
)

const benchRows = 4096

// payments returns messages of an id and 10 floats. With decimals of -1, the floats have all their 17 digits.
func payments(t testing.TB, format arrowio.Format, decimals int) (*arrow.Schema, [][]byte) {
	names := strings.Fields("length width size conc conc1 asym m3_long m3_trans alpha dist")
	random := rand.New(rand.NewPCG(1, 2))
	messages := make([][]byte, benchRows)
	for i := range messages {
		text := fmt.Sprintf(`{"id":"p%d"`, random.IntN(1e7))
		if format == arrowio.CSV {
			text = fmt.Sprintf("p%d", random.IntN(1e7))
		}
		for _, name := range names {
			if text += ","; format == arrowio.JSON {
				text += `"` + name + `":`
			}
			text += strconv.FormatFloat(30+60*random.NormFloat64(), 'f', decimals, 64)
		}
		if format == arrowio.JSON {
			text += "}"
		}
		messages[i] = []byte(text)
	}
	return schemaOf(t, "id:string "+strings.Join(names, ":float64 ")+":float64"), messages
}

func BenchmarkDecode(b *testing.B) {
	for _, format := range []arrowio.Format{arrowio.JSON, arrowio.CSV} {
		for _, decimals := range []int{4, -1} {
			b.Run(fmt.Sprintf("%s/decimals=%d", format, decimals), func(b *testing.B) {
				schema, messages := payments(b, format, decimals)
				d, err := arrowio.NewDecoder(format, schema, arrowio.DecodeOptions{})
				require.NoError(b, err)
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					if _, err := d.Append(messages[i%benchRows]); err != nil {
						b.Fatal(err)
					}
					if d.Len() == 1024 {
						d.NewRecord().Release()
					}
				}
			})
		}
	}
}

func BenchmarkEncode(b *testing.B) {
	for _, dataType := range []string{"float32", "float64"} {
		b.Run(dataType, func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 2))
			var lines strings.Builder
			for range benchRows {
				fmt.Fprintf(&lines, `{"id":"p%d","prediction":%v}`, random.IntN(1e7), random.Float64())
			}
			rec := recordOf(b, "id:string prediction:"+dataType, lines.String())
			e, err := arrowio.NewEncoder(arrowio.JSON, rec.Schema(), arrowio.EncodeOptions{})
			require.NoError(b, err)
			var message []byte
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if message, err = e.AppendRow(message[:0], rec, i%benchRows); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkInferFromAll measures the first of the two readings.
func BenchmarkInferFromAll(b *testing.B) {
	for _, format := range []arrowio.Format{arrowio.JSON, arrowio.CSV} {
		_, rows := payments(b, format, 4)
		text := bytes.Repeat(append(bytes.Join(rows, []byte("\n")), '\n'), 25)
		b.Run(string(format), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				r, err := arrowio.NewReader(b.Context(), bytes.NewReader(text), "-", arrowio.ReadOptions{InferFromAll: true})
				require.NoError(b, err)
				require.NoError(b, r.Close())
			}
		})
	}
}

// BenchmarkSplit measures the part of reading that workers cannot share.
func BenchmarkSplit(b *testing.B) {
	schema, messages := payments(b, arrowio.JSON, 4)
	_, records := payments(b, arrowio.CSV, 4)
	repeat := func(rows [][]byte, separator string) string {
		return strings.Repeat(string(bytes.Join(rows, []byte(separator)))+separator, 100)
	}
	for name, text := range map[string]string{
		"lines.json": repeat(messages, "\n"), "array.json": "[" + repeat(messages, ",") + "{}]", "rows.csv": repeat(records, "\n"),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				r, err := arrowio.NewReader(context.Background(), strings.NewReader(text), name,
					arrowio.ReadOptions{Schema: schema, CSV: arrowio.CSVOptions{NoHeader: true}})
				require.NoError(b, err)
				for chunk, err := r.Next(context.Background()); err == nil; chunk, err = r.Next(context.Background()) {
					chunk.Release()
				}
				require.NoError(b, r.Close())
			}
		})
	}
}
