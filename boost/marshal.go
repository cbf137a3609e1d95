package boost

import (
	"encoding/binary"
	"math"
)

// The stored form is the magic text, the version, and then the fields in the order in which
// MarshalBinary writes them. A count is a uvarint, a number is a little-endian float64, and a text
// or a list starts with its length. It has no checksum: the file that holds it has.
const (
	storedMagic   = "WREN"
	storedVersion = 1
)

// The bits of a stored node's first byte.
const (
	storedLeaf = 1 << iota
	storedCategorical
	storedMissingLeft
	storedZeroMissing
	storedFlagsEnd
)

// MarshalBinary returns the ensemble's stored form, which [Unmarshal] reads in every later release.
func (e *Ensemble) MarshalBinary() ([]byte, error) {
	w := encoder(storedMagic)
	w.count(storedVersion)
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
		w.count(len(f.Categories))
		for _, name := range f.Categories {
			w.text(name)
		}
	}
	w.count(len(e.trees))
	for i := range e.trees {
		w.tree(&e.trees[i])
	}
	return w, nil
}

type encoder []byte

func (w *encoder) count(n int)      { *w = binary.AppendUvarint(*w, uint64(n)) }
func (w *encoder) number(x float64) { *w = binary.LittleEndian.AppendUint64(*w, math.Float64bits(x)) }

func (w *encoder) text(s string) {
	w.count(len(s))
	*w = append(*w, s...)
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
		w.count(bit(n.IsLeaf(), storedLeaf) | bit(n.Categorical, storedCategorical) |
			bit(n.MissingLeft, storedMissingLeft) | bit(n.ZeroMissing, storedZeroMissing))
		w.number(n.Cover)
		if n.IsLeaf() {
			w.count(int(n.LeafID))
			w.numbers(t.values[n.start:n.end])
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

func bit(set bool, value int) int {
	if set {
		return value
	}
	return 0
}
