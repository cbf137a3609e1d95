// Package feed hands a transform's features to a scorer or a trainer, without a copy.
package feed

import (
	"math"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/transform"
)

// Batch returns a batch that shares the matrix's memory, in which an absent sparse entry is 0.
func Batch(m *transform.Matrix) boost.Batch {
	var batch boost.Batch
	Into(&batch, m)
	return batch
}

// Into is [Batch] for a batch whose lists are reused.
func Into(dst *boost.Batch, m *transform.Matrix) {
	*dst = boost.Batch{Rows: m.Rows, Columns: dst.Columns[:0], Sparse: dst.Sparse[:0]}
	first := 0
	for i := range m.Blocks {
		b := &m.Blocks[i]
		if b.Starts != nil {
			dst.Sparse = append(dst.Sparse, boost.Sparse{First: first, Width: b.Width, Starts: b.Starts, Indexes: b.Indexes, Values: b.Values})
		} else {
			for j := range b.Width {
				dst.Columns = append(dst.Columns, boost.Column{Float32: b.Dense[j*m.Rows:][:m.Rows:m.Rows]})
			}
		}
		first += b.Width
	}
}

// DropZeros makes a batch read as XGBoost reads a SciPy sparse matrix. It overwrites the zeros in the dense columns.
func DropZeros(batch boost.Batch) {
	for i := range batch.Columns {
		blankZeros(batch.Columns[i].Float32)
		blankZeros(batch.Columns[i].Float64)
	}
	for i := range batch.Sparse {
		batch.Sparse[i].Missing = true
	}
}

func blankZeros[T float32 | float64](values []T) {
	for i, x := range values {
		if x == 0 {
			values[i] = T(math.NaN())
		}
	}
}

// Features describes a transform's features for [boost.Dataset], and lists those that hold category codes.
func Features(t *transform.Transform) (features []boost.Feature, categorical []int) {
	features = make([]boost.Feature, t.Width())
	for i := range features {
		f := t.Feature(i)
		if features[i] = (boost.Feature{Name: f.Name, Categories: f.Categories}); f.Categories != nil {
			categorical = append(categorical, i)
		}
	}
	return features, categorical
}
