package onnx

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
)

// tree is a shape with values in its leaves. Arithmetic gives one shape many sets of values.
type tree struct {
	*shape
	// values runs leaf after leaf.
	values []float64
}

type shape struct {
	nodes []boost.NodeSpec
	// leaves has the places of the leaves among the nodes.
	leaves        []int
	output, width int
	isPlaced      bool
}

// What the budget is charged.
const (
	treeBytes = 32
	nodeBytes = 256
)

func (f *folder) growTrees(w *wood, in columns) ([]tree, error) {
	trees := make([]tree, len(w.roots))
	var scratch []boost.NodeSpec
	for i, root := range w.roots {
		s := &shape{nodes: scratch[:0]}
		leaves, err := f.unfold(s, w, root, in)
		if err == nil {
			scratch, s.nodes = s.nodes, slices.Clone(s.nodes)
			trees[i], err = f.fill(s, leaves)
		}
		if err != nil {
			return nil, fmt.Errorf("tree %d: %w", i, err)
		}
	}
	return trees, nil
}

// unfold copies the nodes below a root, once for each path to them, and returns the leaves.
func (f *folder) unfold(s *shape, w *wood, root int, in columns) (leaves []*rawNode, err error) {
	for queue, depth, levelEnd := []int{root}, 0, 1; len(s.nodes) < len(queue); {
		if len(s.nodes) == levelEnd {
			if depth, levelEnd = depth+1, len(queue); depth >= len(w.nodes) {
				return nil, errors.New("it has a cycle")
			}
		}
		raw := w.nodes[queue[len(s.nodes)]]
		if raw.mode == leaf {
			leaves, s.leaves = append(leaves, &w.nodes[queue[len(s.nodes)]]), append(s.leaves, len(s.nodes))
			s.nodes = append(s.nodes, boost.NodeSpec{LeafID: int(raw.id)})
			continue
		}
		if err := f.joinSets(&raw, w); err != nil {
			return nil, err
		}
		n, trueIsLeft, err := f.split(&raw, in)
		if err != nil {
			return nil, err
		}
		if n.Left, n.Right = len(queue), len(queue)+1; !trueIsLeft {
			n.Left, n.Right = n.Right, n.Left
		}
		s.nodes, queue = append(s.nodes, n), append(queue, raw.ifTrue, raw.ifFalse)
		if err := f.spend(2*nodeBytes + 8*len(raw.values)); err != nil {
			return nil, err
		}
	}
	return leaves, nil
}

// joinSets makes one set of a chain of tests for equality that share their true branch.
func (f *folder) joinSets(n *rawNode, w *wood) error {
	n.values = slices.Clip(n.values)
	for n.mode == equal {
		next := &w.nodes[n.ifFalse]
		if next.mode != equal || next.column != n.column || next.ifTrue != n.ifTrue {
			break
		}
		n.values, n.ifFalse, n.missingTrue = append(n.values, next.values...), next.ifFalse, n.missingTrue || next.missingTrue
		if err := f.spend(64); err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) split(raw *rawNode, in columns) (n boost.NodeSpec, trueIsLeft bool, err error) {
	if n.Feature, err = f.splitOn(in, raw.column); err != nil {
		return n, false, err
	}
	switch raw.mode {
	case equal, unequal, member:
		n.Categorical, trueIsLeft = true, raw.mode != unequal
		n.Feature, n.Categories = f.encode(n.Feature, raw.values)
		n.MissingLeft = raw.missingTrue && trueIsLeft // NaN is unequal to anything
		return n, trueIsLeft, nil
	}
	n.Threshold, trueIsLeft = raw.values[0], raw.mode == atMost || raw.mode == below
	switch isStrict := raw.mode == below || raw.mode == atLeast; {
	case math.IsNaN(n.Threshold): // no number passes
		n.Threshold, trueIsLeft = math.Inf(1), false
	case isStrict && math.IsInf(n.Threshold, -1):
		n.Threshold, trueIsLeft = math.Inf(1), !trueIsLeft
	case isStrict:
		n.Threshold = math.Nextafter(n.Threshold, math.Inf(-1))
	}
	n.MissingLeft = raw.missingTrue == trueIsLeft
	return n, trueIsLeft, nil
}

// fill adds up the leaves' votes, over the run of outputs that get any.
func (f *folder) fill(s *shape, leaves []*rawNode) (tree, error) {
	first, last := int64(boost.MaxOutputs), int64(0)
	for _, l := range leaves {
		if err := f.spend(8 * len(l.votes)); err != nil {
			return tree{}, err
		}
		for _, v := range l.votes {
			first, last = min(first, v.output), max(last, v.output)
		}
	}
	s.output = int(min(first, last))
	s.width = int(last) - s.output + 1
	if err := f.spend(nodeBytes + 32*s.width*len(leaves)); err != nil {
		return tree{}, err
	}
	t := tree{shape: s, values: make([]float64, s.width*len(leaves))}
	for i, l := range leaves {
		for _, v := range l.votes {
			t.values[i*s.width+int(v.output)-s.output] += v.weight
		}
	}
	return t, nil
}

// placeValues returns a tree's nodes with its values in them. Only a shape's second use needs a copy.
func (f *folder) placeValues(t tree) ([]boost.NodeSpec, error) {
	nodes := t.nodes
	if t.isPlaced {
		size := 32 * len(t.values)
		for _, n := range nodes {
			size += nodeBytes + 8*len(n.Categories)
		}
		if err := f.spend(size); err != nil {
			return nil, err
		}
		nodes = slices.Clone(nodes)
	}
	t.isPlaced = true
	for i, at := range t.leaves {
		nodes[at].Values = t.values[i*t.width:][:t.width]
	}
	return nodes, nil
}
