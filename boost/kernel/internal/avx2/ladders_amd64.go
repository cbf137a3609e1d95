//go:build !noasm

package avx2

import (
	"math"
	"slices"
	"unsafe"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
)

const (
	// nodeKeys is the number of thresholds in a node of a search tree.
	nodeKeys = 16
	// Up to this many thresholds, comparing every row with every one is faster than searching.
	// It is no less than nodeKeys, as the search needs a level below its root.
	maxCompared32, maxCompared64 = 64, 40
)

// ladders is the first half of the kernel, in the ensemble's input precision.
type ladders[T float] struct {
	list       []ladder[T]
	column     func(c *boost.Column, start, rows int, s *scratch) []T
	compareAll func(rungs []byte, values, thresholds []T)
	search     func(ranks []plan.Ref, values, keys []T, levels []int)
}

type ladder[T float] struct {
	feature      int
	first, rungs int // the index of the first rung, and their number
	ranges       []plan.Range
	// keys holds the thresholds: in order if levels is empty, and otherwise as a search tree.
	keys   []T
	levels []int
}

func newLadders(inputs boost.Precision, from []plan.Ladder) func(boost.Batch, int, int, *scratch) {
	if inputs == boost.Float32 {
		return ladders[float32]{layOutLadders[float32](from, maxCompared32), column32, compareAll32, search32}.fill
	}
	return ladders[float64]{layOutLadders[float64](from, maxCompared64), column64, compareAll64, search64}.fill
}

func layOutLadders[T float](from []plan.Ladder, maxCompared int) []ladder[T] {
	list := make([]ladder[T], len(from))
	for i, l := range from {
		keys := make([]T, len(l.Thresholds))
		convert(keys, l.Thresholds)
		list[i] = ladder[T]{feature: l.Feature, first: l.Rungs.Index(), rungs: len(keys), ranges: l.Ranges, keys: keys}
		if len(keys) > maxCompared {
			list[i].keys, list[i].levels = searchTree(keys)
		}
	}
	return list
}

// searchTree lays sorted keys out level by level, root first, and gives the size in bytes of each
// level but the last. A row that passes c keys of node n goes on to node 17n+c of the next level.
// NaN pads the nodes, as no row passes it.
func searchTree[T float](sorted []T) (keys []T, levels []int) {
	var level, above []T
	for i, key := range sorted {
		if i%(nodeKeys+1) == nodeKeys {
			above = append(above, key)
		} else {
			level = append(level, key)
		}
	}
	for len(level) < (len(above)+1)*nodeKeys {
		level = append(level, T(math.NaN()))
	}
	if len(above) == 0 {
		return level, nil
	}
	keys, levels = searchTree(above)
	lastLevel := len(keys) * sizeOf[T]()
	for _, size := range levels {
		lastLevel -= size
	}
	return slices.Concat(keys, level), append(levels, lastLevel)
}

// fill makes the mask of every split, for one block of rows.
func (ls ladders[T]) fill(batch boost.Batch, start, rows int, s *scratch) {
	for i := range ls.list {
		l := &ls.list[i]
		values := ls.column(&batch.Columns[l.feature], start, rows, s)
		rungs := s.masks[l.first:][:l.rungs]
		if len(l.levels) == 0 {
			for row := 0; row < len(values); row += halfRows {
				ls.compareAll(rungs[0][row/8:], values[row:min(row+halfRows, len(values))], l.keys)
			}
		} else {
			clear(rungs)
			ls.search(s.ranks[:], values, l.keys, l.levels)
			for row := 0; row < len(values); row += halfRows {
				scatter(rungs[0][row/8:], s.ranks[row:min(row+halfRows, len(values))])
			}
			accumulate(rungs)
		}
		if len(l.ranges) > 0 {
			joinRanges(s.masks, l.ranges)
		}
	}
}

func column32(c *boost.Column, start, rows int, s *scratch) []float32 {
	if c.Float32 != nil {
		return padded(c.Float32[start:][:rows], s.column32[:])
	}
	return converted(c.Float64[start:][:rows], s.column32[:], narrow)
}

func column64(c *boost.Column, start, rows int, s *scratch) []float64 {
	if c.Float32 != nil {
		return converted(c.Float32[start:][:rows], s.column64[:], widen)
	}
	return padded(c.Float64[start:][:rows], s.column64[:])
}

// padded returns values as whole vectors of rows, copying them only if they are not.
func padded[T float](values, buffer []T) []T {
	if len(values)%vectorRows == 0 {
		return values
	}
	copy(buffer, values)
	return buffer[:roundUp(len(values), vectorRows)]
}

// converted returns values in the other width, as whole vectors of rows.
func converted[From, To float](values []From, buffer []To, byFours func([]To, []From)) []To {
	fours := len(values) &^ 3
	if fours > 0 {
		byFours(buffer, values[:fours])
	}
	convert(buffer[fours:], values[fours:])
	return buffer[:roundUp(len(values), vectorRows)]
}

func convert[From, To float](dst []To, src []From) {
	for i, x := range src {
		dst[i] = To(x)
	}
}

func sizeOf[T float]() int { return int(unsafe.Sizeof(T(0))) }

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
