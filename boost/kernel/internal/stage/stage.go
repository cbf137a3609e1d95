// Package stage is what the strategies have in common. Each compiles a run of an ensemble's trees to
// a stage, and the stages add to the margins one after another, so the sums keep their order.
package stage

import (
	"iter"
	"unsafe"

	"github.com/windrowml/windrow/boost"
)

// MaxRows is the most rows that a stage gets at once.
const MaxRows = 512

// Trees is the run from First up to End.
type Trees struct {
	*boost.Ensemble
	First, End int
}

// All yields the trees of the run, with their index in it.
func (r Trees) All() iter.Seq2[int, *boost.Tree] {
	return func(yield func(int, *boost.Tree) bool) {
		var t boost.Tree
		for i := r.First; i < r.End; i++ {
			if t = r.Tree(i); !yield(i-r.First, &t) {
				return
			}
		}
	}
}

// Start writes the base margins if this run is the first, as no other has written any.
func (r Trees) Start(dst []float64) {
	if r.First > 0 {
		return
	}
	for output := range r.NumOutputs() {
		dst[output] = r.Base(output)
	}
	Repeat(dst, r.NumOutputs())
}

// Repeat fills dst with copies of its first n elements.
func Repeat[T any](dst []T, n int) {
	for ; n < len(dst); n *= 2 {
		copy(dst[n:], dst[:n])
	}
}

// Block is from 1 to MaxRows rows of a batch's dense columns, which have passed the ensemble's Check.
type Block struct {
	Columns     []boost.Column
	Start, Rows int
}

// Stage is a compiled run. It returns an [Add] with a work area of its own.
type Stage func() Add

// Add adds the run's leaves to a block's margins. The first run starts them.
type Add func(dst []float64, b Block)

// Float is either precision.
type Float interface{ float32 | float64 }

// At is &first[i] with no check, for the inner loops, whose indexes come from a compiled layout.
func At[T any](first *T, i uint32) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(first), uintptr(i)*unsafe.Sizeof(*first)))
}
