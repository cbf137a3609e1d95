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

// exponentiate replaces each value with its math.Exp, which for a float32 needs only a table and a
// cubic. It is the bulk of the work in a classifier's gradients, and as a loop of its own the CPU
// overlaps its rounds.
func exponentiate(values []float32) {
	// Adding this rounds to a whole number, and leaves it in the low bits.
	const rounder = 3 << 51
	for i, x := range values {
		// Beyond these the answer is 0 or infinity.
		steps := float64(float64(atLeast(atMost(x, 90), -110)) * (expSteps / math.Ln2))
		rounded := steps + rounder
		n, r := math.Float64bits(rounded), float64((steps-(rounded-rounder))*(math.Ln2/expSteps))
		power := math.Float64frombits(fractionalPowers[n%expSteps] + n/expSteps<<52)
		values[i] = float32(power * (1 + r + float64(r*r*(0.5+float64(r*(1.0/6))))))
	}
}
