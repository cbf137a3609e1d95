package operators

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/pipeline"
)

// scoring is what planning settled about a score node's columns.
type scoring struct {
	appending
	binding *model.Binding
	version string
	// versionAt is the place of model_version among the new columns, or -1.
	versionAt int
	mem       memory.Allocator
	gaps      *gapWatch
	counters  inputCounters
}

type scoreOperator struct {
	scoring
	scorer boost.Scorer
}

func (o *scoreOperator) NewProcessor() (pipeline.Processor, error) {
	return &scoreProcessor{scoring: &o.scoring, predictor: o.binding.NewPredictor(o.scorer, o.mem)}, nil
}

func (o *scoreOperator) Close() error {
	o.gaps.finish()
	return o.scorer.Close()
}

type scoreProcessor struct {
	*scoring
	predictor *model.Predictor
}

func (p *scoreProcessor) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	added, err := p.predictor.Predict(in)
	if err != nil {
		return nil, err
	}
	p.gaps.observe(in)
	p.counters.add(p.predictor.Counts())
	if p.versionAt >= 0 {
		added = slices.Insert(added, p.versionAt, p.versionColumn(int(in.NumRows())))
	}
	return p.record(in, added), nil
}

func (p *scoreProcessor) versionColumn(rows int) arrow.Array {
	builder := array.NewStringBuilder(p.mem)
	defer builder.Release()
	builder.Reserve(rows)
	builder.ReserveData(rows * len(p.version))
	for range rows {
		builder.Append(p.version)
	}
	return builder.NewArray()
}
