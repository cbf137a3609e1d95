package columnar

import (
	"encoding/binary"

	"github.com/windrowml/windrow/internal/column"
)

// Field numbers in the tables of Arrow's Message.fbs and Schema.fbs.
const (
	messageHeaderType = 1
	messageHeader     = 2
	messageBodyLength = 3
	schemaFields      = 1
	schemaMetadata    = 2
	fieldChildren     = 5
	fieldMetadata     = 6
)

// table is a table in a flatbuffer. Its methods panic on a position outside the buffer.
type table struct {
	buf []byte
	pos int
}

func (t table) uint32At(pos int) int { return int(binary.LittleEndian.Uint32(t.buf[pos:])) }

func (t table) follow(pos int) table { return table{t.buf, pos + t.uint32At(pos)} }

// field returns the position of a field's value, or 0 if it is left out.
func (t table) field(number int) int {
	vtable := t.buf[t.pos-int(int32(t.uint32At(t.pos))):]
	if slot := 4 + 2*number; slot < int(binary.LittleEndian.Uint16(vtable)) {
		if offset := int(binary.LittleEndian.Uint16(vtable[slot:])); offset != 0 {
			return t.pos + offset
		}
	}
	return 0
}

// vector returns the position and length of a vector of tables.
func (t table) vector(number int) (first, length int) {
	pos := t.field(number)
	if pos == 0 {
		return 0, 0
	}
	pos = t.follow(pos).pos
	return pos + 4, t.uint32At(pos)
}

// fieldsFit checks the counts in a schema or field, by which the library allocates. Each entry takes four bytes of
// the buffer at least, which gives the budget.
func (t table) fieldsFit(children, metadata, depth int, budget *int) bool {
	first, n := t.vector(children)
	_, pairs := t.vector(metadata)
	if *budget -= n + pairs; *budget < 0 || depth > column.MaxDepth {
		return false
	}
	for i := range n {
		if !t.follow(first+4*i).fieldsFit(fieldChildren, fieldMetadata, depth+1, budget) {
			return false
		}
	}
	return true
}
