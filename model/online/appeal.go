package online

import (
	"context"
	"math"

	"github.com/windrowml/windrow/model/crossval"
)

// appeal gives a run that is set aside an early hearing, each time that it has doubled. If its labels are flipped,
// all or at random, nothing predicts them better than the opposite of the serving model. So if a model trained on
// the run clearly does, the run has a pattern of its own, and is drift.
func (w *work) appeal(ctx context.Context) error {
	s := &w.Screen
	length := s.Run.To - s.Run.From
	if !s.holding() || w.classes.Task != Binary || w.serving == nil || length < max(2*s.Heard, w.stretch(leastTraining+leastValidation)) {
		return nil
	}
	s.Heard = length
	rows, err := w.table(s.Run)
	count := len(rows.Labels)
	if err != nil || count < leastValidation {
		return err
	}
	t, err := w.newTrainer()
	if err != nil {
		return err
	}
	m, err := t.retrain(ctx, lesson{Table: slice(rows, 0, count/2), evidence: t.evidenceOf(rows.Labels[:count/2])})
	if err != nil { // there is no pattern in one class
		return ctx.Err()
	}
	rest, rival := slice(rows, count/2, count), (&held{Model: m}).compileOnUse()
	own, err := mistakes(rival, rest)
	if err != nil {
		return err
	}
	opposite, err := mistakes(w.serving, rest)
	if opposite = float64(len(rest.Labels)) - opposite; err == nil && 1.5*own < opposite && opposite-own > 2*math.Sqrt(opposite+own) {
		s.Believed = true
		w.noteChange(s.Run.From)
	}
	return err
}

// mistakes counts the rows to whose class a binary model gives the lower chance.
func mistakes(h *held, rows crossval.Table) (count float64, err error) {
	predictions, err := h.predict(&h.screen, rows.Record)
	for row, p := range predictions {
		if (p > 0.5) != (rows.Labels[row] == 1) {
			count++
		}
	}
	return count, err
}
