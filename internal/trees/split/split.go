// Package split decides what a leaf is worth and what a split gains, by the rules of XGBoost 3.4.
//
// A leaf with the gradient sum G and hessian sum H takes the weight w that minimises
//
//	G·w + ½(H + λ)·w² + α·|w|
//
// within ±MaxDeltaStep and its node's [Bounds]. Its score is twice the fall in that expression, and
// a split gains its children's scores less its parent's.
//
// A monotone constraint is kept in two steps. A split on the feature must order its children's
// weights. Then their midpoint bounds every weight below each child, so that no later split, on
// any feature, can undo the order.
//
// Sums are float64. Weights, scores and gains are rounded to the precision of a float32 where
// XGBoost's are, so that splits which differ only by noise tie, and tie as they do there. Products
// are written as conversions, so that no CPU fuses one with a sum. The GPU has a twin of this
// arithmetic, which must follow any change here.
package split

import "math"

// Sums are the weighted gradients and hessians of a node's rows, added up.
type Sums struct{ Grad, Hess float64 }

// Bounds limit the weights of a node and all that are below it.
type Bounds struct{ Low, High float64 }

// Unbounded returns the bounds of a root.
func Unbounded() Bounds { return Bounds{math.Inf(-1), math.Inf(1)} }

// Direction is a feature's monotone constraint.
type Direction int8

// The ways in which a margin may move as a feature grows.
const (
	Decreasing Direction = -1
	Free       Direction = 0
	Increasing Direction = 1
)

// Evaluator holds the settings, none of which may be negative.
type Evaluator struct {
	// Lambda and Alpha are the L2 and L1 penalties on a weight.
	Lambda, Alpha float64
	// MaxDeltaStep limits the size of a weight, unless it is 0.
	MaxDeltaStep float64
	// MinChildWeight is the least hessian sum that a child may have.
	MinChildWeight float64
	// Gamma is the least gain that is worth a split.
	Gamma float64
}

// Weight is the value of a leaf, before the learning rate.
func (e *Evaluator) Weight(s Sums, b Bounds) float64 {
	w := 0.0
	if size := math.Abs(s.Grad) - e.Alpha; size > 0 && s.Hess > 0 {
		if size /= s.Hess + e.Lambda; e.MaxDeltaStep > 0 && size > e.MaxDeltaStep {
			size = e.MaxDeltaStep
		}
		w = math.Copysign(single(size), -s.Grad)
	}
	switch {
	case w < b.Low:
		return b.Low
	case w > b.High:
		return b.High
	}
	return w
}

// Score is what a leaf of weight w earns. But for rounding, it is at most Grad² / (Hess + Lambda).
func (e *Evaluator) Score(s Sums, w float64) float64 {
	if s.Hess <= 0 {
		return 0
	}
	return single(-(float64(2*s.Grad*w) + float64((s.Hess+e.Lambda)*single(w*w)) + float64(2*e.Alpha*math.Abs(w))))
}

// Allows reports whether a child with this hessian sum is heavy enough.
func (e *Evaluator) Allows(hess float64) bool { return hess > 0 && hess >= e.MinChildWeight }

// Gain is what a split adds to parentScore, under the parent's bounds. The left child holds the
// smaller values of the feature. It is -Inf if the split is not allowed.
func (e *Evaluator) Gain(left, right Sums, parentScore float64, b Bounds, d Direction) float64 {
	if !e.Allows(left.Hess) || !e.Allows(right.Hess) {
		return math.Inf(-1)
	}
	l, r := e.Weight(left, b), e.Weight(right, b)
	gain := single(single(e.Score(left, l)+e.Score(right, r)) - parentScore)
	if d > 0 && l > r || d < 0 && l < r || !(gain <= math.MaxFloat64) {
		return math.Inf(-1)
	}
	return gain
}

// LeastGain is the gain up to which a split is taken for rounding noise.
const LeastGain = 1e-6

// GainToBeat is the gain that a split must exceed to be above LeastGain, and at least Gamma.
func (e *Evaluator) GainToBeat() float64 { return max(LeastGain, math.Nextafter(e.Gamma, 0)) }

// Children returns the bounds of the two sides of a split, which have the given weights.
func (b Bounds) Children(leftWeight, rightWeight float64, d Direction) (left, right Bounds) {
	left, right = b, b
	switch middle := single(leftWeight+rightWeight) / 2; {
	case d > 0:
		left.High, right.Low = middle, middle
	case d < 0:
		left.Low, right.High = middle, middle
	}
	return left, right
}

// single rounds to the 24 bits of a float32, ties to even, but keeps the range of a float64.
func single(x float64) float64 {
	const dropped = 29
	bits := math.Float64bits(x)
	return math.Float64frombits((bits + 1<<(dropped-1) - 1 + bits>>dropped&1) >> dropped << dropped)
}
