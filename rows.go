package windrow

import (
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/model"
)

// Rows are turned into columns a block at a time, so that these stay in cache.
const maxBlockRows, maxBlockValues = 1024, 1 << 20

// Score appends the predictions of one or more rows to dst. The rows lie one after the other, each with a value for every
// one of [Scorer.Inputs]. NaN is a missing value, and a category is its code; see [Scorer.Categories]. On an error it
// returns dst as it was.
//
// A bundle's rows are raw, as its transform comes first. A model that reads text or dates needs [Scorer.ScoreRecord].
func (s *Scorer) Score(dst []float64, rows []float32) ([]float64, error) {
	layout, err := s.layout()
	if err != nil {
		return dst, err
	}
	width := len(s.inputs)
	if width == 0 || len(rows)%width != 0 {
		return dst, fmt.Errorf("%d values are not whole rows of the model's %d inputs", len(rows), width)
	}
	count := len(rows) / width
	if count == 0 {
		return dst, nil
	}
	area, _ := s.rowAreas.Get().(*rowArea)
	if area == nil || area.capacity < min(count, layout.blockRows) {
		area = layout.newArea(s.kernel, min(2*count, layout.blockRows))
	}
	defer s.rowAreas.Put(area)
	grown := slices.Grow(dst, count*s.NumOutputs())
	for block := range slices.Chunk(rows, layout.blockRows*width) {
		layout.transpose(area, block)
		if area.predictor != nil {
			grown, err = area.predictor.AppendPredictions(grown, area.asRecord())
		} else {
			grown, err = s.scoreFeatures(grown, area.batch)
		}
		if err != nil {
			return dst, err
		}
	}
	return grown, nil
}

// Categories lists the names of the codes 0, 1, ... that [Scorer.Score] takes for an input. It is nil if the input is a
// number, or if the model stores no names.
func (s *Scorer) Categories(input string) []string {
	parts, _ := s.model.Bundle()
	if i := slices.Index(s.inputs, input); i >= 0 && parts.Transform == nil {
		return slices.Clone(parts.Ensemble.Feature(i).Categories)
	}
	return nil
}

// scoreFeatures needs room in dst.
func (s *Scorer) scoreFeatures(dst []float64, batch boost.Batch) ([]float64, error) {
	grown := dst[:len(dst)+batch.Rows*s.NumOutputs()]
	added := grown[len(dst):]
	if err := s.kernel.Margins(added, batch); err != nil {
		return nil, err
	}
	return grown, s.model.Ensemble().Predictions(added, added)
}

// rowLayout says how rows of numbers reach a model.
type rowLayout struct {
	width, blockRows int
	// read lists the inputs that have an effect.
	read         []int
	zerosMissing bool
	// binding is to the schema, in which every input is a float32. Both are nil unless the model has a transform.
	binding *model.Binding
	schema  *arrow.Schema
}

func layOutRows(m *model.Model) (_ *rowLayout, err error) {
	parts, _ := m.Bundle()
	inputs := m.Inputs()
	l := &rowLayout{width: len(inputs), zerosMissing: parts.Transform == nil && parts.Zeros == model.ZerosMissing}
	for i, input := range inputs {
		isNumber := arrow.IsFloating(input.Type.ID()) || arrow.IsInteger(input.Type.ID())
		if parts.Transform == nil {
			if !parts.Ensemble.Uses(i) {
				continue
			}
			isNumber = !parts.Ensemble.Feature(i).Hashed
		}
		if !isNumber {
			return nil, fmt.Errorf("input %q is of type %s, which a float32 cannot hold; use ScoreRecord", input.Name, cell.TypeName(input.Type))
		}
		l.read = append(l.read, i)
		inputs[i] = arrow.Field{Name: input.Name, Type: arrow.PrimitiveTypes.Float32}
	}
	l.blockRows = min(maxBlockRows, max(1, maxBlockValues/max(1, len(l.read))))
	if parts.Transform != nil {
		l.schema = arrow.NewSchema(inputs, nil)
		l.binding, err = m.Bind(l.schema, model.Options{})
	}
	return l, err
}

// rowArea holds one call's block of rows, as columns.
type rowArea struct {
	capacity int
	batch    boost.Batch
	// The rest is for a transform, which reads the same columns as a record.
	predictor *model.Predictor
	record    resizedRecord
}

// resizedRecord lets one record serve blocks of any length.
type resizedRecord struct {
	arrow.Record
	rows int
}

func (r *resizedRecord) NumRows() int64 { return int64(r.rows) }

func (l *rowLayout) newArea(scorer boost.Scorer, capacity int) *rowArea {
	a := &rowArea{capacity: capacity, batch: boost.Batch{Columns: make([]boost.Column, l.width)}}
	values := make([]float32, capacity*len(l.read))
	for i, input := range l.read {
		a.batch.Columns[input].Float32 = values[i*capacity:][:capacity:capacity]
	}
	if l.binding == nil {
		return a
	}
	columns := make([]arrow.Array, l.width)
	for i, column := range a.batch.Columns {
		buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Float32Traits.CastToBytes(column.Float32))}
		columns[i] = array.NewFloat32Data(array.NewData(arrow.PrimitiveTypes.Float32, capacity, buffers, nil, 0, 0))
	}
	a.predictor = l.binding.NewPredictor(scorer, nil)
	a.record = resizedRecord{array.NewRecord(l.schema, columns, int64(capacity)), capacity}
	return a
}

func (l *rowLayout) transpose(to *rowArea, rows []float32) {
	to.batch.Rows = len(rows) / l.width
	for _, input := range l.read {
		column := to.batch.Columns[input].Float32[:to.batch.Rows]
		for row := range column {
			if column[row] = rows[row*l.width+input]; l.zerosMissing && column[row] == 0 {
				column[row] = float32(math.NaN())
			}
		}
	}
}

func (a *rowArea) asRecord() arrow.Record {
	if a.record.rows != a.batch.Rows {
		a.record.rows = a.batch.Rows
		for _, column := range a.record.Columns() {
			data := column.Data().(*array.Data)
			data.Reset(data.DataType(), a.batch.Rows, data.Buffers(), nil, 0, 0)
			column.(*array.Float32).Reset(data)
		}
	}
	return &a.record
}
