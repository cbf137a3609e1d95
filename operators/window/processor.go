package window

import (
	"context"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/rows"
	"github.com/windrowml/windrow/operators/internal/eventtime"
	"github.com/windrowml/windrow/operators/window/internal/history"
	"github.com/windrowml/windrow/pipeline"
)

// processor is one worker's part of a window.
type processor struct {
	*plan
	turn    pipeline.Turn
	reader  reader
	columns []featureColumn
	values  []float64

	kept  []int32
	parts [len(outputNames)]pipeline.Part
}

func (o *operator) NewProcessor() (pipeline.Processor, error) {
	p := &processor{plan: o.plan, values: make([]float64, len(o.features))}
	p.reader = reader{plan: o.plan, times: eventtime.NewColumn(o.in.Field(o.time))}
	for i := range o.features {
		p.columns = append(p.columns, o.newFeatureColumn(i))
	}
	return p, nil
}

// Enter implements [pipeline.ShardProcessor].
func (p *processor) Enter(turn pipeline.Turn) { p.turn = turn }

func (p *processor) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	p.kept = p.kept[:0]
	for i := range p.parts {
		p.parts[i].Origins = p.parts[i].Origins[:0]
	}
	if err := p.turn.Shard.(*shard).add(p.turn.Partition, p.reader.read(in), p.values, p.write); err != nil {
		return nil, err
	}
	p.counts.late.Add(len(p.parts[late].Origins))
	mem := p.cfg.Env().Allocator
	kept := rows.Take(mem, in, p.kept)
	if kept == nil {
		return nil, nil
	}
	defer kept.Release()
	columns := slices.Clone(kept.Columns())
	for i := range p.columns {
		column := p.columns[i].newArray(mem)
		defer column.Release()
		columns = append(columns, column)
	}
	return array.NewRecord(p.out, columns, kept.NumRows()), nil
}

func (p *processor) write(row int, out history.Outcome) error {
	if out.Behind {
		p.counts.behind.Add(1)
	}
	if out.Restarted {
		p.counts.restarted.Add(1)
	}
	if out.TookBack {
		p.counts.wild.Add(1)
	}
	if out.Late || p.reader.rows[row].Key == nil {
		to := malformed
		if out.Late {
			to = late
		}
		if p.parts[to].Origins = append(p.parts[to].Origins, int32(row)); p.drops[to] {
			return nil
		}
		for i := range p.values {
			p.values[i] = math.NaN()
		}
	}
	p.kept = append(p.kept, int32(row))
	for i, value := range p.values {
		if math.IsInf(value, 0) {
			value = math.NaN()
			p.counts.overflow.Add(1)
		}
		if err := p.columns[i].append(value, out.Previous); err != nil {
			return err
		}
	}
	return nil
}

// Origins implements [pipeline.Tracer].
func (p *processor) Origins() []int32 { return p.kept }

// Parts implements [pipeline.Splitter]. A copy that nothing reads is left out, as it would be counted as discarded.
func (p *processor) Parts() []pipeline.Part {
	for i, name := range outputNames {
		if !p.drops[i] && !p.cfg.IsRead(name) {
			p.parts[i].Origins = p.parts[i].Origins[:0]
		}
	}
	return p.parts[:]
}
