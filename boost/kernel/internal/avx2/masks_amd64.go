//go:build !noasm

package avx2

import (
	"github.com/windrowml/windrow/boost/kernel/internal/masks"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
)

const (
	vectorRows = 32 // rows in a vector of bytes
	halfRows   = plan.BlockRows / 2
	// Up to this many thresholds, comparing every row with every one is faster than searching.
	maxCompared32, maxCompared64 = 64, 40
	// A byte shuffle chooses among a page of leaves. Past these many pages, plain loads are faster.
	pageLeaves, maxPages32, maxPages64 = 16, 8, 2
)

var maskRoutines = masks.Routines{
	VectorRows: vectorRows, Narrow: narrow, Widen: widen,
	Inputs32: (&masks.Climb[float32]{
		PartRows: halfRows, MaxCompared: maxCompared32, CompareAll: compareAll32, Search: search32, Scatter: scatter, Accumulate: accumulate,
	}).Inputs(),
	Inputs64: (&masks.Climb[float64]{
		PartRows: halfRows, MaxCompared: maxCompared64, CompareAll: compareAll64, Search: search64, Scatter: scatter, Accumulate: accumulate,
	}).Inputs(),
	JoinRanges: joinRanges, JoinPairs: joinPairs, FindLeaves: findLeaves, MatchSets: matchSets, ReadLevels: readLevels,
	Sums32: masks.Sums[float32]{AppendTable: tables[float32](maxPages32), Add: addLeaves32, Place: place[float32]},
	Sums64: masks.Sums[float64]{AppendTable: tables[float64](maxPages64), Add: addLeaves64, Place: place[float64]},
}

// tables stores few values as pages, each XORed with the one before, so that XORing all pages up to
// a leaf's own gives its value. It stores more values as a plain array.
func tables[T masks.Float](maxPages int) func([]byte, []T) ([]byte, int) {
	return func(tables []byte, values []T) ([]byte, int) {
		if len(values) > maxPages*pageLeaves {
			return append(tables, masks.Bytes(values)...), 0
		}
		start, page := len(tables), pageLeaves*masks.SizeOf[T]()
		tables, pages := masks.AppendPages(tables, values, pageLeaves)
		for i := len(tables) - 1; i >= start+page; i-- {
			tables[i] ^= tables[i-page]
		}
		return tables, pages
	}
}

// place follows from shuffles staying within 128-bit lanes: each vector of sums holds rows of both.
func place[T masks.Float](row int) int {
	const laneBytes = 16
	run := laneBytes / masks.SizeOf[T]()
	return row&^(vectorRows-1) + row%laneBytes/run*2*run + row%vectorRows/laneBytes*run + row%run
}
