package online

import (
	"context"
	"math"
	"slices"

	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/model/crossval"
)

// trial is a checkpoint under way.
type trial struct {
	*work
	*trainer
	// rows are the newest: those that are held back, and before them enough for a cheap update.
	rows crossval.Table
	// cuts has the index in rows at which each fold starts, and then the end.
	cuts    []int
	metrics []metric.Metric
	// baseline is the serving model, or a constant if there is none.
	baseline   *entrant
	candidates []*entrant
}

func (w *work) checkpoint(ctx context.Context, trigger Trigger) (*Decision, error) {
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
	t := &trial{work: w}
	var err error
	if t.trainer, err = w.newTrainer(); err != nil {
		return nil, err
	}
	if d.Reason, err = t.cut(); d.Reason != "" || err != nil {
		return d, err
	}
	if t.metrics = metric.For(t.loss); t.settings.metric != nil {
		t.metrics = t.settings.metric.Before(t.metrics)
	}
	t.enter(trigger)
	if err := t.race(ctx); err != nil {
		return nil, err
	}
	t.moveHorizon()
	return d, t.decide(d)
}

const oneValue = "the newest labels are all the same, so nothing can be judged on them"

// cut reads the newest rows, and places the folds. It returns the reason if there can be none.
func (t *trial) cut() (reason string, err error) {
	unseen, end := int64(0), t.trusted()
	if t.serving != nil {
		unseen = max(t.serving.seen, t.challenger.seen)
	}
	if t.rows, err = t.table(span{t.Screen.back(end, t.validationRows()+mostCheapRows), end}); err != nil {
		return "", err
	}
	count, folds := len(t.rows.Labels), int(t.settings.folds)
	start := max(count-int(t.validationRows()), t.indexOf(unseen), leastTraining)
	if count-start < max(leastValidation/2, 16*folds) {
		return "there are too few rows that no model has seen", nil
	}
	if isConstant(t.rows.Labels[start:]) {
		return oneValue, nil
	}
	for fold := range folds + 1 {
		t.cuts = append(t.cuts, start+(count-start)*fold/folds)
	}
	return "", nil
}

func isConstant(labels []float64) bool {
	return !slices.ContainsFunc(labels, func(y float64) bool { return y != labels[0] })
}

// indexOf returns the index of the first row at or after a position.
func (t *trial) indexOf(position int64) int {
	index, _ := slices.BinarySearch(t.rows.Times, float64(position))
	return index
}

func slice(r crossval.Table, from, to int) crossval.Table {
	return crossval.Table{Record: r.Record.NewSlice(int64(from), int64(to)), Labels: r.Labels[from:to], Weights: r.Weights[from:to], Times: r.Times[from:to]}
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
