package catboost

import (
	"errors"
	"fmt"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/document"
)

// mostLevels is well above CatBoost's own limit of 16.
const mostLevels = 24

// split reads a split, which goes right if it holds.
func (r *reader) split(v document.Value) boost.NodeSpec {
	switch kind := v.Get("split_type").Text(); kind {
	case "FloatFeature":
		f := r.floatFeature(v)
		return boost.NodeSpec{Feature: f.column, Threshold: float64(r.float(v, "border")), MissingLeft: !f.missingHigh}
	case "OneHotFeature":
		c := r.category(v)
		code, found := c.codes[r.hash(v)]
		if !found {
			r.Fail("value", errors.New("it is not among the feature's one-hot values"))
		}
		return boost.NodeSpec{Feature: c.codeFeature, Categorical: true, Categories: []int32{code}, MissingLeft: true}
	case "OnlineCtr":
		i := r.Count(v, "split_index", boost.MaxNodes) - r.firstCounter
		if i >= 0 && i < len(r.counters) && r.counters[i].Threshold == float64(r.float(v, "border")) {
			return r.counters[i]
		}
		r.Fail("split_index", errors.New("no counter has it with that border"))
	default:
		r.Fail("split_type", fmt.Errorf("%.40q is not supported", kind))
	}
	return boost.NodeSpec{}
}

// obliviousTree puts the last split at the root, which keeps the leaves in their order. CatBoost's
// SHAP values, which depend on the order of the levels, take it so too.
func (r *reader) obliviousTree(v document.Value) boost.TreeSpec {
	tree := &boost.Oblivious{Values: r.Doubles(v, "leaf_values"), Covers: r.Doubles(v, "leaf_weights")}
	splits := r.Items(v, "splits")
	if len(splits) > mostLevels || len(tree.Values) == 0 || len(tree.Values)%(1<<len(splits)) != 0 {
		r.Fail("leaf_values", fmt.Errorf("%d values do not fill the leaves of %d splits", len(tree.Values), len(splits)))
		return boost.TreeSpec{}
	}
	for _, split := range slices.Backward(splits) {
		tree.Levels = append(tree.Levels, r.split(split))
	}
	return boost.TreeSpec{Oblivious: tree}
}

func (r *reader) nestedTree(v document.Value) boost.TreeSpec {
	t := nesting{reader: r}
	t.add(v)
	return boost.TreeSpec{Nodes: t.nodes}
}

type nesting struct {
	*reader
	nodes  []boost.NodeSpec
	leaves int
}

func isLeaf(v document.Value) bool { return v.Get("split").Kind() == document.Absent }

// add returns the place of a node. It recurs no deeper than a document nests.
func (t *nesting) add(v document.Value) int {
	at := len(t.nodes)
	if isLeaf(v) {
		t.nodes = append(t.nodes, t.leaf(v))
		return at
	}
	n := t.split(v.Get("split"))
	t.nodes = append(t.nodes, n)
	// CatBoost numbers a leaf whose sibling is a split before the leaves of that split.
	if left, right := v.Get("left"), v.Get("right"); isLeaf(right) && !isLeaf(left) {
		n.Right = t.add(right)
		n.Left = t.add(left)
	} else {
		n.Left = t.add(left)
		n.Right = t.add(right)
	}
	n.Cover = t.nodes[n.Left].Cover + t.nodes[n.Right].Cover
	t.nodes[at] = n
	return at
}

func (t *nesting) leaf(v document.Value) boost.NodeSpec {
	n := boost.NodeSpec{LeafID: t.leaves}
	t.leaves++
	n.Cover, _ = v.Get("weight").Double()
	if value, ok := v.Get("value").Double(); ok {
		n.Values = []float64{value}
	} else if n.Values = t.Doubles(v, "value"); len(n.Values) == 0 {
		t.Fail("value", errors.New("a node has neither this nor a split"))
	}
	return n
}
