package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/crossval"
	"github.com/windrowml/windrow/model/internal/fitting"
	"github.com/windrowml/windrow/transform"
)

// Learner is one way to train. Exactly one of Preprocessor and From is set.
type Learner struct {
	Settings Settings
	// Classes is the number of classes, or 0 if the labels are amounts.
	Classes int
	// Labels names the classes in the bundle.
	Labels       model.Labels
	Preprocessor *crossval.Preprocessor
	// From is a model to continue. Its featurizers and labels stay as they are, and by default its monotone constraints.
	From *model.Model
	// Columns are those that monotone_constraints counts by position, whether or not features are made from them.
	// If there are none, it counts the features.
	Columns []string
	// Holdout picks the rows that early stopping holds out; Folds is ignored. The zero value is stratified.
	Holdout crossval.Splitter
	// Progress, if set, gets the share of a fit's rounds or epochs that is done.
	Progress func(fraction float64)
}

// Fitted is a trained bundle, with how its training went.
type Fitted struct {
	Model *model.Model
	// Importance lists the model's input columns, the most important first. The shares add up to 1 or to 0.
	Importance []Importance
	// Rounds of trees, or epochs, are in the model, not counting those that it continues. Stop says why there are no more.
	Rounds int
	Stop   string
	// HeldOut counts the rows that chose the best round, and were not trained on.
	HeldOut int
	// Device names what grew the last tree, such as "cpu". It is empty for a linear model.
	Device   string
	Warnings []string
}

// Importance is a column's share of the trees' gain, or of the linear model's |weight| × deviation.
type Importance struct {
	Column string  `json:"column"`
	Share  float64 `json:"share"`
}

// Featurize returns the preprocessor that fits a recipe. The seed chooses target encoding's folds.
func Featurize(recipe *transform.Recipe, classes int, seed uint64) *crossval.Preprocessor {
	return &crossval.Preprocessor{Fit: func(ctx context.Context, t crossval.Table) (*transform.Transform, *transform.Matrix, error) {
		return transform.Fit(ctx, recipe, t.Record, transform.FitOptions{Labels: t.Labels, Weights: t.Weights, Classes: classes, Seed: seed})
	}}
}

// Loss returns the loss of the settings, or else of the model that is continued, or else the usual one for the labels.
func (l *Learner) Loss() (loss.Loss, error) {
	chosen, given := l.Settings.Objective()
	switch {
	case given:
	case l.From != nil:
		before, err := loss.Of(l.From.Ensemble())
		if err != nil {
			return chosen, err
		}
		chosen.Kind, chosen.Slope, chosen.Alpha = before.Kind, cmp.Or(chosen.Slope, before.Slope), cmp.Or(chosen.Alpha, before.Alpha)
	case l.Classes == 2:
		chosen.Kind = loss.Logistic
	case l.Classes > 2:
		chosen.Kind = loss.Softmax
	}
	switch {
	case l.Classes < 0 || l.Classes == 1:
		return chosen, errors.New("the label has only one class, so there is nothing to learn")
	case chosen.Classes != 0 && chosen.Classes != l.Classes:
		return chosen, fmt.Errorf("num_class is %d, but the label has %d classes", chosen.Classes, l.Classes)
	case chosen.Classifier() && l.Classes == 0 && chosen.Kind != loss.Logistic: // which also fits shares from 0 to 1
		return chosen, fmt.Errorf("the %v loss is for classes, but the task is regression", chosen)
	case !chosen.Classifier() && l.Classes > 0:
		return chosen, fmt.Errorf("the %v loss is for regression, but the label holds classes", chosen)
	case chosen.Kind != loss.Softmax && l.Classes > 2:
		return chosen, fmt.Errorf("the %v loss is for two classes, but the label has %d", chosen, l.Classes)
	case chosen.Kind == loss.Softmax:
		chosen.Classes = l.Classes
	}
	return chosen, nil
}

// Check reports what would fail any fit to the table, naming a row by its place in the whole table.
func (l *Learner) Check(t crossval.Table) error {
	if (l.Preprocessor == nil) == (l.From == nil) {
		return errors.New("a learner needs either a preprocessor or a model to continue")
	}
	if l.From != nil && l.From.Ensemble().IsLinear() != l.Settings.isLinear {
		return errors.New("trees can only continue trees, and booster=gblinear only a linear model")
	}
	if err := t.Check(); err != nil {
		return err
	}
	chosen, err := l.Loss()
	if err != nil {
		return err
	}
	if err := chosen.Check(t.Labels); err != nil {
		return err
	}
	if _, err := l.constrained(); err != nil {
		return err
	}
	switch {
	case slices.Min(t.Labels) < slices.Max(t.Labels):
		return nil
	case l.Classes > 0:
		return errors.New("the training rows are all of one class, so there is nothing to learn")
	}
	return fmt.Errorf("the label is %v in every training row, so there is nothing to learn", t.Labels[0])
}

// Fit trains on a whole table. The bundle carries the table's profile.
func (l *Learner) Fit(ctx context.Context, t crossval.Table) (*Fitted, error) {
	fitted, err := l.fitTable(ctx, t)
	if err != nil {
		return nil, err
	}
	if fitted.Model, err = fitted.Model.WithProfile(t.Record, t.Weights); err != nil {
		return nil, err
	}
	return fitted, nil
}

func (l *Learner) fitTable(ctx context.Context, t crossval.Table) (*Fitted, error) {
	if err := l.Check(t); err != nil {
		return nil, err
	}
	if l.From != nil {
		return l.resume(ctx, t)
	}
	featurizers, part, err := l.Preprocessor.Prepare(ctx, t)
	if err != nil {
		return nil, err
	}
	return l.fit(ctx, model.Bundle{Transform: featurizers, Labels: l.Labels}, part)
}

// Candidate returns the learner as cross-validation runs it.
func (l *Learner) Candidate(name string) crossval.Candidate {
	fit := func(ctx context.Context, parts crossval.Parts) (*Fitted, error) {
		if l.From != nil {
			return l.fitTable(ctx, parts.Train.Table)
		}
		if err := l.Check(parts.Train.Table); err != nil {
			return nil, err
		}
		return l.fit(ctx, model.Bundle{Transform: parts.Transform, Labels: l.Labels}, parts.Train)
	}
	return crossval.Candidate{Name: name, Preprocessor: l.Preprocessor, Fit: func(ctx context.Context, parts crossval.Parts) (*model.Model, error) {
		fitted, err := fit(ctx, parts)
		if err != nil {
			return nil, err
		}
		return fitted.Model, nil
	}}
}

func (l *Learner) resume(ctx context.Context, t crossval.Table) (*Fitted, error) {
	part, err := fitting.Read(l.From, t)
	if err != nil {
		return nil, err
	}
	bundle, _ := l.From.Bundle()
	if len(bundle.Labels.Classes) == 0 {
		bundle.Labels = l.Labels
	}
	return l.fit(ctx, bundle, part)
}

// fit trains the bundle's ensemble, going on from the one that it has.
func (l *Learner) fit(ctx context.Context, bundle model.Bundle, part crossval.Part) (*Fitted, error) {
	settings, err := l.constrained()
	if err != nil {
		return nil, err
	}
	var warnings []string
	settings.trees.Monotone, warnings = l.throughFeaturizers(settings.trees.Monotone, bundle.Transform)
	job := fitting.Job{
		IsLinear: settings.isLinear, Linear: settings.linear, Trees: settings.trees, Device: settings.Device(),
		From: bundle.Ensemble, Holdout: l.Holdout, Fraction: settings.fraction, Progress: l.Progress,
	}
	if job.Loss, err = l.Loss(); err != nil {
		return nil, err
	}
	out, err := job.Run(ctx, part)
	if err != nil {
		return nil, err
	}
	if job.Loss.Classifier() && l.Classes == 0 {
		spec := out.Ensemble.Spec()
		spec.Info.Objective, spec.Info.Classifier = "reg:logistic", false
		if out.Ensemble, err = boost.New(spec); err != nil {
			return nil, err
		}
	}
	bundle.Ensemble, bundle.Lineage = out.Ensemble, model.Lineage{Settings: settings.lineage()}
	m, err := model.NewBundle(bundle)
	if err != nil {
		return nil, err
	}
	return &Fitted{
		Model: m, Importance: byColumn(m, out.Importance), Rounds: out.Rounds, Stop: out.Stop, HeldOut: out.HeldOut,
		Device: out.Device, Warnings: append(out.Warnings, warnings...),
	}, nil
}

func byColumn(m *model.Model, shares []float64) []Importance {
	var columns []Importance
	for _, input := range m.Inputs() {
		columns = append(columns, Importance{Column: input.Name})
	}
	bundle, _ := m.Bundle()
	for feature, share := range shares {
		if share == 0 {
			continue
		}
		if bundle.Transform != nil {
			feature = bundle.Transform.Feature(feature).Input
		}
		columns[feature].Share += share
	}
	slices.SortStableFunc(columns, func(a, b Importance) int { return cmp.Compare(b.Share, a.Share) })
	return columns
}
