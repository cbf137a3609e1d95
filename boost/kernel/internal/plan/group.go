package plan

import (
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
)

const (
	// WindowLeaves is the most leaves that one byte can tell apart.
	WindowLeaves = 256
	// Stride is the number of leaves that a kernel may take in one step. It may read a window up
	// to the next multiple of it, and each group's RuleOuts are padded to one.
	Stride = 8

	// A group ends before its masks and its leaf numbers outgrow the first-level cache.
	groupLeaves, groupWindows = 192, 8
)

// Group is a run of trees whose leaves are found together.
type Group struct {
	// RuleOuts fill the masks from Work on, in order. Each tree has one per leaf, last leaf first.
	RuleOuts []RuleOut
	Windows  []Window
	// Lookups are in the order in which the sums must be taken.
	Lookups []Lookup
}

// RuleOut makes the mask of the rows that go right at some split with the leaf on its left:
// Split, the nearest such split, or Outer, the same mask for the splits above that.
type RuleOut struct{ Split, Outer Ref }

// Window gives each row a byte: the number of leading leaves that the row rules out, up to 255.
// Rows that are not in Open get 255. The rows that rule out the first 255 are left in Carry.
type Window struct {
	// First is the mask of the window's first leaf. Later leaves lie below it.
	First Ref
	// Open is All for a tree's first window, and Carry for its others.
	Open Ref
	// Strides is the number of steps that cover all leaves but the last, and at least 1.
	Strides uint32
}

// Lookup adds to one output the value that each row's byte in one of the group's windows selects.
type Lookup struct {
	Window, Output int
	Values         []float64
}

func groupTrees(e *boost.Ensemble, splits *splitSet) []Group {
	var groups []Group
	for i := 0; i < e.NumTrees(); {
		var g Group
		for fits := true; fits; {
			g.addTree(e.Tree(i), splits)
			i++
			fits = i < e.NumTrees() && len(g.Windows) < groupWindows && len(g.RuleOuts)+e.Tree(i).NumLeaves() <= groupLeaves
		}
		g.RuleOuts = slices.Concat(g.RuleOuts, make([]RuleOut, -len(g.RuleOuts)&(Stride-1)))
		groups = append(groups, g)
	}
	return groups
}

// addTree leaves split numbers in RuleOut.Split, as their masks have no places yet.
func (g *Group) addTree(t boost.Tree, splits *splitSet) {
	leaves, leavesBefore := make([]int, 0, t.NumLeaves()), make([]int, t.NumNodes())
	for node := range t.NumNodes() {
		if leavesBefore[node] = len(leaves); t.Node(node).IsLeaf() {
			leaves = append(leaves, node)
		}
	}
	g.RuleOuts = append(g.RuleOuts, make([]RuleOut, len(leaves))...)
	place := func(leaf int) int { return len(g.RuleOuts) - 1 - leaf }

	// A split is the nearest for the last leaf on its left. The tree's last leaf has none.
	outer := []Ref{None}
	for node := range t.NumNodes() {
		if n := t.Node(node); n.IsLeaf() {
			outer = outer[:len(outer)-1]
		} else {
			at := place(leavesBefore[n.Right] - 1)
			g.RuleOuts[at] = RuleOut{Split: splits.add(t, node), Outer: outer[len(outer)-1]}
			outer = append(outer, Work+refTo(at))
		}
	}

	if len(leaves) <= WindowLeaves {
		g.addWindow(t, leaves, len(leaves), place(0), All)
		return
	}
	for first, open := 0, All; first < len(leaves); first, open = first+WindowLeaves-1, Carry {
		g.addWindow(t, leaves[first:min(first+WindowLeaves-1, len(leaves))], WindowLeaves, place(first), open)
	}
}

// addWindow pads the leaves' values to a size with -0, the one number that changes no sum's bits.
// Rows whose leaf is in another window add that.
func (g *Group) addWindow(t boost.Tree, leaves []int, size, place int, open Ref) {
	for k := range t.Width() {
		values := slices.Repeat([]float64{math.Copysign(0, -1)}, size)
		for i, node := range leaves {
			values[i] = t.Value(node, k)
		}
		g.Lookups = append(g.Lookups, Lookup{Window: len(g.Windows), Output: t.Output() + k, Values: values})
	}
	strides := max(1, (len(leaves)-1+Stride-1)/Stride)
	g.Windows = append(g.Windows, Window{First: Work + refTo(place), Open: open, Strides: uint32(strides)})
}
