package linear

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// quasiNewton takes its directions from gonum's L-BFGS, and keeps each step within one orthant, as
// OWL-QN does (Andrew and Gao, 2007). There the L1 term is linear, so the objective is smooth, and
// a weight that would cross 0 stops exactly on it.
//
// L-BFGS is given the shortest subgradient. The objective is convex, so that never falls along a
// step: the estimate of the Hessian stays positive, and every direction leads down.
type quasiNewton struct {
	*problem
	directions       optimize.LBFGS
	started          bool
	steepest, search []float64
	trial            *point
}

func newQuasiNewton(p *problem) *quasiNewton {
	return &quasiNewton{
		problem: p, directions: optimize.LBFGS{Store: 10},
		steepest: make([]float64, p.size()), search: make([]float64, p.size()), trial: newPoint(make([]float64, p.size())),
	}
}

func (q *quasiNewton) epoch(ctx context.Context, at *point) bool {
	q.measure(at)
	q.slope(q.steepest, at, 0)
	here := &optimize.Location{X: at.u, Gradient: q.steepest}
	if q.started && q.descend(ctx, at, q.directions.NextDirection(here, q.search)) {
		return true
	}
	// A step over flat ground spoils the estimate, so begin again straight downhill.
	q.started = true
	return q.descend(ctx, at, q.directions.InitDirection(here, q.search))
}

// descend moves the point along the search direction, by the first halving of step that gains enough.
func (q *quasiNewton) descend(ctx context.Context, at *point, step float64) bool {
	for j, u := range at.u {
		if u == 0 && q.axes[j/q.outputs].l1 > 0 && q.search[j]*q.steepest[j] >= 0 {
			q.search[j] = 0 // it would leave 0 uphill
		}
	}
	fall := floats.Dot(q.steepest, q.search)
	if !(fall < 0) || math.IsInf(fall, 0) || !(step > 0) || math.IsInf(step, 0) {
		return false
	}
	line := optimize.Backtracking{MinimumStepSize: step * 1e-12}
	line.Init(at.objective, fall, step)
	for ctx.Err() == nil {
		for j, u := range at.u {
			if q.trial.u[j] = u + float64(step*q.search[j]); q.trial.u[j]*u < 0 && q.axes[j/q.outputs].l1 > 0 {
				q.trial.u[j] = 0
			}
		}
		q.trial.measured = false
		next, shorter, err := line.Iterate(q.measure(q.trial), math.NaN())
		if err != nil {
			return false
		}
		if next == optimize.MajorIteration {
			if q.trial.objective >= at.objective { // the gain is lost in rounding
				return false
			}
			*at, *q.trial = *q.trial, *at
			return true
		}
		step = shorter
	}
	return false
}
