package boost

import (
	"encoding/binary"
	"math"
	"slices"
)

// The stored form is the magic text, the version, and then the fields in the order in which
// MarshalBinary writes them. A count is a uvarint, a number is a little-endian float64, and a text
// or a list starts with its length. It has no checksum: the file that holds it has.
// Version 2 adds linear leaves, and a tail. An ensemble that needs neither is written as version 1.
const (
	storedMagic   = "WREN"
	storedVersion = 2
)

// The bits of a stored node's first byte.
const (
	storedLeaf = 1 << iota
	storedCategorical
	storedMissingLeft
	storedZeroMissing
	storedLinear
	storedFlagsEnd
)

// MarshalBinary returns the ensemble's stored form, which [Unmarshal] reads in every later release.
func (e *Ensemble) MarshalBinary() ([]byte, error) {
	w := encoder(storedMagic)
	hasTail := e.core != nil || e.linearLeaves || len(e.classes.Names) > 0 || e.classes.Cut != 0 ||
		slices.ContainsFunc(e.features, func(f Feature) bool { return f.Hashed })
	w.count(1 + bit(hasTail, 1))
	w.text(e.info.Library)
	w.text(e.info.Version)
	w.text(e.info.Objective)
	w.number(e.info.Parameter)
	w.count(bit(e.info.Classifier, 1))
	w.count(max(0, e.info.Rounds))
	w.count(max(0, e.info.SavedRounds))
	w.count(int(e.inputs))
	w.count(int(e.sums))
	w.count(bit(e.lowestCode < 0, 1))
	w.count(int(e.link.Kind))
	w.number(e.link.Scale)
	w.numbers(e.base)
	w.numbers(e.weights)
	w.count(len(e.features))
	for _, f := range e.features {
		w.text(f.Name)
		w.texts(f.Categories)
	}
	w.count(len(e.trees))
	for i := range e.trees {
		w.tree(&e.trees[i])
	}
	if hasTail {
		w.tail(e)
	}
	return w, nil
}

func (w *encoder) tail(e *Ensemble) {
	for _, f := range e.features {
		w.count(bit(f.Hashed, 1))
	}
	w.texts(e.classes.Names)
	w.count(bit(e.classes.Text, 1))
	w.number(e.classes.Cut)
	if w.count(bit(e.isolation != nil, 1)); e.isolation != nil {
		w.number(e.isolation.Offset)
	}
	w.count(len(e.tables))
	for i := range e.tables {
		t := e.tables[i].table()
		w.count(len(t.Parts))
		for _, part := range t.Parts {
			w.count(part.Feature)
			w.count(int(part.Kind))
			w.number(part.Operand)
		}
		w.count(len(t.Keys))
		for _, key := range t.Keys {
			w.word(key)
		}
		w.floats(t.Values)
		w.floats(t.Absent)
	}
}

type encoder []byte

func (w *encoder) count(n int)      { *w = binary.AppendUvarint(*w, uint64(n)) }
func (w *encoder) word(x uint64)    { *w = binary.LittleEndian.AppendUint64(*w, x) }
func (w *encoder) number(x float64) { w.word(math.Float64bits(x)) }

func (w *encoder) text(s string) {
	w.count(len(s))
	*w = append(*w, s...)
}

func (w *encoder) texts(list []string) {
	w.count(len(list))
	for _, s := range list {
		w.text(s)
	}
}

func (w *encoder) floats(values []float32) {
	w.count(len(values))
	for _, x := range values {
		*w = binary.LittleEndian.AppendUint32(*w, math.Float32bits(x))
	}
}

func (w *encoder) numbers(values []float64) {
	w.count(len(values))
	for _, x := range values {
		w.number(x)
	}
}

func (w *encoder) tree(t *Tree) {
	w.count(t.output)
	w.count(len(t.nodes))
	for _, n := range t.nodes {
		isLinear := n.IsLeaf() && t.linearAt(&n) != nil
		w.count(bit(n.IsLeaf(), storedLeaf) | bit(isLinear, storedLinear) | bit(n.Categorical, storedCategorical) |
			bit(n.MissingLeft, storedMissingLeft) | bit(n.ZeroMissing, storedZeroMissing))
		w.number(n.Cover)
		if n.IsLeaf() {
			w.count(int(n.LeafID))
			if w.numbers(t.values[n.start:n.end]); isLinear {
				w.linearLeaf(t.linearAt(&n))
			}
			continue
		}
		w.count(int(n.Feature))
		w.count(int(n.Right))
		if !n.Categorical {
			w.number(n.Threshold)
			continue
		}
		w.count(int(n.end - n.start))
		for _, code := range t.codes[n.start:n.end] {
			w.count(int(code))
		}
	}
}

func (w *encoder) linearLeaf(l *LinearLeaf) {
	w.number(l.Constant)
	w.count(len(l.Terms))
	for _, term := range l.Terms {
		w.count(term.Feature)
		w.number(term.Weight)
	}
}

func bit(set bool, value int) int {
	if set {
		return value
	}
	return 0
}
