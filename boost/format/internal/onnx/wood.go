package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// mode is a node's test, numbered as TreeEnsemble does.
type mode uint8

const (
	atMost mode = iota
	below
	atLeast
	above
	equal
	unequal
	member
	leaf
)

var modeNames = []string{"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ", "BRANCH_MEMBER", "LEAF"}

// wood is the nodes of one operator, in a form common to the three.
type wood struct {
	roots []int
	nodes []rawNode
	votes []vote
}

type rawNode struct {
	mode        mode
	missingTrue bool
	// id is the file's number for a leaf.
	id, column int64
	// values holds the threshold, or the members of a set.
	values          []float64
	ifTrue, ifFalse int
	votes           []vote
}

// vote is what a leaf adds to an output.
type vote struct {
	node   int
	output int64
	weight float64
}

// parallel reads attributes that must have one length, and keeps the first error.
type parallel struct {
	*node
	length int
	err    error
}

func (p *parallel) check(name string, length int) {
	if length != p.length && p.err == nil {
		p.err = fmt.Errorf("%s has %d values, not %d", name, length, p.length)
	}
}

func (p *parallel) ints(name string) []int64 {
	values := p.get(name).ints
	p.check(name, len(values))
	return values
}

func (p *parallel) floats(name string) []float64 {
	values := p.get(name).floats
	p.check(name, len(values))
	return values
}

func (p *parallel) missingTrue() []int64 {
	const name = "nodes_missing_value_tracks_true"
	if len(p.get(name).ints) == 0 {
		return make([]int64, p.length)
	}
	return p.ints(name)
}

// readKeyed reads the older operators, whose nodes are known by a tree's and a node's id.
func readKeyed(n *node, prefix string) (*wood, error) {
	modes := n.get("nodes_modes").texts
	p := parallel{node: n, length: len(modes)}
	trees, ids, columns, values := p.ints("nodes_treeids"), p.ints("nodes_nodeids"), p.ints("nodes_featureids"), p.floats("nodes_values")
	ifTrue, ifFalse, missingTrue := p.ints("nodes_truenodeids"), p.ints("nodes_falsenodeids"), p.missingTrue()
	weights := n.get(prefix + "_weights").floats
	p.length = len(weights)
	voteTrees, voteNodes, outputs := p.ints(prefix+"_treeids"), p.ints(prefix+"_nodeids"), p.ints(prefix+"_ids")
	if p.err != nil {
		return nil, p.err
	}
	type key struct{ tree, node int64 }
	w := &wood{nodes: make([]rawNode, len(modes)), votes: make([]vote, len(weights))}
	places, hasRoot := make(map[key]int, len(modes)), map[int64]bool{}
	for i := range modes {
		if places[key{trees[i], ids[i]}] = i; len(places) <= i {
			return nil, fmt.Errorf("tree %d has node %d twice", trees[i], ids[i])
		}
		if !hasRoot[trees[i]] {
			hasRoot[trees[i]], w.roots = true, append(w.roots, i)
		}
	}
	find := func(tree, id int64) int {
		place, found := places[key{tree, id}]
		if !found && p.err == nil {
			p.err = fmt.Errorf("tree %d has no node %d", tree, id)
		}
		return place
	}
	for i, name := range modes {
		m := slices.IndexFunc(modeNames, func(known string) bool { return known == string(name) })
		if m < 0 {
			return nil, fmt.Errorf("the mode %.40q is not supported", name)
		}
		w.nodes[i] = rawNode{mode: mode(m), missingTrue: missingTrue[i] != 0, id: ids[i], column: columns[i], values: values[i : i+1]}
		if mode(m) != leaf {
			w.nodes[i].ifTrue, w.nodes[i].ifFalse = find(trees[i], ifTrue[i]), find(trees[i], ifFalse[i])
		}
	}
	for i, weight := range weights {
		w.votes[i] = vote{find(voteTrees[i], voteNodes[i]), outputs[i], weight}
	}
	if p.err != nil {
		return nil, p.err
	}
	slices.SortStableFunc(w.votes, func(a, b vote) int { return cmp.Compare(a.node, b.node) })
	for start, end := 0, 0; start < len(w.votes); start = end {
		for end < len(w.votes) && w.votes[end].node == w.votes[start].node {
			end++
		}
		w.nodes[w.votes[start].node].votes = w.votes[start:end]
	}
	return w, nil
}

// readIndexed reads TreeEnsemble, whose splits and leaves are known by their places in two lists.
func readIndexed(n *node) (*wood, error) {
	modes, weights, members := n.get("nodes_modes").ints, n.get("leaf_weights").floats, n.get("membership_values").floats
	p := parallel{node: n, length: len(modes)}
	columns, values, missingTrue := p.ints("nodes_featureids"), p.floats("nodes_splits"), p.missingTrue()
	ifTrue, trueIsLeaf := p.ints("nodes_truenodeids"), p.ints("nodes_trueleafs")
	ifFalse, falseIsLeaf := p.ints("nodes_falsenodeids"), p.ints("nodes_falseleafs")
	p.length = len(weights)
	outputs := p.ints("leaf_targetids")
	if p.err != nil {
		return nil, p.err
	}
	find := func(index, isLeaf int64) int {
		first, count := 0, len(modes)
		if isLeaf != 0 {
			first, count = len(modes), len(weights)
		}
		if index < 0 || index >= int64(count) {
			p.err = fmt.Errorf("it names node or leaf %d of %d", index, count)
		}
		return first + int(index)
	}
	w := &wood{nodes: make([]rawNode, 0, len(modes)+len(weights)), votes: make([]vote, len(weights))}
	for i, m := range modes {
		if m < 0 || m > int64(member) {
			return nil, fmt.Errorf("the mode %d is not supported", m)
		}
		split := rawNode{
			mode: mode(m), missingTrue: missingTrue[i] != 0, column: columns[i], values: values[i : i+1],
			ifTrue: find(ifTrue[i], trueIsLeaf[i]), ifFalse: find(ifFalse[i], falseIsLeaf[i]),
		}
		if split.mode == member {
			end := slices.IndexFunc(members, math.IsNaN)
			if end < 0 {
				return nil, errors.New("membership_values lacks a set, or the NaN that ends it")
			}
			split.values, members = members[:end], members[end+1:]
		}
		w.nodes = append(w.nodes, split)
	}
	for i, weight := range weights {
		w.votes[i] = vote{len(w.nodes), outputs[i], weight}
		w.nodes = append(w.nodes, rawNode{mode: leaf, id: int64(i), votes: w.votes[i : i+1]})
	}
	for _, root := range n.get("tree_roots").ints {
		w.roots = append(w.roots, find(root, 0))
	}
	return w, p.err
}
