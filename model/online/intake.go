package online

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/util"

	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/model"
)

// intake is the state that [Learner.Add] changes, beside the window.
type intake struct {
	Rows     int64   `json:"rows"`
	Unusable int64   `json:"unusable"`
	Classes  classes `json:"classes"`
	Thinner  thinner `json:"thinner"`
}

// Unusable is a row whose label cannot be learnt from.
type Unusable struct {
	// Row is its index in the record. The Cause never quotes the label.
	Row   int
	Cause error
}

// AddScored is [Learner.Add] for rows that Predict has scored, while a model was serving. It learns the
// same, but sooner. The predictions must not change afterwards.
func (l *learner) AddScored(record arrow.Record, by *model.Model, predictions []float64) (unusable []Unusable, err error) {
	first := l.window.end
	// A piece that is far over a segment's size could not be dropped bit by bit.
	s, count := &l.config.Settings, record.NumRows()
	rowBytes := 1 + util.TotalRecordSize(record)/max(count, 1)
	most := max(min(s.windowRows, s.windowMB<<20/rowBytes)/segmentShares, 1)
	labels, err := decoded(record.Column(l.labelColumn))
	if err != nil {
		return nil, err
	}
	for from := int64(0); from < count; from += most {
		piece, chosen := l.choose(labels, int(from), int(min(from+most, count)), &unusable)
		if len(chosen) == 0 {
			continue
		}
		if piece.record, err = copyRows(l.schema, record, l.columns, chosen); err != nil {
			return nil, err
		}
		if err := l.window.add(piece, s.windowRows, s.windowMB<<20); err != nil {
			return nil, err
		}
	}
	if l.serving != nil && by == l.serving.Model && l.window.end-first == count && int64(len(predictions)) == count*int64(by.Ensemble().NumOutputs()) {
		l.known = slices.DeleteFunc(l.known, func(run scoredRun) bool { return run.To <= l.window.start })
		l.known = append(l.known, scoredRun{span{first, l.window.end}, by, predictions})
	}
	return unusable, nil
}

// choose reads some labels, and returns the rows to keep.
func (l *learner) choose(labels arrow.Array, from, to int, unusable *[]Unusable) (*segment, []int32) {
	most := to - from
	s, chosen := newSegment(most), make([]int32, 0, most)
	objective, _ := l.config.Settings.objective(l.serving)
	for row := from; row < to; row++ {
		value, class, err := label{}, int32(noClass), errMissing
		if labels.IsValid(row) {
			value = l.readLabel(labels, row)
			class, err = l.Classes.classOf(value, func() json.RawMessage { return jsonOf(labels, row, value) })
		}
		if err == nil && objective.Kind == loss.Poisson && value.Number < 0 {
			err = errNegative
		}
		if err != nil {
			*unusable, l.Unusable = append(*unusable, Unusable{row, err}), l.Unusable+1
			continue
		}
		if weight := l.Thinner.weigh(class, l.config.Settings.thinRatio, l.hasher, l.Rows); weight > 0 {
			s.numbers, s.weights, s.classes = append(s.numbers, value.Number), append(s.weights, weight), append(s.classes, class)
			chosen = append(chosen, int32(row))
		}
		l.Rows++
	}
	if len(chosen) < most { // or the window would hold the room of the thinned rows
		s.numbers, s.weights, s.classes = slices.Clone(s.numbers), slices.Clone(s.weights), slices.Clone(s.classes)
	}
	return s, chosen
}

// Truth returns the labels of rows that have been added as the models' outputs stand for them: an amount, or
// the place of a class. It is NaN for an unusable label. Places are final once there is a model.
func (l *learner) Truth(record arrow.Record) ([]float64, error) {
	labels, err := decoded(record.Column(l.labelColumn))
	if err != nil {
		return nil, err
	}
	truth := slices.Repeat([]float64{math.NaN()}, labels.Len())
	for row := range truth {
		if labels.IsNull(row) {
			continue
		}
		value := l.readLabel(labels, row)
		if id, found := l.Classes.find(value); found {
			truth[row] = float64(l.Classes.List[id].Output)
		} else if l.Classes.Task == Regression && value.Word == "" && math.Abs(value.Number) <= math.MaxFloat32 {
			truth[row] = value.Number
		}
	}
	return truth, nil
}
