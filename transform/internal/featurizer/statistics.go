package featurizer

import (
	"math"
	"slices"

	"github.com/windrowml/windrow/transform/internal/step"
)

// present returns a column's numbers without the missing ones.
func present(in *step.Column) []float64 {
	values := make([]float64, in.Rows())
	in.Numbers(values)
	return slices.DeleteFunc(values, math.IsNaN)
}

func sorted(in *step.Column) []float64 {
	values := present(in)
	slices.Sort(values)
	return values
}

// quantile interpolates as NumPy does by default, which is not how gonum does.
func quantile(sorted []float64, q float64) float64 {
	at, fraction := math.Modf(q * float64(len(sorted)-1))
	low, high := sorted[int(at)], sorted[min(int(at)+1, len(sorted)-1)]
	return min(low+(high-low)*fraction, high)
}

// moments returns the mean and the population variance. It sums in order, so that no CPU's vector width has a say.
func moments(values []float64) (mean, variance float64) {
	for _, x := range values {
		mean += x
	}
	n, drift := float64(len(values)), 0.0
	mean /= n
	for _, x := range values {
		drift += x - mean
		variance += (x - mean) * (x - mean)
	}
	return mean + drift/n, max(0, (variance-drift*drift/n)/n)
}

// mode returns the commonest value, and of several, the least.
func mode(sorted []float64) float64 {
	best, most, first := sorted[0], 0, 0
	for i, x := range sorted {
		if x != sorted[first] {
			first = i
		}
		if i-first >= most {
			best, most = x, i-first+1
		}
	}
	return best
}
