package lightgbm

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/windrowml/windrow/boost"
)

// The parts of a split's decision_type.
const (
	categoricalBit = 1 << 0
	defaultLeftBit = 1 << 1
	missingMask    = 3 << 2
	missingNone    = 0 << 2
	missingZero    = 1 << 2
	missingNaN     = 2 << 2
	knownBits      = categoricalBit | defaultLeftBit | missingMask
)

// readTree returns the splits, then the leaves.
func readTree(b *block) ([]boost.NodeSpec, error) {
	leaves := b.count("num_leaves", 1, boost.MaxNodes)
	splits := leaves - 1
	values, thresholds := b.floats("leaf_value", leaves), b.floats("threshold", splits)
	features, decisions := b.ints("split_feature", splits), b.ints("decision_type", splits)
	left, right := b.ints("left_child", splits), b.ints("right_child", splits)
	sets := readCategorySets(b)
	if b.err != nil {
		return nil, b.err
	}
	nodes := make([]boost.NodeSpec, splits+leaves)
	for i := range splits {
		n := &nodes[i]
		if max(left[i], right[i]) >= splits || min(left[i], right[i]) < -leaves {
			return nil, fmt.Errorf("node %d: its children %d and %d are not both in the tree", i, left[i], right[i])
		}
		n.Feature, n.Left, n.Right = features[i], place(left[i], splits), place(right[i], splits)
		if err := setDecision(n, decisions[i], thresholds[i], sets); err != nil {
			return nil, fmt.Errorf("node %d: %w", i, err)
		}
	}
	for i := range leaves {
		nodes[splits+i] = boost.NodeSpec{Values: values[i : i+1], LeafID: i}
	}
	if b.has("is_linear") && b.count("is_linear", 0, 1) == 1 {
		readLinearLeaves(nodes[splits:], b)
	}
	readCovers(nodes[:splits], b, "internal_count")
	readCovers(nodes[splits:], b, "leaf_count")
	return nodes, b.err
}

func readLinearLeaves(leaves []boost.NodeSpec, b *block) {
	constants, counts, total := b.floats("leaf_const", len(leaves)), b.ints("num_features", len(leaves)), 0
	for _, count := range counts {
		if total += count; count < 0 || count > boost.MaxFeatures {
			b.fail("num_features: %d is out of range", count)
		}
	}
	features, weights := b.ints("leaf_features", total), b.floats("leaf_coeff", total)
	if b.err != nil {
		return
	}
	for i, count := range counts {
		if count == 0 { // it is constant, so any kernel can score it
			leaves[i].Values[0] = constants[i]
			continue
		}
		leaves[i].Linear = &boost.LinearLeaf{Constant: constants[i], Terms: make([]boost.Term, count)}
		for k := range count {
			leaves[i].Linear.Terms[k] = boost.Term{Feature: features[k], Weight: weights[k]}
		}
		features, weights = features[count:], weights[count:]
	}
}

// place returns a child's index among the nodes. A negative child c is leaf ^c.
func place(child, splits int) int {
	if child < 0 {
		return splits + ^child
	}
	return child
}

// readCovers allows an empty list, which older releases write for a tree of one leaf.
func readCovers(nodes []boost.NodeSpec, b *block, key string) {
	if b.values[key] == "" {
		return
	}
	for i, cover := range b.floats(key, len(nodes)) {
		nodes[i].Cover = cover
	}
}

// setDecision takes a categorical split's set out of sets: were it shared, a small file could
// make a huge ensemble.
func setDecision(n *boost.NodeSpec, decision int, threshold float64, sets [][]int32) error {
	missing := decision & missingMask
	if decision&^knownBits != 0 || missing > missingNaN {
		return fmt.Errorf("decision_type %d is not supported", decision)
	}
	if decision&categoricalBit != 0 {
		if !(threshold >= 0 && threshold < float64(len(sets))) || sets[int(threshold)] == nil {
			return fmt.Errorf("category set %v is absent, or belongs to another split", threshold)
		}
		n.Categorical = true
		n.Categories, sets[int(threshold)] = sets[int(threshold)], nil
		return nil
	}
	n.Threshold = clearZeroBand(threshold)
	n.ZeroMissing = missing == missingZero
	n.MissingLeft = decision&defaultLeftBit != 0
	if missing == missingNone {
		n.MissingLeft = threshold >= 0 // NaN is compared as 0
	}
	return nil
}

// clearZeroBand moves a threshold so that every value that counts as 0 goes the way that 0 does.
func clearZeroBand(threshold float64) float64 {
	switch {
	case !(math.Abs(threshold) <= boost.ZeroBand):
		return threshold
	case threshold >= 0:
		return boost.ZeroBand
	}
	return math.Nextafter(-boost.ZeroBand, math.Inf(-1))
}

// readCategorySets turns bit sets into lists of codes, none of them nil.
func readCategorySets(b *block) [][]int32 {
	count := b.count("num_cat", 0, boost.MaxNodes)
	if count == 0 {
		return nil
	}
	bounds := b.ints("cat_boundaries", count+1)
	if b.err != nil || bounds[0] != 0 || !slices.IsSorted(bounds) {
		b.fail("cat_boundaries do not rise from 0")
		return nil
	}
	words := list(b, "cat_threshold", bounds[count], func(word string) (uint64, error) { return strconv.ParseUint(word, 10, 32) })
	if b.err != nil {
		return nil
	}
	sets := make([][]int32, count)
	for k := range sets {
		sets[k] = []int32{}
		if bounds[k+1]-bounds[k] > (boost.MaxCode+1)/32 {
			b.fail("a category code is over the limit of %d: number the categories from 0", boost.MaxCode)
			return nil
		}
		for i, word := range words[bounds[k]:bounds[k+1]] {
			for ; word != 0; word &= word - 1 {
				sets[k] = append(sets[k], int32(32*i+bits.TrailingZeros64(word)))
			}
		}
	}
	return sets
}
