package online

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/model"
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

// Work is the slow part of learning from the rows that were in the window when [Learner.Next] made it.
type Work struct {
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

// RequestCheckpoint makes the next work run a checkpoint, if enough rows have come since the last.
// It is for a caller's clock, or the end of its input.
func (l *Learner) RequestCheckpoint() { l.requested = true }

// Next returns the work that is due, or nil if there is none or some is under way. Each must be passed to
// [Learner.Finish]. One work catches up with all the rows so far, however many they are.
func (l *Learner) Next() *Work {
	s := &l.config.Settings
	byRows := s.checkpointRows > 0 && l.Rows-l.CheckedRows >= s.checkpointRows && l.window.end > l.Looked
	if l.busy != nil || l.window.end-l.Looked < max(l.BatchRows(), s.batchRows) && !l.requested && !byRows {
		return nil
	}
	if l.window.end >= leastInterval || l.requested || byRows {
		l.Classes.settle()
	}
	w := &Work{config: &l.config, schema: l.schema, classes: l.Classes.clone(), window: l.window, rows: l.Rows, progress: l.progress, against: l.serving}
	w.window.segments, w.Series.Classes, w.losses = slices.Clone(w.window.segments), slices.Clone(w.Series.Classes), *l.losses.Clone()
	w.known, l.known = l.known, nil
	w.requested, l.requested, l.busy = l.requested, false, w
	return w
}

// Run does the work. It touches nothing of the learner's, and may run on any goroutine. A candidate that cannot
// be trained is no error, but a refusal.
func (w *Work) Run(ctx context.Context) error {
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

// Finish takes in a work's results, and returns its checkpoint's decision, or nil if it had none. If the work
// did not run to its end, or another model has begun to serve meanwhile, it is dropped and is due again.
func (l *Learner) Finish(w *Work) *Decision {
	if w == nil || w != l.busy {
		return nil
	}
	if l.busy = nil; !w.done || w.against != l.serving {
		l.requested = l.requested || w.requested
		return nil
	}
	l.progress = w.progress
	return w.decision
}

// Step runs the work that is due in line, and returns what [Learner.Finish] does.
func (l *Learner) Step(ctx context.Context) (*Decision, error) {
	w := l.Next()
	if w == nil {
		return nil, nil
	}
	err := w.Run(ctx)
	return l.Finish(w), err
}

// appendLabels appends a segment's labels as the trainers take them.
func (w *Work) appendLabels(labels []float64, s *segment) []float64 {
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
func (w *Work) table(within span) (crossval.Table, error) {
	return w.tableOf(w.window.pieces(within, w.Screen.Aside))
}

func (w *Work) tableOf(pieces []*segment) (t crossval.Table, err error) {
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

func (w *Work) screenNewRows() error {
	if !w.classes.Settled || w.window.end < leastSeries {
		return nil
	}
	if w.classes.Task == Regression && w.Series.Count < leastSeries {
		rows, err := w.table(span{w.window.start, w.window.end})
		if err != nil || len(rows.Labels) == 0 {
			return err
		}
		w.firstScale = robustScale(rows.Labels)
	}
	w.Skipped += max(w.window.start-w.Screened, 0)
	w.Screen.forget(w.window.start)
	w.surprises.forget(w.window.start)
	for _, piece := range w.window.pieces(span{w.Screened, w.window.end}, nil) {
		predictions, err := w.predictionsFor(piece)
		if err != nil {
			return err
		}
		width := len(predictions) / len(piece.weights)
		for row, y := range w.appendLabels(nil, piece) {
			w.followThinning(piece.weights[row])
			// A thinned row stands for many, but is still only one observation.
			w.screenRow(piece.first+int64(row), y, predictions[row*width:][:width], w.independence*min(piece.weights[row], 4))
		}
	}
	w.Screened = w.window.end
	return nil
}

// scoredRun is a model's predictions for the rows of a span, which a caller had at hand.
type scoredRun struct {
	span
	by          *model.Model
	predictions []float64
}

// predictionsFor returns the serving model's predictions, or none if there is no model.
func (w *Work) predictionsFor(piece *segment) (predictions []float64, err error) {
	if w.serving == nil {
		return nil, nil
	}
	at, width := piece.first, int64(w.serving.Ensemble().NumOutputs())
	for _, run := range w.known {
		if run.by == w.serving.Model && run.From <= piece.first && piece.end() <= run.To {
			return run.predictions[(at-run.From)*width:][:piece.rows()*width], nil
		}
		if to := min(run.To, piece.end()); run.by == w.serving.Model && run.From <= at && at < to {
			predictions, at = append(predictions, run.predictions[(at-run.From)*width:(to-run.From)*width]...), to
		}
	}
	if at == piece.end() {
		return predictions, nil
	}
	return w.serving.predict(&w.serving.screen, piece.record)
}

// screenRow takes the serving model's prediction, which is empty if there is none.
func (w *Work) screenRow(at int64, y float64, prediction []float64, worth float64) {
	seen, evidence := outcome{distance: math.NaN()}, -1.0
	if w.classes.Task != Regression && len(prediction) > 0 {
		chance, confidence := chancesOf(prediction, int(y))
		w.surprises.add(at, chance)
		seen, evidence = outcome{chance: max(chance, leastChance)}, worth*flipEvidence(confidence, chance < confidence)
	} else if w.classes.Task == Regression {
		if len(prediction) > 0 {
			seen = outcome{distance: math.Abs(prediction[0] - y), chance: 1}
		}
		if w.Series.isWild(y, w.firstScale) {
			evidence = alarm
		}
	}
	before := w.Screen.holding()
	if limit := w.config.Settings.burstRows; limit > 0 && !math.IsNaN(evidence) {
		w.Screen.add(at, evidence, limit)
	}
	switch {
	case w.Screen.holding():
		return
	case before && w.Screen.Believed:
		w.noteChange(w.Screen.Run.From)
	}
	w.Series.add(y, len(w.classes.List))
	if seen.distance+seen.chance <= math.MaxFloat32 { // neither NaN nor an overflow
		w.watch(at, seen)
	}
}

// outcome is a row's loss: the distance from an amount, less the logarithm of the chance of a class.
type outcome struct{ distance, chance float64 }

// block adds up the losses of rows that are together worth one independent row, as ADWIN assumes.
type block struct {
	Sum float64 `json:"sum"`
	// Chance, unless 0, is the product of the rows' chances, which takes one logarithm for them all. It has up to 50
	// factors, so it cannot underflow.
	Chance float64 `json:"chance,omitempty"`
	Rows   int64   `json:"rows"`
}

// leastChance bounds a loss, or one sure mistake would hide a change.
const leastChance = 0.01

// leastBlock makes ADWIN cheaper by as many times, and no later to speak of, as the learner looks at whole batches.
// A thinned stream has few enough rows without it.
const leastBlock = 4

// followThinning forgets the losses as thinning grows. The rare rows' share grows with it, and so does the mean loss.
func (w *Work) followThinning(weight float64) {
	if weight > 1.25*max(w.Thinning, 1) {
		w.losses.Reset()
		w.Thinning, w.Block = weight, block{}
	} else if weight > 1 {
		w.Thinning = min(w.Thinning, weight)
	}
}

func (w *Work) watch(at int64, seen outcome) {
	w.Block = block{w.Block.Sum + seen.distance, cmp.Or(w.Block.Chance, 1) * seen.chance, w.Block.Rows + 1}
	if float64(w.Block.Rows+1)*w.independence <= 1 || w.Block.Rows < leastBlock && w.Thinning == 0 {
		return
	}
	change := w.losses.Add((w.Block.Sum - math.Log(w.Block.Chance)) / float64(w.Block.Rows))
	since := int64(change.Since) * w.Block.Rows
	// Between the rows of a rare class the losses are so even that a new model alone shows as a change. So a rise must
	// add up to one sure mistake.
	if change.Direction == drift.Rose && (w.classes.Task == Regression || (change.After-change.Before)*float64(since) > -math.Log(leastChance)) {
		w.noteChange(at + 1 - since)
	}
	w.Block = block{}
}

// chancesOf returns the probability of a class, and that of the likeliest.
func chancesOf(prediction []float64, class int) (chance, highest float64) {
	switch p := prediction[0]; {
	case len(prediction) == 1: // with no branch on the class, which is hard to foresee
		return [2]float64{1 - p, p}[class], max(p, 1-p)
	case class >= len(prediction): // a new class is news, not a flip
		return 0, 0
	}
	return prediction[class], slices.Max(prediction)
}
