package loss

import (
	"fmt"
	"math"

	"github.com/windrowml/windrow/boost"
)

// Kind names a loss.
type Kind uint8

// The losses, of a margin z, a label y and the residual r = z - y.
const (
	Squared     Kind = iota // r²/2
	Absolute                // |r|
	Huber                   // XGBoost's smooth form, s²(√(1 + (r/s)²) - 1), with s the slope
	Quantile                // (1 - α)r if r > 0, else -αr
	Poisson                 // exp(z) - yz
	Logistic                // log(1 + exp(z)) - yz
	Softmax                 // log(Σ exp(z)) - z[y]
	SmoothHinge             // of m = ±z for class 1 or 0: 1/2 - m up to 0, (1 - m)²/2 up to 1, then 0
)

var kinds = [...]struct {
	name, objective string
	link            boost.LinkKind
	curvature       float64
}{
	Squared:     {"squared", "reg:squarederror", boost.Identity, 1},
	Absolute:    {"absolute", "reg:absoluteerror", boost.Identity, math.Inf(1)},
	Huber:       {"huber", "reg:pseudohubererror", boost.Identity, 1},
	Quantile:    {"quantile", "reg:quantileerror", boost.Identity, math.Inf(1)},
	Poisson:     {"poisson", "count:poisson", boost.Exp, math.Inf(1)},
	Logistic:    {"logistic", "binary:logistic", boost.Sigmoid, 0.25},
	Softmax:     {"softmax", "multi:softprob", boost.Softmax, 0.5},
	SmoothHinge: {"smooth_hinge", "binary:hinge", boost.Hinge, 1},
}

func (k Kind) String() string {
	if int(k) >= len(kinds) {
		return fmt.Sprintf("Kind(%d)", k)
	}
	return kinds[k].name
}

// Loss is a kind with its parameters. Each kind ignores those of the others, and the zero Loss is
// the squared loss.
type Loss struct {
	Kind Kind
	// Classes is the number of classes of Softmax.
	Classes int
	// Slope is the residual at which Huber turns from squared to absolute. Zero means 1.
	Slope float64
	// Alpha is the quantile that Quantile estimates, between 0 and 1. Zero means 0.5.
	Alpha float64
}

const (
	defaultSlope = 1
	defaultAlpha = 0.5
)

// String is the kind's plain name.
func (l Loss) String() string { return l.Kind.String() }

// Objective is XGBoost's name for the loss.
func (l Loss) Objective() string { return kinds[l.Kind].objective }

// Link turns the margins into predictions.
func (l Loss) Link() boost.Link { return boost.Link{Kind: kinds[l.Kind].link} }

// Classifier reports whether the labels are classes.
func (l Loss) Classifier() bool {
	return l.Kind == Logistic || l.Kind == Softmax || l.Kind == SmoothHinge
}

// Outputs is the number of margins for each row.
func (l Loss) Outputs() int {
	if l.Kind == Softmax {
		return l.Classes
	}
	return 1
}

// Curvature is an upper bound on the second derivative, and +Inf if there is none.
func (l Loss) Curvature() float64 { return kinds[l.Kind].curvature }

// MaxDeltaStep is XGBoost's default for the tree setting max_delta_step under this loss.
func (l Loss) MaxDeltaStep() float64 {
	if l.Kind == Poisson {
		return 0.7
	}
	return 0
}

// Check reports a parameter out of range, or the first label that the loss cannot take. Rows are
// counted from 1.
func (l Loss) Check(labels []float64) error {
	if err := l.checkParameters(); err != nil {
		return err
	}
	if l.Kind == Softmax && l.Classes < 2 {
		return fmt.Errorf("the softmax loss needs at least 2 classes, not %d", l.Classes)
	}
	// Trees keep gradients in float32.
	low, high, whole := -math.MaxFloat32, math.MaxFloat32, false
	want := "a number within ±3.4e38"
	switch l.Kind {
	case Poisson:
		low, want = 0, "a number from 0 to 3.4e38"
	case Logistic:
		low, high, want = 0, 1, "0, 1 or a probability between them"
	case SmoothHinge:
		low, high, whole, want = 0, 1, true, "0 or 1"
	case Softmax:
		high = float64(l.Classes - 1)
		low, whole, want = 0, true, fmt.Sprintf("a class from 0 to %d", l.Classes-1)
	}
	for row, y := range labels {
		if !(y >= low && y <= high) || whole && y != math.Trunc(y) {
			return fmt.Errorf("row %d: the label is %v, but the %v loss needs %s", row+1, y, l, want)
		}
	}
	return nil
}

func (l Loss) checkParameters() error {
	switch {
	case int(l.Kind) >= len(kinds):
		return fmt.Errorf("unknown loss %v", l.Kind)
	case l.Classes < 0 || l.Classes > boost.MaxOutputs:
		return fmt.Errorf("num_class is %d, but must be from 2 to %d", l.Classes, boost.MaxOutputs)
	case l.Slope != 0 && !(l.Slope >= 1e-18 && l.Slope <= 1e18): // its square must fit a float32
		return fmt.Errorf("huber_slope is %v, but must be from 1e-18 to 1e18", l.Slope)
	case !(l.Alpha >= 0 && l.Alpha < 1):
		return fmt.Errorf("quantile_alpha is %v, but must be above 0 and below 1", l.Alpha)
	}
	return nil
}

// weightOf is the weight of a row.
func weightOf(weights []float64, row int) float64 {
	if len(weights) == 0 {
		return 1
	}
	return weights[row]
}

func totalWeight(weights []float64, rows int) float64 {
	if len(weights) == 0 {
		return float64(rows)
	}
	total := 0.0
	for _, w := range weights {
		total += w
	}
	return total
}
