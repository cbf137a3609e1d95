package layout

import (
	"slices"

	"github.com/windrowml/windrow/boost"
)

// member is a tree, with the place in its leaves of the value for one output.
type member struct {
	tree  *boost.Tree
	value int
}

// group has up to GroupTrees members. Trees that add nothing take the other places.
type group []member

// groupTrees returns each output's groups.
func groupTrees(e *boost.Ensemble) [][]group {
	members := make([]group, e.NumOutputs())
	for i := range e.NumTrees() {
		tree := e.Tree(i)
		for value := range tree.Width() {
			members[tree.Output()+value] = append(members[tree.Output()+value], member{&tree, value})
		}
	}
	groups := make([][]group, len(members))
	for output, all := range members {
		groups[output] = slices.Collect(slices.Chunk(all, GroupTrees))
	}
	return groups
}

// placed is a node with its word's index in its group and, for a split, its left child's.
type placed struct {
	member
	node, at, left int
}

// place visits a group's nodes breadth first. It returns the group's size in words, rounded up so
// that tiles can be copied 16 bytes at a time.
func (g group) place(slots slotTable, wordBits int, visit func(placed)) int {
	var queue []placed
	for i, m := range g {
		queue = append(queue, placed{member: m, at: i})
	}
	end := GroupTrees
	for ; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		if n := p.tree.Node(p.node); !n.IsLeaf() {
			p.left = end
			queue = append(queue,
				placed{member: p.member, node: p.node + 1, at: end},
				placed{member: p.member, node: int(n.Right), at: end + 1})
			end += 2
			if n.Categorical {
				end += slots[keyOf(n)].setWords(wordBits)
			}
		}
		visit(p)
	}
	return (end + 3) &^ 3
}

func (s *slotEntry) setWords(wordBits int) int {
	return (firstMember + len(s.edges) + wordBits - 1) / wordBits
}

type size struct{ words, largestGroup, farthestChild int }

// measure sizes a layout without building it.
func measure(outputs [][]group, slots slotTable, wordBits int) size {
	var s size
	for _, groups := range outputs {
		for _, g := range groups {
			words := g.place(slots, wordBits, func(p placed) { s.farthestChild = max(s.farthestChild, p.left-p.at) })
			s.words, s.largestGroup = s.words+words, max(s.largestGroup, words)
		}
	}
	return s
}
