package train

import (
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/trees/bins"
	"github.com/windrowml/windrow/internal/trees/grow"
)

// tree is a new tree as it was fitted: to float32 values, and to margins as the loss sees them.
type tree struct {
	boost.TreeSpec
	// gains has one entry for each node.
	gains []float64
}

// newTree writes grown nodes in the ensemble's one form. Nodes keep the numbers that XGBoost would give them.
func newTree(nodes []grow.Node, features []bins.Feature, output int) tree {
	t := tree{boost.TreeSpec{Output: output, Nodes: make([]boost.NodeSpec, len(nodes))}, make([]float64, len(nodes))}
	values := make([]float64, len(nodes))
	for i := range nodes {
		n, out := &nodes[i], &t.Nodes[i]
		if out.Cover = float64(float32(n.Cover)); n.Left == 0 {
			values[i] = n.Value
			out.Values, out.LeafID = values[i:i+1], i
			continue
		}
		f := &features[n.Split.Feature]
		out.Feature, out.Left, out.Right, out.MissingLeft, t.gains[i] = f.Index, n.Left, n.Left+1, n.Split.MissingLeft, n.Split.Gain
		if f.Categories == nil && n.Split.LastLeft >= 0 {
			out.Threshold = below(f.Cuts[n.Split.LastLeft])
			continue
		}
		// The one form names what goes left: a set of categories, or here all numbers.
		out.Left, out.Right, out.MissingLeft = out.Right, out.Left, !out.MissingLeft
		if out.Categorical = f.Categories != nil; !out.Categorical {
			out.Threshold = math.Inf(1)
		}
		for _, bin := range n.Split.Right {
			out.Categories = append(out.Categories, f.Categories[bin])
		}
		slices.Sort(out.Categories)
	}
	return t
}

// below returns the largest value that is binned below a cut. An infinity is binned as the largest finite number.
func below(cut float32) float64 {
	if cut > math.MaxFloat32 {
		return float64(cut)
	}
	return float64(math.Nextafter32(cut, float32(math.Inf(-1))))
}

// publish puts the tree in the terms of its ensemble, with its leaves multiplied by a factor.
func (t tree) publish(factor float64, inputs boost.Precision) boost.TreeSpec {
	for i := range t.Nodes {
		if n := &t.Nodes[i]; len(n.Values) > 0 {
			n.Values[0] *= factor
		} else if inputs == boost.Float64 && !n.Categorical {
			n.Threshold = lastRoundingTo(float32(n.Threshold))
		}
	}
	return t.TreeSpec
}

// lastRoundingTo returns the largest float64 that rounds to x, so that a model which compares in
// float64 sends each value where it went in training.
func lastRoundingTo(x float32) float64 {
	next := math.Nextafter32(x, float32(math.Inf(1)))
	if next > math.MaxFloat32 {
		return float64(x)
	}
	middle := (float64(x) + float64(next)) / 2
	if float32(middle) != x {
		return math.Nextafter(middle, math.Inf(-1))
	}
	return middle
}
