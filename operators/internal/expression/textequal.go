package expression

import (
	"encoding/binary"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/scalar"
)

// columnIsOneOf is the quick way for the commonest test of text, that of a string column against a few constants. It
// reads the column where it lies. It returns nil for any other operands.
func (c *compiler) columnIsOneOf(column *node, constants ...*node) *node {
	if len(column.path) != 1 || c.schema.Field(column.path[0]).Type.ID() != arrow.STRING || len(constants) > fewEnoughToScan {
		return nil
	}
	var wanted []string
	for _, n := range constants {
		text, ok := known[string](n)
		if !ok {
			return nil
		}
		wanted = append(wanted, text)
	}
	defer c.enter(nil, nil)()
	n := c.add(typeOf[bool](), loadColumn(column.path, func(v *vector, a arrow.Array, from int) {
		var data []byte
		if buffer := a.Data().Buffers()[2]; buffer != nil {
			data = buffer.Bytes()
		}
		v.values.blank(v.length)
		for _, text := range wanted {
			markEqual(bytesOf(valuesOf[bool](v)), a.(*array.String).ValueOffsets()[from:], data, text)
		}
	}))
	n.origin = column.origin
	return n
}

// markEqual sets the marks of the values that equal text, and leaves the others as they are.
func markEqual(marks []byte, offsets []int32, data []byte, text string) {
	quick := 0
	if len(text) <= 8 {
		for quick = len(marks); quick > 0 && int(offsets[quick-1])+8 > len(data); {
			quick--
		}
		markEqualWords(marks[:quick], offsets, data, scalar.Load8(bytesIn(text), 0), int32(len(text)))
	}
	for i := quick; i < len(marks); i++ {
		if string(data[offsets[i]:offsets[i+1]]) == text {
			marks[i] = 1
		}
	}
}

// markEqualWords has no branch that depends on a value. Eight bytes must follow the start of each.
func markEqualWords(marks []byte, offsets []int32, data []byte, word uint64, length int32) {
	mask, start := ^uint64(0)>>(64-8*length), offsets[0]
	for i, end := range offsets[1:][:len(marks)] {
		var same byte
		if at := int(uint32(start)); (binary.LittleEndian.Uint64(data[at:at+8:len(data)])^word)&mask|uint64(uint32((end-start)^length)) == 0 {
			same = 1
		}
		marks[i], start = marks[i]|same, end
	}
}
