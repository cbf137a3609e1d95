package boost

import "slices"

// Tree is a read-only view of one tree. Its nodes are in pre-order: the root is node 0, and the
// left child of node i is node i+1.
type Tree struct {
	nodes         []Node
	values        []float64
	codes         []int32
	output, width int
	depth         int
	oblivious     bool
	// linear is indexed like values, and ends at the last linear leaf.
	linear []*LinearLeaf
}

// Node is a split or a leaf, in the one form that the package comment describes.
type Node struct {
	// Threshold is never NaN, and is exact in the ensemble's input precision.
	Threshold float64
	Cover     float64
	// Feature is -1 for a leaf. From [Ensemble.NumFeatures] on it is derived; see [Ensemble.Sources].
	Feature int32
	// Right is the index of a split's right child.
	Right int32
	// LeafID is the training library's index for a leaf.
	LeafID int32

	// start and end bound a leaf's values, or a categorical split's codes, in the tree's arrays.
	start, end int32

	Categorical, MissingLeft, ZeroMissing bool
}

// IsLeaf reports whether the node has no children.
func (n Node) IsLeaf() bool { return n.Feature < 0 }

// NumNodes counts splits and leaves.
func (t Tree) NumNodes() int { return len(t.nodes) }

// NumLeaves counts the leaves.
func (t Tree) NumLeaves() int { return (len(t.nodes) + 1) / 2 }

// Depth is the largest number of splits on the way to a leaf.
func (t Tree) Depth() int { return t.depth }

// Output is the output that a leaf's first value adds to.
func (t Tree) Output() int { return t.output }

// Width is the number of values in each leaf.
func (t Tree) Width() int { return t.width }

// Node returns node i.
func (t Tree) Node(i int) Node { return t.nodes[i] }

// Value returns value k of the leaf at node i. It is exact in the ensemble's sum precision.
func (t Tree) Value(i, k int) float64 {
	n := &t.nodes[i]
	return t.values[n.start:n.end][k]
}

// Categories returns a sorted copy of the codes that go left at node i, or nil if that node is
// not a categorical split.
func (t Tree) Categories(i int) []int32 {
	n := &t.nodes[i]
	if !n.Categorical {
		return nil
	}
	return slices.Clone(t.codes[n.start:n.end])
}
