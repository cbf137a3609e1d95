package bins

import (
	"slices"

	"github.com/windrowml/windrow/boost"
)

// SparseColumn lists, in order, the rows whose code is not that of an absent entry.
type SparseColumn struct {
	Feature int
	Absent  int
	Rows    []int32
	Codes   []uint16
}

// sparseSource is a column on its way to being encoded. It starts with every entry that is stored.
type sparseSource struct {
	SparseColumn
	values []float32
	block  *sparseBlock
}

type sparseBlock struct {
	absent      float32
	rows        int
	totalWeight float64
}

// appendSparse turns a block's rows into columns, for the features that have entries.
func appendSparse(sources []source, data *boost.Dataset, s *boost.Sparse) []source {
	block, ends := &sparseBlock{absent: s.Absent(), rows: data.Rows}, make([]int32, s.Width+1)
	for _, index := range s.Indexes[s.Starts[0]:s.Starts[data.Rows]] {
		ends[index+1]++
	}
	used := 0
	for i := range s.Width {
		used += int(min(ends[i+1], 1))
		ends[i+1] += ends[i]
	}
	// Each feature's start moves on to its end as its entries are placed.
	rows, values, codes := make([]int32, ends[s.Width]), make([]float32, ends[s.Width]), make([]uint16, ends[s.Width])
	for row := range data.Rows {
		block.totalWeight += float64(weightOf(data.Weights, row))
		indexes, entries := s.Row(row)
		for i, index := range indexes {
			rows[ends[index]], values[ends[index]] = int32(row), entries[i]
			ends[index]++
		}
	}
	sources = slices.Grow(sources, used)
	start := int32(0)
	for i, end := range ends[:s.Width] {
		if end == start {
			continue
		}
		column := SparseColumn{Rows: rows[start:end], Codes: codes[start:end]}
		next := source{Feature: Feature{Index: s.First + i}, sparse: &sparseSource{column, values[start:end], block}}
		if isCategorical(data, next.Index) {
			next.dense, next.sparse = next.sparse.expand(), nil
		}
		sources, start = append(sources, next), end
	}
	return sources
}

func (s *sparseSource) expand() boost.Column {
	values := slices.Repeat([]float32{s.block.absent}, s.block.rows)
	for i, row := range s.Rows {
		values[row] = s.values[i]
	}
	return boost.Column{Float32: values}
}

// encode finds the column's cuts and codes, and drops the entries that say no more than absence does.
func (s *sparseSource) encode(w *worker, f *Feature, weights []float64, bins int) {
	if s.cut(w, f, weights, bins); f.Codes() < 2 {
		return
	}
	w.ladder = f.ladder(w.ladder[:0])
	var absent [1]uint16
	encode(absent[:], []float32{s.block.absent}, w.ladder, f.Bins())
	encode(s.Codes, s.values, w.ladder, f.Bins())
	kept := 0
	for i, code := range s.Codes {
		if code != absent[0] {
			s.Rows[kept], s.Codes[kept] = s.Rows[i], code
			kept++
		}
	}
	s.Absent, s.Rows, s.Codes = int(absent[0]), s.Rows[:kept], s.Codes[:kept]
}

func (s *sparseSource) cut(w *worker, f *Feature, weights []float64, bins int) {
	present, zeros := 0, 0
	for _, value := range s.values {
		if !isMissing(value) {
			present++
		}
	}
	if !isMissing(s.block.absent) {
		zeros = s.block.rows - len(s.values)
	}
	w.sketch.reset(present+zeros, bins)
	rest := s.block.totalWeight
	for i, value := range s.values {
		weight := weightOf(weights, int(s.Rows[i]))
		if rest -= float64(weight); !isMissing(value) {
			w.sketch.add(value, weight)
		}
	}
	if zeros > 0 && rest > 0 {
		w.sketch.add(0, float32(rest))
		w.sketch.count += zeros - 1
	}
	f.Cuts, f.HasMissing = w.sketch.cuts(), present+zeros < s.block.rows
}
