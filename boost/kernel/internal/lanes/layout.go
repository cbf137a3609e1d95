// Package lanes walks many paths at once, in plain Go. It takes trees of any size and shape.
//
// A lane is one row on its way down one tree. Each pass moves all lanes a few steps, and drops those
// that have reached a leaf. No branch depends on a value and no lane on another, so the CPU overlaps
// their loads. A chunk of lanes is many trees for one row, or one tree for many rows.
package lanes

import (
	"math"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/order"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

// node sends a row to child, or to the node after that if the row's key in slot is above the threshold.
//
// A leaf is its own child and reads slot 0, whose key is above nothing. That frees its threshold to
// hold its value's bits or, if it has several, their index.
type node struct {
	threshold   uint64
	child, slot uint32
}

type tree struct {
	root          uint32
	output, width int32
}

type layout struct {
	run   stage.Trees
	nodes []node
	trees []tree
	// views fill the slots from 1 on.
	views []order.View
	// sets holds the bits of the categorical splits, and values the leaves that have several.
	sets   []uint64
	values []float64
}

// New compiles a run, in a time and space in proportion to its nodes.
func New(run stage.Trees) stage.Stage {
	nodes := 0
	for _, t := range run.All() {
		nodes += t.NumNodes()
	}
	numeric := order.NewNumeric(run)
	l := &layout{run: run, nodes: make([]node, 0, nodes), trees: make([]tree, run.End-run.First), views: numeric.Views}
	var sets setBuilder
	var queue []int32
	for i, t := range run.All() {
		root := uint32(len(l.nodes))
		l.trees[i] = tree{root: root, output: int32(t.Output()), width: int32(t.Width())}
		// Level by level, so that the nodes that most rows visit share cache lines.
		queue = append(queue[:0], 0)
		for k := 0; k < len(queue); k++ {
			at := int(queue[k])
			n := t.Node(at)
			if n.IsLeaf() {
				l.addLeaf(t, at)
				continue
			}
			split := node{child: root + uint32(len(queue))}
			if n.Categorical {
				sets.add(len(l.nodes), &n, t.Categories(at))
			} else {
				split.threshold, split.slot = order.Key(n.Threshold), 1+numeric.Of(&n)
			}
			l.nodes, queue = append(l.nodes, split), append(queue, int32(at+1), n.Right)
		}
	}
	sets.finish(l)
	if run.Sums() == boost.Float32 {
		return func() stage.Add { return newWalker[float32](l).add }
	}
	return func() stage.Add { return newWalker[float64](l).add }
}

func (l *layout) addLeaf(t *boost.Tree, at int) {
	leaf := node{child: uint32(len(l.nodes)), threshold: math.Float64bits(t.Value(at, 0))}
	if t.Width() > 1 {
		leaf.threshold = uint64(len(l.values))
		for k := range t.Width() {
			l.values = append(l.values, t.Value(at, k))
		}
	}
	l.nodes = append(l.nodes, leaf)
}
