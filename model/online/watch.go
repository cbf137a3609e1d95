package online

import (
	"cmp"
	"math"
	"slices"

	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/drift"
)

// screenNewRows passes each new row, with the serving model's prediction, to the screen and the watch for drift.
func (w *work) screenNewRows() error {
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
func (w *work) predictionsFor(piece *segment) (predictions []float64, err error) {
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
func (w *work) screenRow(at int64, y float64, prediction []float64, worth float64) {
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
func (w *work) followThinning(weight float64) {
	if weight > 1.25*max(w.Thinning, 1) {
		w.losses.Reset()
		w.Thinning, w.Block = weight, block{}
	} else if weight > 1 {
		w.Thinning = min(w.Thinning, weight)
	}
}

func (w *work) watch(at int64, seen outcome) {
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
