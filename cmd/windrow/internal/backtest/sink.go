package backtest

import (
	"context"
	"errors"
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/cmd/windrow/internal/oneshot"
	"github.com/windrowml/windrow/cmd/windrow/internal/table"
	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/online"
	"github.com/windrowml/windrow/pipeline"
)

const kindName = "backtest"

// Run is one backtest.
type Run struct {
	online.Config
	// Delay is at least 1: a row's label is known that many rows later.
	Delay int64
	// From, if not nil, serves from the first row.
	From *model.Model
	// Predictions, if not nil, gets a line for each row. Output is its path, so that planning can refuse one that is also read.
	Predictions io.Writer
	Output      string

	replay   replay
	finished bool
}

// Job returns the job, which needs [Run.Kind] in the registry.
func (r *Run) Job(in oneshot.Input) *pipeline.Job {
	sink := pipeline.Node{Name: kindName, Kind: kindName, From: []string{oneshot.InputNode}, Settings: map[string]any{}}
	if r.Output != "" {
		sink.Settings["output"] = r.Output
	}
	return in.Job(kindName, nil, sink)
}

// Kind declares the sink.
func (r *Run) Kind() pipeline.Kind {
	return pipeline.Kind{
		Name: kindName, Doc: "Predicts each row, and learns its label later.",
		Fields:  []pipeline.Field{{Name: "output", Type: pipeline.TypeOutputFile, Doc: "Where the predictions go."}},
		Prepare: r.prepare, PlanSink: r.plan,
	}
}

func (r *Run) prepare(context.Context, *pipeline.Config) (pipeline.Preparation, error) {
	wants := []arrow.Field{{Name: r.Label, Type: arrow.Null, Nullable: true}}
	if r.From != nil {
		wants = append(wants, r.From.Inputs()...)
	}
	return pipeline.Preparation{Wants: func([]arrow.Field) []arrow.Field { return wants }}, nil
}

func (r *Run) plan(_ context.Context, _ *pipeline.Config, in pipeline.Input) (pipeline.SinkPlan, error) {
	fields := in.Schema.Fields()
	for i := range fields {
		fields[i].Type = cell.ValueType(fields[i].Type)
	}
	r.replay = replay{
		schema: arrow.NewSchema(fields, nil), delay: r.Delay,
		out: &predictionWriter{to: r.Predictions}, report: newReport(r.Label, r.Delay),
	}
	var err error
	if r.replay.learner, err = online.New(r.replay.schema, r.Config); err == nil && r.From != nil {
		err = r.replay.serve(r.From)
	}
	return pipeline.SinkPlan{Open: func(context.Context) (pipeline.Sink, error) { return sink{r}, nil }}, err
}

// Report returns the outcome, after the run.
func (r *Run) Report() (*Report, error) {
	switch {
	case !r.finished:
		return nil, errors.New("stopped before the end of the input")
	case r.replay.predicted == 0:
		return nil, errors.New("the input has no rows")
	}
	r.replay.report.finish(r.replay.predicted, r.replay.learner.Stats())
	return r.replay.report, nil
}

type sink struct{ *Run }

func (s sink) NewWriter() (pipeline.Writer, error) { return &writer{replay: &s.replay}, nil }
func (sink) Flush(context.Context) error           { return nil }
func (sink) Close() error                          { return nil }

// Finish scores the last rows, whose labels come too late to be learnt from.
func (s sink) Finish(context.Context) error {
	s.finished = true
	return s.replay.reveal(s.replay.predicted)
}

type writer struct {
	replay  *replay
	pending []arrow.Record
}

func (w *writer) Encode(record arrow.Record) error {
	columns, err := table.Copy(&w.replay.mem, record)
	if err == nil {
		w.pending = append(w.pending, array.NewRecord(w.replay.schema, columns, record.NumRows()))
	}
	for _, values := range columns {
		values.Release()
	}
	return err
}

// Write needs no lock, as a file is one partition.
func (w *writer) Write(ctx context.Context) error {
	for _, record := range w.pending {
		if err := w.replay.take(ctx, record); err != nil {
			return err
		}
		record.Release()
	}
	w.pending = nil
	return nil
}
