package model

import (
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/reuse"
	"github.com/windrowml/windrow/model/internal/feed"
	"github.com/windrowml/windrow/transform"
)

// Predictor scores records for one goroutine at a time. It retains no Arrow memory, so it needs no release.
type Predictor struct {
	binding *Binding
	scorer  boost.Scorer
	mem     memory.Allocator
	feeder  feeder

	batch       boost.Batch
	margins     []float64
	predictions []float64
	classes     []int32
	explanations
}

// NewPredictor returns a predictor whose results come from mem, or from the default allocator if
// that is nil. The scorer must be one for the model's [Model.Ensemble]. Predictors may share it,
// and the caller closes it.
func (b *Binding) NewPredictor(scorer boost.Scorer, mem memory.Allocator) *Predictor {
	if mem == nil {
		mem = memory.DefaultAllocator
	}
	return &Predictor{binding: b, scorer: scorer, mem: mem, feeder: b.newFeeder()}
}

// Predict returns one array for each of [Binding.Fields], which the caller releases. The record
// is borrowed, and must have the bound schema's columns in their places.
func (p *Predictor) Predict(record arrow.Record) ([]arrow.Array, error) {
	return p.PredictWhere(record, nil)
}

// PredictWhere is [Predictor.Predict], but explains only the rows that choose lists, in ascending
// order. That borrows the results, in which each one that [Output.Explains] is still nil.
func (p *Predictor) PredictWhere(record arrow.Record, choose func(results []arrow.Array) []int32) ([]arrow.Array, error) {
	defer p.forgetRecord()
	if err := p.readFeatures(record); err != nil {
		return nil, err
	}
	if outputs := p.binding.outputs; len(outputs) > 1 || outputs[0] != Leaves {
		p.margins = reuse.Resize(p.margins, p.batch.Rows*p.binding.model.Ensemble().NumOutputs())
		if err := p.scorer.Margins(p.margins, p.batch); err != nil {
			return nil, err
		}
	}
	results := make([]arrow.Array, len(p.binding.outputs))
	if err := p.computeAll(results, choose); err != nil {
		for _, result := range results {
			if result != nil {
				result.Release()
			}
		}
		return nil, err
	}
	return results, nil
}

func (p *Predictor) computeAll(results []arrow.Array, choose func([]arrow.Array) []int32) (err error) {
	for i, output := range p.binding.outputs {
		if output.Explains() {
			continue
		}
		if results[i], err = p.compute(output, p.binding.fields[i].Type); err != nil {
			return err
		}
	}
	if p.binding.explaining.Explainer == nil {
		return nil
	}
	if p.chosen = p.chosen[:0]; choose != nil {
		p.chosen = append(p.chosen, choose(results)...)
	} else {
		for row := range int32(p.batch.Rows) {
			p.chosen = append(p.chosen, row)
		}
	}
	for i, row := range p.chosen {
		if row < 0 || int(row) >= p.batch.Rows || i > 0 && row <= p.chosen[i-1] {
			return fmt.Errorf("the rows to explain must ascend within the record's %d, but entry %d is %d", p.batch.Rows, i, row)
		}
	}
	return p.explain(results)
}

// Counts returns the last record's bad values for each of [Binding.Columns]. A bare model counts an
// empty category name as null, and counts unseen names only in features that it uses. The result is
// valid until the next [Predictor.Predict].
func (p *Predictor) Counts() []transform.Counts { return p.feeder.counts() }

func (p *Predictor) readFeatures(record arrow.Record) error {
	for i, index := range p.binding.columns {
		if field := &p.binding.bound[i]; !hasColumn(record, index, field) {
			return fmt.Errorf("the record lacks column %q of type %s in place %d, where the model was bound to it",
				field.Name, cell.TypeName(field.Type), index+1)
		}
	}
	if err := p.feeder.feed(&p.batch, record); err != nil {
		return err
	}
	if p.binding.zeros == ZerosMissing {
		feed.DropZeros(p.batch)
	}
	return nil
}

func hasColumn(record arrow.Record, index int, field *arrow.Field) bool {
	if index >= int(record.NumCols()) || record.ColumnName(index) != field.Name {
		return false
	}
	t := record.Column(index).DataType()
	return t == field.Type || arrow.TypeEqual(t, field.Type)
}

func (p *Predictor) compute(output Output, t arrow.DataType) (arrow.Array, error) {
	m, rows := p.binding.model, p.batch.Rows
	switch e := m.Ensemble(); {
	case output == Prediction:
		return newArray(p.mem, t, rows, e.NumOutputs(), func(dst []float64) error { return e.Predictions(dst, p.margins) })
	case output == Margin:
		return newArray(p.mem, t, rows, e.NumOutputs(), func(dst []float64) error {
			copy(dst, p.margins)
			return nil
		})
	case output == Leaves:
		return newArray(p.mem, t, rows, e.NumTrees(), func(dst []int32) error { return e.Leaves(dst, p.batch) })
	case m.labels == nil:
		return newArray(p.mem, t, rows, 1, func(dst []int32) error {
			p.binding.writeLikeliest(dst, p.margins)
			return nil
		})
	}
	return p.mapLabels()
}

func (p *Predictor) mapLabels() (arrow.Array, error) {
	m := p.binding.model
	p.classes = reuse.Resize(p.classes, p.batch.Rows)
	if threshold := m.parts.Labels.Threshold; threshold == 0 {
		p.binding.writeLikeliest(p.classes, p.margins)
	} else {
		p.predictions = reuse.Resize(p.predictions, len(p.margins))
		if err := m.Ensemble().Predictions(p.predictions, p.margins); err != nil {
			return nil, err
		}
		writeAbove(p.classes, p.predictions, threshold)
	}
	markUndecided(p.classes, p.margins, m.Ensemble().NumOutputs())
	return m.labels.newArray(p.mem, p.classes), nil
}
