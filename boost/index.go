package boost

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/windrowml/windrow/internal/derived"
	"github.com/windrowml/windrow/internal/reuse"
)

// index is a Table as a cuckoo hash. A key is in one of two slots, so a look-up reads both and
// has no branch to mispredict.
type index struct {
	parts []derived.Part
	keys  []uint64
	// entries holds Absent, then Values.
	entries []float32
	width   int

	slots []slot
	// A key's slots are the top bits of its products with the two factors.
	factors [2]uint64
	shift   uint
}

// slot says where a key's entry starts. An empty one says 0, which is Absent.
type slot struct {
	key   uint64
	entry uint32
}

// indexSeed is random so that no file can choose keys that collide.
var indexSeed = rand.Uint64()

func newIndex(t *derived.Table, features []Feature) (index, error) {
	width := len(t.Absent)
	if width == 0 || len(t.Parts) == 0 || len(t.Values) != width*len(t.Keys) || len(t.Values) > MaxNodes {
		return index{}, fmt.Errorf("it has %d parts, and %d values for %d keys of %d", len(t.Parts), len(t.Values), len(t.Keys), width)
	}
	for _, p := range t.Parts {
		switch {
		case p.Feature < 0 || p.Feature >= len(features):
			return index{}, fmt.Errorf("it reads feature %d, but the model has %d features", p.Feature, len(features))
		case p.Kind >= derived.PartKinds, p.Kind == derived.HashPart && !features[p.Feature].Hashed, math.IsNaN(p.Operand):
			return index{}, fmt.Errorf("it cannot read feature %d as a part of kind %d", p.Feature, p.Kind)
		}
	}
	if len(slices.Compact(slices.Sorted(slices.Values(t.Keys)))) < len(t.Keys) {
		return index{}, errors.New("it has a key twice")
	}
	x := index{parts: slices.Clone(t.Parts), keys: append([]uint64(nil), t.Keys...), entries: slices.Concat(t.Absent, t.Values), width: width}
	const triesPerSize = 8
	for r, try := rand.NewPCG(indexSeed, 0), 0; ; try++ {
		size := bits.Len(uint(len(t.Keys)*5/2+1)) + try/triesPerSize
		x.slots, x.factors, x.shift = reuse.Resize(x.slots, 1<<size), [2]uint64{r.Uint64() | 1, r.Uint64() | 1}, uint(64-size)
		if x.fill() {
			return x, nil
		}
	}
}

// fill reports whether every key found a slot.
func (x *index) fill() bool {
	const mostEvictions = 100
	clear(x.slots)
	for i, key := range x.keys {
		homeless, at := slot{key, uint32((i + 1) * x.width)}, key*x.factors[0]>>x.shift
		for evictions := 0; homeless.entry != 0; evictions++ {
			if evictions > mostEvictions {
				return false
			}
			homeless, x.slots[at] = x.slots[at], homeless
			at ^= homeless.key*x.factors[0]>>x.shift ^ homeless.key*x.factors[1]>>x.shift // its other slot
		}
	}
	return true
}

// find replaces each key with where its entry starts.
func (x *index) find(keys []uint64) {
	slots, first, second, shift := x.slots, x.factors[0], x.factors[1], x.shift&63
	for i, key := range keys {
		a, b := slots[key*first>>shift], slots[key*second>>shift]
		keys[i] = uint64(a.entry)*truth(a.key == key) | uint64(b.entry)*truth(b.key == key)
	}
}

// truth compiles to no branch.
func truth(holds bool) uint64 {
	if holds {
		return 1
	}
	return 0
}

// table shares the index's memory.
func (x *index) table() derived.Table {
	return derived.Table{Parts: x.parts, Keys: x.keys, Absent: x.entries[:x.width], Values: x.entries[x.width:]}
}
