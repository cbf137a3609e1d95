//go:build !noasm

package loss

import "golang.org/x/sys/cpu"

//go:generate go run -C ../train/_generate ./logistic -out ../../loss/logistic_amd64.s

// logisticMost begins the work of [Round.Pairs], four rows at a time, and returns the row that it has reached.
func (r Round[F]) logisticMost(dst []Pair, from, to int) int {
	margins, wide := any(r.margins).([]float64)
	if to -= (to - from) % 4; !wide || !cpu.X86.HasAVX2 || to <= from {
		return from
	}
	var weights []float64
	if len(r.weights) > 0 {
		weights = r.weights[from:to]
	}
	logisticFours(dst[from:to], margins[from:to], r.labels[from:to], weights, &fractionalPowers)
	return to
}

// logisticFours gives the very bits that [Round.strip] does. It needs fours of rows, and checks no bounds.
//
//go:noescape
func logisticFours(dst []Pair, margins, labels, weights []float64, powers *[expSteps]uint64)
