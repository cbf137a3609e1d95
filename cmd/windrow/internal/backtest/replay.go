// Package backtest replays a file as a stream: each row is predicted by the model that has been promoted so far,
// and its label reaches the learner a stated number of rows later.
//
// It is a sink behind the file source that every job uses. It holds only the rows whose labels are still to come,
// and feeds the learner in steps of the size that it asks for, so the result does not depend on how the input is cut into batches.
package backtest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/internal/recycle"
	"github.com/windrowml/windrow/internal/trees/offload"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/online"
)

// replay is the state of one run.
type replay struct {
	learner *online.Learner
	schema  *arrow.Schema
	delay   int64
	serving *model.Model
	out     *predictionWriter
	report  *Report
	// mem is for the copies of the input.
	mem recycle.Allocator

	// waiting holds the rows from revealed up to predicted.
	waiting             []scored
	revealed, predicted int64
}

// scored is the rows of a record from one index up to another, with one model's predictions, row after row, or with none.
type scored struct {
	record      arrow.Record
	from, to    int64
	by          *model.Model
	predictions []float64
}

func (r *replay) serve(m *model.Model) error {
	if err := r.learner.Serve(m); err != nil {
		return err
	}
	r.serving = m
	if bundle, _ := m.Bundle(); len(bundle.Labels.Classes) > 0 {
		r.out.classes, r.report.Classes = bundle.Labels.Classes, bundle.Labels.Classes
	}
	return nil
}

// take handles the next rows of the input. The prediction for row j knows no label past that of row j - delay.
func (r *replay) take(ctx context.Context, record arrow.Record) error {
	for from := int64(0); from < record.NumRows(); {
		limit := r.revealed + private.Of(r.learner).BatchRows() + r.delay - 1
		if r.predicted == limit {
			if err := r.learn(ctx); err != nil {
				return err
			}
			continue
		}
		to := min(from+limit-r.predicted, record.NumRows())
		if err := r.predict(record, from, to); err != nil {
			return err
		}
		from = to
	}
	return nil
}

func (r *replay) predict(record arrow.Record, from, to int64) error {
	rows := record.NewSlice(from, to)
	defer rows.Release()
	predictions, err := private.Of(r.learner).Predict(rows)
	if err != nil {
		return err
	}
	if last := len(r.waiting) - 1; last >= 0 && r.waiting[last].record == record && r.waiting[last].by == r.serving {
		r.waiting[last].to, r.waiting[last].predictions = to, append(r.waiting[last].predictions, predictions...)
	} else {
		record.Retain()
		r.waiting = append(r.waiting, scored{record, from, to, r.serving, slices.Clip(predictions)})
	}
	r.predicted += to - from
	return r.out.write(int(to-from), predictions)
}

// learn reveals a step of labels, and does the work that they make due.
func (r *replay) learn(ctx context.Context) error {
	if err := r.reveal(r.revealed + private.Of(r.learner).BatchRows()); err != nil {
		return err
	}
	decision, err := r.learner.Step(ctx)
	if err != nil || decision == nil {
		return err
	}
	for _, result := range decision.Results {
		if failure, ok := errors.AsType[offload.Failure](result.Err); ok { // no verdict on the data
			return fmt.Errorf("training at row %d: %w", r.predicted, failure)
		}
	}
	if r.report.addCheckpoint(decision, r.predicted); decision.Model == nil {
		return nil
	}
	if err := r.serve(decision.Model); err != nil {
		return fmt.Errorf("serving the model of row %d: %w", r.predicted, err)
	}
	return nil
}

// reveal hands the learner the labels up to a row, and scores the predictions that were made for them.
func (r *replay) reveal(end int64) error {
	for r.revealed < end {
		next := &r.waiting[0]
		count, width := min(next.to-next.from, end-r.revealed), int64(len(next.predictions))/(next.to-next.from)
		record, predictions := next.record.NewSlice(next.from, next.from+count), next.predictions[:count*width]
		unusable, err := private.Of(r.learner).AddScored(record, next.by, predictions)
		if err != nil {
			return err
		}
		truth, err := private.Of(r.learner).Truth(record)
		if err != nil {
			return err
		}
		record.Release()
		r.report.addRows(r.revealed, truth, predictions, unusable, r.learner.Stats().Task == online.Regression)
		r.revealed += count
		if next.from, next.predictions = next.from+count, next.predictions[count*width:]; next.from == next.to {
			next.record.Release()
			r.waiting[0], r.waiting = scored{}, r.waiting[1:]
		}
	}
	return nil
}
