package operators

import (
	"context"
	"fmt"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/operators/internal/cast"
	"github.com/windrowml/windrow/pipeline"
)

type selectOperator struct {
	schema *arrow.Schema
	kept   []int
	casts  []*columnCast
	dates  cast.Options
	strict bool
	env    pipeline.Env
}

// columnCast is what the workers share of one column's cast.
type columnCast struct {
	at                      int // in the output
	from, to                arrow.Field
	null, empty, unparsable *pipeline.Counter
	explained               sync.Once
}

func newColumnCast(cfg *pipeline.Config, at int, from, to arrow.Field) *columnCast {
	return &columnCast{
		at: at, from: from, to: to,
		null:       cfg.Counter(from.Name, pipeline.CauseNull),
		empty:      cfg.Counter(from.Name, pipeline.CauseEmpty),
		unparsable: cfg.Counter(from.Name, pipeline.CauseUnparsable),
	}
}

func (o *selectOperator) NewProcessor() (pipeline.Processor, error) {
	p := &selectProcessor{selectOperator: o, columns: make([]arrow.Array, len(o.kept))}
	for _, c := range o.casts {
		converter, err := cast.New(c.from, c.to, o.dates)
		if err != nil {
			return nil, err
		}
		p.converters = append(p.converters, converter)
	}
	return p, nil
}

func (o *selectOperator) Close() error { return nil }

type selectProcessor struct {
	*selectOperator
	converters []*cast.Cast // parallel to casts
	columns    []arrow.Array
}

func (p *selectProcessor) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	defer clear(p.columns)
	for i, index := range p.kept {
		p.columns[i] = in.Column(index)
	}
	var first *pipeline.RowError
	for i, c := range p.casts {
		converted, lost := p.converters[i].Apply(p.columns[c.at], p.env.Allocator)
		defer converted.Release()
		p.columns[c.at] = converted
		c.null.Add(lost.Null)
		c.empty.Add(lost.Empty)
		switch {
		case lost.Count == 0:
		case !p.strict:
			c.unparsable.Add(lost.Count)
			c.explained.Do(func() {
				p.env.Logger.Warn("values that cannot be cast become null", "column", c.from.Name, "cause", lost.Cause)
			})
		case first == nil || lost.Row < first.Row:
			first = &pipeline.RowError{Row: lost.Row,
				Err: fmt.Errorf("column %q cannot be cast to %s: %w", c.from.Name, column.TypeName(c.to), lost.Cause)}
		}
	}
	if first != nil {
		return nil, first
	}
	return array.NewRecord(p.schema, p.columns, in.NumRows()), nil
}
