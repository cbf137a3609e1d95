package linear

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// run is one training run, from epoch to epoch.
type run struct {
	*problem
	config     Config
	validation *Evaluator
	progress   func(Progress)
	at         *point
	epochs     int
	// best is the point of the lowest validation loss, if the run may stop early.
	best struct {
		u     []float64
		loss  float64
		epoch int
	}
}

// train leaves r.at at the model to keep, and measured.
func (r *run) train(ctx context.Context) (Stop, error) {
	first := r.measure(r.at)
	if !isFinite(first) {
		return 0, fmt.Errorf("%w: the loss is %v before the first epoch, so the starting model does not suit these rows", ErrDiverged, first)
	}
	// Poisson's objective is often below 0, so only its size can tell that nothing is left.
	if math.Abs(first) < negligible || r.size() == 0 {
		return Solved, nil
	}
	if r.config.EarlyStopping > 0 {
		r.best.u, r.best.loss = slices.Clone(r.at.u), r.validationLoss()
	}
	stop, err := r.minimiseInStages(ctx)
	if err != nil {
		return 0, err
	}
	if r.best.u != nil {
		r.at = newPoint(r.best.u)
	}
	// A rate that falls in time can bring a run back to finite numbers, yet far from any use.
	if last := r.measure(r.at); !(last <= first+10*max(math.Abs(first), 1)) {
		return 0, r.diverged()
	}
	return stop, nil
}

func (r *run) minimiseInStages(ctx context.Context) (stop Stop, err error) {
	var stages []function
	if !r.config.Solver.isStochastic() {
		stages = r.corners()
	}
	if len(stages) == 0 {
		return r.minimise(ctx)
	}
	for _, stage := range stages {
		r.summed, r.at.measured = stage, false
		if stop, err = r.minimise(ctx); err != nil || stop == MaxEpochs || stop == EarlyStop {
			break
		}
	}
	r.summed, r.at.measured = r.loss, false
	return stop, err
}

func (r *run) minimise(ctx context.Context) (Stop, error) {
	c := r.config
	solver, converged := newMinimiser(r.problem, c, r.at), convergence{tolerance: c.Tolerance}
	for epoch := 0; r.epochs < c.maxEpochs(); epoch++ {
		if epoch%c.LossEpochs == 0 {
			converged.record(r.measure(r.at))
		}
		if r.at.measured && !isFinite(r.at.objective) {
			return 0, r.diverged()
		}
		moved := solver.epoch(ctx, r.at)
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		if !moved && converged.test(r.problem, r.at) == Solved {
			return Solved, nil
		} else if !moved {
			return Stalled, nil
		}
		r.epochs++
		r.report()
		if r.best.u != nil && r.epochs-r.best.epoch >= c.EarlyStopping {
			return EarlyStop, nil
		}
		if epoch > 0 && epoch%c.ConvergenceEpochs == 0 {
			if stop := converged.test(r.problem, r.at); stop != MaxEpochs {
				return stop, nil
			}
		}
	}
	return MaxEpochs, nil
}

// validationLoss is NaN if there is no validation set.
func (r *run) validationLoss() float64 {
	if r.validation == nil {
		return math.NaN()
	}
	sum, weight := r.validation.sum(nil, r.weightsAt(r.at.u), r.validation.rows)
	return sum / weight
}

// report tells early stopping and the caller of an epoch's end.
func (r *run) report() {
	if r.progress == nil && r.best.u == nil {
		return
	}
	validation := r.validationLoss()
	if r.best.u != nil && validation < r.best.loss {
		r.best.u, r.best.loss, r.best.epoch = append(r.best.u[:0], r.at.u...), validation, r.epochs
	}
	if r.progress != nil {
		r.progress(Progress{r.epochs, r.config.maxEpochs(), r.measure(r.at) * r.units.objective(), validation})
	}
}

func (r *run) diverged() error {
	advice := "set rescale=true"
	if r.config.Solver.isStochastic() {
		advice = "lower learning_rate, or set solver=lbfgs"
	}
	return fmt.Errorf("%w: the loss is %.3g after epoch %d; %s", ErrDiverged, r.at.objective*r.units.objective(), r.epochs, advice)
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
