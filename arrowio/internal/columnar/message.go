package columnar

import (
	"errors"
	"io"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/column"
)

var (
	errNoColumn = errors.New("the message has no such column")
	errTooLong  = errors.New("the message holds over 64 million values")
)

// MessageDecoder appends messages that each hold a whole Arrow stream to a table.
type MessageDecoder struct{ Table *column.Table }

// Append adds the rows of the stream in b[start:]. After an error, the caller truncates the table.
func (d MessageDecoder) Append(b []byte, start int) *column.Error {
	in := bytesInput(b[start:])
	reader, err := OpenIPC(&in, column.MaxRecordBytes)
	values := int64(0)
	for err == nil && len(in) > 0 { // Kafka frames the message, so the end marker is optional
		var rec arrow.Record
		if rec, err = reader.Next(&in); err != nil {
			break
		}
		if values += rec.NumRows() * int64(max(1, len(d.Table.Columns))); values > column.MaxRecordBytes {
			err = errTooLong
		} else if failure := d.appendRecord(rec); failure != nil {
			return failure
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return &column.Error{Offset: -1, Cause: err}
	}
	return nil
}

func (d MessageDecoder) appendRecord(rec arrow.Record) *column.Error {
	for _, c := range d.Table.Columns {
		path, _ := Find(rec.Schema(), c.Name)
		if path == nil {
			return &column.Error{Offset: -1, Column: c.Name, Cause: errNoColumn}
		}
		appendRow := c.Cast(Extract(rec, path))
		for row := range int(rec.NumRows()) {
			if err := appendRow(row); err != nil {
				return &column.Error{Offset: -1, Column: c.Name, Cause: err}
			}
		}
	}
	d.Table.Rows += int(rec.NumRows())
	return nil
}

type bytesInput []byte

func (b *bytesInput) Peek(n int) ([]byte, error) {
	if len(*b) < n {
		return *b, io.EOF
	}
	return *b, nil
}

func (b *bytesInput) Discard(n int) { *b = (*b)[n:] }
