// Package portable holds the mask kernel's routines in plain Go, for a CPU or a build that has no others.
// They are also the readable twins of those in assembly.
//
// A mask is eight words of 64 rows. Within a word, row r is bit r/8 of byte r%8, so that transposing
// the bits of eight masks gives eight words of consecutive rows.
package portable

import (
	"unsafe"

	"github.com/windrowml/windrow/boost/kernel/internal/isa"
	"github.com/windrowml/windrow/boost/kernel/internal/masks"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

const (
	wordRows = 64
	maskCost = 5.5
)

// Set describes the kernel.
func Set() isa.Set {
	return isa.Set{Name: "portable", MaskCost: maskCost, Masks: &masks.Routines{
		VectorRows: 1, Narrow: masks.Convert[float64, float32], Widen: masks.Convert[float32, float64],
		Inputs32:   masks.Inputs[float32]{LayOut: layOut[float32], Fill: fill[float32]},
		Inputs64:   masks.Inputs[float64]{LayOut: layOut[float64], Fill: fill[float64]},
		JoinRanges: joinRanges, JoinPairs: joinPairs, FindLeaves: findLeaves, MatchSets: matchSets, ReadLevels: readLevels,
		Sums32: masks.Sums[float32]{AppendTable: appendTable[float32], Add: addLeaves[float32]},
		Sums64: masks.Sums[float64]{AppendTable: appendTable[float64], Add: addLeaves[float64]},
	}}
}

type words [plan.BlockRows / wordRows]uint64

func wordsOf(m *plan.Mask) *words { return (*words)(unsafe.Pointer(m)) }

func at(all []plan.Mask, r plan.Ref) *words {
	return (*words)(unsafe.Pointer(stage.At(&wordsOf(&all[0])[0], uint32(r))))
}

// transpose swaps bit j of word i with bit i of word j, within every byte.
func transpose(w *words) {
	const nibbles, pairs, bits = 0x0f0f0f0f0f0f0f0f, 0x3333333333333333, 0x5555555555555555
	w0, w4 := swap(w[0], w[4], 4, nibbles)
	w2, w6 := swap(w[2], w[6], 4, nibbles)
	w0, w2 = swap(w0, w2, 2, pairs)
	w4, w6 = swap(w4, w6, 2, pairs)
	w1, w5 := swap(w[1], w[5], 4, nibbles)
	w3, w7 := swap(w[3], w[7], 4, nibbles)
	w1, w3 = swap(w1, w3, 2, pairs)
	w5, w7 = swap(w5, w7, 2, pairs)
	w[0], w[1] = swap(w0, w1, 1, bits)
	w[2], w[3] = swap(w2, w3, 1, bits)
	w[4], w[5] = swap(w4, w5, 1, bits)
	w[6], w[7] = swap(w6, w7, 1, bits)
}

func swap(low, high uint64, distance uint, selector uint64) (uint64, uint64) {
	change := (low>>distance ^ high) & selector
	return low ^ change<<distance, high ^ change
}
