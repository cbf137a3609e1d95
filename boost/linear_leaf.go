package boost

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// LinearLeaf is a linear model in a leaf. It stands in for the leaf's one value, unless one of its
// features is missing. A feature within [ZeroBand] of zero adds nothing.
type LinearLeaf struct {
	Constant float64
	Terms    []Term
}

// Term is a feature and its weight.
type Term struct {
	Feature int
	Weight  float64
}

// HasLinearLeaves reports whether any leaf has a [LinearLeaf].
func (e *Ensemble) HasLinearLeaves() bool { return e.linearLeaves }

// NeedsWalk reports whether the margins are more than sums of constant leaves: the model is linear,
// or its leaves are. Every kernel leaves such an ensemble to [Ensemble.Margins].
func (e *internals) NeedsWalk() bool { return e.public().IsLinear() || e.linearLeaves }

func (l *LinearLeaf) clone() *LinearLeaf {
	if l == nil {
		return nil
	}
	return &LinearLeaf{l.Constant, append([]Term(nil), l.Terms...)}
}

func (l *LinearLeaf) check(features, width int) error {
	if width != 1 {
		return errors.New("a linear leaf has one value")
	}
	if !isFinite(l.Constant) || slices.ContainsFunc(l.Terms, func(t Term) bool { return !isFinite(t.Weight) }) {
		return errors.New("the linear leaf has a weight that is not finite")
	}
	for _, term := range l.Terms {
		if term.Feature < 0 || term.Feature >= features {
			return fmt.Errorf("the linear leaf reads feature %d, but the model has %d features", term.Feature, features)
		}
	}
	return nil
}

// linearAt returns the model of a leaf, or nil.
func (t *Tree) linearAt(leaf *Node) *LinearLeaf {
	if int(leaf.start) >= len(t.linear) {
		return nil
	}
	return t.linear[leaf.start]
}

func (e *Ensemble) linearValue(l *LinearLeaf, otherwise float64, batch *Batch, row int) float64 {
	sum := l.Constant
	for _, term := range l.Terms {
		x := e.inputs.round(batch.at(row, term.Feature))
		if math.IsNaN(x) {
			return otherwise
		}
		if math.Abs(x) > ZeroBand {
			sum += float64(term.Weight * x) // not fused, on any CPU
		}
	}
	return e.sums.round(sum)
}
