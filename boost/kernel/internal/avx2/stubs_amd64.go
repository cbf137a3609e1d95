//go:build !noasm

package avx2

import (
	"github.com/windrowml/windrow/boost/kernel/internal/masks"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
)

// Every routine runs its loop at least once, so no slice that it loops over may be empty.

// narrow and widen convert src, whose length is a multiple of 4.

//go:noescape
func narrow(dst []float32, src []float64)

//go:noescape
func widen(dst []float64, src []float32)

// compareAll32 and compareAll64 fill one half of a rung for each threshold. rungs starts at that
// half of the first, and values holds whole vectors of rows.

//go:noescape
func compareAll32(rungs []byte, values, thresholds []float32)

//go:noescape
func compareAll64(rungs []byte, values, thresholds []float64)

// search32 and search64 find the first rung that each row is above, or else the spare mask, as a
// Ref from the ladder's first. values holds whole vectors, and keys and levels are a masks.SearchTree's.

//go:noescape
func search32(ranks []plan.Ref, values, keys []float32, levels []int)

//go:noescape
func search64(ranks []plan.Ref, values, keys []float64, levels []int)

// scatter sets each row's bit in the mask of its rank, for one half as compareAll32 does.
//
//go:noescape
func scatter(rungs []byte, ranks []plan.Ref)

// accumulate adds each rung's rows to all later rungs.
//
//go:noescape
func accumulate(rungs []plan.Mask)

// joinRanges carries out each range in turn.
//
//go:noescape
func joinRanges(masks []plan.Mask, ranges []plan.Range)

// joinPairs writes each pair's union to dst, which later pairs may refer to.
//
//go:noescape
func joinPairs(dst, masks []plan.Mask, pairs []plan.Pair)

// findLeaves writes each window's leaf numbers, for the halves that hold rows.
//
//go:noescape
func findLeaves(numbers []masks.LeafNumbers, masks []plan.Mask, ruleOuts []plan.Pair, windows []plan.Window, rows int)

// addLeaves32 and addLeaves64 add the leaves' values to sums, for rows rounded up to 64 at most.
// The lookups' tables follow each other in tables.

//go:noescape
func addLeaves32(sums []float32, numbers []masks.LeafNumbers, lookups []masks.Lookup, tables []byte, rows int)

//go:noescape
func addLeaves64(sums []float64, numbers []masks.LeafNumbers, lookups []masks.Lookup, tables []byte, rows int)
