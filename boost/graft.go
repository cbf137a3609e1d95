package boost

import (
	"errors"
	"fmt"
	"slices"
)

// Outline is [Ensemble.Spec] without the trees.
func (e *internals) Outline() Spec {
	bare := *e.public()
	bare.trees = nil
	return bare.Spec()
}

// Graft is [New] for a spec made from Outline. Before the spec's own trees it puts those of e from first
// on, with their leaves multiplied by a factor. They share their splits with e, so it takes far less time than New.
func (e *internals) Graft(spec Spec, first int, factor float64) (*Ensemble, error) {
	out, err := New(spec)
	switch {
	case err != nil:
		return nil, err
	case e.core != nil || out.core != nil || e.linearLeaves || e.public().IsLinear() || out.IsLinear():
		return nil, errors.New("only plain trees can be grafted")
	case len(out.features) != len(e.features) || len(out.base) != len(e.base) || out.inputs != e.inputs || out.sums != e.sums || out.lowestCode != e.lowestCode:
		return nil, errors.New("the features, outputs or precisions are not those of the trees")
	case first < 0 || first > len(e.trees):
		return nil, fmt.Errorf("there is no tree %d", first)
	}
	out.trees = slices.Concat(e.trees[first:], out.trees)
	nodes := 0
	for i := range out.trees {
		t := &out.trees[i]
		out.noteUses(t)
		if nodes += len(t.nodes); factor == 1 || i >= len(e.trees)-first {
			continue
		}
		t.values = slices.Clone(t.values)
		for k, value := range t.values {
			if t.values[k] = e.sums.round(value * factor); !isFinite(t.values[k]) {
				return nil, fmt.Errorf("tree %d: a leaf times %v is not a finite %v", first+i, factor, e.sums)
			}
		}
	}
	if nodes > MaxNodes {
		return nil, fmt.Errorf("the model has %d nodes; the limit is %d", nodes, MaxNodes)
	}
	return out, nil
}
