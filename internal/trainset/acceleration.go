package trainset

import (
	"context"
	"slices"

	"github.com/windrowml/windrow/boost/train"
)

// Curve is the held-out loss after each round.
type Curve []float64

// Reaches counts the rounds to a loss, and is 0 if that is never reached.
func (c Curve) Reaches(loss float64) int {
	return 1 + slices.IndexFunc(c, func(l float64) bool { return l <= loss })
}

// Race compares ways of boosting, each with 500 trees of depth 4 on 64 bins.
type Race struct {
	// Plain and Nesterov have a learning rate of 0.1, and Faster is plain at three times that.
	Plain, Nesterov, Faster Curve
	// Target is 5% above the best of Plain.
	Target float64
}

// Race trains on three quarters of the rows, and measures log loss, or else RMSE, on the rest.
func (s Set) Race(ctx context.Context) (r Race, err error) {
	training, held := s.Split()
	run := func(rate float64, acceleration train.Acceleration) (curve Curve) {
		c := train.DefaultConfig()
		c.Rounds, c.MaxDepth, c.MaxBins, c.LearningRate, c.Acceleration, c.Threads = 500, 4, 64, rate, acceleration, 1
		if !s.Loss.Classifier() {
			c.Metric = "rmse"
		}
		record := func(p train.Progress) { curve = append(curve, p.ValidationScore) }
		if err == nil {
			_, err = train.Fit(ctx, c, training.Dataset, train.Options{Loss: s.Loss, Validation: &held.Dataset, Progress: record})
		}
		return curve
	}
	r = Race{Plain: run(0.1, train.Plain), Nesterov: run(0.1, train.Nesterov), Faster: run(0.3, train.Plain)}
	if err == nil {
		r.Target = 1.05 * slices.Min(r.Plain)
	}
	return r, err
}

// Accelerated reports whether Nesterov reaches the target in at most two thirds of plain boosting's trees.
func (r Race) Accelerated() bool {
	trees := r.Nesterov.Reaches(r.Target)
	return trees > 0 && 3*trees <= 2*r.Plain.Reaches(r.Target)
}
