package spread

import (
	"slices"

	"github.com/windrowml/windrow/boost"
)

// area is the memory that one call works in.
type area struct {
	scorer  *scorer
	columns []boost.Column // by slot
	// blocks and rows are the shape for which the sparse features' columns were made.
	blocks []shape
	rows   int
	full   bool // rows is as many as the scorer allows
}

type shape struct {
	first, width int
	missing      bool
}

func shapeOf(s *boost.Sparse) shape { return shape{s.First, s.Width, s.Missing} }

// prepare gives each used sparse feature a column of absent values, and returns their length.
func (a *area) prepare(batch boost.Batch) int {
	same := slices.EqualFunc(a.blocks, batch.Sparse, func(have shape, want boost.Sparse) bool { return have == shapeOf(&want) })
	if same && (a.full || batch.Rows <= a.rows) {
		return a.rows
	}
	a.blocks = a.blocks[:0]
	features := 1
	for i := range batch.Sparse {
		a.blocks = append(a.blocks, shapeOf(&batch.Sparse[i]))
		features += len(a.usedIn(&batch.Sparse[i]))
	}
	most := max(1, a.scorer.mostValues/features/fewestRows) * fewestRows
	if a.rows = min(most, batch.Rows); same {
		a.rows = min(most, 2*batch.Rows) // so that growing batches seldom come here
	}
	a.full = a.rows == most
	for i := range batch.Sparse {
		used := a.usedIn(&batch.Sparse[i])
		values := slices.Repeat([]float32{batch.Sparse[i].Absent()}, len(used)*a.rows)
		for k, feature := range used {
			a.columns[a.scorer.slots[feature]] = boost.Column{Float32: values[k*a.rows:][:a.rows]}
		}
	}
	return a.rows
}

func (a *area) usedIn(s *boost.Sparse) []int {
	start, _ := slices.BinarySearch(a.scorer.used, s.First)
	end, _ := slices.BinarySearch(a.scorer.used, s.First+s.Width)
	return a.scorer.used[start:end]
}

// fill returns some rows of a batch as the narrow ensemble's columns.
func (a *area) fill(batch boost.Batch, start, end int) boost.Batch {
	for feature, c := range batch.Dense {
		switch slot := a.scorer.slots[feature]; {
		case slot < 0:
		case c.Float32 != nil:
			a.columns[slot] = boost.Column{Float32: c.Float32[start:end]}
		default:
			a.columns[slot] = boost.Column{Float64: c.Float64[start:end]}
		}
	}
	a.scatter(batch, start, end, false)
	return boost.Batch{Rows: end - start, Columns: a.columns}
}

// empty undoes fill, and lets go of the caller's memory.
func (a *area) empty(batch boost.Batch, start, end int) {
	for feature := range batch.Dense {
		if slot := a.scorer.slots[feature]; slot >= 0 {
			a.columns[slot] = boost.Column{}
		}
	}
	a.scatter(batch, start, end, true)
}

func (a *area) scatter(batch boost.Batch, start, end int, erase bool) {
	for b := range batch.Sparse {
		s := &batch.Sparse[b]
		slots, value := a.scorer.slots[s.First:], s.Absent()
		for row := start; row < end; row++ {
			indexes, values := s.Row(row)
			for i, index := range indexes {
				if slot := slots[index]; slot >= 0 {
					if !erase {
						value = values[i]
					}
					a.columns[slot].Float32[row-start] = value
				}
			}
		}
	}
}
