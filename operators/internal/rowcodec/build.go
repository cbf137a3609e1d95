package rowcodec

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

var errDamaged = errors.New("a stored row does not fit its columns")

// Builder collects stored rows into a record. It reuses its buffers, and is of no more use after an error.
type Builder struct {
	schema  *arrow.Schema
	layouts map[int][]int
	columns []*builder
	rows    int
}

// NewBuilder takes a result of [Schema], and the [Columns] of each layout by its number.
func NewBuilder(schema *arrow.Schema, layouts map[int][]int) *Builder {
	return &Builder{schema: schema, layouts: layouts, columns: newBuilders(schema.Fields())}
}

// Len returns the number of rows since the last record.
func (b *Builder) Len() int { return b.rows }

// Append adds a row.
func (b *Builder) Append(row []byte) error {
	layout, n := binary.Uvarint(row)
	targets, known := b.layouts[int(layout)]
	if n <= 0 || !known {
		return errDamaged
	}
	row = row[n:]
	filled := 0
	for _, target := range targets {
		value, rest, ok := cutValue(row)
		if !ok || target >= 0 && !b.columns[target].append(value) {
			return errDamaged
		}
		if row = rest; target >= 0 {
			filled++
		}
	}
	if b.rows++; filled < len(b.columns) {
		for _, c := range b.columns {
			if c.length < b.rows {
				c.append(nil)
			}
		}
	}
	return nil
}

// NewRecord returns the rows, or nil for none, and starts anew.
func (b *Builder) NewRecord(mem memory.Allocator) arrow.Record {
	if b.rows == 0 {
		return nil
	}
	columns := make([]arrow.Array, len(b.columns))
	for i, c := range b.columns {
		data := c.newData(mem)
		columns[i] = array.MakeFromData(data)
		defer columns[i].Release()
		data.Release()
	}
	rows := b.rows
	b.rows = 0
	return array.NewRecord(b.schema, columns, int64(rows))
}

// cutValue returns nil for a null.
func cutValue(from []byte) (value, rest []byte, ok bool) {
	length, n := binary.Uvarint(from)
	switch {
	case n <= 0 || length > uint64(len(from)-n)+1:
		return nil, nil, false
	case length == 0:
		return nil, from[n:], true
	}
	end := n + int(length) - 1
	return from[n:end], from[end:], true
}

// builder is one growing array.
type builder struct {
	dataType arrow.DataType
	id       arrow.Type
	// width is the bytes of a value of fixed width, or the items of a list of fixed size.
	width       int
	offsetWidth int
	children    []*builder

	length, nulls         int
	valid, offsets, bytes []byte
}

func newBuilders(fields []arrow.Field) []*builder {
	builders := make([]*builder, len(fields))
	for i, f := range fields {
		b := &builder{dataType: f.Type, id: f.Type.ID()}
		switch t := f.Type.(type) {
		case *arrow.FixedSizeListType:
			b.width = int(t.Len())
		case arrow.FixedWidthDataType:
			b.width = t.BitWidth() / 8
		case *arrow.LargeStringType, *arrow.LargeBinaryType, *arrow.LargeListType:
			b.offsetWidth = 8
		case *arrow.StringType, *arrow.BinaryType, *arrow.ListType, *arrow.MapType:
			b.offsetWidth = 4
		}
		if nested, ok := f.Type.(arrow.NestedType); ok {
			b.children = newBuilders(nested.Fields())
		}
		b.offsets, builders[i] = make([]byte, b.offsetWidth), b
	}
	return builders
}

func appendBit(bits []byte, at int, set bool) []byte {
	if at%8 == 0 {
		bits = append(bits, 0)
	}
	if set {
		bits[at/8] |= 1 << (at % 8)
	}
	return bits
}

func (b *builder) append(value []byte) (ok bool) {
	b.valid = appendBit(b.valid, b.length, value != nil)
	if b.length++; value == nil {
		b.nulls++
	}
	switch b.id {
	case arrow.NULL:
		return value == nil
	case arrow.BOOL:
		b.bytes = appendBit(b.bytes, b.length-1, len(value) > 0 && value[0] != 0)
		return true
	case arrow.STRUCT:
		return b.appendParts(value, len(b.children))
	case arrow.FIXED_SIZE_LIST:
		return b.appendParts(value, b.width)
	case arrow.LIST, arrow.LARGE_LIST, arrow.MAP:
		for len(value) > 0 {
			var item []byte
			if item, value, ok = cutValue(value); !ok || !b.children[0].append(item) {
				return false
			}
		}
		return b.appendOffset(b.children[0].length)
	}
	if value == nil {
		b.bytes = append(b.bytes, make([]byte, b.width)...)
	} else {
		b.bytes = append(b.bytes, value...)
	}
	if b.offsetWidth > 0 {
		return b.appendOffset(len(b.bytes))
	}
	return len(b.bytes) == b.length*b.width
}

// appendParts fills the children of a value that has a fixed number of parts, even when it is null.
func (b *builder) appendParts(value []byte, count int) bool {
	for i := range count {
		var part []byte
		ok := true
		if value != nil {
			part, value, ok = cutValue(value)
		}
		if !ok || !b.children[i%len(b.children)].append(part) {
			return false
		}
	}
	return true
}

func (b *builder) appendOffset(end int) bool {
	if b.offsetWidth == 8 {
		b.offsets = binary.LittleEndian.AppendUint64(b.offsets, uint64(end))
		return true
	}
	b.offsets = binary.LittleEndian.AppendUint32(b.offsets, uint32(end))
	return end <= math.MaxInt32
}

func (b *builder) newData(mem memory.Allocator) arrow.ArrayData {
	contents := [][]byte{b.valid}
	if b.offsetWidth > 0 {
		contents = append(contents, b.offsets)
	}
	if _, nested := b.dataType.(arrow.NestedType); !nested && b.id != arrow.NULL {
		contents = append(contents, b.bytes)
	}
	buffers := make([]*memory.Buffer, len(contents))
	for i, content := range contents {
		if i == 0 && (b.nulls == 0 || b.id == arrow.NULL) {
			continue
		}
		buffers[i] = memory.NewResizableBuffer(mem)
		defer buffers[i].Release()
		buffers[i].Resize(len(content))
		copy(buffers[i].Bytes(), content)
	}
	children := make([]arrow.ArrayData, len(b.children))
	for i, child := range b.children {
		children[i] = child.newData(mem)
		defer children[i].Release()
	}
	data := array.NewData(b.dataType, b.length, buffers, children, b.nulls, 0)
	b.length, b.nulls, b.valid, b.offsets, b.bytes = 0, 0, b.valid[:0], b.offsets[:b.offsetWidth], b.bytes[:0]
	return data
}
