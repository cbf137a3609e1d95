package boost

import (
	"fmt"
	"math"
	"slices"
)

// Margins writes each row's margins to dst, row after row, by walking every tree. It is the
// reference that all kernels are tested against. dst must hold exactly Rows × NumOutputs values,
// and must not overlap the batch, which is left untouched.
func (e *Ensemble) Margins(dst []float64, batch Batch) error {
	if err := e.Check(dst, batch); err != nil {
		return err
	}
	outputs := len(e.base)
	for row := range batch.Rows {
		copy(dst[row*outputs:], e.base)
	}
	if e.IsLinear() {
		e.addWeighted(dst, batch)
		return nil
	}
	// A block of rows meets one tree at a time, so that the tree stays in cache.
	const blockRows = 256
	for start := 0; start < batch.Rows; start += blockRows {
		for i := range e.trees {
			t := &e.trees[i]
			for row := start; row < min(start+blockRows, batch.Rows); row++ {
				leaf := e.findLeaf(t, &batch, row)
				margins := dst[row*outputs+t.output:]
				for k, value := range t.values[leaf.start:leaf.end] {
					// Rounding a float64 sum of two float32s gives their float32 sum exactly.
					margins[k] = e.sums.round(margins[k] + value)
				}
			}
		}
	}
	return nil
}

// Leaves writes, row after row, the training library's index of the leaf that the row reaches in
// each tree. dst must hold exactly Rows × NumTrees values.
func (e *Ensemble) Leaves(dst []int32, batch Batch) error {
	if err := e.checkBatch(batch); err != nil {
		return err
	}
	if len(dst) != batch.Rows*len(e.trees) {
		return fmt.Errorf("the destination holds %d leaves, not %d rows of %d", len(dst), batch.Rows, len(e.trees))
	}
	for row := range batch.Rows {
		for i := range e.trees {
			dst[row*len(e.trees)+i] = e.findLeaf(&e.trees[i], &batch, row).LeafID
		}
	}
	return nil
}

func (e *Ensemble) findLeaf(t *Tree, batch *Batch, row int) *Node {
	at := int32(0)
	for {
		n := &t.nodes[at]
		if n.Feature < 0 {
			return n
		}
		var x float64
		if len(batch.Sparse) == 0 { // inlined, unlike the general case
			x = batch.Columns[n.Feature].at(row)
		} else {
			x = batch.at(row, int(n.Feature))
		}
		x = e.inputs.round(x)
		var left bool
		switch {
		case math.IsNaN(x), n.ZeroMissing && math.Abs(x) <= ZeroBand:
			left = n.MissingLeft
		case !n.Categorical:
			left = x <= n.Threshold
		case x >= e.lowestCode && x < MaxCode+1:
			_, left = slices.BinarySearch(t.codes[n.start:n.end], int32(x))
		}
		if left {
			at++
		} else {
			at = n.Right
		}
	}
}
