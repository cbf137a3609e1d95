package loss

import "math"

const expSteps = 256

// fractionalPowers holds the bits of 2^(i/expSteps).
var fractionalPowers = func() (table [expSteps]uint64) {
	for i := range table {
		table[i] = math.Float64bits(math.Exp2(float64(i) / expSteps))
	}
	return table
}()

// exp32 is math.Exp for a float32, which needs only a table and a cubic. It is the bulk of the
// work in the gradients of a classifier.
func exp32(x float32) float32 {
	if !(x > -110 && x < 90) {
		return float32(math.Exp(float64(x)))
	}
	// Adding this rounds to a whole number, and leaves it in the low bits.
	const rounder = 3 << 51
	steps := float64(float64(x) * (expSteps / math.Ln2))
	rounded := steps + rounder
	n, r := math.Float64bits(rounded), float64((steps-(rounded-rounder))*(math.Ln2/expSteps))
	power := math.Float64frombits(fractionalPowers[n%expSteps] + n/expSteps<<52)
	return float32(power * (1 + r + float64(r*r*(0.5+float64(r*(1.0/6))))))
}
