package linear

import (
	"context"
	"fmt"
)

// Solver names a way to minimise the objective.
type Solver uint8

// The solvers. The first two take all the rows at each step, and have nothing to tune.
const (
	LBFGS            Solver = iota // quasi-Newton steps
	ParallelBoosting               // safe steps of all weights at once, with momentum
	SGD                            // mini-batches, at a rate that falls with the root of their count
	AdaGrad                        // mini-batches, at a rate for each weight
)

var solverNames = []string{"lbfgs", "parallel_boosting", "sgd", "adagrad"}

func (s Solver) String() string {
	if int(s) >= len(solverNames) {
		return fmt.Sprintf("Solver(%d)", s)
	}
	return solverNames[s]
}

func (s Solver) isStochastic() bool { return s == SGD || s == AdaGrad }

// minimiser is a solver at work on one problem.
type minimiser interface {
	// epoch moves the point, and reports false if it could not. It may return early once ctx is done.
	epoch(ctx context.Context, at *point) bool
}

func newMinimiser(p *problem, c Config, at *point) minimiser {
	switch c.Solver {
	case ParallelBoosting:
		return newParallelBoosting(p, at)
	case SGD, AdaGrad:
		return newStochastic(p, c)
	}
	return newQuasiNewton(p)
}
