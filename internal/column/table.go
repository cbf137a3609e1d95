package column

import (
	"fmt"
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/recycle"
)

// Error says where and why a record could not be decoded. It never holds the record's content.
type Error struct {
	Offset int // in bytes; -1 in a binary format
	Column string
	Cause  error
}

// Span is the place of one record in a buffer.
type Span struct {
	Start, End int
	Line       int64
}

// Table is a batch under construction.
type Table struct {
	Columns []*Column
	Rows    int // finished ones; a column may hold one value more
	schema  *arrow.Schema
}

// NewTable returns an empty table.
func NewTable(schema *arrow.Schema, dates Dates) (*Table, error) {
	if schema.NumFields() > MaxColumns {
		return nil, fmt.Errorf("%d columns, over the limit of %d", schema.NumFields(), MaxColumns)
	}
	t := &Table{schema: schema}
	for _, field := range schema.Fields() {
		if len(schema.FieldIndices(field.Name)) > 1 {
			return nil, fmt.Errorf("column %q appears twice in the schema", field.Name)
		}
		c, err := New(field, dates)
		if err != nil {
			return nil, err
		}
		t.Columns = append(t.Columns, c)
	}
	return t, nil
}

// EndRow finishes a row, with null in each column that has no value for it.
func (t *Table) EndRow() {
	for _, c := range t.Columns {
		if c.Len() == t.Rows {
			c.AppendNull()
		}
	}
	t.Rows++
}

// Truncate takes back all but the first rows.
func (t *Table) Truncate(rows int) {
	for _, c := range t.Columns {
		c.Truncate(rows)
	}
	t.Rows = rows
}

// NewRecord returns the rows so far and empties the table.
func (t *Table) NewRecord(mem memory.Allocator) arrow.Record {
	arrays := make([]arrow.Array, len(t.Columns))
	for i, c := range t.Columns {
		arrays[i] = c.NewArray(mem)
	}
	rec := array.NewRecord(t.schema, arrays, int64(t.Rows))
	for _, a := range arrays {
		a.Release()
	}
	t.Truncate(0)
	return rec
}

// NewArray returns a copy of the column's values.
func (c *Column) NewArray(mem memory.Allocator) arrow.Array {
	buffers := []*memory.Buffer{c.validity(mem), c.values(mem)}
	var children []arrow.ArrayData
	switch c.Kind {
	case String, Binary:
		buffers = append(buffers, newBuffer(mem, len(c.data)))
		copy(buffers[2].Bytes(), c.data)
	case List:
		items := c.Items.NewArray(mem)
		defer items.Release()
		children = append(children, items.Data())
	}
	data := array.NewData(c.dataType, c.Len(), buffers, children, len(c.nulls), 0)
	defer data.Release()
	for _, b := range buffers {
		if b != nil {
			b.Release()
		}
	}
	return array.MakeFromData(data)
}

func newBuffer(mem memory.Allocator, size int) *memory.Buffer {
	b := memory.NewResizableBuffer(mem)
	b.ResizeNoShrink(size)
	return b
}

func (c *Column) validity(mem memory.Allocator) *memory.Buffer {
	if len(c.nulls) == 0 {
		return nil
	}
	b := newBuffer(mem, (c.Len()+7)/8)
	memory.Set(b.Bytes(), 0xff)
	for _, row := range c.nulls {
		bitutil.ClearBit(b.Bytes(), row)
	}
	return b
}

// values returns the buffer of values, or of offsets for the kinds that have them.
func (c *Column) values(mem memory.Allocator) *memory.Buffer {
	if c.Kind >= String {
		b := newBuffer(mem, 4*(c.Len()+1))
		offsets := arrow.Uint32Traits.CastFromBytes(b.Bytes())
		offsets[0] = 0
		narrow(offsets[1:], c.words)
		return b
	}
	width := c.bitWidth()
	b := newBuffer(recycle.ForNumbers(mem), (c.Len()*width+7)/8)
	switch out := b.Bytes(); {
	case c.Len() == 0:
	case width == 64:
		copy(arrow.Uint64Traits.CastFromBytes(out), c.words)
	case c.Kind == Float32:
		floats := arrow.Float32Traits.CastFromBytes(out)
		for i, w := range c.words {
			floats[i] = float32(math.Float64frombits(w))
		}
	case width == 32:
		narrow(arrow.Uint32Traits.CastFromBytes(out), c.words)
	case width == 16:
		narrow(arrow.Uint16Traits.CastFromBytes(out), c.words)
	case width == 8:
		narrow(out, c.words)
	default:
		clear(out)
		for i, w := range c.words {
			out[i/8] |= byte(w) << (i % 8)
		}
	}
	return b
}

func narrow[T uint8 | uint16 | uint32](dst []T, words []uint64) {
	for i, w := range words {
		dst[i] = T(w)
	}
}
