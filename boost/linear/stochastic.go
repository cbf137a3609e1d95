package linear

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// descent is the whole state of SGD or AdaGrad. A step needs only it and a gradient, whatever rows
// that came from.
type descent struct {
	rate  float64
	steps int
	// squares sums each coordinate's squared gradients for AdaGrad, and is nil for SGD.
	squares []float64
}

func (d *descent) step(u, gradient []float64, axes []axis) {
	rate, outputs := d.rate/math.Sqrt(float64(1+d.steps)), len(u)/len(axes)
	for i := range axes {
		for j := i * outputs; j < (i+1)*outputs; j++ {
			if d.squares != nil {
				d.squares[j] += square(gradient[j])
				rate = d.rate / (math.Sqrt(d.squares[j]) + 1e-8)
			}
			u[j] = soft(u[j]-float64(rate*gradient[j]), float64(rate*axes[i].l1))
		}
	}
	d.steps++
}

// stochastic deals the rows, shuffled afresh for each epoch, to a descent.
type stochastic struct {
	*problem
	descent   descent
	batchRows int
	random    *rand.Rand
	order     []int
	gradient  []float64
}

func newStochastic(p *problem, c Config) *stochastic {
	s := &stochastic{
		problem: p, descent: descent{rate: c.LearningRate}, batchRows: c.MiniBatchRows,
		random: rand.New(rand.NewPCG(c.Seed, 0)), order: slices.Clone(p.counted), gradient: make([]float64, p.size()),
	}
	if c.Solver == AdaGrad {
		s.descent.squares = make([]float64, p.size())
	}
	return s
}

func (s *stochastic) epoch(ctx context.Context, at *point) bool {
	s.random.Shuffle(len(s.order), func(i, j int) { s.order[i], s.order[j] = s.order[j], s.order[i] })
	if s.descent.rate == Auto {
		s.descent.rate = s.findRate(ctx, at.u)
	}
	s.pass(ctx, &s.descent, at.u, s.order)
	at.measured = false
	return true
}

// pass makes the batches equal to within a row, as a short last one would end on a noisy step.
func (s *stochastic) pass(ctx context.Context, d *descent, u []float64, rows []int) {
	for left := (len(rows)-1)/s.batchRows + 1; left > 0 && ctx.Err() == nil; left-- {
		n := len(rows) / left
		s.evaluate(s.gradient, u, rows[:n])
		d.step(u, s.gradient, s.axes)
		rows = rows[n:]
	}
}

// findRate tries each rate for the first steps, and returns the one that leaves the objective lowest.
func (s *stochastic) findRate(ctx context.Context, from []float64) float64 {
	const steps = 100
	rows := s.order[:min(len(s.order), steps*min(s.batchRows, len(s.order)))]
	best, lowest := 0.0, math.Inf(1)
	u, squares := make([]float64, len(from)), slices.Clone(s.descent.squares)
	for rate := 0x1p-14; rate <= 0x1p6 && ctx.Err() == nil; rate *= 2 {
		copy(u, from)
		clear(squares)
		for trial := (descent{rate: rate, squares: squares}); trial.steps < steps && ctx.Err() == nil; {
			s.pass(ctx, &trial, u, rows)
		}
		// All the rows judge it, as a rare one may be the one that a high rate gets badly wrong.
		if objective := s.evaluate(nil, u, s.counted); objective < lowest || best == 0 {
			best, lowest = rate, objective
		}
	}
	return best
}
