package trainer

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/online"
	"github.com/windrowml/windrow/model/store"
)

// noModel is what a first model is judged against, so that the store blocks it if another has got there first.
const noModel = "nothing"

// proposal is a decision as the store takes it.
type proposal struct {
	model   *model.Model // nil for a refusal
	entry   store.Entry
	trigger string
	took    time.Duration
}

func (t *Trainer) propose(d *online.Decision, offsets []store.Offset, took time.Duration) *proposal {
	for _, warning := range d.Warnings {
		t.Log.Warn(warning)
	}
	p := &proposal{model: d.Model, trigger: string(d.Trigger), took: took}
	if d.Trigger == online.ByRequest {
		if p.trigger = "time"; t.inputEnded {
			p.trigger = "end"
		}
	}
	p.entry = store.Entry{Verdict: store.Promoted, Reason: d.Reason, Against: cmp.Or(t.serving.ID, noModel), Rows: d.Rows, Offsets: offsets}
	if d.Model == nil {
		p.entry.Verdict = store.Refused
	} else if t.Manual {
		p.entry.Verdict = store.Awaiting
	}
	named := func(values []float64) store.Metrics {
		metrics := store.Metrics{}
		for i, value := range values {
			metrics[d.Metrics[i].String()] = value
		}
		return metrics
	}
	if best := d.Best; best != nil {
		p.entry.Candidate, p.entry.Metrics = best.Name, named(best.Means)
		if best.Name == online.CarryOn || best.Name == online.Refit {
			p.entry.Parent = t.serving.ID
		}
	}
	for _, result := range d.Results {
		for i, f := range result.Folds {
			fold := store.Fold{Candidate: result.Name, Fold: i + 1, TrainRows: f.TrainRows, ValidationRows: f.ValidationRows, Metrics: named(f.Values)}
			if f.Err != nil {
				fold.Error = f.Err.Error()
			}
			p.entry.Folds = append(p.entry.Folds, fold)
		}
	}
	return p
}

var outcomes = map[store.Status]string{
	store.Promoted: "promoted a new model",
	store.Refused:  "refused the candidates",
	store.Awaiting: "a new model awaits approval",
	store.Blocked:  "a new model is blocked, by a rollback or a change of the serving version",
}

// publish stores the pending decision, if there is one. After an error it is still pending.
func (t *Trainer) publish(ctx context.Context) error {
	p := t.pending
	if p == nil || !t.leads() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	v, err := t.Store.Publish(ctx, p.model, p.entry, t.Keep)
	if err != nil {
		return fmt.Errorf("storing a checkpoint: %w", err)
	}
	t.locked(func() { t.pending = nil })
	t.Report.Published(string(v.Status))
	t.reportVersions(v)
	details := []any{"version", v.Number, "model_version", v.ID, "reason", p.entry.Reason, "due_by", p.trigger, "rows", p.entry.Rows, "took", p.took.Round(time.Millisecond)}
	t.Log.Info(outcomes[v.Status], details...)
	if v.Status != store.Promoted {
		return nil
	}
	return t.serve(p.model, v)
}
