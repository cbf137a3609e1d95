// Package perrow handles the lists that have a value for each training row, such as labels and weights.
package perrow

import (
	"fmt"
	"math"
)

// Pick returns the values in the chosen places, or nil if there are no values, as with optional weights.
func Pick[T any](values []T, chosen []int32) []T {
	if len(values) == 0 {
		return nil
	}
	picked := make([]T, len(chosen))
	for i, row := range chosen {
		picked[i] = values[row]
	}
	return picked
}

// CheckWeights reports row weights that are negative, not finite or all zero. It counts rows from 1.
func CheckWeights(weights []float64) error {
	total := 0.0
	for row, weight := range weights {
		if !(weight >= 0 && weight <= math.MaxFloat64) {
			return fmt.Errorf("row %d: the weight is %v, but weights must be finite and at least 0", row+1, weight)
		}
		total += weight
	}
	if len(weights) > 0 && (total == 0 || total > math.MaxFloat64) {
		return fmt.Errorf("the weights add up to %v", total)
	}
	return nil
}
