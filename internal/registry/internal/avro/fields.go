package avro

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/registry/internal/mapping"
)

// fieldStep reads one field of a record. Most of a model's inputs are doubles, and a call costs more than reading one,
// so those are read in the record's own loop. Anything else, such as a null or a fault, is left to read.
type fieldStep struct {
	read step
	// doubles is nil unless the field may be a double, and is wanted by this float64 column alone.
	doubles *column.Column
	// tag is the byte that names the double in a union, and tagSize is 0 if there is no union.
	tag     byte
	tagSize int
}

func newFieldStep(read step, n *node, w *mapping.Want) fieldStep {
	const oneByteBranches = 64
	s := fieldStep{read: read}
	if w.Column == nil || w.Column.Kind != column.Float64 || len(w.Children) > 0 {
		return s
	}
	if at := slices.IndexFunc(n.branches, func(b *node) bool { return b.encoding == double }); at >= 0 && at < oneByteBranches {
		s.doubles, s.tag, s.tagSize = w.Column, byte(2*at), 1
	} else if n.encoding == double {
		s.doubles = w.Column
	}
	return s
}

func (r *reader) fields(steps []fieldStep) {
	rest := r.b[r.i:]
	for i := range steps {
		s := &steps[i]
		if size := s.tagSize + 8; s.doubles != nil && len(rest) >= size && (s.tagSize == 0 || rest[0] == s.tag) {
			s.doubles.AppendFloat(math.Float64frombits(binary.LittleEndian.Uint64(rest[s.tagSize:])))
			rest = rest[size:]
			continue
		}
		r.i = len(r.b) - len(rest)
		s.read(r)
		rest = r.b[r.i:]
	}
	r.i = len(r.b) - len(rest)
}
