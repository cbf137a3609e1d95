package linear

import "math"

// column describes a feature's values, with 0 for those that are missing. Moments are weighted.
type column struct {
	mean, variance float64
	// density is the share of the rows' weight in which the value is not 0.
	density float64
}

func (c column) meanSquare(centre float64) float64 { return c.variance + square(c.mean-centre) }

func square(x float64) float64 { return float64(x * x) }

// describe measures each column in the given rows, whose weights add up to total. A constant
// column gets a variance of exactly 0.
func (e *Evaluator) describe(rows []int, total float64) []column {
	// Sums are of the distance from the first value seen, so that a column of timestamps keeps its digits.
	type sums struct{ origin, share, distance, squares float64 }
	all, counts := make([]sums, e.features), make([]int, e.features)
	var share float64
	add := func(feature int, x float64) {
		s := &all[feature]
		if counts[feature]++; counts[feature] == 1 {
			s.origin = x
		}
		s.share += share
		s.distance += float64(share * (x - s.origin))
		s.squares += float64(share * square(x-s.origin))
	}
	for _, row := range rows {
		share = e.weightOf(row) / total
		e.matrix.Visit(row, add)
	}
	columns := make([]column, e.features)
	for feature, s := range all {
		if s.share == 0 {
			continue
		}
		density := min(s.share, 1)
		if counts[feature] == len(rows) {
			density = 1
		}
		// First the moments of the values that are not 0, then of their mixture with the zeros.
		mean := s.origin + s.distance/s.share
		variance := math.Max(0, s.squares/s.share-square(s.distance/s.share))
		columns[feature] = column{density * mean, density * (variance + float64((1-density)*square(mean))), density}
	}
	return columns
}
