package online

import (
	"math"
	"slices"
)

// series sums up the recent labels that were believed.
type series struct {
	Count float64 `json:"count"`
	Last  float64 `json:"last"`
	// Steps adds up the squared difference from each amount to the next, or counts the changes of class.
	Steps float64 `json:"steps"`
	// Mean and Squares, about the mean, are for amounts, and Classes counts each class.
	Mean    float64   `json:"mean,omitempty"`
	Squares float64   `json:"squares,omitempty"`
	Classes []float64 `json:"classes,omitempty"`
}

func (s *series) add(y float64, classes int) {
	step := y - s.Last
	if s.Count++; classes == 0 {
		offset := y - s.Mean
		s.Mean += offset / s.Count
		s.Squares += float64(offset * (y - s.Mean))
	} else {
		s.Classes = append(s.Classes, make([]float64, max(classes-len(s.Classes), 0))...)
		s.Classes[int(y)]++
		step = min(math.Abs(step), 1)
	}
	if s.Last = y; s.Count > 1 {
		s.Steps += float64(step * step)
	}
	const most = 1 << 15
	if s.Count >= most {
		s.Count, s.Steps, s.Squares = s.Count/2, s.Steps/2, s.Squares/2
		for i := range s.Classes {
			s.Classes[i] /= 2
		}
	}
}

// leastSeries labels are needed for a mean and a deviation.
const leastSeries = 32

// scale is a centre and a spread of amounts.
type scale struct{ centre, spread float64 }

// robustScale is for the first labels, among which a wild one would hide behind its own deviation.
func robustScale(labels []float64) scale {
	sorted := slices.Sorted(slices.Values(labels))
	tail := len(sorted) / 10
	return scale{sorted[len(sorted)/2], sorted[len(sorted)-1-tail] - sorted[tail]}
}

// isWild reports whether an amount is too far from the others to be one of them.
func (s *series) isWild(y float64, first scale) bool {
	const deviations = 1000
	if s.Count >= leastSeries {
		first = scale{s.Mean, math.Sqrt(s.Squares / s.Count)}
	}
	return first.spread > 0 && math.Abs(y-first.centre) > deviations*first.spread
}

// independence is what a row is worth as evidence: 1 if labels come in no order, and less the more each resembles the last.
func (s *series) independence() float64 {
	shuffled := 2 * s.Squares // the steps that the same labels would take in random order
	for _, count := range s.Classes {
		shuffled += float64(count * (1 - count/s.Count))
	}
	if !(s.Steps < shuffled) {
		return 1
	}
	const least = 0.02
	return max(s.Steps/(2*shuffled-s.Steps), least)
}

// rareShare is the share of the rows that are not of the commonest class, or 1 for amounts.
func (s *series) rareShare() float64 {
	if len(s.Classes) == 0 {
		return 1
	}
	return (s.Count - slices.Max(s.Classes) + 1) / (s.Count + 1)
}
