package arrowio_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/arrowio"
)

func checkedAllocator(t testing.TB) memory.Allocator {
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	t.Cleanup(func() { mem.AssertSize(t, 0) })
	return mem
}

// fieldsOf parses "name:type name:type".
func fieldsOf(t testing.TB, text string) (fields []arrow.Field) {
	for entry := range strings.FieldsSeq(text) {
		name, typeName, _ := strings.Cut(entry, ":")
		field, err := arrowio.ParseField(name, typeName)
		require.NoError(t, err)
		fields = append(fields, field)
	}
	return fields
}

func schemaOf(t testing.TB, text string) *arrow.Schema {
	return arrow.NewSchema(fieldsOf(t, text), nil)
}

func describe(schema *arrow.Schema) string {
	var entries []string
	for _, field := range schema.Fields() {
		entries = append(entries, field.Name+":"+arrowio.TypeName(field))
	}
	return strings.Join(entries, " ")
}

func newDecoder(t testing.TB, format arrowio.Format, schema string) *arrowio.Decoder {
	d, err := arrowio.NewDecoder(format, schemaOf(t, schema), arrowio.DecodeOptions{Allocator: checkedAllocator(t)})
	require.NoError(t, err)
	return d
}

func recordOf(t testing.TB, schema, json string) arrow.Record {
	d := newDecoder(t, arrowio.JSON, schema)
	_, err := d.Append([]byte(json))
	require.NoError(t, err)
	rec := d.NewRecord()
	t.Cleanup(rec.Release)
	return rec
}

func encode(t testing.TB, format arrowio.Format, rec arrow.Record, opts arrowio.EncodeOptions) string {
	e, err := arrowio.NewEncoder(format, rec.Schema(), opts)
	require.NoError(t, err)
	text, err := e.AppendRecord(nil, rec)
	require.NoError(t, err)
	return string(text)
}

// consume returns the record as JSON lines, and releases it.
func consume(t testing.TB, rec arrow.Record) string {
	defer rec.Release()
	return encode(t, arrowio.JSON, rec, arrowio.EncodeOptions{})
}

func write(t testing.TB, name string, records ...arrow.Record) []byte {
	var out bytes.Buffer
	opts := arrowio.WriteOptions{Allocator: checkedAllocator(t)}
	opts.Format, opts.Compression = arrowio.FormatOf(name)
	w, err := arrowio.NewWriter(&out, records[0].Schema(), opts)
	require.NoError(t, err)
	for _, rec := range records {
		require.NoError(t, w.Write(rec))
		require.NoError(t, w.Flush())
	}
	require.NoError(t, w.Close())
	return out.Bytes()
}

// reading is all that a reader gave.
type reading struct {
	schema        string
	rows          string // JSON lines, with each bad record in its place as "! line data: error"
	notes, absent []string
	err           error
}

func read(t testing.TB, src io.Reader, name string, opts arrowio.ReadOptions) (got reading) {
	opts.Allocator = checkedAllocator(t)
	r, err := arrowio.NewReader(t.Context(), src, name, opts)
	if err != nil {
		return reading{err: err}
	}
	defer func() { require.NoError(t, r.Close()) }()
	var rows strings.Builder
	for {
		chunk, err := r.Next(t.Context())
		if err != nil {
			if !errors.Is(err, io.EOF) {
				got.err = err
			}
			got.schema, got.rows, got.notes, got.absent = describe(r.Schema()), rows.String(), r.Notes(), r.Absent()
			return got
		}
		rec, bad := chunk.Decode()
		require.True(t, r.Schema().Equal(rec.Schema()))
		for row, line := range strings.SplitAfter(consume(t, rec), "\n") {
			for ; len(bad) > 0 && bad[0].Row == row; bad = bad[1:] {
				fmt.Fprintf(&rows, "! %d %#q: %v\n", bad[0].Line, bad[0].Data, bad[0].Err)
			}
			rows.WriteString(line)
		}
		require.Empty(t, bad)
	}
}
