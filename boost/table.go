package boost

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/go-faster/city"
)

// Table derives features from others, as CatBoost's counters do. A row's parts make a key, and the
// key's entry holds one value for each of the table's features.
type Table struct {
	Parts []Part
	// Keys are made by [NextKey]. Values has one entry for each, as long as Absent.
	Keys   []uint64
	Values []float32
	// Absent is the entry of every other key. Its length is the number of features derived.
	Absent []float32
}

// Part is what one input adds to a [Table]'s key.
type Part struct {
	Feature int
	Kind    PartKind
	Operand float64
}

// PartKind says how a value x becomes a part of a key.
type PartKind uint8

// The kinds of part. A test gives 1 or 0. Values are rounded as for a split, unless they are hashes.
const (
	HashPart       PartKind = iota // x, a hash, with its sign extended; a missing one is in no key
	NumberPart                     // NumberBits(x)
	EqualPart                      // x == Operand
	AbovePart                      // x > Operand
	AboveOrNaNPart                 // x > Operand, or x is missing
	partKinds
)

// NextKey adds a part to a key, which starts at 0.
func NextKey(key, part uint64) uint64 {
	const multiplier = 0x4906BA494954CB65
	return multiplier * (key + multiplier*part)
}

// NumberBits is the same for numbers that are equal, and for every NaN.
func NumberBits(x float64) uint64 {
	switch {
	case math.IsNaN(x):
		return math.MaxUint64
	case x == 0:
		return 0
	}
	return math.Float64bits(x)
}

// HashCategory returns the value that stands for a name in a [Feature] that is Hashed.
func HashCategory(name []byte) float64 { return float64(int32(city.CH64(name))) }

// Sources lists, in order and once each, the inputs that get the credit for a table's features. As in
// CatBoost, those that are only tested get none, unless the table has no others.
func (t *Table) Sources() []int {
	var sources, tested []int
	for _, part := range t.Parts {
		if part.Kind == HashPart || part.Kind == NumberPart {
			sources = append(sources, part.Feature)
		} else {
			tested = append(tested, part.Feature)
		}
	}
	if sources == nil {
		sources = tested
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

func (t *Table) clone() Table {
	return Table{slices.Clone(t.Parts), slices.Clone(t.Keys), slices.Clone(t.Values), slices.Clone(t.Absent)}
}

// index is a Table with open addressing, which is several times faster than a map.
type index struct {
	parts []Part
	keys  []uint64
	// entries holds Absent, then Values.
	entries []float32
	width   int
	slots   []slot
	shift   uint
}

// slot is empty if its entry starts at 0, which is then the right answer too.
type slot struct {
	key   uint64
	entry uint32
}

// scatter is random so that no file can choose keys that collide.
var scatter = rand.Uint64() | 1

func newIndex(t *Table, features []Feature) (index, error) {
	width := len(t.Absent)
	if width == 0 || len(t.Parts) == 0 || len(t.Values) != width*len(t.Keys) || len(t.Values) > MaxNodes {
		return index{}, fmt.Errorf("it has %d parts, and %d values for %d keys of %d", len(t.Parts), len(t.Values), len(t.Keys), width)
	}
	for _, p := range t.Parts {
		switch {
		case p.Feature < 0 || p.Feature >= len(features):
			return index{}, fmt.Errorf("it reads feature %d, but the model has %d features", p.Feature, len(features))
		case p.Kind >= partKinds, p.Kind == HashPart && !features[p.Feature].Hashed, math.IsNaN(p.Operand):
			return index{}, fmt.Errorf("it cannot read feature %d as a part of kind %d", p.Feature, p.Kind)
		}
	}
	size := bits.Len(uint(3*len(t.Keys) + 1))
	x := index{
		parts: slices.Clone(t.Parts), keys: append([]uint64(nil), t.Keys...), entries: slices.Concat(t.Absent, t.Values),
		width: width, slots: make([]slot, 1<<size), shift: uint(64 - size),
	}
	for i, key := range t.Keys {
		s := x.find(key)
		if s.entry != 0 {
			return index{}, errors.New("it has a key twice")
		}
		*s = slot{key, uint32((i + 1) * width)}
	}
	return x, nil
}

func (x *index) find(key uint64) *slot {
	for at := (key ^ key>>32) * scatter >> (x.shift & 63); ; at++ {
		if s := &x.slots[at&uint64(len(x.slots)-1)]; s.key == key || s.entry == 0 {
			return s
		}
	}
}

// table shares the index's memory.
func (x *index) table() Table {
	return Table{Parts: x.parts, Keys: x.keys, Absent: x.entries[:x.width], Values: x.entries[x.width:]}
}
