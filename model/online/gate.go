package online

import (
	"fmt"

	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/crossval"
)

// worstFold is the most that a promoted candidate may lose to the serving model in any one fold. Less would be noise.
const worstFold = -0.15

// decide fills in the decision, and chooses the next challenger.
func (t *trial) decide(d *Decision) error {
	d.Metrics, d.Warnings = t.metrics, t.warnings
	for _, r := range t.results {
		d.Results = append(d.Results, resultOf(r))
	}
	first := 0
	if t.serving != nil {
		first = 1
	}
	at := crossval.Best(t.results[first:])
	if at < 0 {
		d.Reason = "no candidate has a score from every fold"
		if last := t.results[len(t.results)-1]; last.Err() != nil {
			d.Reason += fmt.Sprintf("; %s: %v", last.Name, last.Err())
		}
		return nil
	}
	best, promote := t.results[first+at], true
	d.Best, d.Reason = &d.Results[first+at], fmt.Sprintf("the first model, with %v %.4g", t.metrics[0], best.Score())
	if t.serving != nil {
		promote, d.Reason = t.judge(best, t.results[0])
	}
	lastFold := t.cuts[len(t.cuts)-2]
	m, err := best.Folds[len(best.Folds)-1].Model()
	if err != nil {
		return err
	}
	seen := int64(t.rows.Times[lastFold])
	switch {
	case promote:
		if d.Model, err = t.sign(m, seen, d); err != nil {
			return err
		}
		t.challenger = &held{Model: d.Model, seen: seen}
	case t.gain(best.Score(), t.results[0].Score()) > 0 || best.Name == Retrain: // it may yet get there
		t.challenger = &held{Model: m, seen: seen}
	default:
		t.challenger = &held{Model: t.serving.Model, seen: seen}
	}
	return nil
}

func (t *trial) judge(best, serving crossval.Result) (promote bool, reason string) {
	if err := serving.Err(); err != nil {
		return false, fmt.Sprintf("the serving model could not be measured: %v", err)
	}
	gain, margin := t.gain(best.Score(), serving.Score()), t.config.Settings.margin
	reason = fmt.Sprintf("%s has %v %.4g against %.4g on %d unseen rows: ", best.Name, t.metrics[0], best.Score(), serving.Score(), len(t.rows.Labels)-t.cuts[0])
	if !(gain > 0) {
		return false, reason + "no better"
	}
	if reason += fmt.Sprintf("%.2f%% better", 100*gain); gain < margin {
		return false, reason + fmt.Sprintf(", short of the margin of %.3g%%", 100*margin)
	}
	for i, fold := range best.Folds {
		if gain := t.gain(fold.Score, serving.Folds[i].Score); gain < worstFold {
			return false, reason + fmt.Sprintf(", but %.0f%% worse in fold %d", -100*gain, fold.Fold)
		}
	}
	return true, reason
}

// sign gives a model its lineage, and the profile of the newest rows that it has learnt from.
func (t *trial) sign(m *model.Model, seen int64, d *Decision) (*model.Model, error) {
	bundle, _ := m.Bundle()
	bundle.Lineage.Metrics = map[string]float64{}
	for i, each := range t.metrics {
		bundle.Lineage.Metrics[each.String()] = d.Best.Means[i]
	}
	o, _ := originOf(m)
	o.Seen = seen
	signed, err := t.bundle(bundle, o)
	if err != nil {
		return nil, err
	}
	const mostProfiled = 1024
	end := t.indexOf(seen)
	rows := slice(t.rows, max(end-mostProfiled, 0), end)
	return signed.WithProfile(rows.Record, rows.Weights)
}

func resultOf(r crossval.Result) Result {
	out := Result{Name: r.Name, Err: r.Err(), Means: make([]float64, len(r.Metrics))}
	for i := range out.Means {
		out.Means[i] = r.Mean(i)
	}
	for _, f := range r.Folds {
		if r.Name == Serving {
			f.TrainRows = 0
		}
		out.Folds = append(out.Folds, Fold{TrainRows: f.TrainRows, ValidationRows: f.ValidationRows, Values: f.Values, Err: f.Err})
	}
	return out
}
