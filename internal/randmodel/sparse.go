package randmodel

import (
	"math/rand/v2"

	"github.com/windrowml/windrow/boost"
)

// SparseRows draws rows as [EdgeRows] does, with random runs of features mostly absent, and returns
// them in both forms.
func SparseRows(r *rand.Rand, e *boost.Ensemble, rows int) (sparse, dense boost.Batch) {
	sparse, dense = boost.Batch{Rows: rows}, EdgeRows(r, e, rows)
	for first, features := 0, e.NumFeatures(); first < features; {
		run := dense.Columns[first:][:1+r.IntN(features-first)]
		if r.IntN(3) == 0 {
			sparse.Columns = append(sparse.Columns, run...)
		} else {
			sparse.Sparse = append(sparse.Sparse, thin(r, run, first, rows))
		}
		first += len(run)
	}
	return sparse, dense
}

// thin makes most values of the columns absent, in place, and returns the rest as a block.
func thin(r *rand.Rand, columns []boost.Column, first, rows int) boost.Sparse {
	s := boost.Sparse{First: first, Width: len(columns), Missing: r.IntN(2) == 0, Starts: []int32{0}}
	var filled []int
	for i, c := range columns {
		if c.Float64 != nil {
			columns[i] = column(c.Float64, boost.Float32)
		}
		if columns[i].Float32 != nil {
			filled = append(filled, i)
		}
	}
	for row := range rows {
		for _, i := range filled {
			if value := &columns[i].Float32[row]; r.IntN(4) == 0 {
				s.Indexes, s.Values = append(s.Indexes, int32(i)), append(s.Values, *value)
			} else {
				*value = s.Absent()
			}
		}
		s.Starts = append(s.Starts, int32(len(s.Values)))
	}
	return s
}
