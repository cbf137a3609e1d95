package randmodel

import (
	"math"
	"math/rand/v2"

	"github.com/windrowml/windrow/boost"
)

// EdgeRows draws rows that sit on and beside an ensemble's thresholds and category codes, mixed
// with missing and extreme values. Columns come in both widths, some with no missing value.
func EdgeRows(r *rand.Rand, e *boost.Ensemble, rows int) boost.Batch {
	edges := make([][]float64, e.NumFeatures()+e.NumDerived())
	for i := range e.NumTrees() {
		t := e.Tree(i)
		for at := range t.NumNodes() {
			switch n := t.Node(at); {
			case n.Categorical:
				edges[n.Feature] = append(edges[n.Feature], pick(r, -0.5, -1, 0.5, boost.MaxCode, boost.MaxCode+1, 1<<32))
				for _, code := range t.Categories(at) {
					edges[n.Feature] = append(edges[n.Feature], float64(code)+pick(r, 0, 0, 0, 0.75, 1))
				}
			case !n.IsLeaf():
				edges[n.Feature] = append(edges[n.Feature], n.Threshold)
			}
		}
	}
	batch := boost.Batch{Rows: rows, Columns: make([]boost.Column, e.NumFeatures())}
	for f := range batch.Columns {
		if !e.Uses(f) {
			continue
		}
		if e.Feature(f).Hashed {
			for hash := -smallHashes; hash < smallHashes; hash++ {
				edges[f] = append(edges[f], float64(hash))
			}
		} else if len(edges[f]) == 0 { // it has weights, or a table reads it
			edges[f] = []float64{1}
		}
		values, missing := make([]float64, rows), pick(r, 0, 0.01, 0.2)
		for i := range values {
			if values[i] = nearEdge(r, edges[f]); r.Float64() < missing {
				values[i] = math.Copysign(math.NaN(), pick(r, 1.0, -1.0))
			}
		}
		batch.Columns[f] = column(values, pick(r, boost.Float32, boost.Float64))
	}
	return batch
}

func nearEdge(r *rand.Rand, edges []float64) float64 {
	x, direction := pick(r, edges...), math.Inf(pick(r, 1, -1))
	switch r.IntN(10) {
	case 0:
		return pick(r, extremes...)
	case 1, 2:
		return r.NormFloat64()
	case 3:
		return math.Nextafter(x, direction)
	case 4, 5:
		return float64(math.Nextafter32(float32(x), float32(direction)))
	}
	return x
}

// NormalRows draws dense rows from the distribution of a generated ensemble's thresholds.
func NormalRows(r *rand.Rand, features, rows int, p boost.Precision) boost.Batch {
	batch := boost.Batch{Rows: rows, Columns: make([]boost.Column, features)}
	for f := range batch.Columns {
		batch.Columns[f] = column(normals(r, rows), p)
	}
	return batch
}

func column(values []float64, p boost.Precision) boost.Column {
	if p == boost.Float64 {
		return boost.Column{Float64: values}
	}
	narrow := make([]float32, len(values))
	for i, x := range values {
		narrow[i] = float32(x)
	}
	return boost.Column{Float32: narrow}
}
