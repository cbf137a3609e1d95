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
	binding *model.Binding
	schema  *arrow.Schema
	kept    []int
	version string
	// versionAt is the place of model_version among the new columns, or -1.
	versionAt int
	mem       memory.Allocator
	gaps      *gapWatch
	unseen    *unseenWatch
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
	o.unseen.finish()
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
	p.unseen.observe(in.NumRows(), p.predictor.Unseen())
	if p.versionAt >= 0 {
		added = slices.Insert(added, p.versionAt, p.versionColumn(int(in.NumRows())))
	}
	columns := make([]arrow.Array, 0, len(p.kept)+len(added))
	for _, index := range p.kept {
		columns = append(columns, in.Column(index))
	}
	out := array.NewRecord(p.schema, append(columns, added...), in.NumRows())
	for _, column := range added {
		column.Release()
	}
	return out, nil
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
