package metric

import (
	"fmt"
	"math"
)

// Sample is a model's predictions for some rows, beside the truth.
type Sample struct {
	// Predictions are taken after the link, and lie row after row. A classifier has a probability
	// for each class, or if there are two may have only that of class 1.
	Predictions []float64
	// Labels has one value for each row: a number, or a class counted from 0.
	Labels []float64
	// Weights is empty, or has one for each row.
	Weights []float64
}

type labelKind uint8

const (
	numbers labelKind = iota
	counts
	classes
	softClasses // as classes, but with one output a label may be a probability
)

func (s Sample) outputs() int { return max(1, len(s.Predictions)/max(1, len(s.Labels))) }

func (s Sample) classes() int { return max(2, s.outputs()) }

func (s Sample) check(kind labelKind) error {
	rows, outputs := len(s.Labels), s.outputs()
	switch {
	case len(s.Predictions) != rows*outputs:
		return fmt.Errorf("%d predictions do not divide among %d labels", len(s.Predictions), rows)
	case kind < classes && outputs > 1:
		return fmt.Errorf("there are %d predictions for each row, where one number is needed", outputs)
	case len(s.Weights) != 0 && len(s.Weights) != rows:
		return fmt.Errorf("there are %d weights for %d labels", len(s.Weights), rows)
	}
	low, high, want := -math.MaxFloat64, math.MaxFloat64, "a finite number"
	if kind == counts {
		low, want = 0, "a finite number from 0 up"
	} else if kind >= classes {
		low, high, want = 0, float64(s.classes()-1), fmt.Sprintf("a class from 0 to %d", s.classes()-1)
	}
	whole := kind == classes || kind == softClasses && outputs > 1
	for row, y := range s.Labels {
		if !(y >= low && y <= high) || whole && y != math.Trunc(y) {
			return fmt.Errorf("row %d: the label is %v, not %s", row+1, y, want)
		}
		if w := s.weightOf(row); !(w >= 0 && w <= math.MaxFloat64) {
			return fmt.Errorf("row %d: the weight is %v, not a finite number from 0 up", row+1, w)
		}
	}
	return nil
}

func (s Sample) weightOf(row int) float64 {
	if len(s.Weights) == 0 {
		return 1
	}
	return s.Weights[row]
}

func (s Sample) weight() float64 {
	total := 0.0
	for row := range s.Labels {
		total += s.weightOf(row)
	}
	return total
}

// mean is the weighted mean of a value of each row. A row of weight 0 is not looked at.
func (s Sample) mean(value func(row int) float64) float64 {
	var sum, total float64
	for row := range s.Labels {
		if w := s.weightOf(row); w > 0 {
			sum, total = sum+float64(w*value(row)), total+w
		}
	}
	return sum / total
}

// overClasses scores class 1 if there are two. Otherwise it averages the scores that are not NaN.
func (s Sample) overClasses(score func(class int) float64) float64 {
	if s.classes() == 2 {
		return score(1)
	}
	var sum, defined float64
	for class := range s.classes() {
		if x := score(class); !math.IsNaN(x) {
			sum, defined = sum+x, defined+1
		}
	}
	return sum / defined
}
