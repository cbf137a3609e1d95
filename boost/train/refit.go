package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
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
		r.findLeaves(tree.Nodes)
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
func (r *refitter) findLeaves(nodes []boost.NodeSpec) {
	twin, indexes := slices.Clone(nodes), make([]float64, len(nodes))
	for i := range twin {
		if indexes[i] = float64(i); len(twin[i].Values) > 0 {
			twin[i].Values = indexes[i:][:1]
		}
	}
	clear(r.leaves)
	r.router.add(twin, grow.Margins{Values: r.leaves, Stride: 1})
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

// order makes value k of a tree, whose nodes are in pre-order, monotone. Where the leaves below the two sides of
// a constrained split overlap, both are cut off at the middle of the overlap. That keeps any order within each side.
func order(nodes []boost.NodeSpec, k int, directions []split.Direction) {
	ranges, ends := make([]split.Bounds, len(nodes)), make([]int, len(nodes))
	clamp := func(root int, low, high float64) {
		ranges[root] = split.Bounds{Low: min(max(ranges[root].Low, low), high), High: min(max(ranges[root].High, low), high)}
		for i := root; i < ends[root]; i++ {
			if values := nodes[i].Values; len(values) > 0 {
				values[k] = min(max(values[k], low), high)
			}
		}
	}
	for at := len(nodes) - 1; at >= 0; at-- {
		n := &nodes[at]
		if len(n.Values) > 0 {
			ranges[at], ends[at] = split.Bounds{Low: n.Values[k], High: n.Values[k]}, at+1
			continue
		}
		lower, upper := n.Left, n.Right
		if directions[n.Feature] == split.Decreasing {
			lower, upper = upper, lower
		}
		// Only missing values lie beyond infinity.
		if directions[n.Feature] != split.Free && !math.IsInf(n.Threshold, 1) && ranges[lower].High > ranges[upper].Low {
			middle := ranges[lower].High/2 + ranges[upper].Low/2
			clamp(lower, math.Inf(-1), middle)
			clamp(upper, middle, math.Inf(1))
		}
		ranges[at] = split.Bounds{Low: min(ranges[lower].Low, ranges[upper].Low), High: max(ranges[lower].High, ranges[upper].High)}
		ends[at] = ends[n.Right]
	}
}
