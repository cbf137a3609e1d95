package online

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/crossval"
)

// fitter returns a candidate's model for the first fold, and the number of rows that it has learnt from.
type fitter func(context.Context) (*model.Model, int, error)

// entrant is a candidate or the baseline. For each later fold, a candidate takes a cheap update on the fold
// before, as it would between checkpoints.
type entrant struct {
	Result
	first fitter
	// latest is its model of the latest fold, with that fold's rows. predictions are those of all the folds so far.
	latest      reading
	predictions []float64
}

func (e *entrant) score() float64 { return e.Means[0] }

// qualifies reports whether every fold so far ran, and gave a finite score.
func (e *entrant) qualifies() bool {
	return e.Err == nil && !e.Dropped && math.Abs(e.score()) <= math.MaxFloat64
}

// best returns the qualifying entrant with the best score, the earliest on a tie, or nil.
func (t *trial) best(among []*entrant) (best *entrant) {
	for _, e := range among {
		if e.qualifies() && (best == nil || t.metrics[0].Better(e.score(), best.score())) {
			best = e
		}
	}
	return best
}

// constant returns, for each of some rows, the one prediction that best suits the rows just before the folds.
func (t *trial) constant(rows int) ([]float64, error) {
	before := t.cuts[0]
	base := t.loss.Start(t.rows.Labels[:before], t.rows.Weights[:before])
	e, err := boost.New(boost.Spec{Features: make([]boost.Feature, 1), Base: base, Link: t.loss.Link()})
	if err != nil {
		return nil, err
	}
	predictions := slices.Repeat(base, rows)
	return predictions, e.Predictions(predictions, predictions)
}

// race runs the folds in order. Every row that a fold's model has learnt from lies before those that it is measured on.
func (t *trial) race(ctx context.Context) error {
	for fold := range len(t.cuts) - 1 {
		if fold > 0 {
			t.dropStragglers()
		}
		var favourite *entrant
		if fold > 0 && fold == len(t.cuts)-2 {
			favourite = t.best(t.candidates)
		}
		unseen := slice(t.rows, t.cuts[fold], t.cuts[fold+1])
		for _, e := range append([]*entrant{t.baseline}, t.candidates...) {
			if e.Err == nil && !e.Dropped {
				e.add(t.runFold(ctx, e, unseen, e == favourite), len(t.metrics))
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	return nil
}

// dropStragglers spares the later folds for the candidates that are well behind the best, as an update seldom changes
// the order. In a time series one fold says far less.
func (t *trial) dropStragglers() {
	const behind = -0.02
	leader := t.best(t.candidates)
	for _, e := range t.candidates {
		e.Dropped = e.Dropped || e.qualifies() && t.gain(e.score(), leader.score())*t.independence < behind
	}
}

// runFold compiles a model that is likely to serve as it would be for that, which spares doing it twice.
func (t *trial) runFold(ctx context.Context, e *entrant, unseen crossval.Table, likelyToServe bool) (f Fold) {
	f.ValidationRows = len(unseen.Labels)
	var m *model.Model
	switch {
	case e.Name == Constant:
	case e.Name == Serving:
		m = t.serving.Model
	case len(e.Folds) == 0:
		m, f.TrainRows, f.Err = e.first(ctx)
	default:
		f.TrainRows = len(e.latest.Labels)
		m, f.Err = t.update(ctx, e.latest)
	}
	if f.Err == nil && likelyToServe {
		t.compiled = (&held{Model: m}).compileOnUse()
	}
	sample := metric.Sample{Labels: unseen.Labels, Weights: unseen.Weights}
	if f.Err == nil {
		sample.Predictions, f.Err = t.predict(e, m, unseen)
	}
	if f.Err == nil {
		e.predictions = append(e.predictions, sample.Predictions...)
		f.Values, f.Err = metric.Scores(t.metrics, sample)
	}
	return f
}

// predict takes nil for the constant.
func (t *trial) predict(e *entrant, m *model.Model, rows crossval.Table) (predictions []float64, err error) {
	if m == nil {
		return t.constant(len(rows.Labels))
	}
	if e == t.baseline && t.serving.Ensemble().NumOutputs() == t.loss.Outputs() { // it may be one that no trainer can read for
		return t.serving.predict(&t.serving.screen, rows.Record)
	}
	if e.latest, err = t.read(m, rows); err != nil {
		return nil, err
	}
	predictions = make([]float64, len(e.latest.margins))
	return predictions, e.latest.model.Ensemble().Predictions(predictions, e.latest.margins)
}

// add takes in a fold.
func (r *Result) add(f Fold, metrics int) {
	if r.Folds = append(r.Folds, f); f.Err != nil {
		r.Err = fmt.Errorf("fold %d: %w", len(r.Folds), f.Err)
	}
	r.Means = make([]float64, metrics)
	for i := range r.Means {
		count := 0.0
		for _, f := range r.Folds {
			if f.Err == nil && !math.IsNaN(f.Values[i]) {
				r.Means[i], count = r.Means[i]+f.Values[i], count+1
			}
		}
		r.Means[i] /= count
	}
}
