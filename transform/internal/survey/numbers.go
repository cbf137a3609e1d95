package survey

import (
	"math"
	"slices"

	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/transform/internal/featurizer"
	"github.com/windrowml/windrow/transform/internal/step"
)

const (
	// manyNumbers is where counting the distinct values of an amount stops.
	manyNumbers = 32
	// fewRows are too few for "no value repeats" to mean anything.
	fewRows = 20
	// Epoch times are looked for from 1989 to 2100.
	firstEpoch, lastEpoch = 6e8, 4.1e9
)

func examineNumbers(name string, in *step.Column) finding {
	values := make([]float64, in.Rows())
	in.Numbers(values)
	values = slices.DeleteFunc(values, math.IsNaN)
	f := finding{role: amount, reason: "numbers", missing: in.Rows() - len(values), distinct: countFew(values)}
	if f.distinct < 2 {
		return f
	}
	name, low, high := words(name), slices.Min(values), slices.Max(values)
	f.whole, f.skewed = !slices.ContainsFunc(values, func(x float64) bool { return x != math.Trunc(x) }), isSkewed(values)
	if unit, ok := timeUnit(name, values, low, high, f.whole); ok {
		if times, _ := examineTimes(in, scalar.Unstated, unit); times.missing == f.missing {
			return times
		}
	}
	switch {
	case f.whole && f.distinct == 2 && float32(low) != float32(high):
		f.reason = "two values"
	case f.whole:
		f.reason = "whole numbers"
		f.examineIntegers(name, in, low, high)
	case f.skewed:
		f.reason = "numbers with a long tail"
	}
	return f
}

// timeUnit reports whether the numbers may be times, and gives their [featurizer.Clock] unit.
func timeUnit(name string, values []float64, low, high float64, whole bool) (int, bool) {
	named := timeName.MatchString(name)
	if idName.MatchString(name) || !named && serialName.MatchString(name) {
		return 0, false
	}
	if whole && low >= 1900_01_01 && high <= 2100_12_31 && (named || len(values) >= fewRows) {
		return -1, true
	}
	for unit := range featurizer.EpochUnits {
		if perSecond := math.Pow10(3 * unit); low >= firstEpoch*perSecond && high <= lastEpoch*perSecond {
			return unit, named || len(values) >= fewRows && slices.IsSorted(values)
		}
	}
	return 0, false
}

// examineIntegers tells ids and codes from amounts. To drop a rank, a counter or a sum of money costs far more than to keep
// an id, so values alone condemn a column only if they are too long to be amounts.
func (f *finding) examineIntegers(name string, in *step.Column, low, high float64) {
	count := in.Rows() - f.missing
	isCode := idName.MatchString(name) || codeName.MatchString(name)
	isLong := low >= 1e14 && high < 10*low && count >= fewRows
	if !isCode && !isLong && !serialName.MatchString(name) {
		if f.skewed {
			f.reason += " with a long tail"
		}
		return
	}
	distinct := len(tallyOf(in)) // as text, since a float64 cannot tell long ids apart
	switch {
	case isCode && nearlyAll(distinct, count):
		f.role, f.reason = useless, "an id, by its name, and hardly any value repeats"
	case isCode:
		f.role, f.distinct, f.reason = category, distinct, phrase.Count(distinct)+" categories, as the name is that of a code"
	case distinct < count:
	case high-low+1 == float64(count) && !isLong:
		f.role, f.reason = rowNumber, "row numbers"
	case isLong:
		f.role, f.reason = useless, "an id: long whole numbers, and none repeats"
	case count >= fewRows || slices.Contains([]float64{0, 1}, low):
		f.role, f.reason = rowNumber, "an id, by its name, and no value repeats"
	}
}

func nearlyAll(part, all int) bool { return float64(part) >= 0.95*float64(all) }

func countFew(values []float64) int {
	var seen []float64
	for _, x := range values {
		if !slices.Contains(seen, x) {
			if seen = append(seen, x); len(seen) > manyNumbers {
				break
			}
		}
	}
	return len(seen)
}

// isSkewed reports whether the numbers have a tail like an exponential distribution's, or a longer one.
func isSkewed(values []float64) bool {
	var mean, second, third float64
	n := float64(len(values))
	for _, x := range values {
		mean += x / n
	}
	for _, x := range values {
		d := x - mean
		second, third = second+d*d/n, third+d*d*d/n
	}
	return third*math.Copysign(1, mean) > 2*math.Pow(second, 1.5)
}
