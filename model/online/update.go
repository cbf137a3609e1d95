package online

import (
	"cmp"
	"context"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/linear"
	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/crossval"
)

// updateChallenger learns from the newest rows of a batch. A batch that cannot be learnt from is passed over:
// its rows are still in the window, and a checkpoint reports what is wrong with them.
func (w *Work) updateChallenger(ctx context.Context) error {
	batch := w.updateSpan()
	rows, err := w.table(span{max(batch.From, batch.To-mostCheapRows), batch.To})
	if err != nil {
		return err
	}
	t, err := w.newTrainer()
	if err != nil {
		return err
	}
	next := &held{Model: w.challenger.Model, seen: batch.To}
	if m, err := t.update(ctx, next.Model, rows); err == nil {
		next.Model, w.Updates = m, w.Updates+1
	}
	w.challenger = next
	return ctx.Err()
}

// update takes a small step toward a batch: a pass of gradient steps, a few shallow trees, or if the model
// has no room for those, a nudge to its leaves.
func (t *trainer) update(ctx context.Context, m *model.Model, rows crossval.Table) (*model.Model, error) {
	return t.change(m, rows, func(from *boost.Ensemble, data boost.Dataset) (*boost.Ensemble, error) {
		if from.IsLinear() {
			config := t.settings.linear
			config.Solver, config.MaxEpochs, config.LearningRate, config.MiniBatchRows, config.EarlyStopping = linear.SGD, 1, 0.05, 32, 0
			return ensembleOfLinear(linear.Fit(ctx, config, data, linear.Options{Loss: t.loss, From: from}))
		}
		config := t.gentle(m)
		config.Rounds, config.MaxDepth = 2, min(cmp.Or(config.MaxDepth, 3), 3)
		if int64(from.Info().Rounds+config.Rounds) > t.settings.maxRounds {
			config.LearningRate *= float64(config.Rounds) / float64(max(from.Info().Rounds, config.Rounds))
			return train.Refit(ctx, config, data, train.Options{Loss: t.loss, From: from})
		}
		return ensembleOfTrees(train.Fit(ctx, config, data, train.Options{Loss: t.loss, From: from}))
	})
}

// refit keeps a model's features and splits, and fits its leaves or weights to some rows.
func (t *trainer) refit(ctx context.Context, m *model.Model, rows crossval.Table) (*model.Model, error) {
	return t.change(m, rows, func(from *boost.Ensemble, data boost.Dataset) (*boost.Ensemble, error) {
		if from.IsLinear() {
			config := t.settings.linear
			config.EarlyStopping = 0
			return ensembleOfLinear(linear.Fit(ctx, config, data, linear.Options{Loss: t.loss, From: from}))
		}
		// The steps of all the trees add up to about the same, however many they are.
		config := t.gentle(m)
		config.LearningRate = min(8/float64(max(from.Info().Rounds, 1)), 0.5)
		return train.Refit(ctx, config, data, train.Options{Loss: t.loss, From: from})
	})
}

// gentle returns the tree settings for learning from few rows.
func (t *trainer) gentle(m *model.Model) train.Config {
	parts, _ := m.Bundle()
	config := t.treesFor(parts.Transform)
	config.MaxBins = min(config.MaxBins, 32)
	config.Lambda += 30
	config.EarlyStopping, config.Acceleration, config.LineSearch = 0, train.Plain, false
	return config
}

// change returns a model with another ensemble. Rows whose labels are all the same leave it as it is.
func (t *trainer) change(m *model.Model, rows crossval.Table, fit func(*boost.Ensemble, boost.Dataset) (*boost.Ensemble, error)) (*model.Model, error) {
	m, err := widen(m, t.names)
	if err != nil || len(rows.Labels) == 0 || slices.Min(rows.Labels) == slices.Max(rows.Labels) {
		return m, err
	}
	data, err := features(m, rows)
	if err != nil {
		return nil, err
	}
	parts, _ := m.Bundle()
	if parts.Ensemble, err = fit(parts.Ensemble, data); err != nil {
		return nil, err
	}
	o, _ := originOf(m)
	return t.bundle(parts, o)
}
