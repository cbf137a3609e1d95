package model

import (
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/boost"
)

// Predictor scores records for one goroutine at a time. It holds no Arrow memory between calls,
// so it needs no release.
type Predictor struct {
	binding    *Binding
	scorer     boost.Scorer
	mem        memory.Allocator
	converters []converter
	columns    []boost.Column
	margins    []float64
	unseen     []int
}

// NewPredictor returns a predictor whose results come from mem, or from the default allocator if
// that is nil. The scorer must be one for the model's [Model.Ensemble]. Predictors may share it,
// and the caller closes it.
func (b *Binding) NewPredictor(scorer boost.Scorer, mem memory.Allocator) *Predictor {
	if mem == nil {
		mem = memory.DefaultAllocator
	}
	p := &Predictor{
		binding: b, scorer: scorer, mem: mem,
		converters: make([]converter, len(b.sources)), columns: make([]boost.Column, len(b.sources)),
		unseen: make([]int, len(b.sources)),
	}
	for i := range p.converters {
		p.converters[i].source = &b.sources[i]
	}
	return p
}

// Predict returns one array for each of [Binding.Fields], which the caller releases. The record
// is borrowed, and must have the bound schema's columns in their places.
func (p *Predictor) Predict(record arrow.Record) ([]arrow.Array, error) {
	defer clear(p.columns) // they may point into the record
	batch, err := p.features(record)
	if err != nil {
		return nil, err
	}
	if outputs := p.binding.outputs; len(outputs) > 1 || outputs[0] != Leaves {
		p.margins = resize(p.margins, batch.Rows*p.binding.model.ensemble.NumOutputs())
		if err := p.scorer.Margins(p.margins, batch); err != nil {
			return nil, err
		}
	}
	results := make([]arrow.Array, len(p.binding.outputs))
	for i, output := range p.binding.outputs {
		if results[i], err = p.compute(output, p.binding.fields[i].Type, batch); err != nil {
			for _, result := range results[:i] {
				result.Release()
			}
			return nil, err
		}
	}
	return results, nil
}

// Unseen returns, for each input that a tree splits on, how many rows of the last record had a
// category name that the model does not know. It is valid until the next [Predictor.Predict].
func (p *Predictor) Unseen() []int { return p.unseen }

func (p *Predictor) features(record arrow.Record) (boost.Batch, error) {
	e := p.binding.model.ensemble
	for i := range p.converters {
		c := &p.converters[i]
		if !c.isIn(record) {
			return boost.Batch{}, fmt.Errorf("the record lacks column %q of type %s in place %d, where the model was bound to it",
				c.field.Name, typeName(c.field.Type), c.index+1)
		}
		if !e.Uses(i) {
			continue
		}
		var err error
		if p.columns[i], err = c.convert(record.Column(c.index), e.Inputs()); err != nil {
			return boost.Batch{}, err
		}
		p.unseen[i] = c.unseen
	}
	return boost.Batch{Rows: int(record.NumRows()), Columns: p.columns}, nil
}

func (s *source) isIn(record arrow.Record) bool {
	if s.index >= int(record.NumCols()) || record.ColumnName(s.index) != s.field.Name {
		return false
	}
	t := record.Column(s.index).DataType()
	return t == s.field.Type || arrow.TypeEqual(t, s.field.Type)
}

func (p *Predictor) compute(output Output, t arrow.DataType, batch boost.Batch) (arrow.Array, error) {
	e := p.binding.model.ensemble
	switch output {
	case Margin:
		return newArray(p.mem, t, batch.Rows, e.NumOutputs(), func(dst []float64) error {
			copy(dst, p.margins)
			return nil
		})
	case Label:
		return newArray(p.mem, t, batch.Rows, 1, func(dst []int32) error {
			writeLabels(dst, p.margins, e)
			return nil
		})
	case Leaves:
		return newArray(p.mem, t, batch.Rows, e.NumTrees(), func(dst []int32) error { return e.Leaves(dst, batch) })
	default:
		return newArray(p.mem, t, batch.Rows, e.NumOutputs(), func(dst []float64) error { return e.Predictions(dst, p.margins) })
	}
}
