package topic

import (
	"context"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/pipeline"
)

const (
	paceName = "pace"
	// maxCatchUp is how much lost time is made up for, so that a pause in the input is not followed by a burst.
	maxCatchUp = 100 * time.Millisecond
)

func paceKind() pipeline.Kind {
	return pipeline.Kind{
		Name: paceName, Doc: "Holds rows back to a rate, in a job with one worker.",
		Fields: []pipeline.Field{{Name: "rate", Type: pipeline.TypeFloat, Required: true, Min: 0.001, Doc: "Rows a second."}},
		PlanOperator: func(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
			p := &pacer{rate: cfg.Float("rate")}
			return pipeline.OperatorPlan{Schema: in.Schema, Open: pipeline.Stateless(p.hold)}, nil
		},
	}
}

type pacer struct {
	rate float64
	due  time.Time // of the next batch
}

func (p *pacer) hold(ctx context.Context, in arrow.Record) (arrow.Record, error) {
	if time.Since(p.due) > maxCatchUp {
		p.due = time.Now()
	}
	select {
	case <-time.After(time.Until(p.due)):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p.due = p.due.Add(time.Duration(float64(in.NumRows()) / p.rate * float64(time.Second)))
	in.Retain()
	return in, nil
}
