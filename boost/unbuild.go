package boost

import (
	"slices"

	"github.com/windrowml/windrow/internal/private"
)

// Spec returns a description from which [New] builds the same ensemble. It is the caller's to
// change, and is in the one form: StrictLess and MembersRight are false, and nodes are in pre-order.
func (e *Ensemble) Spec() Spec {
	spec := Spec{
		Info: e.info, Features: make([]Feature, len(e.features)),
		Base: slices.Clone(e.base), Link: e.link,
		Trees: make([]TreeSpec, len(e.trees)), Weights: slices.Clone(e.weights),
		Inputs: e.inputs, Sums: e.sums, TruncateNegativeCodes: e.lowestCode < 0,
		Classes: e.Classes(),
	}
	if e.isolation != nil {
		spec.Isolation = new(*e.isolation)
	}
	for i := range e.tables {
		t := e.tables[i].table()
		private.Set(&spec, append(private.Of(&spec), t.Clone()))
	}
	for i := range spec.Features {
		spec.Features[i] = e.Feature(i)
	}
	for i, t := range e.trees {
		spec.Trees[i] = t.spec()
	}
	return spec
}

func (t Tree) spec() TreeSpec {
	nodes, values := make([]NodeSpec, len(t.nodes)), slices.Clone(t.values)
	for i, n := range t.nodes {
		if n.IsLeaf() {
			nodes[i] = NodeSpec{Values: values[n.start:n.end:n.end], LeafID: int(n.LeafID), Linear: t.linearAt(&n).clone(), Cover: n.Cover}
			continue
		}
		nodes[i] = NodeSpec{
			Feature: int(n.Feature), Left: i + 1, Right: int(n.Right), Threshold: n.Threshold,
			Categorical: n.Categorical, Categories: t.Categories(i),
			MissingLeft: n.MissingLeft, ZeroMissing: n.ZeroMissing, Cover: n.Cover,
		}
	}
	return TreeSpec{Output: t.output, Nodes: nodes}
}
