package crossval

import (
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/model"
)

// Measures says how well a model did on some rows.
type Measures struct {
	// Values has one for each metric, and NaN where that is undefined.
	Values []float64
	// Confusion and ClassLogLoss are as package metric gives them, if the first metric is for classes.
	Confusion    [][]float64
	ClassLogLoss []float64
}

// Measure scores a table's raw rows with a model, and compares the predictions with its labels.
func Measure(m *model.Model, t Table, metrics []metric.Metric) (Measures, error) {
	predictions, err := predict(m, t)
	if err != nil {
		return Measures{}, err
	}
	sample := metric.Sample{Predictions: predictions, Labels: t.Labels, Weights: t.Weights}
	var out Measures
	if out.Values, err = metric.Scores(metrics, sample); err != nil {
		return Measures{}, err
	}
	if len(metrics) == 0 || !metrics[0].Classification() {
		return out, nil
	}
	if out.Confusion, err = metric.Confusion(sample); err != nil {
		return Measures{}, err
	}
	out.ClassLogLoss, err = metric.ClassLogLoss(sample)
	return out, err
}

func predict(m *model.Model, t Table) ([]float64, error) {
	binding, err := m.Bind(t.Record.Schema(), model.Options{})
	if err != nil {
		return nil, err
	}
	scorer, err := kernel.ForRows(len(t.Labels), m.Ensemble())
	if err != nil {
		return nil, err
	}
	defer scorer.Close() //nolint:errcheck // a CPU kernel holds only memory
	predictor := binding.NewPredictor(scorer, nil)
	predictions := make([]float64, 0, len(t.Labels)*m.Ensemble().NumOutputs())
	const batchRows = 1 << 14
	for start, count := int64(0), t.Record.NumRows(); start < count; start += batchRows {
		batch := t.Record.NewSlice(start, min(start+batchRows, count))
		results, err := predictor.Predict(batch)
		if batch.Release(); err != nil {
			return nil, err
		}
		values := results[0]
		if lists, ok := values.(*array.List); ok {
			values = lists.ListValues()
		}
		predictions = append(predictions, values.(*array.Float64).Float64Values()...)
		results[0].Release()
	}
	return predictions, nil
}
