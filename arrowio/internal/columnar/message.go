package columnar

import (
	"errors"
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/arrowio/internal/column"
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

// Find returns the field numbers that lead to a column, through structs if its name has dots, or nil.
func Find(schema *arrow.Schema, name string) ([]int, arrow.DataType) {
	if found := schema.FieldIndices(name); found != nil {
		return found[:1], schema.Field(found[0]).Type
	}
	for i, field := range schema.Fields() {
		n := len(field.Name)
		if parent, ok := field.Type.(*arrow.StructType); ok && len(name) > n && name[:n+1] == field.Name+"." {
			if path, dataType := Find(arrow.NewSchema(parent.Fields(), nil), name[n+1:]); path != nil {
				return append([]int{i}, path...), dataType
			}
		}
	}
	return nil, nil
}

// Extract returns the array at path, null wherever a struct above it is. It is borrowed from rec, whose memory must
// be the garbage collector's.
func Extract(rec arrow.Record, path []int) arrow.Array {
	a := rec.Column(path[0])
	for _, i := range path[1:] {
		parent := a.(*array.Struct)
		if a = parent.Field(i); parent.NullN() == 0 || a.DataType().ID() == arrow.NULL {
			continue
		}
		data := a.Data()
		validity := make([]byte, (data.Offset()+a.Len()+7)/8)
		for row := range parent.Len() {
			bitutil.SetBitTo(validity, data.Offset()+row, parent.IsValid(row) && a.IsValid(row))
		}
		buffers := append([]*memory.Buffer{memory.NewBufferBytes(validity)}, data.Buffers()[1:]...)
		masked := array.NewData(a.DataType(), a.Len(), buffers, data.Children(), array.UnknownNullCount, data.Offset())
		if dictionary, ok := a.(*array.Dictionary); ok {
			masked.SetDictionary(dictionary.Dictionary().Data())
		}
		a = array.MakeFromData(masked)
	}
	return a
}

type bytesInput []byte

func (b *bytesInput) Peek(n int) ([]byte, error) {
	if len(*b) < n {
		return *b, io.EOF
	}
	return *b, nil
}

func (b *bytesInput) Discard(n int) { *b = (*b)[n:] }
