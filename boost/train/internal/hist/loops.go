package hist

import (
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/internal/trees/bins"
	"github.com/windrowml/windrow/internal/trees/grow"
)

// The loops in this file define the results of their twins in assembly.

const (
	// passFeatures is the most features that one pass over a block of rows serves.
	passFeatures = 8
	// lookAhead is how many entries ahead a row is prefetched. That many must follow a block in
	// memory, and name rows that exist.
	lookAhead = 24
)

// entry is a row to be added up.
type entry struct {
	sum grow.Sum
	row int
}

func listEntriesGo(dst []entry, rows []int32, pairs []loss.Pair, scale grow.Scale) {
	for i, row := range rows {
		dst[i] = entry{scale.Fix(pairs[row]), int(row)}
	}
}

func sumRowsGo(rows []int32, pairs []loss.Pair, scale grow.Scale) (sum grow.Sum) {
	for _, row := range rows {
		sum = sum.Plus(scale.Fix(pairs[row]))
	}
	return sum
}

// addRows adds each entry to a slot of each feature. starts has the features' first slots, and
// codes a row of as many codes after another.
func addRows[C bins.Code](dst histogram, starts []int, codes []C, entries []entry) {
	passes := (len(starts) + passFeatures - 1) / passFeatures
	for pass := 0; pass < passes && len(entries) > 0; pass++ {
		from, to := len(starts)*pass/passes, len(starts)*(pass+1)/passes
		addPass(dst, starts[from:to], codes[from:], len(starts), len(starts)-1-from, entries)
	}
}

func addPassGo[C bins.Code](dst histogram, starts []int, codes []C, stride int, entries []entry) {
	for _, e := range entries {
		for i, code := range codes[e.row*stride:][:len(starts)] {
			slot := &dst[starts[i]+int(code)]
			*slot = slot.Plus(e.sum)
		}
	}
}

func add(dst, src histogram) {
	for i, sum := range src[:len(dst)] {
		dst[i] = dst[i].Plus(sum)
	}
}

func subtractGo(dst, src histogram) {
	for i, sum := range src[:len(dst)] {
		dst[i] = dst[i].Minus(sum)
	}
}

// separate moves the rows that go left to the front, and counts them. codes begins at row first,
// and sides has 1 for each code that goes right.
func separate[C bins.Code](rows, spare []int32, codes []C, first int32, sides []uint8) int32 {
	done, right := separateMost(rows, spare, codes, first, sides)
	// Each row is written to both sides and kept on one, as a branch would often be mispredicted.
	for i := done; i < len(rows); i++ {
		row := rows[i]
		rows[i-right], spare[right] = row, row
		right += int(sides[codes[row-first]])
	}
	copy(rows[len(rows)-right:], spare)
	return int32(len(rows) - right)
}
