package train

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/internal/trees/grow"
	"github.com/windrowml/windrow/internal/trees/split"
	"github.com/windrowml/windrow/internal/trees/team"
)

// Refit returns [Options.From] with its leaves moved toward new rows, and its splits as they were.
//
// Each tree in turn takes one Newton step from the whole model's margins, by the penalties and the
// learning rate of c. So a leaf that no row reaches keeps its value, but for this: every tree comes
// out monotone in the constrained features. The result is finite, or there is an error.
func Refit(ctx context.Context, c Config, data boost.Dataset, o Options) (*boost.Ensemble, error) {
	if o.From == nil {
		return nil, errors.New("there is no model to refit")
	}
	c.EarlyStopping, c.Acceleration, o.Validation = 0, Plain, nil
	p, err := newProblem(c, data, o)
	if err != nil {
		return nil, err
	}
	p.start.Trees = o.From.Spec().Trees
	t := team.New(threadsFor(c.Threads, &data))
	defer t.Close()
	r := refitter{problem: p, router: newRouter(t, data.Batch), leaves: make([]float64, data.Rows)}
	if r.margins, err = p.startMargins(data.Batch, p.Margins); err != nil {
		return nil, err
	}
	r.pairs = make([]loss.Pair, len(r.margins))
	// A round's trees share one set of gradients, as they did when they were grown.
	stale := slices.Repeat([]bool{true}, p.Loss.Outputs())
	for i := range p.start.Trees {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		tree := &p.start.Trees[i]
		if stale[tree.Output] {
			loss.NewRound(p.Loss, r.margins, data.Labels, p.lossWeights, p.MaxDeltaStep).Pairs(r.pairs, 0, data.Rows)
			clear(stale)
		}
		stale[tree.Output] = true
		if err := r.findLeaves(tree.Nodes); err != nil {
			return nil, err
		}
		for k := range o.From.Tree(i).Width() {
			r.step(tree, k)
		}
	}
	p.start.Info.SavedRounds = p.start.Info.Rounds
	e, err := boost.New(p.start)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDiverged, err)
	}
	return e, nil
}

type refitter struct {
	*problem
	router  *router
	margins []float64
	pairs   []loss.Pair
	// leaves has the node that each row reaches in the tree at hand.
	leaves []float64
}

// findLeaves routes the rows through a twin of the tree whose leaves hold their own indexes.
func (r *refitter) findLeaves(nodes []boost.NodeSpec) error {
	twin, indexes := slices.Clone(nodes), make([]float64, len(nodes))
	for i := range twin {
		if indexes[i] = float64(i); len(twin[i].Values) > 0 {
			twin[i].Values = indexes[i:][:1]
		}
	}
	// The router knows only splits like the trainer's own.
	if r.start.Inputs != boost.Float32 || r.start.TruncateNegativeCodes || slices.ContainsFunc(nodes, func(n boost.NodeSpec) bool { return n.ZeroMissing }) {
		return r.scoreLeaves(twin)
	}
	clear(r.leaves)
	r.router.add(twin, grow.Margins{Values: r.leaves, Stride: 1})
	return nil
}

// scoreLeaves takes the leaves from a kernel, which reads values as the model does.
func (r *refitter) scoreLeaves(twin []boost.NodeSpec) error {
	e, err := boost.New(boost.Spec{
		Features: make([]boost.Feature, len(r.start.Features)), Base: []float64{0}, Trees: []boost.TreeSpec{{Nodes: twin}},
		Inputs: r.start.Inputs, TruncateNegativeCodes: r.start.TruncateNegativeCodes,
	})
	if err != nil {
		return err
	}
	scorer, err := kernel.ForRows(r.data.Rows, e)
	if err != nil {
		return err
	}
	defer scorer.Close()
	return scorer.Margins(r.leaves, r.data.Batch)
}

// step changes value k of each leaf, and the margins with them.
func (r *refitter) step(tree *boost.TreeSpec, k int) {
	rows, outputs, output := r.data.Rows, r.Loss.Outputs(), tree.Output+k
	sums := make([]split.Sums, len(tree.Nodes))
	for row, pair := range r.pairs[output*rows:][:rows] {
		sum := &sums[int(r.leaves[row])]
		sum.Grad, sum.Hess = sum.Grad+float64(pair.Grad), sum.Hess+float64(pair.Hess)
	}
	evaluator := split.Evaluator{Lambda: r.Lambda, Alpha: r.Alpha, MaxDeltaStep: r.MaxDeltaStep}
	before := make([]float64, len(tree.Nodes))
	for i := range tree.Nodes {
		if values := tree.Nodes[i].Values; len(values) > 0 {
			before[i] = values[k]
			values[k] += float64(r.LearningRate*evaluator.Weight(sums[i], split.Unbounded())) / r.linkScale()
		}
	}
	if slices.ContainsFunc(r.directions, func(d split.Direction) bool { return d != split.Free }) {
		order(tree.Nodes, k, r.directions)
	}
	for row, leaf := range r.leaves {
		r.margins[row*outputs+output] += float64((tree.Nodes[int(leaf)].Values[k] - before[int(leaf)]) * r.linkScale())
	}
}
