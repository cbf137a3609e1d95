package model

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
)

// AppendPredictions appends each row's [Prediction] to dst, whatever outputs the model was bound for. It builds no
// array, so with room in dst a warm predictor allocates nothing. On an error it returns dst as it was.
func (p *Predictor) AppendPredictions(dst []float64, record arrow.Record) ([]float64, error) {
	defer p.forgetRecord()
	if err := p.readFeatures(record); err != nil {
		return dst, err
	}
	e := p.binding.model.Ensemble()
	count := p.batch.Rows * e.NumOutputs()
	grown := slices.Grow(dst, count)[:len(dst)+count]
	added := grown[len(dst):]
	if err := p.scorer.Margins(added, p.batch); err != nil {
		return dst, err
	}
	if err := e.Predictions(added, added); err != nil {
		return dst, err
	}
	return grown, nil
}

// forgetRecord drops the features, which may point into the record.
func (p *Predictor) forgetRecord() {
	clear(p.batch.Columns)
	clear(p.batch.Sparse)
}
