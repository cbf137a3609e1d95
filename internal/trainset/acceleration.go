package trainset

import (
	"context"
	"slices"

	"github.com/windrowml/windrow/boost/train"
)

// Curve is the held-out loss after each round.
type Curve []float64

// Curve boosts trees of depth 4 on 64 bins and three quarters of the rows. It measures log loss,
// or else RMSE, on the rest.
func (s Set) Curve(ctx context.Context, acceleration train.Acceleration, rate float64, rounds int) (curve Curve, err error) {
	training, held := s.Split()
	c := train.DefaultConfig()
	c.Rounds, c.MaxDepth, c.MaxBins, c.LearningRate, c.Acceleration, c.Threads = rounds, 4, 64, rate, acceleration, 1
	if !s.Loss.Classifier() {
		c.Metric = "rmse"
	}
	record := func(p train.Progress) { curve = append(curve, p.ValidationScore) }
	_, err = train.Fit(ctx, c, training.Dataset, train.Options{Loss: s.Loss, Validation: &held.Dataset, Progress: record})
	return curve, err
}

// Target is the loss 5% above the best.
func (c Curve) Target() float64 { return 1.05 * slices.Min(c) }

// Reaches counts the rounds to a loss, and is 0 if that is never reached.
func (c Curve) Reaches(loss float64) int {
	return 1 + slices.IndexFunc(c, func(l float64) bool { return l <= loss })
}
