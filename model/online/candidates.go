package online

import (
	"context"

	"github.com/windrowml/windrow/model"
)

// enter lists the baseline and the candidates. Each learns only from rows before start, where the first fold begins.
//
// Where the trees can be regrown, that nearly always wins, so the checkpoints that the learner spaces by itself leave
// out the others for as long as they have no reason to do better.
func (t *trial) enter(trigger Trigger) {
	start, change := int64(t.rows.Times[t.cuts[0]]), t.Change > max(t.Horizon, t.window.start)
	recent := change && start-t.Change >= t.stretch(leastTraining)
	sparing := t.canRegrow() && trigger != ByRequest && t.settings.checkpointRows == 0
	enter := func(name string, fit fitter) {
		t.candidates = append(t.candidates, &entrant{Result: Result{Name: name}, first: fit})
	}
	if t.baseline = (&entrant{Result: Result{Name: Constant}}); t.serving != nil {
		t.baseline.Name = Serving
		enter(CarryOn, t.carryOn(start, change))
	}
	if t.serving != nil && (!sparing || trigger == ByDrift) {
		rows := t.patternAge(start)
		if !change {
			rows /= 2
		}
		enter(Refit, t.cheaply(t.refit, t.serving.Model, start-max(rows, t.stretch(leastTraining))))
	}
	whole := !recent || t.retrainIsDue()
	if sparing {
		whole = t.hasGrown(t.Horizon, t.Retrained, retrainGrowth) || recent && t.changeIsGrown() // or it would never be settled
	}
	if whole {
		enter(Retrain, t.taught(span{t.Horizon, start}, t.retrain))
		t.Retrained = t.window.end
	}
	if recent && (!sparing || whole || trigger == ByDrift || t.hasGrown(t.Change, t.RetrainedRecent, recentGrowth)) {
		enter(RetrainRecent, t.taught(span{t.Change, start}, t.retrain))
		t.RetrainedRecent = t.window.end
	}
}

// canRegrow rules out trees from elsewhere, which may know far more than the window could teach again, and a time
// series, in which each fit would lean on the same few days.
func (t *trial) canRegrow() bool {
	if t.serving == nil || t.isLinear || t.trees.NeedsValidation() || t.isSeries() {
		return false
	}
	o, _ := originOf(t.challenger.Model)
	return o.Grown
}

func (t *trial) carryOn(start int64, change bool) fitter {
	if !t.canRegrow() {
		return t.cheaply(t.update, t.challenger.Model, t.challenger.seen)
	}
	from, keep := t.Horizon, 0.7
	if change {
		from, keep = t.Change, 0.5
	}
	return t.taught(span{min(from, start-leastTraining), start}, func(ctx context.Context, l lesson) (*model.Model, error) {
		return t.regrow(ctx, t.challenger.Model, l, keep)
	})
}

// cheaply returns the fitter that changes a model by the newest rows from a position on, which may be none.
func (t *trial) cheaply(change func(context.Context, reading) (*model.Model, error), m *model.Model, from int64) fitter {
	return func(ctx context.Context) (*model.Model, int, error) {
		rows := slice(t.rows, min(max(t.indexOf(from), t.cuts[0]-mostCheapRows), t.cuts[0]), t.cuts[0])
		r, err := t.read(m, rows)
		if err != nil {
			return nil, 0, err
		}
		changed, err := change(ctx, r)
		return changed, len(rows.Labels), err
	}
}

// taught returns the fitter that learns the lesson of a span.
func (t *trial) taught(within span, fit func(context.Context, lesson) (*model.Model, error)) fitter {
	return func(ctx context.Context) (*model.Model, int, error) {
		l, err := t.lesson(within)
		if err != nil {
			return nil, 0, err
		}
		m, err := fit(ctx, l)
		return m, len(l.Labels), err
	}
}

// moveHorizon settles whether the rows before a change still help. They are given up once a model that does without
// them beats the one that is retrained with them, or else all the others: by far, or by a little when it has had time to learn.
func (t *trial) moveHorizon() {
	last := len(t.candidates) - 1
	recent, rival := t.candidates[last], t.baseline
	if recent.Name != RetrainRecent || recent.Err != nil || rival.Err != nil {
		return
	}
	for _, e := range t.candidates[:last] {
		if e.Err == nil && (e.Name == Retrain || t.metrics[0].Better(e.Folds[0].Values[0], rival.Folds[0].Values[0])) {
			rival = e
		}
	}
	var own, theirs, rows float64
	for i, f := range rival.Folds[:min(len(rival.Folds), len(recent.Folds))] {
		own, theirs, rows = own+recent.Folds[i].Values[0], theirs+f.Values[0], rows+float64(f.ValidationRows)
	}
	evidence, grown := t.gain(own, theirs)*rows*t.independence, rival.Name == Retrain && t.changeIsGrown()
	if evidence >= 15 || grown && evidence >= 5 {
		t.Horizon, t.Retrained = t.Change, t.window.end
	} else if grown {
		t.Change = 0
	}
}
