package linear

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/loss"
)

// Options are the inputs of [Fit] that are not settings.
type Options struct {
	Loss loss.Loss
	// Validation, if not nil, is measured for Progress and for early stopping.
	Validation *boost.Dataset
	// From, if not nil, is a linear model to start from. A feature that does not vary in the new
	// rows keeps its weight.
	From *boost.Ensemble
	// Progress, if not nil, is called after each epoch.
	Progress func(Progress)
}

// Progress is the state of a run after an epoch.
type Progress struct {
	// Epoch counts from 1. Most runs converge well before MaxEpochs.
	Epoch, MaxEpochs int
	// Objective is the mean training loss plus the penalties.
	Objective float64
	// ValidationLoss is NaN if there is no validation set.
	ValidationLoss float64
}

// Result is a trained model, with how its run went.
type Result struct {
	Ensemble *boost.Ensemble
	// Importance is each feature's share of the sum of |weight| × standard deviation.
	Importance []float64
	// Epochs were run, and the model is that after BestEpoch. They differ only with early stopping.
	Epochs, BestEpoch int
	Stop              Stop
	// Objective and ValidationLoss are the model's, as in [Progress].
	Objective, ValidationLoss float64
}

// Fit trains a linear model. The same settings and rows give the same model for any number of
// workers. It returns finite weights or an error, and changes none of its arguments.
func Fit(ctx context.Context, c Config, data boost.Dataset, o Options) (*Result, error) {
	r, err := newRun(c, data, o)
	if err != nil {
		return nil, err
	}
	stop, err := r.train(ctx)
	if err != nil {
		return nil, err
	}
	result := &Result{
		Epochs: r.epochs, BestEpoch: r.epochs, Stop: stop,
		Objective: r.at.objective * r.units.objective(), ValidationLoss: r.validationLoss(),
	}
	if r.best.u != nil {
		result.BestEpoch = r.best.epoch
	}
	w := r.weightsAt(r.at.u)
	if result.Ensemble, err = boost.New(specOf(w, result.BestEpoch, data, o)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDiverged, err)
	}
	result.Importance = r.importance(w)
	return result, nil
}

func newRun(c Config, data boost.Dataset, o Options) (*run, error) {
	if err := c.table().Check(); err != nil {
		return nil, err
	}
	e, err := NewEvaluator(o.Loss, data, c.EvaluatorOptions)
	switch {
	case err != nil:
		return nil, err
	case c.Solver == ParallelBoosting && !isFinite(o.Loss.Curvature()):
		return nil, fmt.Errorf("%v needs a loss of bounded curvature, and the %v loss is not one; set solver=%v", c.Solver, o.Loss, LBFGS)
	case c.EarlyStopping > 0 && o.Validation == nil:
		return nil, errors.New("early_stopping_rounds needs a validation set")
	}
	r := &run{config: c, progress: o.Progress}
	if o.Validation != nil {
		if r.validation, err = e.forValidation(*o.Validation); err != nil {
			return nil, err
		}
	}
	var w []float64
	if o.From != nil {
		if w, err = weightsOf(o.From, data, o.Loss); err != nil {
			return nil, fmt.Errorf("the model to start from %w", err)
		}
	}
	r.problem = newProblem(e, c, w)
	r.at = newPoint(r.coordinates())
	return r, nil
}

func (p *problem) importance(w []float64) []float64 {
	shares, total := make([]float64, p.features), 0.0
	for feature := range shares {
		for _, weight := range p.of(w, feature) {
			shares[feature] += float64(math.Abs(weight) * math.Sqrt(p.columns[feature].variance))
		}
		total += shares[feature]
	}
	for feature := range shares {
		if total > 0 {
			shares[feature] /= total
		}
	}
	return shares
}
