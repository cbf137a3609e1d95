package boost

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// New checks a Spec and builds its Ensemble, which shares no memory with it.
func New(spec Spec) (*Ensemble, error) {
	if err := checkShape(&spec); err != nil {
		return nil, err
	}
	e := &Ensemble{
		info:     spec.Info,
		features: slices.Clone(spec.Features),
		used:     make([]bool, len(spec.Features)+spec.numDerived()),
		classes:  spec.Classes.clone(),
		base:     make([]float64, len(spec.Base)),
		link:     spec.Link,
		trees:    make([]Tree, len(spec.Trees)),
		inputs:   spec.Inputs,
		sums:     spec.Sums,
	}
	e.holdInternals()
	for i := range e.features {
		e.features[i].Categories = slices.Clone(e.features[i].Categories)
	}
	if spec.TruncateNegativeCodes {
		e.lowestCode = spec.Inputs.next(-1, 0)
	}
	for i, base := range spec.Base {
		if e.base[i] = spec.Sums.round(base); !isFinite(e.base[i]) {
			return nil, fmt.Errorf("the base margin of output %d is %v, not a finite %v", i, base, spec.Sums)
		}
	}
	var expanded []NodeSpec
	for i, tree := range spec.Trees {
		var err error
		if tree.Oblivious != nil {
			expanded, err = tree.Oblivious.expand(expanded)
			tree.Nodes = expanded
		}
		if err == nil {
			e.trees[i], err = buildTree(&spec, tree, len(e.used))
		}
		if err != nil {
			return nil, fmt.Errorf("tree %d: %w", i, err)
		}
		e.noteUses(&e.trees[i])
	}
	if err := e.setWeights(&spec); err != nil {
		return nil, err
	}
	if err := e.setCore(&spec); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *Ensemble) noteUses(t *Tree) {
	for _, n := range t.nodes {
		if !n.IsLeaf() {
			e.used[n.Feature] = true
		} else if l := t.linearAt(&n); l != nil {
			e.linearLeaves = true
			for _, term := range l.Terms {
				e.used[term.Feature] = true
			}
		}
	}
}

func checkShape(spec *Spec) error {
	nodes := 0
	for _, t := range spec.Trees {
		if nodes += len(t.Nodes); t.Oblivious != nil {
			nodes += t.Oblivious.numNodes()
		}
	}
	switch {
	case len(spec.Base) == 0:
		return errors.New("the model has no outputs")
	case len(spec.Base) > MaxOutputs:
		return fmt.Errorf("the model has %d outputs; the limit is %d", len(spec.Base), MaxOutputs)
	case len(spec.Features)+spec.numDerived() > MaxFeatures:
		return fmt.Errorf("the model has %d features; the limit is %d", len(spec.Features)+spec.numDerived(), MaxFeatures)
	case len(spec.Classes.Names) > 0 && len(spec.Classes.Names) != max(2, len(spec.Base)):
		return fmt.Errorf("the model names %d classes, but has %d outputs", len(spec.Classes.Names), len(spec.Base))
	case math.IsNaN(spec.Classes.Cut):
		return errors.New("the cut between the classes is NaN")
	case nodes > MaxNodes:
		return fmt.Errorf("the model has %d nodes; the limit is %d", nodes, MaxNodes)
	case spec.Inputs > Float32 || spec.Sums > Float32:
		return errors.New("a precision must be Float32 or Float64")
	}
	return spec.Link.check()
}

// buildTree lays a tree out in pre-order. It keeps its own stack, as a file decides the depth.
func buildTree(spec *Spec, in TreeSpec, features int) (Tree, error) {
	if len(in.Nodes) == 0 {
		return Tree{}, errors.New("it has no nodes")
	}
	type visit struct{ node, depth, rightOf int }
	t := Tree{output: in.Output, nodes: make([]Node, 0, len(in.Nodes))}
	seen := make([]bool, len(in.Nodes))
	stack := []visit{{rightOf: -1}}
	for len(stack) > 0 {
		v := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if seen[v.node] {
			return Tree{}, fmt.Errorf("node %d is reached twice: the tree has a cycle or a shared branch", v.node)
		}
		seen[v.node] = true
		at, n := len(t.nodes), &in.Nodes[v.node]
		if v.rightOf >= 0 {
			t.nodes[v.rightOf].Right = int32(at)
		}
		if len(n.Values) > 0 {
			if err := t.addLeaf(spec, n); err != nil {
				return Tree{}, fmt.Errorf("node %d: %w", v.node, err)
			}
			t.depth = max(t.depth, v.depth)
			continue
		}
		if err := checkSplit(n, features, len(in.Nodes)); err != nil {
			return Tree{}, fmt.Errorf("node %d: %w", v.node, err)
		}
		left, right := t.addSplit(spec, n)
		stack = append(stack, visit{right, v.depth + 1, at}, visit{left, v.depth + 1, -1})
	}
	if t.output < 0 || t.output > len(spec.Base)-t.width {
		return Tree{}, fmt.Errorf("its leaves add %d values from output %d on, but the model has %d outputs",
			t.width, t.output, len(spec.Base))
	}
	if max(len(t.values), len(t.codes)) > math.MaxInt32 {
		return Tree{}, fmt.Errorf("it holds over %d leaf values or category codes", math.MaxInt32)
	}
	t.oblivious = t.findOblivious()
	return t, nil
}

func (t *Tree) addLeaf(spec *Spec, n *NodeSpec) error {
	if t.width == 0 {
		t.width = len(n.Values)
	}
	if len(n.Values) != t.width {
		return fmt.Errorf("the leaf has %d values, where an earlier one has %d", len(n.Values), t.width)
	}
	if n.LeafID < 0 || n.LeafID > math.MaxInt32 {
		return fmt.Errorf("leaf index %d is out of range", n.LeafID)
	}
	start := len(t.values)
	if n.Linear != nil {
		if err := n.Linear.check(len(spec.Features), t.width); err != nil {
			return err
		}
		t.linear = append(append(t.linear, make([]*LinearLeaf, start-len(t.linear))...), n.Linear.clone())
	}
	for _, value := range n.Values {
		rounded := spec.Sums.round(value)
		if !isFinite(rounded) {
			return fmt.Errorf("the leaf value is %v, not a finite %v", value, spec.Sums)
		}
		t.values = append(t.values, rounded)
	}
	t.nodes = append(t.nodes, Node{
		Feature: -1, LeafID: int32(n.LeafID), Cover: n.Cover, start: int32(start), end: int32(len(t.values)),
	})
	return nil
}

func checkSplit(n *NodeSpec, features, nodes int) error {
	if n.Feature < 0 || n.Feature >= features {
		return fmt.Errorf("it splits on feature %d, but the model has %d features", n.Feature, features)
	}
	for _, child := range [...]int{n.Left, n.Right} {
		if child < 0 || child >= nodes {
			return fmt.Errorf("its child %d is not among the tree's %d nodes", child, nodes)
		}
	}
	if !n.Categorical {
		if math.IsNaN(n.Threshold) {
			return errors.New("its threshold is NaN")
		}
		return nil
	}
	for _, code := range n.Categories {
		if code < 0 || code > MaxCode {
			return fmt.Errorf("category code %d is not between 0 and %d", code, MaxCode)
		}
	}
	return nil
}

// addSplit appends a split in the one form, and returns its children in that form's order.
func (t *Tree) addSplit(spec *Spec, n *NodeSpec) (left, right int) {
	out := Node{Feature: int32(n.Feature), Cover: n.Cover, Categorical: n.Categorical}
	var swap bool
	if n.Categorical {
		out.start = int32(len(t.codes))
		t.codes = append(t.codes, slices.Compact(slices.Sorted(slices.Values(n.Categories)))...)
		out.end = int32(len(t.codes))
		swap = spec.MembersRight
	} else {
		out.ZeroMissing = n.ZeroMissing
		out.Threshold = lastLeft(n.Threshold, spec.Inputs, spec.StrictLess)
		// No number is below -Inf, so the numbers all go one way: make that way the left.
		if swap = spec.StrictLess && math.IsInf(n.Threshold, -1); swap {
			out.Threshold = math.Inf(1)
		}
	}
	out.MissingLeft = n.MissingLeft != swap
	t.nodes = append(t.nodes, out)
	if swap {
		return n.Right, n.Left
	}
	return n.Left, n.Right
}

// lastLeft returns the largest number of precision p that goes left at a threshold.
func lastLeft(threshold float64, p Precision, strict bool) float64 {
	last := p.round(threshold)
	if last > threshold || strict && last == threshold {
		return p.next(last, math.Inf(-1))
	}
	return last
}

func (p Precision) next(x, toward float64) float64 {
	if p == Float32 {
		return float64(math.Nextafter32(float32(x), float32(toward)))
	}
	return math.Nextafter(x, toward)
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
