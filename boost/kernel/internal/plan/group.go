package plan

import (
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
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
	// Levels stands in for all of the above in a group of oblivious trees. Each counts as a window.
	Levels []Levels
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

// Levels gives each row a byte whose bits, lowest first, are the row's in eight masks. That is the
// number of its leaf in an oblivious tree, or half of it.
type Levels [8]Ref

// Lookup adds to one output the value that each row's byte in one of the group's windows selects.
// If there are over 256 values, the next window holds the high byte, and the group has no other tree.
type Lookup struct {
	Window, Output int
	Values         []float64
}

func (has Shortcuts) byLevels(t *boost.Tree) bool {
	return has.Levels && t.IsOblivious() && t.Depth() <= 2*len(Levels{})
}

// grouper reuses its lists from tree to tree.
type grouper struct {
	Group
	work          Ref
	onLeft, pairs []Pair
	leaves        []int
}

// addGroups takes the mask of every split, as distinctSplits lists them.
func (p *Plan) addGroups(run stage.Trees, splits []Ref, has Shortcuts) {
	p.Work = refTo(p.Masks)
	g := grouper{work: p.Work}
	for _, t := range run.All() {
		if has.byLevels(t) {
			deep := t.NumLeaves() > windowLeaves
			if deep || len(g.Windows) > 0 || len(g.Levels) == groupWindows {
				p.endGroup(&g)
			}
			g.addLevels(t, splits[:t.Depth()])
			if splits = splits[t.Depth():]; deep {
				p.endGroup(&g)
			}
			continue
		}
		if len(g.Levels) > 0 || len(g.Windows) >= groupWindows || len(g.RuleOuts)+t.NumLeaves() > groupLeaves {
			p.endGroup(&g)
		}
		g.addTree(t, splits)
		splits = splits[t.NumLeaves()-1:]
	}
	p.endGroup(&g)
}

func (p *Plan) endGroup(g *grouper) {
	if len(g.Lookups) == 0 {
		return
	}
	done := g.Group
	done.Shared, done.RuleOuts = slices.Clone(padded(g.Shared)), slices.Clone(g.RuleOuts)
	g.Group = Group{Shared: g.Shared[:0], RuleOuts: g.RuleOuts[:0]}
	p.Groups = append(p.Groups, done)
	p.Masks, p.Windows = max(p.Masks, p.Work.Index()+len(done.Shared)), max(p.Windows, len(done.Windows), len(done.Levels))
}

func (g *grouper) addLevels(t *boost.Tree, splits []Ref) {
	g.leaves = g.leaves[:0]
	for node := range t.NumNodes() {
		if t.Node(node).IsLeaf() {
			g.leaves = append(g.leaves, node)
		}
	}
	g.addLookups(t, g.leaves, len(g.Levels), len(g.leaves))
	var bytes [2]Levels
	for bit := range splits {
		bytes[bit/8][bit%8] = splits[len(splits)-1-bit]
	}
	g.Levels = append(g.Levels, bytes[:max(1, (len(splits)+7)/8)]...)
}

func (g *grouper) addTree(t *boost.Tree, splits []Ref) {
	// onLeft has an entry for each split that has the current node on its left: the rows that go
	// right there or at an earlier entry's split.
	onLeft, leaves, ruleOuts := append(g.onLeft[:0], Pair{None, None}), g.leaves[:0], g.pairs[:0]
	for node := range t.NumNodes() {
		nearest := &onLeft[len(onLeft)-1]
		if t.Node(node).IsLeaf() {
			leaves, ruleOuts = append(leaves, node), append(ruleOuts, *nearest)
			onLeft = onLeft[:len(onLeft)-1]
			continue
		}
		if nearest[1] != None {
			g.Shared = append(g.Shared, *nearest)
			*nearest = Pair{g.work + refTo(len(g.Shared)-1), None}
		}
		onLeft, splits = append(onLeft, Pair{splits[0], nearest[0]}), splits[1:]
	}
	g.onLeft, g.leaves, g.pairs = onLeft, leaves, ruleOuts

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

func (g *Group) addWindow(t *boost.Tree, leaves []int, ruleOuts []Pair, open Ref, size int) {
	g.addLookups(t, leaves, len(g.Windows), size)
	g.RuleOuts = padded(append(g.RuleOuts, ruleOuts...))
	g.Windows = append(g.Windows, Window{Open: open, Strides: uint32((len(ruleOuts) + Stride - 1) / Stride)})
}

// addLookups pads the leaves' values to a size with -0, the one number that changes no sum's bits.
// Rows whose leaf is in another window add that.
func (g *Group) addLookups(t *boost.Tree, leaves []int, window, size int) {
	for k := range t.Width() {
		values := slices.Repeat([]float64{math.Copysign(0, -1)}, size)
		for i, node := range leaves {
			values[i] = t.Value(node, k)
		}
		g.Lookups = append(g.Lookups, Lookup{Window: window, Output: t.Output() + k, Values: values})
	}
}

func padded(pairs []Pair) []Pair {
	for len(pairs)%Stride != 0 {
		pairs = append(pairs, Pair{None, None})
	}
	return pairs
}
