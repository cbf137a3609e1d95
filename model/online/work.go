package online

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/model/crossval"
	"github.com/windrowml/windrow/model/drift"
)

// progress is the state that a [Work] changes.
type progress struct {
	// Looked is the end of the window at the last work, and Screened the position that the screen has reached.
	Looked   int64  `json:"looked"`
	Screened int64  `json:"screened"`
	Screen   screen `json:"screen"`
	Series   series `json:"series"`
	Block    block  `json:"block"`
	// Thinning is the least weight of a thinned row since losses was last emptied.
	Thinning float64 `json:"thinning"`
	schedule

	Skipped     int64 `json:"skipped"`
	Updates     int64 `json:"updates"`
	Drifts      int64 `json:"drifts"`
	Checkpoints int64 `json:"checkpoints"`

	// surprises chooses the rows that trees are grown on.
	surprises surprises
	// losses watches the serving model's loss on each row.
	losses drift.ADWIN
	// challenger is the serving model after the cheap updates. Both are nil at first.
	serving, challenger *held
}

// work is behind a [Work], as a learner is behind a [Learner].
type work struct {
	config  *Config
	schema  *arrow.Schema
	classes classes
	window  window
	rows    int64
	known   []scoredRun
	progress

	// independence is that of the series before this work.
	independence float64
	firstScale   scale
	requested    bool
	// against was serving at the start.
	against  *held
	decision *Decision
	done     bool
}

func (l *learner) next() *work {
	s := &l.config.Settings
	byRows := s.checkpointRows > 0 && l.Rows-l.CheckedRows >= s.checkpointRows && l.window.end > l.Looked
	if l.busy != nil || l.window.end-l.Looked < max(l.BatchRows(), s.batchRows) && !l.requested && !byRows {
		return nil
	}
	if l.window.end >= leastInterval || l.requested || byRows {
		l.Classes.settle()
	}
	w := &work{config: &l.config, schema: l.schema, classes: l.Classes.clone(), window: l.window, rows: l.Rows, progress: l.progress, against: l.serving}
	w.window.segments, w.Series.Classes, w.losses = slices.Clone(w.window.segments), slices.Clone(w.Series.Classes), *l.losses.Clone()
	w.known, l.known = l.known, nil
	w.requested, l.requested, l.busy = l.requested, false, w
	return w
}

func (w *work) run(ctx context.Context) error {
	w.Looked, w.independence = w.window.end, w.Series.independence()
	if err := w.screenNewRows(); err != nil {
		return err
	}
	err := w.appeal(ctx)
	if err != nil {
		return err
	}
	if trigger := w.due(); trigger != "" {
		w.decision, err = w.checkpoint(ctx, trigger)
	} else if w.updateIsDue() {
		err = w.updateChallenger(ctx)
	}
	w.done = err == nil
	return err
}

func (l *learner) finish(w *work) *Decision {
	if w != l.busy {
		return nil
	}
	if l.busy = nil; !w.done || w.against != l.serving {
		l.requested = l.requested || w.requested
		return nil
	}
	l.progress = w.progress
	return w.decision
}

// appendLabels appends a segment's labels as the trainers take them.
func (w *work) appendLabels(labels []float64, s *segment) []float64 {
	if w.classes.Task == Regression {
		return append(labels, s.numbers...)
	}
	labels = slices.Grow(labels, len(s.classes))
	for _, id := range s.classes {
		labels = append(labels, float64(w.classes.List[id].Output))
	}
	return labels
}

// table returns the rows of a span that are not set aside, with their positions for times. It may have none.
func (w *work) table(within span) (crossval.Table, error) {
	return w.tableOf(w.window.pieces(within, w.Screen.Aside))
}

func (w *work) tableOf(pieces []*segment) (t crossval.Table, err error) {
	if len(pieces) == 0 {
		return t, nil
	}
	whole, err := join(pieces)
	if err != nil {
		return t, err
	}
	t = crossval.Table{Record: whole.record, Labels: w.appendLabels(nil, whole), Weights: whole.weights, Times: make([]float64, 0, whole.rows())}
	for _, p := range pieces {
		for at := p.first; at < p.end(); at++ {
			t.Times = append(t.Times, float64(at))
		}
	}
	return t, nil
}
