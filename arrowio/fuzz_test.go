package arrowio_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/arrowio"
)

// standardObjects returns the objects in text by encoding/json, and whether it holds only objects and arrays of them.
func standardObjects(text []byte) (objects []map[string]any, ok bool) {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	for n := 0; ; n++ {
		var value any
		if err := d.Decode(&value); err != nil {
			return objects, err == io.EOF && n > 0
		}
		items, isArray := value.([]any)
		if !isArray {
			items = []any{value}
		}
		for _, item := range items {
			object, isObject := item.(map[string]any)
			if !isObject {
				return nil, false
			}
			objects = append(objects, object)
		}
	}
}

var beyondStandardJSON = regexp.MustCompile(`NaN|Infinity|^\x{feff}`)

func FuzzJSONAgainstStandardLibrary(f *testing.F) {
	f.Add([]byte(`{"s":"a\u00e9\ud83d\ude00\n","x":-1.25e-3,"o":[{"k":null},true]}`))
	f.Add([]byte("[{\"x\":0.30000000000000004, \"s\":\"\"} ,{}]\n{\"x\":1,\"x\":12345678.5}"))
	f.Add([]byte("{\"o\":[\n{\"a\":\"}\"}\n]}\n{\n\"o\":\n{}}"))
	f.Add([]byte("{\"o\":\n{}}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if beyondStandardJSON.Match(text) || !utf8.Valid(text) || bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > 60 {
			return
		}
		want, valid := standardObjects(text)
		rows, err := newDecoder(t, arrowio.JSON, "").Append(text)
		require.Equal(t, valid, err == nil, err)
		if !valid {
			return
		}
		require.Len(t, want, rows)
		if json.Valid(text) { // one value, however it is laid out, is never cut in the wrong place
			file := readText(t, "x.json", string(text), arrowio.ReadOptions{Schema: schemaOf(t, "")})
			require.NoError(t, file.err)
			require.Equal(t, strings.Repeat("{}\n", rows), file.rows)
		}
		d := newDecoder(t, arrowio.JSON, "s:string x:float64")
		for range 2 { // the second time, keys are predicted
			if _, err := d.Append(text); err != nil {
				require.ErrorContains(t, err, `column "x"`)
				return
			}
		}
		rec := d.NewRecord()
		defer rec.Release()
		written, _ := standardObjects([]byte(encode(t, arrowio.JSON, rec, arrowio.EncodeOptions{})))
		for i, object := range append(want, want...) {
			if s, ok := object["s"].(string); ok || object["s"] == nil {
				require.Equal(t, object["s"], written[i]["s"])
				require.Equal(t, s, rec.Column(0).(*array.String).Value(i))
			}
			if number, ok := object["x"].(json.Number); ok {
				x, _ := number.Float64()
				require.Equal(t, math.Float64bits(x), math.Float64bits(rec.Column(1).(*array.Float64).Value(i)))
			}
		}
	})
}

func FuzzCSVAgainstStandardLibrary(f *testing.F) {
	f.Add("a,\"b\"\"\n,\"\n\n c ,\n")
	f.Fuzz(func(t *testing.T, text string) {
		standard := csv.NewReader(strings.NewReader(text))
		standard.FieldsPerRecord = 2
		want, err := standard.ReadAll()
		if err != nil || !utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00\x1f\ufeff") {
			return
		}
		text = "h,h2\n" + text + "\nend,end"
		opts := arrowio.ReadOptions{Schema: schemaOf(t, "0:string 1:string"), CSV: arrowio.CSVOptions{Separator: ',', NoHeader: true, KeepSpaces: true}}
		got, _ := standardObjects([]byte(readText(t, "x.csv", text, opts).rows))
		require.Len(t, got, len(want)+2)
		for i, row := range want {
			for position, field := range row {
				value, _ := got[i+1][strconv.Itoa(position)].(string)
				require.Equal(t, field, value)
			}
		}
	})
}

// FuzzFooter checks that a line is a row or a bad record, or else is named in a note, however the file arrives.
func FuzzFooter(f *testing.F) {
	f.Add([]byte{0, 0, 2, 3, 2, 5}, true)
	f.Add([]byte{2, 5, 3, 6, 0, 4, 2}, false)
	lines := []string{"x,1", ",1", ",", "Total,2", `"sum","3"`, "", "```", "Totally,1"}
	f.Fuzz(func(t *testing.T, picks []byte, crlf bool) {
		text, records, lastData := "a,b\nfirst,0\n", 1, 1
		for _, pick := range picks[:min(len(picks), 20)] {
			line := lines[int(pick)%len(lines)]
			if text += line + "\n"; line != "" {
				records++
			}
			if strings.HasSuffix(line, "1") || line == "```" {
				lastData = records
			}
		}
		if crlf {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		got := readText(t, "x.csv", text, arrowio.ReadOptions{})
		require.NoError(t, got.err)
		read := strings.Count(got.rows, "\n")
		require.GreaterOrEqual(t, read, lastData)
		require.Equal(t, read < records, strings.Contains(strings.Join(got.notes, ""), "skipped"), text)
	})
}

// FuzzReader looks for panics, leaks and hangs, from detection through inference to encoding.
func FuzzReader(f *testing.F) {
	rec := recordOf(f, everySchema, everyValue)
	nested := columnOf(f, arrow.StructOf(arrow.Field{Name: "a", Type: arrow.ListOf(arrow.BinaryTypes.String), Nullable: true}), `[{"a":["x"]},null]`)
	for _, name := range fileNames {
		f.Add(write(f, name, rec))
	}
	f.Add(write(f, "x.arrows", nested))
	f.Add(write(f, "x.parquet", nested))
	f.Add([]byte("sep=;\ntitle;\na;b\n1,5;2024-01-31\n;\n"))
	f.Add([]byte("```\na,b_kg\n,kg\nx,\"1,000.5 kg\"\ny,(2)\n,\nTotal,998.5\n```"))
	f.Add([]byte("// c\n```\n{\"a\":[1,],}\n```"))
	f.Add([]byte("[\n {\"a\": {\"b\": [1]}},\n {\"a\": 2}\n]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		got := read(t, bytes.NewReader(data), "-", arrowio.ReadOptions{InferFromAll: len(data)%2 == 1})
		for line := range strings.Lines(got.rows) {
			require.True(t, strings.HasPrefix(line, "! ") || json.Valid([]byte(line)), line)
		}
	})
}
