// Package lanes walks many paths at once. It takes trees of any size and shape.
//
// A lane is one row on its way down one tree. Each pass moves all lanes a few steps, and drops those
// that have reached a leaf. No branch depends on a value and no lane on another, so the CPU overlaps
// their loads. A chunk of lanes is many trees for one row, or one tree for many rows.
package lanes

import (
	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/order"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

// Node sends a row to Child, or to the node after that if the row's key in Slot is above the threshold.
//
// A leaf is its own child and reads slot 0, whose key is above nothing. That frees its threshold to
// hold the index of its values. Node 0 is a leaf of no tree, where idle lanes wait.
type Node struct {
	Threshold   uint64
	Child, Slot uint32
}

// NarrowNode is a Node in half the space, for keys that [order.Narrow] has shortened.
// Link holds the child above the slot's byte.
type NarrowNode struct{ Link, Threshold uint32 }

const narrowSlots, narrowNodes = 1 << 8, 1 << 24

type tree struct {
	root          uint32
	output, width int32
}

type layout[T stage.Float] struct {
	run   stage.Trees
	trees []tree
	// One of nodes and narrow is empty.
	nodes  []Node
	narrow []NarrowNode
	// views fill the slots from 1 on.
	views  []order.View
	sets   []uint64
	values []T
}

// New compiles a run, in a time and space in proportion to its nodes. Its leaves hold under 2^32 values.
// Nil routines stand for those in Go.
func New(run stage.Trees, r *Routines) stage.Stage {
	if r == nil {
		r = &inGo
	}
	nodes, values := 1, 0
	for _, t := range run.All() {
		nodes, values = nodes+t.NumNodes(), values+t.NumLeaves()*t.Width()
	}
	if run.Sums() == boost.Float32 {
		return layOut[float32](run, nodes, values).stage(r)
	}
	return layOut[float64](run, nodes, values).stage(r)
}

func layOut[T stage.Float](run stage.Trees, nodes, values int) *layout[T] {
	numeric := order.NewNumeric(run)
	l := &layout[T]{run: run, nodes: make([]Node, 1, nodes), trees: make([]tree, run.End-run.First), values: make([]T, 0, values)}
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
				l.nodes = append(l.nodes, Node{Child: uint32(len(l.nodes)), Threshold: uint64(len(l.values))})
				for k := range t.Width() {
					l.values = append(l.values, T(t.Value(at, k)))
				}
				continue
			}
			split := Node{Child: root + uint32(len(queue))}
			if n.Categorical {
				sets.add(len(l.nodes), &n, t.Categories(at))
			} else {
				split.Threshold, split.Slot = order.Key(n.Threshold), 1+numeric.Of(&n)
			}
			l.nodes, queue = append(l.nodes, split), append(queue, int32(at+1), n.Right)
		}
	}
	l.views, l.sets = sets.finish(run.Ensemble, l.nodes, numeric.Views)
	return l
}

func (l *layout[T]) stage(r *Routines) stage.Stage {
	// Small trees stay in cache as they are, and would not repay the narrowing of every key.
	const worthNodes = 1 << 13
	if n := len(l.nodes); r.Narrow != nil && l.run.Inputs() == boost.Float32 && len(l.sets) == 0 && len(l.views) < narrowSlots && n > worthNodes && n <= narrowNodes {
		l.narrow = make([]NarrowNode, n)
		for i, wide := range l.nodes {
			if l.narrow[i] = (NarrowNode{Link: wide.Child*narrowSlots + wide.Slot, Threshold: uint32(wide.Threshold)}); wide.Slot != 0 {
				l.narrow[i].Threshold = order.Narrow(wide.Threshold)
			}
		}
		l.nodes = nil
	}
	return func() stage.Add { return newWalker(l, r).add }
}
