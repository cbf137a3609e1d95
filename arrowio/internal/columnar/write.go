package columnar

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/compute"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/pqarrow"
)

// A row group is held in memory until it is full, so its size is set in values rather than rows.
const rowGroupValues = 2 << 20

// Writer writes records of one schema.
type Writer interface {
	Write(arrow.Record) error
	Close() error
}

// NewStreamWriter writes Arrow's stream format.
func NewStreamWriter(dst io.Writer, schema *arrow.Schema, mem memory.Allocator) Writer {
	return ipc.NewWriter(dst, ipc.WithSchema(schema), ipc.WithAllocator(mem))
}

// NewFileWriter writes Arrow's file format.
func NewFileWriter(dst io.Writer, schema *arrow.Schema, mem memory.Allocator) (Writer, error) {
	schema = plainSchema(schema, false)
	w, err := ipc.NewFileWriter(&positioned{Writer: dst}, ipc.WithSchema(schema), ipc.WithAllocator(mem))
	if err != nil {
		return nil, err
	}
	return &plainWriter{schema: schema, write: w.Write, close: w.Close}, nil
}

// NewParquetWriter writes Parquet with Snappy pages. Its buffers are the garbage collector's.
func NewParquetWriter(dst io.Writer, schema *arrow.Schema) (_ Writer, err error) {
	defer reportPanic(&err)
	schema = plainSchema(schema, true)
	for _, field := range schema.Fields() {
		if _, err := pqarrow.ToParquet(arrow.NewSchema([]arrow.Field{field}, nil), nil, pqarrow.DefaultWriterProps()); err != nil {
			return nil, fmt.Errorf("column %q: %s cannot be written to Parquet", field.Name, field.Type)
		}
	}
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy),
		parquet.WithMaxRowGroupLength(int64(max(1024, rowGroupValues/max(1, schema.NumFields())))))
	w, err := pqarrow.NewFileWriter(schema, dst, properties, pqarrow.DefaultWriterProps())
	if err != nil {
		return nil, err
	}
	return &plainWriter{schema: schema, write: w.WriteBuffered, close: w.Close}, nil
}

// reportPanic must be deferred. The Parquet library panics on some failed writes.
func reportPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("writing: %v", cause)
	}
}

// plainSchema replaces dictionaries by their values. For Parquet it also swaps zones, since the library marks a
// timestamp as an instant if its zone is UTC or none, and as a local time if it has any other.
func plainSchema(schema *arrow.Schema, forParquet bool) *arrow.Schema {
	fields := schema.Fields()
	for i, field := range fields {
		if dictionary, ok := field.Type.(*arrow.DictionaryType); ok {
			fields[i].Type = dictionary.ValueType
		}
		if t, ok := fields[i].Type.(*arrow.TimestampType); ok && forParquet {
			swapped := &arrow.TimestampType{Unit: t.Unit, TimeZone: "UTC"}
			if t.TimeZone == "" {
				swapped.TimeZone = "Etc/GMT"
			}
			fields[i].Type = swapped
		}
	}
	return arrow.NewSchema(fields, nil)
}

// plainWriter replaces dictionary columns by their values, for formats that allow no new dictionary with each batch.
type plainWriter struct {
	schema *arrow.Schema
	write  func(arrow.Record) error
	close  func() error
}

func (w *plainWriter) Write(rec arrow.Record) (err error) {
	defer reportPanic(&err)
	columns := make([]arrow.Array, rec.NumCols())
	for i, c := range rec.Columns() {
		if dictionary, ok := c.(*array.Dictionary); ok {
			if c, err = compute.TakeArray(context.Background(), dictionary.Dictionary(), dictionary.Indices()); err != nil {
				return fmt.Errorf("column %q: %w", rec.ColumnName(i), err)
			}
			defer c.Release()
		}
		if want := w.schema.Field(i).Type; !arrow.TypeEqual(c.DataType(), want) {
			data := array.NewData(want, c.Len(), c.Data().Buffers(), nil, c.NullN(), c.Data().Offset())
			defer data.Release()
			c = array.MakeFromData(data)
			defer c.Release()
		}
		columns[i] = c
	}
	plain := array.NewRecord(w.schema, columns, rec.NumRows())
	defer plain.Release()
	return w.write(plain)
}

func (w *plainWriter) Close() (err error) {
	defer reportPanic(&err)
	return w.close()
}

// positioned answers the only Seek that the file writer makes, which asks where it is, so that a pipe will do.
type positioned struct {
	io.Writer
	position int64
}

func (p *positioned) Write(b []byte) (int, error) {
	n, err := p.Writer.Write(b)
	p.position += int64(n)
	return n, err
}

func (p *positioned) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekCurrent {
		return 0, errors.ErrUnsupported
	}
	return p.position, nil
}
