package plan

import (
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
)

const (
	// Stride is the number of pairs that a kernel may take in one step. Every list of them is
	// padded to a multiple of it with pairs of None.
	Stride = 4

	// windowLeaves is the most leaves that one byte can tell apart.
	windowLeaves = 256
	// A group ends before its masks and its leaf numbers outgrow the first-level cache.
	groupLeaves, groupWindows = 192, 8
)

// Pair stands for the union of two masks.
type Pair [2]Ref

// Group is a run of trees whose leaves are found together.
type Group struct {
	// Shared holds the unions that later pairs refer to. They are stored in order, from the plan's
	// Work on.
	Shared []Pair
	// RuleOuts holds each window's pairs in turn, one per leaf from the left: the rows that go right
	// at some split which has that leaf on its left.
	RuleOuts []Pair
	Windows  []Window
	// Lookups are in the order in which the sums must be taken.
	Lookups []Lookup
}

// Window gives each row a byte: the number of leading leaves that the row rules out, up to 255.
// Rows that are not in Open get 255. The rows that rule out the first 255 are left in Carry.
type Window struct {
	// Open is All for a tree's first window, and Carry for its others.
	Open Ref
	// Strides measures the window's part of RuleOuts, and is at least 1.
	Strides uint32
}

// Lookup adds to one output the value that each row's byte in one of the group's windows selects.
type Lookup struct {
	Window, Output int
	Values         []float64
}

// addGroups takes the mask of every split, tree after tree in pre-order.
func (p *Plan) addGroups(e *boost.Ensemble, splits []Ref) {
	p.Work = refTo(p.Masks)
	for i := 0; i < e.NumTrees(); {
		var g Group
		for fits := true; fits; {
			t := e.Tree(i)
			g.addTree(t, splits, p.Work)
			i, splits = i+1, splits[t.NumLeaves()-1:]
			fits = i < e.NumTrees() && len(g.Windows) < groupWindows && len(g.RuleOuts)+e.Tree(i).NumLeaves() <= groupLeaves
		}
		g.Shared, g.RuleOuts = slices.Clone(padded(g.Shared)), slices.Clone(g.RuleOuts)
		p.Groups = append(p.Groups, g)
		p.Masks, p.Windows = max(p.Masks, p.Work.Index()+len(g.Shared)), max(p.Windows, len(g.Windows))
	}
}

func (g *Group) addTree(t boost.Tree, splits []Ref, work Ref) {
	// onLeft has an entry for each split that has the current node on its left: the rows that go
	// right there or at an earlier entry's split.
	onLeft := []Pair{{None, None}}
	leaves, ruleOuts := make([]int, 0, t.NumLeaves()), make([]Pair, 0, t.NumLeaves())
	for node := range t.NumNodes() {
		nearest := &onLeft[len(onLeft)-1]
		if t.Node(node).IsLeaf() {
			leaves, ruleOuts = append(leaves, node), append(ruleOuts, *nearest)
			onLeft = onLeft[:len(onLeft)-1]
			continue
		}
		if nearest[1] != None {
			g.Shared = append(g.Shared, *nearest)
			*nearest = Pair{work + refTo(len(g.Shared)-1), None}
		}
		onLeft, splits = append(onLeft, Pair{splits[0], nearest[0]}), splits[1:]
	}

	if len(leaves) <= windowLeaves {
		// No row rules the last leaf out, so it needs no pair unless it is the only one.
		g.addWindow(t, leaves, ruleOuts[:max(1, len(leaves)-1)], All, len(leaves))
		return
	}
	for first, open := 0, All; first < len(leaves); first, open = first+windowLeaves-1, Carry {
		end := min(first+windowLeaves-1, len(leaves))
		g.addWindow(t, leaves[first:end], ruleOuts[first:end], open, windowLeaves)
	}
}

// addWindow pads the leaves' values to a size with -0, the one number that changes no sum's bits.
// Rows whose leaf is in another window add that.
func (g *Group) addWindow(t boost.Tree, leaves []int, ruleOuts []Pair, open Ref, size int) {
	for k := range t.Width() {
		values := slices.Repeat([]float64{math.Copysign(0, -1)}, size)
		for i, node := range leaves {
			values[i] = t.Value(node, k)
		}
		g.Lookups = append(g.Lookups, Lookup{Window: len(g.Windows), Output: t.Output() + k, Values: values})
	}
	g.RuleOuts = padded(append(g.RuleOuts, ruleOuts...))
	g.Windows = append(g.Windows, Window{Open: open, Strides: uint32((len(ruleOuts) + Stride - 1) / Stride)})
}

func padded(pairs []Pair) []Pair {
	for len(pairs)%Stride != 0 {
		pairs = append(pairs, Pair{None, None})
	}
	return pairs
}
