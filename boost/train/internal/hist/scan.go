package hist

import (
	"cmp"
	"math"
	"slices"

	"github.com/windrowml/windrow/internal/trees/grow"
	"github.com/windrowml/windrow/internal/trees/split"
)

// scanner finds the best split of one node among the features that it is offered. It tries
// candidates in XGBoost's order, which settles ties. gpu/internal/cuda/train_splits.cuh must agree.
type scanner struct {
	rules *grow.Rules
	node  *grow.Node
	// unit is the value of 1 in fixed point.
	unit        split.Sums
	parentScore float64
	gainToBeat  float64
	sieve       sieve
	// toSieve converts a score to the units of the sieve.
	toSieve float64
	best    grow.Split
	ranked  []rankedBin
}

// begin starts on a node, and reports whether it has the weight for two children.
func (s *scanner) begin(node *grow.Node, scale grow.Scale) bool {
	s.node, s.best, s.unit = node, grow.Split{}, split.Sums{Grad: 1 / scale.Grad, Hess: 1 / scale.Hess}
	sums := s.float(node.Sum)
	if !s.rules.Allows(sums.Hess / 2) {
		return false
	}
	s.parentScore = s.rules.Score(sums, s.rules.Weight(sums, node.Bounds))
	s.sieve = sieve{
		grad: float64(node.Sum.Grad), hess: float64(node.Sum.Hess),
		lambda: s.rules.Lambda * scale.Hess, leastHess: max(1, s.rules.MinChildWeight*scale.Hess),
	}
	s.toSieve = scale.Grad * scale.Grad / scale.Hess
	s.raise(s.rules.GainToBeat())
	return true
}

// slack is above the evaluator's rounding errors, so that the sieve never decides a close call.
const slack = 1e-6

func (s *scanner) raise(gain float64) {
	s.gainToBeat = gain
	s.sieve.bar = (gain + s.parentScore - slack*(gain+math.Abs(s.parentScore))) * s.toSieve
}

func (s *scanner) float(sum grow.Sum) split.Sums {
	return split.Sums{Grad: float64(float64(sum.Grad) * s.unit.Grad), Hess: float64(float64(sum.Hess) * s.unit.Hess)}
}

func (s *scanner) heavyEnough(sum grow.Sum) bool { return float64(sum.Hess) >= s.sieve.leastHess }

// improves makes a split the best so far if it is, and leaves its bins for the caller to fill in.
func (s *scanner) improves(feature int, left grow.Sum, missingLeft bool) bool {
	gain := s.rules.Gain(s.float(left), s.float(s.node.Sum.Minus(left)), s.parentScore, s.node.Bounds, s.rules.Directions[feature])
	if gain < s.gainToBeat || gain == s.gainToBeat && feature >= s.best.Feature {
		return false
	}
	s.best.Gain, s.best.Feature, s.best.Left, s.best.MissingLeft, s.best.Right = gain, feature, left, missingLeft, nil
	s.raise(gain)
	return true
}

// numbers tries each threshold of a numeric feature with missing values to the right, and then, if
// the node has any, to the left. bins numbers the sums, unless it is nil because all bins are there.
func (s *scanner) numbers(feature int, sums []grow.Sum, bins []int32) {
	binAt := func(i int) int {
		if bins == nil {
			return i
		}
		return int(bins[i])
	}
	var left, right grow.Sum
	for i := s.sieve.next(sums, 0, 1, &left); i < len(sums); i = s.sieve.next(sums, i+1, 1, &left) {
		if s.improves(feature, left, false) {
			s.best.LastLeft = binAt(i)
		}
	}
	if left == s.node.Sum {
		return
	}
	for i := s.sieve.next(sums, len(sums)-1, -1, &right); i >= 0; i = s.sieve.next(sums, i-1, -1, &right) {
		if s.improves(feature, s.node.Sum.Minus(right), true) {
			s.best.LastLeft = binAt(i) - 1
		}
	}
}

type rankedBin struct {
	weight float64
	bin    int32
}

// categories tries the splits of a categorical feature.
func (s *scanner) categories(feature int, sums []grow.Sum, categories []int32) {
	if few, ok := s.rules.TwoSets(categories); ok {
		s.twoSets(feature, sums, few)
	} else {
		s.oneAgainstRest(feature, sums)
	}
}

func (s *scanner) oneAgainstRest(feature int, sums []grow.Sum) {
	var present grow.Sum
	for _, sum := range sums {
		present = present.Plus(sum)
	}
	chosen := -1
	for bin, sum := range sums {
		if s.sieve.passes(sum) && s.improves(feature, s.node.Sum.Minus(sum), true) {
			chosen = bin
		}
		// With no missing values this is the same split again.
		if left := present.Minus(sum); present != s.node.Sum && s.sieve.passes(left) && s.improves(feature, left, false) {
			chosen = bin
		}
	}
	if chosen >= 0 {
		s.best.Right = []int32{int32(chosen)}
	}
}

// twoSets ranks the categories by the weight that each would have as a leaf, and sends the lowest
// right: a few of them, with missing values to the left, or all but a few, with those to the right.
func (s *scanner) twoSets(feature int, sums []grow.Sum, few int) {
	s.ranked = s.ranked[:0]
	for bin, sum := range sums {
		s.ranked = append(s.ranked, rankedBin{s.rules.Weight(s.float(sum), split.Unbounded()), int32(bin)})
	}
	slices.SortFunc(s.ranked, func(a, b rankedBin) int { return cmp.Or(cmp.Compare(a.weight, b.weight), int(a.bin-b.bin)) })
	var left, right grow.Sum
	chosen := 0
	for i, r := range s.ranked[:few] {
		if right = right.Plus(sums[r.bin]); s.sieve.passes(right) && s.improves(feature, s.node.Sum.Minus(right), true) {
			chosen = i + 1
		}
	}
	for i := len(sums) - 1; i >= max(len(sums)-few, 1); i-- {
		if left = left.Plus(sums[s.ranked[i].bin]); s.sieve.passes(left) && s.improves(feature, left, false) {
			chosen = i
		}
	}
	for _, r := range s.ranked[:chosen] {
		s.best.Right = append(s.best.Right, r.bin)
	}
}
