package trainer

import (
	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/model/store"
)

// describe may be called from any goroutine.
func (t *Trainer) describe() observe.Learner {
	stats := t.Stats()
	return observe.Learner{Leads: t.Gathered == nil || t.Gathered.Leads(), Rows: stats.Rows, Skipped: stats.Skipped, WindowRows: stats.WindowRows}
}

func (t *Trainer) reportVersions(versions ...store.Version) {
	if t.Report == nil {
		return
	}
	var checkpoints []observe.TrainingCheckpoint
	for _, v := range versions {
		c := observe.TrainingCheckpoint{
			Number: v.Number, Version: v.ID, Time: v.Created, Status: string(v.Status), Reason: v.Reason,
			Candidate: v.Candidate, Metrics: v.Metrics, Rows: v.Rows,
		}
		for _, f := range v.Folds {
			c.Folds = append(c.Folds, observe.Fold{
				Candidate: f.Candidate, Fold: f.Fold, TrainRows: f.TrainRows, ValidationRows: f.ValidationRows, Metrics: f.Metrics, Error: f.Error,
			})
		}
		checkpoints = append(checkpoints, c)
	}
	t.Report.Stored(checkpoints...)
}
