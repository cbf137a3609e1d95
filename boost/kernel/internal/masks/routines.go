// Package masks runs a [plan.Plan] with the [Routines] of some instruction set. It holds what those
// share: the layout of ladders and leaves, the work area, and the order of the steps.
//
// The routines check no bounds. They read the caller's columns only in whole vectors of rows that
// exist, and otherwise work in an area sized from the plan. Rows past the end of a batch hold
// leftovers, which is safe because any bits at all lead to some leaf of the tree.
package masks

import (
	"unsafe"

	"github.com/windrowml/windrow/boost/kernel/internal/plan"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

// Float is either precision.
type Float = stage.Float

// SizeOf is the size of a number in bytes.
func SizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// SumRows is the multiple to which Sums.Add may round the number of rows up.
const SumRows = 64

// Routines is an instruction set's part of the kernel. None is given an empty slice to loop over.
// The order of the rows within a mask is theirs to choose.
type Routines struct {
	// VectorRows divides SumRows. Columns are padded to a multiple of it.
	VectorRows int
	// Narrow and Widen convert src, whose length is a multiple of 4.
	Narrow   func(dst []float32, src []float64)
	Widen    func(dst []float64, src []float32)
	Inputs32 Inputs[float32]
	Inputs64 Inputs[float64]
	// JoinRanges carries out each range in turn.
	JoinRanges func(masks []plan.Mask, ranges []plan.Range)
	// JoinPairs writes each pair's union to dst, which later pairs may refer to.
	JoinPairs func(dst, masks []plan.Mask, pairs []plan.Pair)
	// FindLeaves writes each window's leaf numbers, for at least so many rows.
	FindLeaves func(numbers []LeafNumbers, masks []plan.Mask, ruleOuts []plan.Pair, windows []plan.Window, rows int)
	Sums32     Sums[float32]
	Sums64     Sums[float64]

	// The rest may be nil.

	// MatchSets writes the masks of a [plan.Sets], for at least so many rows.
	MatchSets func(dst []plan.Mask, classes *Classes, tables []byte, pages, rows int)
	// ReadLevels is FindLeaves for oblivious trees.
	ReadLevels func(numbers []LeafNumbers, masks []plan.Mask, levels []plan.Levels, rows int)
}

// Shortcuts says which of the optional routines there are.
func (r *Routines) Shortcuts() plan.Shortcuts {
	return plan.Shortcuts{Sets: r.MatchSets != nil, Levels: r.ReadLevels != nil}
}

// Classes holds each row's class, and room for MatchSets to keep a byte for each row on each page.
type Classes struct {
	Rows  [plan.BlockRows]byte
	Spare [plan.MaxClasses / plan.PageClasses][plan.BlockRows]byte
}

// Inputs turns a column into the rungs of its ladder.
type Inputs[T Float] struct {
	// LayOut arranges descending thresholds for Fill. It may return them as they are, or a [SearchTree].
	LayOut func(thresholds []T) (keys []T, levels []int)
	// Fill writes one rung for each threshold, and may spoil the mask after the last, and ranks.
	Fill func(rungs []plan.Mask, values, keys []T, levels []int, ranks *Ranks)
}

// Ranks is room for one number a row.
type Ranks [plan.BlockRows]plan.Ref

// LeafNumbers holds each row's leaf in one window.
type LeafNumbers [plan.BlockRows]byte

// Sums turns leaf numbers into sums.
type Sums[T Float] struct {
	// AppendTable stores up to 256 values for Add, and returns the Pages of their Lookup.
	AppendTable func(tables []byte, values []T) (_ []byte, pages int)
	// Add adds each lookup's values in turn. Their tables follow each other in tables.
	Add func(sums []T, numbers []LeafNumbers, lookups []Lookup, tables []byte, rows int)
	// Place says where among SumRows sums Add keeps that of each row. Nil means in order.
	Place func(row int) int
}

// Lookup is a [plan.Lookup] for assembly. Places and sizes are in bytes.
type Lookup struct {
	Numbers, Sums uint32
	// Pages is zero if the table is a plain array of values.
	Pages, Size uint32
}
