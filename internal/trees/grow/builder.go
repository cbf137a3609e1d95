package grow

import (
	"math"

	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/internal/trees/split"
)

// Builder does all the work on rows for one tree at a time. It is given the tree's nodes so far,
// and the numbers of those to work on. Sums are exact and ties have a rule, so any two builders
// must find the same splits.
type Builder interface {
	// Begin puts every row in the root, and adds up those in the sample. The pairs do not change
	// until the tree is done.
	Begin(pairs []loss.Pair, scale Scale, sample Sample) (Sum, error)
	// Search fills in the best Split of the root, or of pairs of siblings, left then right.
	Search(nodes []Node, which []int) error
	// Divide moves the rows of nodes to their children.
	Divide(nodes []Node, which []int) error
	// AddLeaves adds to each row's margin the Value of its leaf, whether it is in the sample or not.
	AddLeaves(nodes []Node, dst Margins) error
}

// Rules are what a Builder needs to judge a split.
type Rules struct {
	split.Evaluator
	// Directions has one entry for each feature of the matrix.
	Directions []split.Direction
	// OneHotBelow is the number of categories from which they are split into two sets, rather than
	// one from the rest. MaxCategories is one more than the size that the smaller set may have.
	OneHotBelow, MaxCategories int
}

// TwoSets reports whether a feature with these categories is split into two sets, and the most
// categories that the smaller may have.
func (r *Rules) TwoSets(categories []int32) (few int, ok bool) {
	// XGBoost counts the codes up to the largest, whether they occur or not.
	codes := int(categories[len(categories)-1]) + 1
	return min(r.MaxCategories-1, codes-1, len(categories)), codes >= r.OneHotBelow
}

// Node is a node of a growing tree. The root is node 0.
type Node struct {
	Parent, Depth int
	// Left is 0 for a leaf. The right child comes next after the left.
	Left   int
	Sum    Sum
	Bounds split.Bounds
	// Features are those that the node may split on.
	Features Set
	Split    Split
	// Cover is the sum of the hessians, and Value what the node adds to a margin if it is a leaf.
	Cover, Value float64
}

// Split is a way to divide a node. The zero Split is none.
type Split struct {
	Gain float64
	// Feature is a feature's number in the matrix.
	Feature int
	// LastLeft is the last bin of a numeric feature that goes left, or -1.
	LastLeft int
	// Right lists the bins of a categorical feature that go right.
	Right       []int32
	MissingLeft bool
	Left        Sum
}

// Beats reports whether s is to be preferred: by gain, then by the earlier feature. Among equal
// splits of one feature, the first found wins.
func (s *Split) Beats(other *Split) bool {
	return s.Gain > other.Gain || s.Gain == other.Gain && s.Feature < other.Feature
}

// Sum is a sum of gradients and one of hessians in fixed point, so that their order does not matter.
type Sum struct{ Grad, Hess int64 }

// Plus returns s + t.
func (s Sum) Plus(t Sum) Sum { return Sum{s.Grad + t.Grad, s.Hess + t.Hess} }

// Minus returns s - t.
func (s Sum) Minus(t Sum) Sum { return Sum{s.Grad - t.Grad, s.Hess - t.Hess} }

// Scale holds the powers of two by which gradients and hessians are multiplied to be counted.
type Scale struct{ Grad, Hess float64 }

// ScaleFor returns the scale for pairs whose magnitudes add up to the given sums. It keeps every
// Sum below 2^51, where a float64 is exact and vector code can convert to one by an addition.
func ScaleFor(magnitudes split.Sums) Scale {
	const bits = 50
	_, grad := math.Frexp(magnitudes.Grad)
	_, hess := math.Frexp(magnitudes.Hess)
	return Scale{math.Ldexp(1, bits-grad), math.Ldexp(1, bits-hess)}
}

// Fix converts a pair. Its hessian is rounded up, so that rows which have weight never add up to none.
func (s Scale) Fix(p loss.Pair) Sum {
	return Sum{int64(float64(p.Grad) * s.Grad), int64(math.Ceil(float64(p.Hess) * s.Hess))}
}

// Float converts a sum back.
func (s Scale) Float(sum Sum) split.Sums {
	return split.Sums{Grad: float64(sum.Grad) / s.Grad, Hess: float64(sum.Hess) / s.Hess}
}

// Margins is one output's margins: that of row r is Values[r×Stride].
type Margins struct {
	Values []float64
	Stride int
	// Single rounds every sum to float32.
	Single bool
}

// Add adds a value to the margins of some rows.
func (m Margins) Add(rows []int32, value float64) {
	values, stride := m.Values, m.Stride
	if !m.Single {
		for _, row := range rows {
			values[int(row)*stride] += value
		}
		return
	}
	for _, row := range rows {
		margin := &values[int(row)*stride]
		*margin = float64(float32(*margin + value))
	}
}

// AddByLeaf adds to the margins of a run of rows the values of their leaves.
func (m Margins) AddByLeaf(firstRow int, leaves []int32, values []float64) {
	for i, leaf := range leaves {
		m.add(firstRow+i, values[leaf])
	}
}

func (m *Margins) add(row int, value float64) {
	margin := &m.Values[row*m.Stride]
	if *margin += value; m.Single {
		*margin = float64(float32(*margin))
	}
}
