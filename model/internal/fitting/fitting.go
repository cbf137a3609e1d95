// Package fitting is the step that a fit to a whole table and the stream learner share: from features to an ensemble.
package fitting

import (
	"cmp"
	"context"
	"fmt"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/linear"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/crossval"
)

// Job is one call of a trainer.
type Job struct {
	IsLinear bool
	Linear   linear.Config
	Trees    train.Config
	Device   train.Device
	Loss     loss.Loss
	// From, if not nil, is the ensemble to go on from.
	From *boost.Ensemble
	// Margins are those of From for the rows, if they are at hand and none is held out.
	Margins []float64
	// LeavesOnly changes the leaves of From, and adds no trees.
	LeavesOnly bool
	// Holdout picks a Fraction of the rows, if the best round is to be chosen. The zero value is stratified.
	Holdout  crossval.Splitter
	Fraction float64
	// Progress, if set, gets the share of the rounds or epochs that is done.
	Progress func(fraction float64)
}

// Outcome is an ensemble, with how its training went.
type Outcome struct {
	Ensemble *boost.Ensemble
	// Importance has a share for each feature.
	Importance      []float64
	Rounds, HeldOut int
	Stop, Device    string
	Warnings        []string
}

// Read returns some rows with the features that a model's ensemble gets from them.
func Read(m *model.Model, t crossval.Table) (part crossval.Part, err error) {
	binding, err := m.Bind(t.Record.Schema(), model.Options{})
	if err != nil {
		return part, err
	}
	part.Features, err = binding.Dataset(t.Record)
	part.Table, part.Features.Labels, part.Features.Weights = t, t.Labels, t.Weights
	return part, err
}

// Run trains on a part's features.
func (j Job) Run(ctx context.Context, part crossval.Part) (Outcome, error) {
	fit, holdsOut := j.fitTrees, j.Trees.NeedsValidation()
	if j.IsLinear {
		fit, holdsOut = j.fitLinear, j.Linear.EarlyStopping > 0
	}
	if !holdsOut {
		return fit(ctx, part.Features, nil)
	}
	j.Holdout.Scheme = cmp.Or(j.Holdout.Scheme, crossval.Stratified)
	fold, err := j.Holdout.HoldOut(part.Table, j.Fraction)
	if err != nil {
		return Outcome{}, fmt.Errorf("holding out rows to choose the best round: %w", err)
	}
	validation := part.Features.Subset(fold.Validate)
	out, err := fit(ctx, part.Features.Subset(fold.Train), &validation)
	out.HeldOut = validation.Rows
	return out, err
}

func (j Job) report(done, most int) {
	if j.Progress != nil {
		j.Progress(float64(done) / float64(most))
	}
}

func (j Job) fitTrees(ctx context.Context, data boost.Dataset, validation *boost.Dataset) (Outcome, error) {
	options := train.Options{Loss: j.Loss, Validation: validation, From: j.From, Margins: j.Margins, Device: j.Device}
	if j.LeavesOnly {
		e, err := train.Refit(ctx, j.Trees, data, options)
		return Outcome{Ensemble: e}, err
	}
	options.Progress = func(p train.Progress) { j.report(p.Round, p.MaxRounds) }
	r, err := train.Fit(ctx, j.Trees, data, options)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{Ensemble: r.Ensemble, Importance: r.Importance, Rounds: r.BestRound, Stop: r.Stop.String(), Device: r.Device, Warnings: r.Warnings}, nil
}

func (j Job) fitLinear(ctx context.Context, data boost.Dataset, validation *boost.Dataset) (Outcome, error) {
	r, err := linear.Fit(ctx, j.Linear, data, linear.Options{
		Loss: j.Loss, Validation: validation, From: j.From, Progress: func(p linear.Progress) { j.report(p.Epoch, p.MaxEpochs) },
	})
	if err != nil {
		return Outcome{}, err
	}
	out := Outcome{Ensemble: r.Ensemble, Importance: r.Importance, Rounds: r.BestEpoch, Stop: r.Stop.String()}
	if r.Stop == linear.MaxEpochs {
		out.Warnings = []string{fmt.Sprintf("the model had not converged after %d epochs; raise max_epochs or reg_lambda", r.Epochs)}
	}
	return out, nil
}
