package train

import (
	"maps"
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/reuse"
	"github.com/windrowml/windrow/internal/trees/split"
)

// unordered lists the constrained features on which some split of an ensemble has overlapping
// leaves below its two sides. If there is none, the ensemble is monotone.
func unordered(e *boost.Ensemble, directions []split.Direction) []int {
	found := map[int]bool{}
	var ranges []split.Bounds
	for i := range e.NumTrees() {
		t := e.Tree(i)
		ranges = reuse.Resize(ranges, t.NumNodes())
		for k := range t.Width() {
			for at := t.NumNodes() - 1; at >= 0; at-- {
				n := t.Node(at)
				if n.IsLeaf() {
					ranges[at] = split.Bounds{Low: t.Value(at, k), High: t.Value(at, k)}
					continue
				}
				left, right := ranges[at+1], ranges[n.Right]
				ranges[at] = split.Bounds{Low: min(left.Low, right.Low), High: max(left.High, right.High)}
				broken := directions[n.Feature] > 0 && left.High > right.Low || directions[n.Feature] < 0 && left.Low < right.High
				if broken && !math.IsInf(n.Threshold, 1) { // only missing values lie beyond infinity
					found[int(n.Feature)] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// order makes value k of a tree, whose nodes are in pre-order, monotone. Where the leaves below the two sides of
// a constrained split overlap, both are cut off at the middle of the overlap. That keeps any order within each side.
func order(nodes []boost.NodeSpec, k int, directions []split.Direction) {
	ranges, ends := make([]split.Bounds, len(nodes)), make([]int, len(nodes))
	clamp := func(root int, low, high float64) {
		ranges[root] = split.Bounds{Low: min(max(ranges[root].Low, low), high), High: min(max(ranges[root].High, low), high)}
		for i := root; i < ends[root]; i++ {
			if values := nodes[i].Values; len(values) > 0 {
				values[k] = min(max(values[k], low), high)
			}
		}
	}
	for at := len(nodes) - 1; at >= 0; at-- {
		n := &nodes[at]
		if len(n.Values) > 0 {
			ranges[at], ends[at] = split.Bounds{Low: n.Values[k], High: n.Values[k]}, at+1
			continue
		}
		lower, upper := n.Left, n.Right
		if directions[n.Feature] == split.Decreasing {
			lower, upper = upper, lower
		}
		// Only missing values lie beyond infinity.
		if directions[n.Feature] != split.Free && !math.IsInf(n.Threshold, 1) && ranges[lower].High > ranges[upper].Low {
			middle := ranges[lower].High/2 + ranges[upper].Low/2
			clamp(lower, math.Inf(-1), middle)
			clamp(upper, middle, math.Inf(1))
		}
		ranges[at] = split.Bounds{Low: min(ranges[lower].Low, ranges[upper].Low), High: max(ranges[lower].High, ranges[upper].High)}
		ends[at] = ends[n.Right]
	}
}
