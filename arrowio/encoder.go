package arrowio

import (
	"bytes"
	"errors"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"

	"github.com/windrowml/windrow/internal/render"
)

// EncodeOptions adjusts an Encoder.
type EncodeOptions struct {
	// Columns names the columns to write, in order. The default is all.
	Columns []string
	CSV     CSVOptions
}

// Encoder writes rows as JSON, CSV, TSV or Arrow streams. It is for one goroutine.
type Encoder struct {
	format Format
	selection
	keys []string
	csv  render.CSV

	bound arrow.Record // only compared, never read, so it needs no reference
	row   render.Cell
}

// NewEncoder returns an encoder for records of the given schema.
func NewEncoder(format Format, schema *arrow.Schema, opts EncodeOptions) (*Encoder, error) {
	if !format.IsText() && format != Arrow {
		return nil, notForMessages(format)
	}
	selected, err := newSelection(schema, opts.Columns)
	if err := errors.Join(err, opts.CSV.check()); err != nil {
		return nil, err
	}
	csv := render.CSV{Separator: opts.CSV.SeparatorFor(format), DecimalComma: opts.CSV.DecimalComma, AllowFormulas: opts.CSV.AllowFormulas}
	return &Encoder{format: format, selection: selected, keys: render.Keys(selected.output.Fields()), csv: csv}, nil
}

// AppendRow appends row i of rec as one message, with no line end. It is fastest when a record's rows come together.
func (e *Encoder) AppendRow(dst []byte, rec arrow.Record, i int) ([]byte, error) {
	if rec != e.bound {
		if e.format == Arrow {
			row := rec.NewSlice(int64(i), int64(i+1))
			defer row.Release()
			return e.appendStream(dst, row)
		}
		if err := e.bind(rec); err != nil {
			return dst, err
		}
	}
	return e.row(dst, i), nil
}

// AppendRecord appends every row of rec as a line, with no header, or for Arrow as one stream.
func (e *Encoder) AppendRecord(dst []byte, rec arrow.Record) ([]byte, error) {
	if e.format == Arrow {
		return e.appendStream(dst, rec)
	}
	if err := e.bind(rec); err != nil {
		return dst, err
	}
	for i := range int(rec.NumRows()) {
		dst = append(e.row(dst, i), '\n')
	}
	return dst, nil
}

func (e *Encoder) bind(rec arrow.Record) error {
	columns, err := e.columns(rec)
	if err != nil {
		return err
	}
	if e.bound = rec; e.format == JSON {
		e.row = render.Object(e.keys, columns)
	} else {
		e.row = e.csv.Row(columns)
	}
	return nil
}

func (e *Encoder) appendStream(dst []byte, rec arrow.Record) ([]byte, error) {
	selected, err := e.record(rec)
	if err != nil {
		return dst, err
	}
	defer selected.Release()
	out := bytes.NewBuffer(dst)
	w := ipc.NewWriter(out, ipc.WithSchema(e.output))
	if err := errors.Join(w.Write(selected), w.Close()); err != nil {
		return dst, err
	}
	return out.Bytes(), nil
}

// AppendText appends one cell as plain text, as for a Kafka key or header: strings and bytes as they are, numbers
// and times as in JSON but without quotes, nested values as JSON, and nothing for null.
func AppendText(dst []byte, col arrow.Array, i int) []byte { return render.AppendText(dst, col, i) }
