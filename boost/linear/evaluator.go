package linear

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/linear/internal/matrix"
	"github.com/windrowml/windrow/boost/loss"
)

// MaxWeights limits a model's features times its outputs. L-BFGS keeps some 30 vectors of that length.
const MaxWeights = 1 << 25

const defaultBlockRows = 1024

// EvaluatorOptions say how an [Evaluator] shares out its rows.
type EvaluatorOptions struct {
	// BlockRows is how many rows are summed apart; 0 means 1,024. It may change a result's last bits.
	BlockRows int
	// Workers is the number of threads; 0 or less means one for each CPU. It never changes a result.
	Workers int
}

// Evaluator gives the mean loss of a linear model on some rows, and its gradient. Means are weighted
// by the rows' weights, and no penalty is added. It is not safe for concurrent use.
//
// A model is a vector of [Evaluator.Size] weights: one for each output of feature 0, then those of
// feature 1, and so on, and last the intercepts.
type Evaluator struct {
	loss    loss.Loss
	options EvaluatorOptions
	// summed is the loss, unless training has put a stand-in in its place.
	summed            function
	features, outputs int
	matrix            *matrix.Matrix
	labels, weights   []float64
	// rows lists every row, so that the whole is summed as any subset is.
	rows    []int
	scratch []scratch
	sums    []blockSum
}

// function is what an Evaluator and its solvers need of a loss.
type function interface {
	Derivatives(dst, margins, labels, weights []float64) float64
	Curvature() float64
}

// NewEvaluator checks the rows, which must not change while it is in use. A value that is missing
// or infinite adds nothing to a margin, as in scoring.
func NewEvaluator(l loss.Loss, data boost.Dataset, options EvaluatorOptions) (*Evaluator, error) {
	if options.BlockRows < 0 {
		return nil, fmt.Errorf("a block cannot have %d rows", options.BlockRows)
	}
	if err := cmp.Or(data.Check(), l.Check(data.Labels)); err != nil {
		return nil, err
	}
	if len(data.Categorical) > 0 {
		return nil, fmt.Errorf("%s holds category codes, which a linear model cannot weigh; one-hot encode it",
			nameOf(data.Features, data.Categorical[0]))
	}
	options.BlockRows = cmp.Or(options.BlockRows, defaultBlockRows)
	options.Workers = cmp.Or(max(options.Workers, 0), runtime.GOMAXPROCS(0))
	e := &Evaluator{
		loss: l, options: options, summed: l, features: data.NumFeatures(), outputs: l.Outputs(),
		labels: data.Labels, weights: data.Weights, rows: make([]int, data.Rows),
	}
	if e.features > MaxWeights/e.outputs {
		return nil, fmt.Errorf("%d features of %d outputs need over %d weights, which is the limit", e.features, e.outputs, MaxWeights)
	}
	var tooLarge *matrix.RangeError
	if e.matrix, tooLarge = matrix.New(data.Batch, e.outputs); tooLarge != nil {
		return nil, fmt.Errorf("row %d: %s: %w", tooLarge.Row+1, nameOf(data.Features, tooLarge.Feature), tooLarge)
	}
	for row := range e.rows {
		e.rows[row] = row
	}
	return e, nil
}

func nameOf(features []boost.Feature, i int) string {
	if len(features) > 0 && features[i].Name != "" {
		return fmt.Sprintf("feature %q", features[i].Name)
	}
	return fmt.Sprintf("feature %d", i)
}

// Size is the length of a vector of weights, or of a gradient.
func (e *Evaluator) Size() int { return (e.features + 1) * e.outputs }

// Loss is the mean loss of all the rows.
func (e *Evaluator) Loss(w []float64) (float64, error) { return e.mean(nil, w, e.rows) }

// SubsetLoss is the mean loss of the listed rows. A row counts as often as it is listed.
func (e *Evaluator) SubsetLoss(w []float64, rows []int) (float64, error) { return e.mean(nil, w, rows) }

// ValidationLoss is the mean loss of other rows. To measure the same ones often, give them an
// Evaluator of their own.
func (e *Evaluator) ValidationLoss(w []float64, data boost.Dataset) (float64, error) {
	other, err := e.forValidation(data)
	if err != nil {
		return 0, err
	}
	return other.Loss(w)
}

func (e *Evaluator) forValidation(data boost.Dataset) (*Evaluator, error) {
	if data.NumFeatures() != e.features {
		return nil, fmt.Errorf("the validation set has %d features, but the training set has %d", data.NumFeatures(), e.features)
	}
	other, err := NewEvaluator(e.loss, data, e.options)
	if err != nil {
		return nil, fmt.Errorf("the validation set: %w", err)
	}
	return other, nil
}

// Gradient overwrites dst with the gradient of [Evaluator.Loss], and returns that loss. dst and w
// must not overlap.
func (e *Evaluator) Gradient(dst, w []float64) (float64, error) {
	return e.SubsetGradient(dst, w, e.rows)
}

// SubsetGradient is [Evaluator.Gradient] for the listed rows.
func (e *Evaluator) SubsetGradient(dst, w []float64, rows []int) (float64, error) {
	if len(dst) != e.Size() {
		return 0, fmt.Errorf("the destination holds %d values, but the gradient has %d", len(dst), e.Size())
	}
	return e.mean(dst, w, rows)
}

func (e *Evaluator) mean(gradient, w []float64, rows []int) (float64, error) {
	if len(w) != e.Size() {
		return 0, fmt.Errorf("there are %d weights, but the model has %d, its intercepts included", len(w), e.Size())
	}
	if len(rows) == 0 {
		return 0, errors.New("there are no rows")
	}
	if at := slices.IndexFunc(rows, func(row int) bool { return row < 0 || row >= len(e.rows) }); at >= 0 {
		return 0, fmt.Errorf("row index %d is not among the %d rows", rows[at], len(e.rows))
	}
	total, weight := e.sum(gradient, w, rows)
	if weight == 0 {
		return 0, errors.New("the rows' weights add up to 0")
	}
	for i := range gradient {
		gradient[i] /= weight
	}
	return total / weight, nil
}

func (e *Evaluator) weightOf(row int) float64 {
	if len(e.weights) == 0 {
		return 1
	}
	return e.weights[row]
}
