package online

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/model"
)

// worstFold is the most that a promoted candidate may lose to the serving model in any one fold. Less would be noise.
const worstFold = -0.15

// decide fills in the decision, and chooses the next challenger.
func (t *trial) decide(d *Decision) (err error) {
	d.Metrics, d.Warnings = t.metrics, t.warnings
	d.Results = []Result{t.baseline.Result}
	for _, e := range t.candidates {
		d.Results = append(d.Results, e.Result)
	}
	best := t.best(t.candidates)
	if best == nil {
		d.Reason = "no candidate has a score from every fold"
		if last := t.candidates[len(t.candidates)-1]; last.Err != nil {
			d.Reason += fmt.Sprintf("; %s: %v", last.Name, last.Err)
		}
		return nil
	}
	d.Best = &d.Results[1+slices.Index(t.candidates, best)]
	judge := t.judge
	if t.serving == nil {
		judge = t.judgeFirst
	}
	seen := int64(t.rows.Times[t.cuts[len(t.cuts)-2]])
	promote, reason := judge(best)
	switch d.Reason = reason; {
	case promote:
		if d.Model, err = t.sign(best.latest.model, seen, d); err != nil {
			return err
		}
		t.challenger = (&held{Model: d.Model, seen: seen}).compileLike(t.compiled)
	case t.serving == nil:
	case t.gain(best.score(), t.baseline.score()) > 0 || best.Name == Retrain: // it may yet get there
		t.challenger = &held{Model: best.latest.model, seen: seen}
	default:
		t.challenger = &held{Model: t.serving.Model, seen: seen}
	}
	return nil
}

// judgeFirst refuses only what is worse than the constant by more than chance, as the first folds are very small.
func (t *trial) judgeFirst(best *entrant) (promote bool, reason string) {
	scores := fmt.Sprintf("%v %.4g against a constant's %.4g", t.metrics[0], best.score(), t.baseline.score())
	if t.gain(best.score(), t.baseline.score()) < 0 && t.isClear(t.baseline, best, 1) {
		return false, fmt.Sprintf("%s has %s on %d unseen rows: clearly worse", best.Name, scores, len(t.rows.Labels)-t.cuts[0])
	}
	return true, "the first model, with " + scores
}

func (t *trial) judge(best *entrant) (promote bool, reason string) {
	serving := t.baseline
	if serving.Err != nil {
		return false, fmt.Sprintf("the serving model could not be measured: %v", serving.Err)
	}
	gain, margin := t.gain(best.score(), serving.score()), t.settings.margin
	reason = fmt.Sprintf("%s has %v %.4g against %.4g on %d unseen rows: ", best.Name, t.metrics[0], best.score(), serving.score(), len(t.rows.Labels)-t.cuts[0])
	if !(gain > 0) {
		return false, reason + "no better"
	}
	if reason += fmt.Sprintf("%.2f%% better", 100*gain); gain < margin {
		return false, reason + fmt.Sprintf(", short of the margin of %.3g%%", 100*margin)
	}
	if t.isSteady() && !t.isClear(best, serving, 2) {
		return false, reason + ", which may be chance"
	}
	for i, fold := range best.Folds {
		if gain := t.gain(fold.Values[0], serving.Folds[i].Values[0]); gain < worstFold {
			return false, reason + fmt.Sprintf(", but %.0f%% worse in fold %d", -100*gain, i+1)
		}
	}
	return true, reason
}

// isSteady reports whether the candidates have no reason to be better: no change, and hardly more rows to learn from.
// The best of several such models beats the serving one more often than not, by luck.
func (t *trial) isSteady() bool {
	rowsAt := func(position int64) int64 { return min(t.patternAge(position), 4*t.settings.windowRows) }
	o, _ := originOf(t.serving.Model)
	return !t.isSeries() && o.Seen > 0 && 4*rowsAt(int64(t.rows.Times[t.cuts[0]])) < 5*rowsAt(t.serving.seen)
}

// isClear reports whether one entrant beats another by some standard errors, which it takes from blocks of the folds.
// If too few blocks have a score to tell, it says yes.
func (t *trial) isClear(winner, loser *entrant, errors float64) bool {
	const blocks = 8
	labels, weights := t.rows.Labels[t.cuts[0]:], t.rows.Weights[t.cuts[0]:]
	var leads []float64
	for block := range blocks {
		from, to := len(labels)*block/blocks, len(labels)*(block+1)/blocks
		score := func(e *entrant) float64 {
			width := len(e.predictions) / len(labels)
			value, _ := t.metrics[0].Score(metric.Sample{Predictions: e.predictions[from*width : to*width], Labels: labels[from:to], Weights: weights[from:to]})
			return value
		}
		if lead := score(winner) - score(loser); math.Abs(lead) <= math.MaxFloat32 {
			leads = append(leads, lead)
		}
	}
	if len(leads) < blocks/2 {
		return true
	}
	mean, deviation := stat.MeanStdDev(leads, nil)
	if !t.metrics[0].HigherIsBetter() {
		mean = -mean
	}
	return mean > errors*stat.StdErr(deviation, float64(len(leads)))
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
