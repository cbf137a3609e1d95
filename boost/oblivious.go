package boost

import (
	"fmt"
	"slices"

	"github.com/windrowml/windrow/internal/reuse"
)

// Oblivious is the short way to give a tree that has one split for each level. [New] expands it.
type Oblivious struct {
	// Levels runs from the root down. Children and covers are not read.
	Levels []NodeSpec
	// Values and Covers run over the leaves from left to right, which is also the order of their
	// indexes. A leaf may have several values. Covers may be empty.
	Values, Covers []float64
}

// maxLevels keeps a tree's nodes within MaxNodes.
const maxLevels = 27

func (o *Oblivious) numNodes() int { return 2<<min(len(o.Levels), maxLevels+1) - 1 }

// expand lays the nodes out level by level, in the memory of nodes.
func (o *Oblivious) expand(nodes []NodeSpec) ([]NodeSpec, error) {
	leaves := (o.numNodes() + 1) / 2
	if len(o.Values) == 0 || len(o.Values)%leaves != 0 || len(o.Covers) != 0 && len(o.Covers) != leaves {
		return nil, fmt.Errorf("it has %d values and %d covers for %d leaves", len(o.Values), len(o.Covers), leaves)
	}
	nodes, width := reuse.Resize(nodes, 2*leaves-1), len(o.Values)/leaves
	for i := range leaves {
		leaf := &nodes[leaves-1+i]
		if *leaf = (NodeSpec{Values: o.Values[i*width:][:width], LeafID: i}); len(o.Covers) > 0 {
			leaf.Cover = o.Covers[i]
		}
	}
	for level, n := range slices.Backward(o.Levels) {
		for i := 1<<level - 1; i < 2<<level-1; i++ {
			n.Left, n.Right = 2*i+1, 2*i+2
			n.Cover = nodes[n.Left].Cover + nodes[n.Right].Cover
			nodes[i] = n
		}
	}
	return nodes, nil
}

// IsOblivious reports whether all the leaves are at one depth, and each level has one split. Node d
// is then the split of level d, and the sides that a row takes, with the root's as the highest bit
// and right as 1, count the leaves to the left of its own.
func (t Tree) IsOblivious() bool { return t.oblivious }

func (t *Tree) findOblivious() bool {
	if t.depth > maxLevels || len(t.nodes) != 2<<t.depth-1 {
		return false
	}
	var same func(at, level int) bool
	same = func(at, level int) bool {
		if level == t.depth {
			return true
		}
		n, first := &t.nodes[at], &t.nodes[level]
		return n.Feature == first.Feature && n.Threshold == first.Threshold && n.Categorical == first.Categorical &&
			n.MissingLeft == first.MissingLeft && n.ZeroMissing == first.ZeroMissing &&
			slices.Equal(t.codes[n.start:n.end], t.codes[first.start:first.end]) &&
			same(at+1, level+1) && same(int(n.Right), level+1)
	}
	return same(0, 0)
}
