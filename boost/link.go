package boost

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// LinkKind names a function from one row's margins to its predictions.
type LinkKind uint8

// The link functions, of a margin m.
const (
	Identity     LinkKind = iota // m
	Sigmoid                      // 1 / (1 + exp(-m))
	Softmax                      // exp(m), scaled so that the row sums to 1
	Exp                          // exp(m)
	Softplus                     // log(1 + exp(m))
	SignedSquare                 // m × |m|
	Hinge                        // 1 if m > 0, else 0
	Sorted                       // the row's margins in ascending order
	Expectiles                   // the first margin, then steps of softplus(m) + 1e-6, so that the row ascends
	MeanVariance                 // the first margin, then exp(2m)
)

var linkNames = [...]string{
	"identity", "sigmoid", "softmax", "exp", "softplus", "signed square", "hinge", "sorted", "expectiles",
	"mean and variance",
}

func (k LinkKind) String() string {
	if int(k) >= len(linkNames) {
		return fmt.Sprintf("LinkKind(%d)", k)
	}
	return linkNames[k]
}

// Link turns margins into predictions. The zero Link is the identity.
type Link struct {
	Kind LinkKind
	// Scale multiplies each margin before the function. Zero means 1.
	Scale float64
}

func (l Link) check() error {
	if int(l.Kind) >= len(linkNames) {
		return fmt.Errorf("unknown link %v", l.Kind)
	}
	if !isFinite(l.Scale) {
		return fmt.Errorf("the link's scale is %v", l.Scale)
	}
	return nil
}

// Predictions applies the link to whole rows of margins, in float64. dst must be as long as
// margins, and may be the same slice.
func (e *Ensemble) Predictions(dst, margins []float64) error {
	outputs := len(e.base)
	if len(dst) != len(margins) || len(margins)%outputs != 0 {
		return fmt.Errorf("%d predictions and %d margins are not the same rows of %d", len(dst), len(margins), outputs)
	}
	scale := cmp.Or(e.link.Scale, 1)
	for i, m := range margins {
		dst[i] = m * scale
	}
	switch e.link.Kind {
	case Sigmoid:
		mapInPlace(dst, sigmoid)
	case Exp:
		mapInPlace(dst, math.Exp)
	case Softplus:
		mapInPlace(dst, softplus)
	case SignedSquare:
		mapInPlace(dst, func(m float64) float64 { return m * math.Abs(m) })
	case Hinge:
		mapInPlace(dst, hinge)
	case Softmax:
		for row := range slices.Chunk(dst, outputs) {
			softmax(row)
		}
	case MeanVariance:
		for row := range slices.Chunk(dst, outputs) {
			mapInPlace(row[1:], func(m float64) float64 { return math.Exp(2 * m) })
		}
	case Sorted:
		for row := range slices.Chunk(dst, outputs) {
			slices.Sort(row)
		}
	case Expectiles:
		const smallestStep = 1e-6
		for row := range slices.Chunk(dst, outputs) {
			for i := 1; i < outputs; i++ {
				row[i] = row[i-1] + smallestStep + softplus(row[i])
			}
		}
	}
	return nil
}

// mapInPlace is inlined with its function, so the loop does not choose a link for each value.
func mapInPlace(values []float64, f func(float64) float64) {
	for i, m := range values {
		values[i] = f(m)
	}
}

func sigmoid(m float64) float64 { return 1 / (1 + math.Exp(-m)) }

func softplus(m float64) float64 { return max(m, 0) + math.Log1p(math.Exp(-math.Abs(m))) }

func hinge(m float64) float64 {
	if m > 0 {
		return 1
	}
	return 0
}

func softmax(row []float64) {
	largest, sum := slices.Max(row), 0.0
	for i, m := range row {
		row[i] = math.Exp(m - largest)
		sum += row[i]
	}
	for i := range row {
		row[i] /= sum
	}
}
