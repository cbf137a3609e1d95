package masks

import (
	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

// ladders is the first half of the kernel, in the ensemble's input precision.
type ladders[T Float] struct {
	*Routines
	list   []ladder[T]
	column func(r *Routines, c *boost.Column, start, rows int, s *scratch) []T
	inputs Inputs[T]
}

type ladder[T Float] struct {
	feature      int
	first, rungs int // the index of the first rung, and their number
	ranges       []plan.Range
	keys         []T
	levels       []int
}

func newLadders(r *Routines, inputs boost.Precision, from []plan.Ladder) func(stage.Block, *scratch) {
	if inputs == boost.Float32 {
		return (&ladders[float32]{r, layOutLadders(from, r.Inputs32), column32, r.Inputs32}).fill
	}
	return (&ladders[float64]{r, layOutLadders(from, r.Inputs64), column64, r.Inputs64}).fill
}

func layOutLadders[T Float](from []plan.Ladder, inputs Inputs[T]) []ladder[T] {
	list := make([]ladder[T], len(from))
	for i, l := range from {
		keys := make([]T, len(l.Thresholds))
		Convert(keys, l.Thresholds)
		list[i] = ladder[T]{feature: l.Feature, first: l.Rungs.Index(), rungs: len(keys), ranges: l.Ranges}
		list[i].keys, list[i].levels = inputs.LayOut(keys)
	}
	return list
}

// fill makes the mask of every split, for one block of rows.
func (ls *ladders[T]) fill(b stage.Block, s *scratch) {
	for i := range ls.list {
		l := &ls.list[i]
		values := ls.column(ls.Routines, &b.Columns[l.feature], b.Start, b.Rows, s)
		ls.inputs.Fill(s.masks[l.first:][:l.rungs], values, l.keys, l.levels, &s.ranks)
		if len(l.ranges) > 0 {
			ls.JoinRanges(s.masks, l.ranges)
		}
	}
}

func column32(r *Routines, c *boost.Column, start, rows int, s *scratch) []float32 {
	if c.Float32 != nil {
		return padded(c.Float32[start:][:rows], s.column32[:], r.VectorRows)
	}
	return converted(c.Float64[start:][:rows], s.column32[:], r.VectorRows, r.Narrow)
}

func column64(r *Routines, c *boost.Column, start, rows int, s *scratch) []float64 {
	if c.Float32 != nil {
		return converted(c.Float32[start:][:rows], s.column64[:], r.VectorRows, r.Widen)
	}
	return padded(c.Float64[start:][:rows], s.column64[:], r.VectorRows)
}

// padded returns values as whole vectors of rows, copying them only if they are not.
func padded[T Float](values, buffer []T, vectorRows int) []T {
	if len(values)%vectorRows == 0 {
		return values
	}
	copy(buffer, values)
	return buffer[:roundUp(len(values), vectorRows)]
}

// converted returns values in the other width, as whole vectors of rows.
func converted[From, To Float](values []From, buffer []To, vectorRows int, byFours func([]To, []From)) []To {
	fours := len(values) &^ 3
	if fours > 0 {
		byFours(buffer, values[:fours])
	}
	Convert(buffer[fours:], values[fours:])
	return buffer[:roundUp(len(values), vectorRows)]
}

// Convert copies src to the start of dst, in its width.
func Convert[From, To Float](dst []To, src []From) {
	for i, x := range src {
		dst[i] = To(x)
	}
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
