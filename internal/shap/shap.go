// Package shap computes exact path-dependent TreeSHAP: each feature's share of a row's margin.
//
// A Shapley value is an integral. Let every feature be known with probability t, and otherwise
// follow both sides of its splits by their covers. The expected margin is then a polynomial, and a
// feature's value is the integral over t from 0 to 1 of what knowing it adds. With d features on a
// path the integrand has degree d-1, so Gauss-Legendre quadrature with d/2 points is exact.
//
// One pass over a tree gives that integrand for all features. Going down, it multiplies the chances
// of taking each side. Going up, it averages the leaves. The work is a few operations for each split
// and point, against the square of the depth for each leaf in the original algorithm, and no step
// divides by a cover, so empty leaves need no care.
package shap

import (
	"errors"
	"fmt"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/derived"
	"github.com/windrowml/windrow/internal/private"
)

// MaxDepth bounds the work area, which grows with the square of a tree's depth.
const MaxDepth = 2048

// Explainer is a compiled ensemble. It is immutable.
type Explainer struct {
	ensemble *boost.Ensemble
	trees    []tree
	bias     []float64
	// slots has the place among a block's columns of each feature of the core, or -1 if no tree reads it.
	slots []int32
	used  int
	// players lists the input features behind each player. A feature that is derived from several is
	// one player with all others that are derived from the same, as in CatBoost.
	players [][]int
	// depth and points are the most of any tree.
	depth, points int
}

// Check says why an ensemble has no contributions, or returns nil.
func Check(e *boost.Ensemble) error {
	switch {
	case e.HasLinearLeaves():
		return errors.New("its leaves are linear models")
	case e.IsIsolation():
		return errors.New("an isolation forest's score is not a sum")
	}
	splits, covers := false, false
	for i := range e.NumTrees() {
		t := e.Tree(i)
		if t.Depth() > MaxDepth {
			return fmt.Errorf("tree %d has depth %d; the limit is %d", i, t.Depth(), MaxDepth)
		}
		splits, covers = splits || t.Depth() > 0, covers || t.Node(0).Cover > 0
	}
	if splits && !covers {
		return errors.New("its file does not say how many training rows reached each node, which ONNX and XGBoost 2's vector leaves leave out")
	}
	return nil
}

// New takes time and memory in proportion to the ensemble.
func New(e *boost.Ensemble) (*Explainer, error) {
	if err := Check(e); err != nil {
		return nil, err
	}
	x := &Explainer{ensemble: e, slots: slices.Repeat([]int32{-1}, e.NumFeatures()+e.NumDerived())}
	for output := range e.NumOutputs() {
		x.bias = append(x.bias, e.Base(output))
	}
	c := compiler{Explainer: x, playerOf: map[string]int32{}, rules: map[int]rule{}}
	for i := range e.NumTrees() {
		c.addTree(e.Tree(i))
	}
	return x, nil
}

// Columns says where each feature's value goes. Features that share a column are summed.
type Columns struct {
	// Of has the column of each feature. If it is nil, each has its own.
	Of    []int32
	Count int
}

func (c Columns) of(feature int) int {
	if c.Of == nil {
		return feature
	}
	return int(c.Of[feature])
}

// Worker explains rows for one goroutine at a time. Once its buffers have grown it allocates nothing.
type Worker struct {
	*Explainer
	deriver derived.Deriver[boost.Batch]
	block   block
}

// NewWorker returns a worker with empty buffers.
func (x *Explainer) NewWorker() *Worker {
	return &Worker{Explainer: x, deriver: private.Of(x.ensemble).NewDeriver()}
}

// Explain writes the values of some rows, which ascend, of a batch that has passed [boost.Ensemble.Check].
// For each row and output in turn, dst gets one value for each column and then the bias.
func (w *Worker) Explain(dst []float64, batch boost.Batch, rows []int32, columns Columns) {
	clear(dst)
	width := columns.Count + 1
	for i := range len(rows) * len(w.bias) {
		dst[i*width+columns.Count] = w.bias[i%len(w.bias)]
	}
	stride := width * len(w.bias)
	if w.ensemble.IsLinear() {
		eachValue(batch, rows, 0, w.ensemble.Uses, func(feature, i int, x float64) {
			w.addTerm(dst[i*stride+columns.of(feature):], width, feature, x)
		})
		return
	}
	for part := range slices.Chunk(rows, w.blockRows()) {
		w.gather(batch, part)
		w.block.columns, w.block.stride = columns, stride
		for i := range w.trees {
			t := &w.trees[i]
			for k := range t.Width() {
				w.block.dst = dst[(t.Output()+k)*width:]
				w.explainTree(t, k)
			}
		}
		dst = dst[len(part)*stride:]
	}
	w.block.dst = nil
}
