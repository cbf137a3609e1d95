// Package bins turns a data set's values into small integer codes, once for a whole fit.
//
// Numbers are rounded to float32 and cut at weighted quantiles. The sketch that finds them has the
// sizes and the arithmetic of XGBoost 3.4's, and so finds the same cuts. A feature that no split
// could divide is left out, which keeps the cost of a wide sparse table to that of its entries.
package bins

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/trees/team"
)

// Matrix holds the codes of a data set. Each feature is in one of its three parts.
type Matrix struct {
	Rows int
	// Features is in the data set's order. A feature's number is its place here.
	Features []Feature
	Narrow   Dense[uint8]
	Wide     Dense[uint16]
	Sparse   []SparseColumn
}

// Code is a width in which codes are kept.
type Code interface{ uint8 | uint16 }

// Dense holds a code for every row, twice: histograms read rows, and splits read columns.
type Dense[C Code] struct {
	Features        []int
	ByRow, ByColumn []C
}

// Padding is the number of spare codes after the last row, so that rows can be read in whole words.
const Padding = 8

// blockRows is the number of values that are converted or encoded together.
const blockRows = 2048

// worker is one thread's work area.
type worker struct {
	sketch sketch
	values []float32
	ladder []uint32
}

// read returns a part of a column, which is valid until the next call.
func (w *worker) read(column boost.Column, from, to int) []float32 {
	if column.Float32 != nil {
		return column.Float32[from:to]
	}
	w.values = w.values[:0]
	for _, value := range column.Float64[from:to] {
		w.values = append(w.values, float32(value))
	}
	return w.values
}

// source is a feature with its values, which are in one of the two forms.
type source struct {
	Feature
	dense   boost.Column
	sparse  *sparseSource
	problem error
}

// FeatureError is a fault in the values of one feature.
type FeatureError struct {
	Index int
	Cause error
}

func (e *FeatureError) Error() string { return fmt.Sprintf("feature %d: %v", e.Index, e.Cause) }

// New bins a data set that has passed its Check, and whose categorical features are in order.
func New(ctx context.Context, t *team.Team, data *boost.Dataset, maxBins int) (*Matrix, error) {
	sources, workers := listSources(data), make([]worker, t.Size())
	t.Blocks(len(sources), 1+len(sources)/(64*t.Size()), func(worker, from, to int) {
		for i := from; i < to && ctx.Err() == nil; i++ {
			switch s, w := &sources[i], &workers[worker]; {
			case s.sparse != nil:
				s.sparse.encode(w, &s.Feature, data.Weights, maxBins)
			case isCategorical(data, s.Index):
				s.problem = s.collect(w, s.dense, data.Rows)
			default:
				s.cut(w, s.dense, data.Rows, data.Weights, maxBins)
			}
		}
	})
	m := &Matrix{Rows: data.Rows}
	var columns []boost.Column
	for i := range sources {
		s, number := &sources[i], len(m.Features)
		switch {
		case s.problem != nil:
			return nil, &FeatureError{s.Index, s.problem}
		case s.Codes() < 2:
			continue
		case s.sparse != nil:
			s.sparse.Feature = number
			m.Sparse = append(m.Sparse, s.sparse.SparseColumn)
		case s.Codes() <= 1<<8:
			m.Narrow.Features = append(m.Narrow.Features, number)
		default:
			m.Wide.Features = append(m.Wide.Features, number)
		}
		m.Features, columns = append(m.Features, s.Feature), append(columns, s.dense)
	}
	m.Narrow.fill(ctx, t, workers, m, columns)
	m.Wide.fill(ctx, t, workers, m, columns)
	return m, ctx.Err()
}

func isCategorical(data *boost.Dataset, feature int) bool {
	_, found := slices.BinarySearch(data.Categorical, feature)
	return found
}

func listSources(data *boost.Dataset) []source {
	var sources []source
	for feature, column := range data.Dense {
		sources = append(sources, source{Feature: Feature{Index: feature}, dense: *column})
	}
	for i := range data.Sparse {
		sources = appendSparse(sources, data, &data.Sparse[i])
	}
	slices.SortFunc(sources, func(a, b source) int { return cmp.Compare(a.Index, b.Index) })
	return sources
}

func (d *Dense[C]) fill(ctx context.Context, t *team.Team, workers []worker, m *Matrix, columns []boost.Column) {
	width := len(d.Features)
	d.ByRow, d.ByColumn = make([]C, m.Rows*width+Padding), make([]C, m.Rows*width)
	ladders := make([][]uint32, width)
	for i, number := range d.Features {
		ladders[i] = m.Features[number].ladder(nil)
	}
	t.Blocks(m.Rows, blockRows, func(worker, from, to int) {
		if ctx.Err() != nil {
			return
		}
		for i, number := range d.Features {
			codes, rows := d.ByColumn[i*m.Rows:][from:to], d.ByRow[from*width+i:]
			encode(codes, workers[worker].read(columns[number], from, to), ladders[i], m.Features[number].Bins())
			for row, code := range codes {
				rows[row*width] = code
			}
		}
	})
}
