package arrowio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/arrowio/internal/columnar"
)

// WriteOptions adjusts a Writer. FormatOf gives the first two for a path.
type WriteOptions struct {
	Format      Format
	Compression Compression
	// Columns names the columns to write, in order. The default is all.
	Columns []string
	// CSV's NoHeader is for adding to a file that has its header.
	CSV CSVOptions
	// Allocator provides the Arrow writers' working memory. The default is Arrow's.
	Allocator memory.Allocator
}

// Writer writes a file or a stream. It is for one goroutine at a time, except for NewEncoder. Once a write has
// failed, every call returns that error.
type Writer struct {
	selection
	out      *output
	template *Encoder // for text; never used to encode, so that any goroutine may copy it
	encoder  *Encoder
	text     []byte
	records  columnar.Writer // for the other formats
	closed   bool
}

// NewWriter returns a writer for records of the given schema. It never closes dst.
func NewWriter(dst io.Writer, schema *arrow.Schema, opts WriteOptions) (*Writer, error) {
	w := &Writer{}
	var err error
	if w.selection, err = newSelection(schema, opts.Columns); err != nil {
		return nil, err
	}
	if w.out, err = newOutput(dst, opts.Compression); err != nil {
		return nil, err
	}
	switch format := cmp.Or(opts.Format, JSON); format {
	case JSON, CSV, TSV:
		if w.template, err = NewEncoder(format, schema, EncodeOptions{Columns: opts.Columns, CSV: opts.CSV}); err != nil {
			return nil, err
		}
		if w.encoder = w.NewEncoder(); format != JSON && !opts.CSV.NoHeader {
			err = w.WriteEncoded(append(w.template.csv.AppendHeader(nil, w.output.Fields()), '\n'))
		}
	case Arrow:
		w.records = columnar.NewStreamWriter(w.out, w.output, orDefault(opts.Allocator))
	case ArrowFile:
		w.records, err = columnar.NewFileWriter(w.out, w.output, orDefault(opts.Allocator))
	case Parquet:
		w.records, err = columnar.NewParquetWriter(w.out, w.output)
	default:
		err = fmt.Errorf("unknown format %q", format)
	}
	if err != nil {
		return nil, err
	}
	return w, nil
}

// NewEncoder returns an encoder whose AppendRecord makes what WriteEncoded takes, or nil if the format is not text.
func (w *Writer) NewEncoder() *Encoder {
	if w.template == nil {
		return nil
	}
	encoder := *w.template
	return &encoder
}

// WriteEncoded writes whole lines that one of the writer's encoders made.
func (w *Writer) WriteEncoded(lines []byte) error {
	if w.template == nil {
		return errors.New("only text formats are encoded apart from writing")
	}
	_, err := w.out.Write(lines)
	return err
}

// Write writes a record's rows.
func (w *Writer) Write(rec arrow.Record) (err error) {
	if w.out.err != nil || rec.NumRows() == 0 {
		return w.out.err
	}
	if w.records == nil {
		if w.text, err = w.encoder.AppendRecord(w.text[:0], rec); err != nil {
			return err
		}
		return w.WriteEncoded(w.text)
	}
	selected, err := w.record(rec)
	if err != nil {
		return err
	}
	defer selected.Release()
	return w.out.fail(w.records.Write(selected))
}

// Flush passes what is buffered to the destination. For text, the destination then holds a complete file, compressed
// or not, which may later be cut at this point and added to. Parquet keeps its open row group, and like the Arrow
// formats is complete only after Close.
func (w *Writer) Flush() error { return w.out.flush() }

// Close finishes the file.
func (w *Writer) Close() error {
	if w.closed {
		return nil
	}
	w.closed = true
	if w.records != nil {
		_ = w.out.fail(w.records.Close()) // flush returns it
	}
	err := w.out.flush()
	w.out.err = cmp.Or(err, fs.ErrClosed)
	return err
}
