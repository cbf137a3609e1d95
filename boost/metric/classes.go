package metric

import (
	"fmt"
	"math"
	"slices"
)

// surprise is -log(p), with p kept as far from 0 and 1 as scikit-learn keeps it.
func surprise(p float64) float64 {
	const epsilon = 0x1p-52
	return -math.Log(min(max(p, epsilon), 1-epsilon))
}

func (s Sample) rowLogLoss(row, outputs int) float64 {
	y := s.Labels[row]
	if outputs > 1 {
		return surprise(s.Predictions[row*outputs+int(y)])
	}
	switch p := s.Predictions[row]; y {
	case 0:
		return surprise(1 - p)
	case 1:
		return surprise(p)
	default:
		return float64(y*surprise(p)) + float64((1-y)*surprise(1-p))
	}
}

func logLoss(s Sample, _ float64) float64 {
	outputs := s.outputs()
	return s.mean(func(row int) float64 { return s.rowLogLoss(row, outputs) })
}

// predicted is a row's likeliest class, the lowest on a tie.
func (s Sample) predicted(row, outputs int) int {
	if outputs > 1 {
		p := s.Predictions[row*outputs:][:outputs]
		return slices.Index(p, slices.Max(p))
	}
	if s.Predictions[row] > 0.5 {
		return 1
	}
	return 0
}

func accuracy(s Sample, _ float64) float64 {
	outputs := s.outputs()
	return s.mean(func(row int) float64 {
		if s.predicted(row, outputs) == int(s.Labels[row]) {
			return 1
		}
		return 0
	})
}

func errorRate(s Sample, _ float64) float64 { return 1 - accuracy(s, 0) }

func f1(s Sample, _ float64) float64 {
	outputs := s.outputs()
	hits, mentions := make([]float64, s.classes()), make([]float64, s.classes())
	for row, y := range s.Labels {
		class, w := s.predicted(row, outputs), s.weightOf(row)
		mentions[class] += w
		mentions[int(y)] += w
		if class == int(y) {
			hits[class] += w
		}
	}
	return s.overClasses(func(class int) float64 { return 2 * hits[class] / mentions[class] })
}

// maxConfusionClasses keeps a confusion matrix within 128 MiB.
const maxConfusionClasses = 4096

// Confusion returns the weight of the rows by their true class, then by their predicted class. It
// takes up to 4,096 classes.
func Confusion(s Sample) ([][]float64, error) {
	if err := s.check(classes); err != nil {
		return nil, fmt.Errorf("confusion matrix: %w", err)
	}
	n, outputs := s.classes(), s.outputs()
	if n > maxConfusionClasses {
		return nil, fmt.Errorf("confusion matrix: there are %d classes; the limit is %d", n, maxConfusionClasses)
	}
	if at := slices.IndexFunc(s.Predictions, math.IsNaN); at >= 0 {
		return nil, fmt.Errorf("confusion matrix: row %d: the prediction is NaN", at/outputs+1)
	}
	matrix := slices.Collect(slices.Chunk(make([]float64, n*n), n))
	for row, y := range s.Labels {
		matrix[int(y)][s.predicted(row, outputs)] += s.weightOf(row)
	}
	return matrix, nil
}

// ClassLogLoss returns the mean log loss of each class's own rows, and NaN for a class with none.
func ClassLogLoss(s Sample) ([]float64, error) {
	if err := s.check(classes); err != nil {
		return nil, fmt.Errorf("log loss by class: %w", err)
	}
	outputs := s.outputs()
	losses, totals := make([]float64, s.classes()), make([]float64, s.classes())
	for row, y := range s.Labels {
		w := s.weightOf(row)
		losses[int(y)] += float64(w * s.rowLogLoss(row, outputs))
		totals[int(y)] += w
	}
	for class, total := range totals {
		losses[class] /= total
	}
	return losses, nil
}
