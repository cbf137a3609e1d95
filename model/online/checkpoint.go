package online

import (
	"context"
	"math"
	"slices"

	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/crossval"
)

// candidate is a way to get a model for the first fold. For each later fold, that model takes a cheap update on the
// fold before, as it would between checkpoints.
type candidate struct {
	name string
	// from is the position of the first row that fit gets, and most limits them to the newest, unless it is 0.
	from int64
	most int
	fit  func(context.Context, crossval.Table) (*model.Model, error)
}

// trial is a checkpoint under way.
type trial struct {
	*Work
	*trainer
	rows crossval.Table
	// cuts has the index in rows at which each fold starts, and then the end.
	cuts    []int
	metrics []metric.Metric
	results []crossval.Result
}

func (w *Work) checkpoint(ctx context.Context, trigger Trigger) (*Decision, error) {
	d := &Decision{Trigger: trigger, Rows: w.rows}
	w.Checked, w.CheckedRows, w.Checkpoints = w.window.end, w.rows, w.Checkpoints+1
	if w.Screen.holding() {
		d.Reason = "the newest labels look flipped or wild, and are set aside until they end or outlast burst_rows"
		return d, nil
	}
	if !w.classes.Settled {
		d.Reason = oneValue
		return d, nil
	}
	w.Alarmed = w.Alarmed && !w.changeIsRipe()
	t := &trial{Work: w}
	var err error
	if t.trainer, err = w.newTrainer(); err != nil {
		return nil, err
	}
	candidates := t.candidates()
	if d.Reason, err = t.cut(candidates); d.Reason != "" || err != nil {
		return d, err
	}
	t.metrics = metric.For(t.loss)
	if chosen := w.config.Settings.metric; chosen != nil {
		t.metrics = slices.Insert(slices.DeleteFunc(t.metrics, func(m metric.Metric) bool { return m == *chosen }), 0, *chosen)
	}
	for _, c := range candidates {
		if err := t.run(ctx, c); err != nil {
			return nil, err
		}
	}
	t.moveHorizon()
	return d, t.decide(d)
}

const oneValue = "the newest labels are all the same, so nothing can be judged on them"

func (t *trial) candidates() (all []candidate) {
	change, start := t.Change > max(t.Horizon, t.window.start), t.trusted()-t.validationRows()
	if t.serving != nil {
		refitRows := t.patternAge(start)
		if !change {
			refitRows /= 2
		}
		all = []candidate{
			{Serving, start - 1, 1, func(context.Context, crossval.Table) (*model.Model, error) { return widen(t.serving.Model, t.names) }},
			{CarryOn, max(t.challenger.seen, start-mostCheapRows), mostCheapRows, t.carryOn},
			{Refit, start - min(max(refitRows, t.stretch(leastTraining)), mostCheapRows), mostCheapRows, t.refitServing},
		}
	}
	change = change && start-t.Change >= t.stretch(leastTraining)
	if !change || t.retrainIsDue() {
		all = append(all, candidate{Retrain, t.Horizon, 0, t.retrain})
	}
	if change {
		all = append(all, candidate{RetrainRecent, t.Change, 0, t.retrain})
	}
	return all
}

func (t *trial) carryOn(ctx context.Context, rows crossval.Table) (*model.Model, error) {
	if int64(rows.Times[0]) < t.challenger.seen { // it has no rows to catch up on
		return widen(t.challenger.Model, t.names)
	}
	return t.update(ctx, t.challenger.Model, rows)
}

func (t *trial) refitServing(ctx context.Context, rows crossval.Table) (*model.Model, error) {
	return t.refit(ctx, t.serving.Model, rows)
}

// cut reads the rows that the candidates need, and places the folds. It returns the reason if there can be none.
func (t *trial) cut(candidates []candidate) (reason string, err error) {
	from, unseen := t.trusted()-2*t.validationRows(), int64(0)
	for _, c := range candidates {
		from = min(from, c.from)
	}
	if t.serving != nil {
		unseen = max(t.serving.seen, t.challenger.seen)
	}
	if t.rows, err = t.table(span{from, t.trusted()}); err != nil {
		return "", err
	}
	count, folds := len(t.rows.Labels), int(t.config.Settings.folds)
	start := max(count-int(t.validationRows()), t.indexOf(unseen), leastTraining)
	if count-start < max(leastValidation/2, 16*folds) {
		return "there are too few rows that no model has seen", nil
	}
	if newest := t.rows.Labels[start:]; slices.Min(newest) == slices.Max(newest) {
		return oneValue, nil
	}
	for fold := range folds + 1 {
		t.cuts = append(t.cuts, start+(count-start)*fold/folds)
	}
	return "", nil
}

// indexOf returns the index of the first row at or after a position.
func (t *trial) indexOf(position int64) int {
	index, _ := slices.BinarySearch(t.rows.Times, float64(position))
	return index
}

func slice(r crossval.Table, from, to int) crossval.Table {
	return crossval.Table{Record: r.Record.NewSlice(int64(from), int64(to)), Labels: r.Labels[from:to], Weights: r.Weights[from:to], Times: r.Times[from:to]}
}

// run cross-validates a candidate. Every row that a fold's model has learnt from lies before those that it is measured on.
func (t *trial) run(ctx context.Context, c candidate) error {
	first := min(t.indexOf(c.from), t.cuts[0]-1)
	if c.most > 0 {
		first = max(first, t.cuts[0]-c.most)
	}
	runner := crossval.Runner{Table: slice(t.rows, first, len(t.rows.Labels)), Metrics: t.metrics}
	indexes := make([]int32, len(runner.Table.Labels))
	for i := range indexes {
		indexes[i] = int32(i)
	}
	learnt := 0
	for i, cut := range t.cuts[:len(t.cuts)-1] {
		runner.Folds = append(runner.Folds, crossval.Fold{Train: indexes[learnt : cut-first], Validate: indexes[cut-first : t.cuts[i+1]-first]})
		learnt = cut - first
	}
	var m *model.Model
	var failed error
	results, err := runner.Compare(ctx, []crossval.Candidate{{Name: c.name, Fit: func(ctx context.Context, parts crossval.Parts) (*model.Model, error) {
		switch {
		case parts.Fold == 1:
			m, failed = c.fit(ctx, parts.Train.Table)
		case failed == nil && c.name != Serving:
			m, failed = t.update(ctx, m, parts.Train.Table)
		}
		return m, failed
	}}})
	t.results = append(t.results, results...)
	return err
}

// gain is the share of one score by which another beats it.
func (t *trial) gain(score, against float64) float64 {
	if score == against {
		return 0
	}
	gain := math.Copysign(1, against) - score/math.Abs(against) // a form that takes an infinite score too
	if t.metrics[0].HigherIsBetter() {
		return -gain
	}
	return gain
}

func (t *trial) result(name string) (crossval.Result, bool) {
	at := slices.IndexFunc(t.results, func(r crossval.Result) bool { return r.Name == name })
	if at < 0 {
		return crossval.Result{}, false
	}
	return t.results[at], true
}

// moveHorizon settles whether the rows before a change still help. They are given up once a model that does without
// them beats all that use them: by far, or by a little when it has had time to learn.
func (t *trial) moveHorizon() {
	_, retrained := t.result(Retrain)
	if retrained {
		t.Retrained = t.window.end
	}
	recent, tried := t.result(RetrainRecent)
	others := t.results[:len(t.results)-1]
	best := crossval.Best(others)
	if !tried || !recent.Qualifies() || best < 0 {
		return
	}
	gain, end := t.gain(recent.Score(), others[best].Score()), t.trusted()
	evidence := gain * float64(len(t.rows.Labels)-t.cuts[0]) * t.independence
	grown := retrained && 4*(end-t.Change) >= end-max(t.Horizon, t.window.start)
	if evidence >= 15 || grown && evidence >= 5 {
		t.Horizon, t.Retrained = t.Change, t.window.end
	} else if grown {
		t.Change = 0
	}
}
