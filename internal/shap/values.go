package shap

import (
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
)

// eachValue visits the dense values and the sparse entries of the wanted features. The batch starts at
// row first, and i counts among rows.
func eachValue(batch boost.Batch, rows []int32, first int32, wanted func(feature int) bool, visit func(feature, i int, x float64)) {
	for feature, c := range batch.Dense {
		if !wanted(feature) {
			continue
		}
		for i, row := range rows {
			if c.Float32 != nil {
				visit(feature, i, float64(c.Float32[row-first]))
			} else {
				visit(feature, i, c.Float64[row-first])
			}
		}
	}
	for b := range batch.Sparse {
		s := &batch.Sparse[b]
		for i, row := range rows {
			indexes, values := s.Row(int(row - first))
			for k, index := range indexes {
				if feature := s.First + int(index); wanted(feature) {
					visit(feature, i, float64(values[k]))
				}
			}
		}
	}
}

func (x *Explainer) round(value float64) float64 {
	if x.ensemble.Inputs() == boost.Float32 {
		return float64(float32(value))
	}
	return value
}

// addTerm adds a linear model's weight times value to each output.
func (x *Explainer) addTerm(dst []float64, width, feature int, value float64) {
	if value = x.round(value); math.IsNaN(value) || math.IsInf(value, 0) {
		return
	}
	for output := range x.bias {
		dst[output*width] += x.ensemble.Weight(feature, output) * value
	}
}

// gather makes a block of some rows.
func (w *Worker) gather(batch boost.Batch, rows []int32) {
	first := int32(0)
	if w.ensemble.NumDerived() > 0 {
		defer w.deriver.Forget()
		batch, first = w.deriver.Derive(batch, int(rows[0]), int(rows[len(rows)-1])+1), rows[0]
	}
	b := &w.block
	b.resize(w.Explainer, len(rows))
	for i := range batch.Sparse {
		s := &batch.Sparse[i]
		for _, slot := range w.slots[s.First:][:s.Width] {
			if slot >= 0 {
				fill(b.column(slot), float64(s.Absent()))
			}
		}
	}
	eachValue(batch, rows, first, func(feature int) bool { return w.slots[feature] >= 0 }, func(feature, i int, x float64) {
		b.column(w.slots[feature])[i] = w.round(x)
	})
}

// goingLeft has a bit for each value that a split sends left, by the rule of [boost.Ensemble.Margins].
func (x *Explainer) goingLeft(n boost.Node, codes []int32, values []float64) (rows rowSet) {
	for _, value := range slices.Backward(values) {
		var left bool
		switch {
		case math.IsNaN(value), n.ZeroMissing && math.Abs(value) <= boost.ZeroBand:
			left = n.MissingLeft
		case !n.Categorical:
			left = value <= n.Threshold
		case value >= x.ensemble.LowestCode() && value < boost.MaxCode+1:
			_, left = slices.BinarySearch(codes, int32(value))
		}
		rows = rows<<1 | bit(left)
	}
	return rows
}

func bit(set bool) rowSet {
	if set {
		return 1
	}
	return 0
}

func fill(dst []float64, value float64) {
	for i := range dst {
		dst[i] = value
	}
}
