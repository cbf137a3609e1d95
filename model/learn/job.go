package learn

import (
	"context"
	"fmt"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/linear"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/train"
)

// job is one call of a trainer.
type job struct {
	settings   Settings
	loss       loss.Loss
	data       boost.Dataset
	validation *boost.Dataset
	from       *boost.Ensemble
	progress   func(fraction float64)
}

// outcome is a Fitted that still lacks its bundle.
type outcome struct {
	Fitted
	ensemble *boost.Ensemble
	shares   []float64 // of importance, by feature
}

func (j job) run(ctx context.Context) (outcome, error) {
	fit := j.fitTrees
	if j.settings.isLinear {
		fit = j.fitLinear
	}
	out, err := fit(ctx)
	if j.validation != nil {
		out.HeldOut = j.validation.Rows
	}
	return out, err
}

func (j job) report(done, most int) {
	if j.progress != nil {
		j.progress(float64(done) / float64(most))
	}
}

func (j job) fitTrees(ctx context.Context) (outcome, error) {
	r, err := train.Fit(ctx, j.settings.trees, j.data, train.Options{
		Loss: j.loss, Validation: j.validation, From: j.from, Progress: func(p train.Progress) { j.report(p.Round, p.MaxRounds) },
		Device: j.settings.Device(),
	})
	if err != nil {
		return outcome{}, err
	}
	return outcome{Fitted{Rounds: r.BestRound, Stop: r.Stop.String(), Device: r.Device, Warnings: r.Warnings}, r.Ensemble, r.Importance}, nil
}

func (j job) fitLinear(ctx context.Context) (outcome, error) {
	r, err := linear.Fit(ctx, j.settings.linear, j.data, linear.Options{
		Loss: j.loss, Validation: j.validation, From: j.from, Progress: func(p linear.Progress) { j.report(p.Epoch, p.MaxEpochs) },
	})
	if err != nil {
		return outcome{}, err
	}
	out := outcome{Fitted{Rounds: r.BestEpoch, Stop: r.Stop.String()}, r.Ensemble, r.Importance}
	if r.Stop == linear.MaxEpochs {
		out.Warnings = []string{fmt.Sprintf("the model had not converged after %d epochs; raise max_epochs or reg_lambda", r.Epochs)}
	}
	return out, nil
}
