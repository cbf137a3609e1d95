package monitor

import (
	"math"
	"slices"
	"strconv"

	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/model/drift"
)

const (
	// mostValues shortens the window of a model with very many classes.
	mostValues = 1 << 21
	// leastProbability bounds the log loss of one row for ADWIN, whose alarms come later the wider the range is.
	leastProbability = 1e-4
)

// quality holds one version's last predictions beside their labels.
type quality struct {
	target
	pairs
	window int
	// A label is looked up among names, and failing that among indexes, which is nil if they could be mixed up.
	names, indexes *cell.Categories
	losses         drift.ADWIN
}

// pairs runs from old to new. Only its end is the window, so that rows move once in a while, and not one by one.
type pairs struct {
	// Outputs is the number of predictions in each row, which the first row settles.
	Outputs             int
	Predictions, Labels []float64
}

func (p pairs) last(rows int) pairs {
	from := max(len(p.Labels)-rows, 0)
	return pairs{p.Outputs, p.Predictions[from*p.Outputs:], p.Labels[from:]}
}

// ranked returns a copy in order of the one prediction, which saves each of the ranking metrics a sort of its own.
func (p pairs) ranked() pairs {
	keys := make([]uint64, len(p.Labels))
	for i, prediction := range p.Predictions { // the bits of a probability sort as it does, and leave room for the class
		keys[i] = math.Float64bits(prediction)<<1 | uint64(p.Labels[i])
	}
	slices.Sort(keys)
	sorted := pairs{1, make([]float64, len(keys)), make([]float64, len(keys))}
	for i, key := range slices.Backward(keys) {
		at := len(keys) - 1 - i
		sorted.Predictions[at], sorted.Labels[at] = math.Float64frombits(key>>1), float64(key&1)
	}
	return sorted
}

func (m *Monitor) newQuality(t target) *quality {
	return &quality{target: t, window: m.Window, losses: drift.ADWIN{Delta: m.Delta}}
}

func (q *quality) rows() int { return min(q.window, max(mostValues/max(q.Outputs, 1), 1)) }

// add takes a row, unless its prediction or its label does not suit the task.
func (q *quality) add(prediction []float64, labels *column, row int) (change drift.Change, ok bool) {
	if !q.suits(prediction) {
		return change, false
	}
	q.Outputs = len(prediction)
	var label, loss float64
	if q.Task == Regression {
		if label = labels.numberAt(row); !(math.Abs(label) <= math.MaxFloat32) {
			return change, false
		}
		loss = math.Abs(prediction[0] - label)
	} else {
		class := q.classOf(labels, row)
		if class < 0 {
			return change, false
		}
		label, loss = float64(class), -math.Log(max(probabilityOf(class, prediction), leastProbability))
	}
	if rows := q.rows(); len(q.Labels) >= rows+rows/4 {
		kept := q.last(rows)
		q.Predictions, q.Labels = append(q.Predictions[:0], kept.Predictions...), append(q.Labels[:0], kept.Labels...)
	}
	q.Predictions, q.Labels = append(q.Predictions, prediction...), append(q.Labels, label)
	return q.losses.Add(loss), true
}

func probabilityOf(class int, prediction []float64) float64 {
	switch {
	case len(prediction) > 1:
		return prediction[class]
	case class == 1:
		return prediction[0]
	}
	return 1 - prediction[0]
}

func (q *quality) suits(prediction []float64) bool {
	outputs, low, high := len(prediction), 0.0, 1.0
	fits := outputs > 0 && (len(q.Classes) == 0 || len(q.Classes) == max(outputs, 2))
	switch q.Task {
	case Regression:
		fits, low, high = outputs == 1, -math.MaxFloat32, math.MaxFloat32
	case Binary:
		fits = fits && outputs <= 2
	case Multiclass:
		fits = fits && outputs >= 2
	}
	return fits && (q.Outputs == 0 || q.Outputs == outputs) &&
		!slices.ContainsFunc(prediction, func(p float64) bool { return !(p >= low && p <= high) })
}

// classOf returns a negative number for what is no class. A model may give names to labels that are 0 and 1 in the stream.
func (q *quality) classOf(labels *column, row int) int {
	if q.names == nil {
		var spelling cell.Spelling
		if q.names = cell.NewCategories(q.Classes); !slices.ContainsFunc(q.Classes, func(name string) bool { return spelling.OfText(name) != nil }) {
			indexes := make([]string, max(q.Outputs, 2))
			for class := range indexes {
				indexes[class] = strconv.Itoa(class)
			}
			q.indexes = cell.NewCategories(indexes)
		}
	}
	if len(q.Classes) > 0 && (labels.text != nil || q.indexes == nil) {
		if class := labels.classAt(row, q.names); class >= 0 || q.indexes == nil {
			return class
		}
	}
	return labels.classAt(row, q.indexes)
}

// report scores the window by the chosen metrics, or if there are none, by those that suit the model.
func (q *quality) report(chosen []metric.Metric, add func(Report)) {
	window := q.last(q.rows())
	rows := int64(len(window.Labels))
	if rows == 0 {
		return
	}
	if len(chosen) == 0 {
		for _, name := range q.Metrics {
			if m, err := metric.Parse(name); err == nil {
				chosen = append(chosen, m)
			}
		}
	}
	if q.Task == Binary && q.Outputs == 1 {
		window = window.ranked()
	}
	for _, m := range chosen {
		r := Report{Metric: m.String(), Rows: rows}
		var err error
		if r.Value, err = m.Score(metric.Sample{Predictions: window.Predictions, Labels: window.Labels}); err != nil {
			r.Detail = "the metric does not suit these labels"
		}
		add(r)
	}
	if q.Outputs == 1 {
		add(Report{Metric: "mean_prediction", Value: mean(window.Predictions), Baseline: new(mean(window.Labels)), Rows: rows})
	}
}

func mean(values []float64) float64 {
	sum := 0.0
	for _, x := range values {
		sum += x
	}
	return sum / float64(len(values))
}

func (q *quality) reportChange(c drift.Change) Report {
	loss, way := "log loss", " fell"
	if q.Task == Regression {
		loss = "absolute error"
	}
	if c.Direction == drift.Rose {
		way = " rose"
	}
	return Report{
		Metric: "error_change", Value: c.After, Baseline: &c.Before, Rows: int64(c.Since),
		Drifted: new(c.Direction == drift.Rose), Detail: loss + way,
	}
}
