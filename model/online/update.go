package online

import (
	"cmp"
	"context"
	"math"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/boost/linear"
	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/crossval"
	"github.com/windrowml/windrow/model/internal/fitting"
)

// reading is some rows as a model sees them. One serves both to measure the model and then to update it.
type reading struct {
	model *model.Model
	crossval.Part
	margins []float64
}

// read widens the model, if there are new classes.
func (t *trainer) read(m *model.Model, rows crossval.Table) (r reading, err error) {
	if r.model, err = widen(m, t.names); err != nil || len(rows.Labels) == 0 {
		return r, err
	}
	if r.Part, err = fitting.Read(r.model, rows); err != nil {
		return r, err
	}
	e, compile := r.model.Ensemble(), func() (boost.Scorer, error) { return kernel.ForRows(len(rows.Labels), r.model.Ensemble()) }
	if t.compiled != nil && t.compiled.Ensemble() == e {
		compile = t.compiled.scorer
	}
	scorer, err := compile()
	if err != nil {
		return r, err
	}
	r.margins = make([]float64, len(rows.Labels)*e.NumOutputs())
	return r, scorer.Margins(r.margins, r.Features.Batch)
}

// updateChallenger learns from the newest rows of a batch. A batch that cannot be learnt from is passed over:
// its rows are still in the window, and a checkpoint reports what is wrong with them.
func (w *work) updateChallenger(ctx context.Context) error {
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
	if r, err := t.read(next.Model, rows); err == nil {
		if m, err := t.update(ctx, r); err == nil {
			next.Model, w.Updates = m, w.Updates+1
		}
	}
	w.challenger = next
	return ctx.Err()
}

// update takes a small step toward a batch: a pass of gradient steps, a few shallow trees, or if the model
// has no room for those, a nudge to its leaves.
func (t *trainer) update(ctx context.Context, r reading) (*model.Model, error) {
	job := t.gentle(r)
	steps, trees := &job.Linear, &job.Trees
	steps.Solver, steps.MaxEpochs, steps.LearningRate, steps.MiniBatchRows = linear.SGD, 1, 0.05, 32
	trees.Rounds, trees.MaxDepth = 2, min(cmp.Or(trees.MaxDepth, 3), 3)
	if rounds := job.From.Info().Rounds; int64(rounds+trees.Rounds) > t.settings.maxRounds {
		trees.LearningRate *= float64(trees.Rounds) / float64(max(rounds, trees.Rounds))
		job.LeavesOnly = true
	}
	return t.change(ctx, r.model, job, r.Part)
}

// refit keeps a model's features and splits, and fits its leaves or weights to some rows.
func (t *trainer) refit(ctx context.Context, r reading) (*model.Model, error) {
	job := t.gentle(r)
	// The steps of all the trees add up to about the same, however many they are.
	job.LeavesOnly, job.Trees.LearningRate = true, min(8/float64(max(job.From.Info().Rounds, 1)), 0.5)
	return t.change(ctx, r.model, job, r.Part)
}

// gentle returns the job that goes on from a model with few rows.
func (t *trainer) gentle(r reading) fitting.Job {
	parts, _ := r.model.Bundle()
	job := t.job(parts.Transform)
	job.From, job.Margins, job.IsLinear, job.Linear.EarlyStopping = parts.Ensemble, r.margins, parts.Ensemble.IsLinear(), 0
	job.Trees.MaxBins, job.Trees.Lambda = min(job.Trees.MaxBins, 32), job.Trees.Lambda+30
	job.Trees.EarlyStopping, job.Trees.Acceleration, job.Trees.LineSearch = 0, train.Plain, false
	return job
}

// regrow keeps a share of what a model's trees say, drops the oldest, and grows some more to make up the rest. That
// averages many fits, each of which costs a part of a retraining.
func (t *trainer) regrow(ctx context.Context, m *model.Model, l lesson, keep float64) (*model.Model, error) {
	m, err := widen(m, t.names)
	if err != nil || isConstant(l.Labels) {
		return m, err
	}
	part, err := fitting.Read(m, l.Table)
	if err != nil {
		return nil, err
	}
	parts, _ := m.Bundle()
	job, e := t.sized(t.job(parts.Transform), l.evidence), parts.Ensemble
	// The number of trees stops growing, so that alone would give each fit the same samples.
	job.Trees.Rounds, job.Trees.Seed = (2*job.Trees.Rounds+4)/5, job.Trees.Seed+uint64(l.end)
	room := min(t.rounds(math.MaxInt32)*8/5, int(t.settings.maxRounds)) - job.Trees.Rounds
	outline, first := private.Of(e).Outline(), 0
	for ; outline.Info.Rounds > room && first < e.NumTrees(); outline.Info.Rounds-- {
		for first++; first < e.NumTrees() && e.Tree(first).Output() > e.Tree(first-1).Output(); {
			first++
		}
	}
	outline.Info.SavedRounds = outline.Info.Rounds
	if job.From, err = private.Of(e).Graft(outline, first, keep); err != nil {
		return nil, err
	}
	return t.change(ctx, m, job, part)
}

// change returns a model with the ensemble of a job. Rows whose labels are all the same leave it as it is.
func (t *trainer) change(ctx context.Context, m *model.Model, job fitting.Job, part crossval.Part) (*model.Model, error) {
	if isConstant(part.Labels) {
		return m, nil
	}
	out, err := job.Run(ctx, part)
	if err != nil {
		return nil, err
	}
	parts, _ := m.Bundle()
	o, _ := originOf(m)
	parts.Ensemble = out.Ensemble
	return t.bundle(parts, o)
}
