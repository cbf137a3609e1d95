package lookup

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/rows"
	"github.com/windrowml/windrow/operators/internal/rowcodec"
	"github.com/windrowml/windrow/operators/internal/rowkey"
	"github.com/windrowml/windrow/pipeline"
)

var (
	errMissing = errors.New("the table lacks the row's key (set missing to keep or drop such rows)")
	nulls      = []byte{withNulls}
)

// processor is one worker's part of a lookup.
type processor struct {
	shared *operator
	found  *rowcodec.Builder
	key    []byte
	kept   []int32
	parts  [len(outputNames)]pipeline.Part
}

func (o *operator) NewProcessor() (pipeline.Processor, error) {
	columns := make([]int, o.added.NumFields())
	for i := range columns {
		columns[i] = i
	}
	return &processor{shared: o, found: rowcodec.NewBuilder(o.added, map[int][]int{withValues: columns, withNulls: nil})}, nil
}

func (p *processor) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	o := p.shared
	if err := p.find(in); err != nil {
		return nil, err
	}
	o.missing.Add(len(p.parts[missing].Origins))
	o.ambiguous.Add(len(p.parts[ambiguous].Origins))
	mem := o.cfg.Env().Allocator
	kept := rows.Take(mem, in, p.kept)
	if kept == nil {
		return nil, nil
	}
	defer kept.Release()
	found := p.found.NewRecord(mem)
	defer found.Release()
	return array.NewRecord(o.out, slices.Concat(kept.Columns(), found.Columns()), kept.NumRows()), nil
}

func (p *processor) find(in arrow.Record) error {
	o := p.shared
	p.kept = p.kept[:0]
	for i := range p.parts {
		p.parts[i].Origins = p.parts[i].Origins[:0]
	}
	keyOf, rule := rowkey.Reader(in, o.key), o.cfg.String("missing")
	o.mu.RLock()
	defer o.mu.RUnlock()
	if o.err != nil {
		return o.err
	}
	for i := range int32(in.NumRows()) {
		p.key = keyOf(p.key[:0], int(i))
		e, found := o.serving.rows[string(p.key)]
		switch {
		case e.ambiguous:
			p.parts[ambiguous].Origins = append(p.parts[ambiguous].Origins, i)
		case !found && rule == "fail":
			return &pipeline.RowError{Row: int(i), Err: errMissing}
		case !found:
			if e.row, p.parts[missing].Origins = nulls, append(p.parts[missing].Origins, i); rule == "drop" {
				continue
			}
		}
		p.kept = append(p.kept, i)
		if err := p.found.Append(e.row); err != nil {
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
		if cfg := p.shared.cfg; !cfg.IsRead(name) && (i != missing || cfg.String("missing") != "drop") {
			p.parts[i].Origins = p.parts[i].Origins[:0]
		}
	}
	return p.parts[:]
}
