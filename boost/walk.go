package boost

import (
	"fmt"
	"math"
	"slices"

	"github.com/windrowml/windrow/internal/private"
)

const blockRows = 256

// Margins writes each row's margins to dst, row after row, by walking every tree. It is the
// reference that all kernels are tested against. dst must hold exactly Rows × NumOutputs values,
// and must not overlap the batch, which is left untouched.
func (e *Ensemble) Margins(dst []float64, batch Batch) error {
	if err := e.Check(dst, batch); err != nil {
		return err
	}
	outputs := len(e.base)
	if e.core != nil {
		err := e.inCore(batch, func(start int, block Batch) error {
			return e.core.Margins(dst[start*outputs:][:block.Rows*outputs], block)
		})
		private.Of(e).Finish(dst)
		return err
	}
	for row := range batch.Rows {
		copy(dst[row*outputs:], e.base)
	}
	if e.IsLinear() {
		e.addWeighted(dst, batch)
		return nil
	}
	// A block of rows meets one tree at a time, so that the tree stays in cache.
	for start := 0; start < batch.Rows; start += blockRows {
		for i := range e.trees {
			t := &e.trees[i]
			for row := start; row < min(start+blockRows, batch.Rows); row++ {
				leaf := e.findLeaf(t, &batch, row)
				margins := dst[row*outputs+t.output:]
				if l := t.linearAt(leaf); l != nil {
					margins[0] = e.sums.round(margins[0] + e.linearValue(l, t.values[leaf.start], &batch, row))
					continue
				}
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
	if e.core != nil {
		return e.inCore(batch, func(start int, block Batch) error {
			return e.core.Leaves(dst[start*len(e.trees):][:block.Rows*len(e.trees)], block)
		})
	}
	for row := range batch.Rows {
		for i := range e.trees {
			dst[row*len(e.trees)+i] = e.findLeaf(&e.trees[i], &batch, row).LeafID
		}
	}
	return nil
}

// inCore visits each block of rows, as the core reads it.
func (e *Ensemble) inCore(batch Batch, visit func(start int, block Batch) error) error {
	d := private.Of(e).NewDeriver()
	for start := 0; start < batch.Rows; start += blockRows {
		if err := visit(start, d.Derive(batch, start, min(start+blockRows, batch.Rows))); err != nil {
			return err
		}
	}
	return nil
}

// findLeaf defines which way a value goes. Package shap repeats that rule, as a call for each split would slow both.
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
