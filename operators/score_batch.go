package operators

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/rows"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/pipeline"
)

func (o *scoreOperator) NewProcessor() (pipeline.Processor, error) {
	p := &scoreProcessor{
		scoring: o.scoring, mem: o.cfg.Env().Allocator, versionAt: slices.Index(o.emit, modelVersion),
		serving:    role{slot: &o.servingSlot},
		canaryRole: role{slot: &o.canarySlot, chooser: o.canary.newChooser()},
		shadowRole: role{slot: &o.shadowSlot, chooser: o.shadow.newChooser()},
		explained:  o.condition.newChooser(),
	}
	p.added = arrow.NewSchema(o.schema.Fields()[len(o.kept):][:len(o.emit)], nil)
	return p, nil
}

type scoreProcessor struct {
	*scoring
	mem memory.Allocator
	// added describes one model's columns. versionAt is the place of model_version among them, or -1.
	added                           *arrow.Schema
	versionAt                       int
	serving, canaryRole, shadowRole role
	order                           []int32
	explained                       *explainChooser
}

// role is one worker's view of a slot.
type role struct {
	*slot
	chooser *chooser
	// predictor is that of the model in the last batch.
	last      *runningModel
	predictor *model.Predictor
	// failed is the last shadow whose failure was logged.
	failed *runningModel
}

func (p *scoreProcessor) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	added, err := p.serve(in)
	if err == nil && p.canary != nil {
		added, err = p.challenge(&p.canaryRole, in, added)
	}
	if err != nil {
		return nil, err
	}
	if p.shadow != nil {
		added = append(added, p.shade(in)...)
	}
	return p.record(in, added), nil
}

func (p *scoreProcessor) serve(in arrow.Record) ([]arrow.Array, error) {
	m := p.serving.acquire()
	if m == nil {
		p.unscored.Add(int(in.NumRows()))
		return p.nulls(in), nil
	}
	defer p.serving.release(m)
	added, err := p.predict(&p.serving, m, in)
	if err == nil {
		m.gaps.observe(in)
		m.counters.add(p.serving.predictor.Counts())
	}
	return added, err
}

// shade gives nulls if the shadow fails, as a shadow must not be able to stop the job.
func (p *scoreProcessor) shade(in arrow.Record) []arrow.Array {
	r := &p.shadowRole
	added, err := p.challenge(r, in, p.nulls(in))
	if err == nil {
		return added
	}
	if r.failed != r.last {
		r.failed = r.last
		r.log.Warn("cannot score with the shadow, whose results are null", modelVersion, r.last.version, "cause", err)
	}
	return p.nulls(in)
}

// challenge takes over columns, and returns them with a challenger's results in the rows that are its own.
func (p *scoreProcessor) challenge(r *role, in arrow.Record, base []arrow.Array) ([]arrow.Array, error) {
	m := r.acquire()
	if m == nil {
		return base, nil
	}
	defer r.release(m)
	chosen := r.chooser.choose(in)
	if len(chosen) == 0 {
		return base, nil
	}
	defer releaseAll(base)
	part := rows.Take(p.mem, in, chosen)
	defer part.Release()
	own, err := p.predict(r, m, part)
	if err != nil || part.NumRows() == in.NumRows() {
		return own, err
	}
	defer releaseAll(own)
	return p.overlay(base, own, chosen)
}

// overlay returns copies of base in which the chosen rows are those of over.
func (p *scoreProcessor) overlay(base, over []arrow.Array, chosen []int32) ([]arrow.Array, error) {
	var both []arrow.Array
	defer func() { releaseAll(both) }()
	for i := range base {
		joined, err := array.Concatenate([]arrow.Array{base[i], over[i]}, p.mem)
		if err != nil {
			return nil, err
		}
		both = append(both, joined)
	}
	count := int32(base[0].Len())
	p.order = p.order[:0]
	for row := range count {
		p.order = append(p.order, row)
	}
	for i, row := range chosen {
		p.order[row] = count + int32(i)
	}
	joined := array.NewRecord(p.added, both, int64(both[0].Len()))
	defer joined.Release()
	merged := rows.Gather(p.mem, joined, p.order)
	defer merged.Release()
	for _, column := range merged.Columns() {
		column.Retain()
	}
	return slices.Clone(merged.Columns()), nil
}

func (p *scoreProcessor) predict(r *role, m *runningModel, in arrow.Record) ([]arrow.Array, error) {
	if r.last != m {
		r.last, r.predictor = m, m.binding.NewPredictor(m.scorer, p.mem)
	}
	added, err := p.explained.predict(r.predictor, in)
	if err == nil && r.report != nil {
		m.scores.report(r.report, added)
	}
	if err == nil && p.versionAt >= 0 {
		added = slices.Insert(added, p.versionAt, p.versionColumn(m.version, int(in.NumRows())))
	}
	return added, err
}

func (p *scoreProcessor) versionColumn(version string, rows int) arrow.Array {
	builder := array.NewStringBuilder(p.mem)
	defer builder.Release()
	builder.Reserve(rows)
	builder.ReserveData(rows * len(version))
	for range rows {
		builder.Append(version)
	}
	return builder.NewArray()
}

func (p *scoreProcessor) nulls(in arrow.Record) []arrow.Array {
	columns := make([]arrow.Array, p.added.NumFields())
	for i := range columns {
		builder := array.NewBuilder(p.mem, p.added.Field(i).Type)
		builder.AppendNulls(int(in.NumRows()))
		columns[i] = builder.NewArray()
		builder.Release()
	}
	return columns
}
