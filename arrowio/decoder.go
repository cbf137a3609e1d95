package arrowio

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/arrowio/internal/columnar"
	"github.com/windrowml/windrow/arrowio/internal/csvio"
	"github.com/windrowml/windrow/arrowio/internal/jsonio"
	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/render"
)

const byteOrderMark = "\xef\xbb\xbf"

var (
	errEmptyMessage = errors.New("the message is empty")
	errTooLarge     = fmt.Errorf("the record is over the limit of %d MiB", column.MaxRecordBytes>>20)
)

// DecodeError says where and why a message or a record was refused. It never holds any of the content.
type DecodeError struct {
	Offset int    // bytes from the start of the message or record, or -1 in a binary format
	Column string // empty if the fault is in no column's value
	Cause  error
}

func (e *DecodeError) Error() string {
	text := e.Cause.Error()
	if e.Column != "" {
		text = fmt.Sprintf("column %q: %s", e.Column, text)
	}
	if e.Offset >= 0 {
		text = fmt.Sprintf("byte %d: %s", e.Offset, text)
	}
	return text
}

func (e *DecodeError) Unwrap() error { return e.Cause }

// DecodeOptions adjusts a Decoder.
type DecodeOptions struct {
	// Allocator provides the memory of records. The default is Arrow's.
	Allocator memory.Allocator
	CSV       CSVOptions
	Dates     DateOptions
}

// parser is one format's way of adding the rows in b[start:] to the decoder's table.
type parser interface {
	Append(b []byte, start int) *column.Error
}

// Decoder gathers messages into batches. It is for one goroutine. It holds none of the allocator's memory, so there
// is nothing to release.
type Decoder struct {
	table  *column.Table
	parser parser
	mem    memory.Allocator
}

// NewDecoder returns a decoder of JSON, CSV, TSV or Arrow messages. CSV fields are in the schema's order; the other
// formats match columns by name and ignore the rest.
func NewDecoder(format Format, schema *arrow.Schema, opts DecodeOptions) (*Decoder, error) {
	dates, err := opts.Dates.parse()
	if err != nil {
		return nil, err
	}
	table, err := column.NewTable(schema, dates)
	if err != nil {
		return nil, err
	}
	d := &Decoder{table: table, mem: orDefault(opts.Allocator)}
	switch format {
	case JSON:
		d.parser = jsonio.NewDecoder(table)
	case CSV, TSV:
		if err := opts.CSV.check(); err != nil {
			return nil, err
		}
		dialect := csvio.Dialect{Separator: opts.CSV.SeparatorFor(format), DecimalComma: opts.CSV.DecimalComma, KeepSpaces: opts.CSV.KeepSpaces}
		header := render.CSV{Separator: dialect.Separator, AllowFormulas: true}.AppendHeader(nil, schema.Fields())
		d.parser = csvio.NewDecoder(table, dialect, inOrder(schema.NumFields()), header)
	case Arrow:
		d.parser = columnar.MessageDecoder{Table: table}
	default:
		return nil, notForMessages(format)
	}
	return d, nil
}

func notForMessages(format Format) error {
	return fmt.Errorf("%q is not a format for messages; use json, csv, tsv or arrow", format)
}

func orDefault(mem memory.Allocator) memory.Allocator {
	if mem == nil {
		return memory.DefaultAllocator
	}
	return mem
}

func inOrder(n int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	return indices
}

// Append adds the rows of one message to the batch, and returns how many: a JSON array, several lines or an Arrow
// stream can hold any number, none included. If any part is bad it adds nothing and returns a *DecodeError.
func (d *Decoder) Append(message []byte) (rows int, err error) {
	if len(message) > column.MaxRecordBytes {
		return 0, &DecodeError{Cause: errTooLarge}
	}
	start := 0
	if bytes.HasPrefix(message, []byte(byteOrderMark)) {
		start = len(byteOrderMark)
	}
	before := d.table.Rows
	if failure := d.parser.Append(message, start); failure != nil {
		d.table.Truncate(before)
		return 0, &DecodeError{Offset: failure.Offset, Column: failure.Column, Cause: failure.Cause}
	}
	if d.table.Rows == before && len(bytes.TrimSpace(message[start:])) == 0 {
		return 0, &DecodeError{Cause: errEmptyMessage}
	}
	return d.table.Rows - before, nil
}

// AppendNulls adds a row with no values.
func (d *Decoder) AppendNulls() { d.table.EndRow() }

// Truncate takes back all but the first rows of the batch, which must have that many.
func (d *Decoder) Truncate(rows int) { d.table.Truncate(rows) }

// Len returns the number of rows in the batch.
func (d *Decoder) Len() int { return d.table.Rows }

// NewRecord returns the batch and starts an empty one.
func (d *Decoder) NewRecord() arrow.Record { return d.table.NewRecord(d.mem) }
