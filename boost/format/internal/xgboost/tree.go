package xgboost

import (
	"fmt"
	"math"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/document"
)

// index narrows a number from the file. One that does not fit becomes -1, which boost.New refuses.
func index(n int64) int {
	if n < 0 || n > math.MaxInt32 {
		return -1
	}
	return int(n)
}

// treeArrays holds a tree's parallel arrays, each with one element for each node.
type treeArrays struct {
	left, right, feature, defaultLeft, splitType []int64
	condition, cover                             []float32
}

func (t *treeArrays) isLeaf(node int) bool { return t.left[node] == -1 }

// readTree keeps pruned nodes, so that a node's place is its number. boost.New drops them.
func readTree(tree document.Value, weight float32) ([]boost.NodeSpec, error) {
	var f document.Fields
	count := f.Count(tree.Get("tree_param"), "num_nodes", boost.MaxNodes)
	t := treeArrays{
		left: f.Ints(tree, "left_children"), right: f.Ints(tree, "right_children"),
		feature: f.Ints(tree, "split_indices"), defaultLeft: f.Ints(tree, "default_left"),
		splitType: f.Ints(tree, "split_type"), condition: f.Floats(tree, "split_conditions"),
		cover: f.Floats(tree, "sum_hessian"),
	}
	f.Length("left_children", len(t.left), count)
	f.Length("right_children", len(t.right), count)
	f.Length("split_indices", len(t.feature), count)
	f.Length("default_left", len(t.defaultLeft), count)
	f.Length("split_type", len(t.splitType), count)
	f.Length("split_conditions", len(t.condition), count)
	if len(t.cover) > 0 { // older vector-leaf trees have none
		f.Length("sum_hessian", len(t.cover), count)
	}
	if f.Err != nil {
		return nil, f.Err
	}
	nodes := make([]boost.NodeSpec, count)
	for i := range nodes {
		if !t.isLeaf(i) {
			nodes[i] = boost.NodeSpec{
				Feature: index(t.feature[i]), Left: index(t.left[i]), Right: index(t.right[i]),
				Threshold: float64(t.condition[i]), MissingLeft: t.defaultLeft[i] != 0, Categorical: t.splitType[i] != 0,
			}
		}
		if len(t.cover) > 0 {
			nodes[i].Cover = float64(t.cover[i])
		}
	}
	if err := t.readLeaves(nodes, tree, weight); err != nil {
		return nil, err
	}
	return nodes, readCategorySets(nodes, tree)
}

func (t *treeArrays) readLeaves(nodes []boost.NodeSpec, tree document.Value, weight float32) error {
	var f document.Fields
	width := max(1, f.Count(tree.Get("tree_param"), "size_leaf_vector", boost.MaxOutputs))
	table, rowOf := t.condition, func(node int) int { return node }
	switch {
	case width == 1:
	case tree.Get("leaf_weights").Kind() != document.Absent:
		table, rowOf = f.Floats(tree, "leaf_weights"), func(node int) int { return index(t.right[node]) }
	default:
		table = f.Floats(tree, "base_weights")
	}
	if f.Err != nil {
		return f.Err
	}
	values := make([]float64, len(table))
	for i, value := range table {
		values[i] = float64(float32(value * weight))
	}
	// A row serves one leaf only, or a small file could make a huge ensemble.
	taken := make([]bool, len(table)/width)
	for i := range nodes {
		if !t.isLeaf(i) {
			continue
		}
		row := rowOf(i)
		if row < 0 || row >= len(taken) || taken[row] {
			return fmt.Errorf("node %d: the leaf has no values of its own", i)
		}
		taken[row] = true
		nodes[i].LeafID, nodes[i].Values = i, values[row*width:][:width]
	}
	return nil
}

func readCategorySets(nodes []boost.NodeSpec, tree document.Value) error {
	var f document.Fields
	owners, codes := f.Ints(tree, "categories_nodes"), f.Ints(tree, "categories")
	starts, sizes := f.Ints(tree, "categories_segments"), f.Ints(tree, "categories_sizes")
	f.Length("categories_segments", len(starts), len(owners))
	f.Length("categories_sizes", len(sizes), len(owners))
	if f.Err != nil {
		return f.Err
	}
	end := int64(0)
	for k, owner := range owners {
		if owner < 0 || owner >= int64(len(nodes)) {
			return fmt.Errorf("categories_nodes: there is no node %d", owner)
		}
		if starts[k] < end || sizes[k] < 0 || sizes[k] > int64(len(codes))-starts[k] {
			return fmt.Errorf("node %d: its categories overlap another node's, or lie outside the list", owner)
		}
		end = starts[k] + sizes[k]
		set := make([]int32, sizes[k])
		for i, code := range codes[starts[k]:end] {
			set[i] = int32(index(code))
		}
		nodes[owner].Categories = set
	}
	for i := range nodes {
		if nodes[i].Categorical && nodes[i].Categories == nil {
			return fmt.Errorf("node %d splits on categories, but is not in categories_nodes", i)
		}
	}
	return nil
}
