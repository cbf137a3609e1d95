package xgboost

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/windrowml/windrow/boost"
)

// exportTrees writes one tree for each output of a vector leaf, and adds rest, by output, to the
// leaves of the first round.
func exportTrees(spec *boost.Spec, rest []float64) (object, error) {
	trees, outputs := []exportedTree{}, []int{}
	add := func(nodes []boost.NodeSpec, output, value int) error {
		tree, err := exportTree(nodes, value, rest[output])
		tree.ID, tree.Param["num_feature"] = len(trees), strconv.Itoa(len(spec.Features))
		trees, outputs, rest[output] = append(trees, tree), append(outputs, output), 0
		return err
	}
	for i, tree := range spec.Trees {
		for value := range tree.Nodes[len(tree.Nodes)-1].Values { // the last node in pre-order is a leaf
			if err := add(tree.Nodes, tree.Output+value, value); err != nil {
				return nil, fmt.Errorf("tree %d: %w", i, err)
			}
		}
	}
	rounds := spec.Info.Rounds
	if slices.ContainsFunc(rest, func(x float64) bool { return x != 0 }) {
		for output := range rest {
			_ = add([]boost.NodeSpec{{Values: []float64{0}, Cover: 1}}, output, 0) // a lone leaf cannot fail
		}
		rounds++
	}
	if rounds <= 0 || len(trees)%rounds != 0 {
		rounds = 1
	}
	starts := []int{0}
	for starts[len(starts)-1] < len(trees) {
		starts = append(starts, len(starts)*len(trees)/rounds)
	}
	parallel := max(1, len(trees)/rounds/len(rest))
	return object{
		"trees": trees, "tree_info": outputs, "iteration_indptr": starts,
		"gbtree_model_param": object{"num_trees": strconv.Itoa(len(trees)), "num_parallel_tree": strconv.Itoa(parallel)},
	}, nil
}

type exportedTree struct {
	ID          int     `json:"id"`
	Param       object  `json:"tree_param"`
	Parents     []int   `json:"parents"`
	Left        []int   `json:"left_children"`
	Right       []int   `json:"right_children"`
	Feature     []int   `json:"split_indices"`
	Condition   floats  `json:"split_conditions"`
	SplitType   []int   `json:"split_type"`
	DefaultLeft []int   `json:"default_left"`
	Weights     floats  `json:"base_weights"`
	Gains       floats  `json:"loss_changes"`
	Cover       floats  `json:"sum_hessian"`
	Codes       []int32 `json:"categories"`
	Owners      []int   `json:"categories_nodes"`
	Starts      []int   `json:"categories_segments"`
	Sizes       []int   `json:"categories_sizes"`
}

var errZeroMissing = errors.New("a split takes zero for a missing value, which XGBoost cannot do")

// exportTree numbers the nodes level by level, since XGBoost finds a right child next to the left one.
func exportTree(nodes []boost.NodeSpec, value int, shift float64) (exportedTree, error) {
	count := len(nodes)
	t := exportedTree{
		Param:   object{"num_deleted": "0", "num_nodes": strconv.Itoa(count), "size_leaf_vector": "1"},
		Parents: []int{math.MaxInt32}, Left: slices.Repeat([]int{-1}, count), Right: slices.Repeat([]int{-1}, count),
		Feature: make([]int, count), SplitType: make([]int, count), DefaultLeft: make([]int, count),
		Condition: make(floats, count), Weights: make(floats, count), Gains: make(floats, count), Cover: make(floats, count),
		Codes: []int32{}, Owners: []int{}, Starts: []int{}, Sizes: []int{},
	}
	for at, order := 0, []int{0}; at < len(order); at++ {
		n := nodes[order[at]]
		if n.Linear != nil {
			return t, errors.New("a leaf holds a linear model, which XGBoost cannot do")
		}
		if t.Cover[at] = n.Cover; len(n.Values) > 0 {
			t.Condition[at] = n.Values[value] + shift
			t.Weights[at] = t.Condition[at]
			continue
		}
		switch {
		case n.ZeroMissing:
			return t, errZeroMissing
		case n.Categorical: // XGBoost sends members right
			n.Left, n.Right, n.MissingLeft = n.Right, n.Left, !n.MissingLeft
			t.SplitType[at], t.Owners = 1, append(t.Owners, at)
			t.Starts, t.Sizes = append(t.Starts, len(t.Codes)), append(t.Sizes, len(n.Categories))
			t.Codes = append(t.Codes, n.Categories...)
		default:
			t.Condition[at] = firstRight(n.Threshold)
		}
		if n.MissingLeft {
			t.DefaultLeft[at] = 1
		}
		t.Feature[at], t.Left[at], t.Right[at] = n.Feature, len(order), len(order)+1
		order, t.Parents = append(order, n.Left, n.Right), append(t.Parents, at, at)
	}
	return t, nil
}

// firstRight returns the smallest float32 above a threshold, or the largest that JSON can hold.
func firstRight(threshold float64) float64 {
	first := float32(threshold)
	if float64(first) <= threshold {
		first = math.Nextafter32(first, float32(math.Inf(1)))
	}
	return float64(min(first, math.MaxFloat32))
}
