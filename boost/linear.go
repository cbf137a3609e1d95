package boost

import (
	"errors"
	"fmt"
)

// IsLinear reports whether the ensemble has weights in place of trees.
func (e *Ensemble) IsLinear() bool { return len(e.weights) > 0 }

// Weight returns a linear model's weight of a feature in an output.
func (e *Ensemble) Weight(feature, output int) float64 { return e.weights[feature*len(e.base)+output] }

func (e *Ensemble) setWeights(spec *Spec) error {
	outputs := len(e.base)
	switch {
	case len(spec.Weights) == 0:
		return nil
	case len(spec.Trees) > 0:
		return errors.New("the model has both trees and linear weights")
	case len(spec.Weights) != len(e.features)*outputs:
		return fmt.Errorf("the model has %d weights, not %d features of %d", len(spec.Weights), len(e.features), outputs)
	}
	e.weights = make([]float64, len(spec.Weights))
	for i, weight := range spec.Weights {
		if e.weights[i] = e.sums.round(weight); !isFinite(e.weights[i]) {
			return fmt.Errorf("a weight of feature %d is %v, not a finite %v", i/outputs, weight, e.sums)
		}
		e.used[i/outputs] = e.used[i/outputs] || e.weights[i] != 0
	}
	return nil
}

// addWeighted adds each row's terms in feature order, so that dense and sparse rows give the same bits.
func (e *Ensemble) addWeighted(dst []float64, batch Batch) {
	blocks := batch.Sparse
	addBlocksBefore := func(feature int) {
		for ; len(blocks) > 0 && blocks[0].First < feature; blocks = blocks[1:] {
			for row := range batch.Rows {
				indexes, values := blocks[0].Row(row)
				for i, index := range indexes {
					e.addTerm(dst, row, blocks[0].First+int(index), float64(values[i]))
				}
			}
		}
	}
	for feature, column := range batch.Dense {
		if addBlocksBefore(feature); e.used[feature] {
			for row := range batch.Rows {
				e.addTerm(dst, row, feature, column.at(row))
			}
		}
	}
	addBlocksBefore(len(e.features))
}

func (e *Ensemble) addTerm(dst []float64, row, feature int, x float64) {
	if x = e.inputs.round(x); x == 0 || !isFinite(x) {
		return
	}
	outputs := len(e.base)
	margins := dst[row*outputs:][:outputs]
	for k, weight := range e.weights[feature*outputs:][:outputs] {
		// The conversion keeps the compiler from fusing the product with the sum on some CPUs.
		margins[k] = e.sums.round(margins[k] + e.sums.round(float64(weight*x)))
	}
}
