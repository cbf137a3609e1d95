package drift

import "math"

// Shift says how far some rows are from a profile.
type Shift struct {
	// PSI is the population stability index: the sum over the bins of (actual - expected) × ln(actual / expected).
	// By custom, under 0.1 is stable, and over 0.25 a large shift. It is NaN for no rows.
	PSI float64
	// Noise is a PSI that two samples of these sizes from one population exceed less than once in a thousand times.
	Noise float64
	// Bin describes the bin that adds most to the index. Expected and Actual are its shares.
	Bin              string
	Expected, Actual float64
}

// Compare measures rows that [Column.Count] has counted.
//
// The index is infinite for a bin that is empty on one side, and small samples have many such. So a share counts as at
// least half a row of the smaller sample: an empty bin then adds much only if it should have had many rows.
func (c *Column) Compare(counts []int64) Shift {
	rows := 0.0
	for _, count := range counts {
		rows += float64(count)
	}
	if rows == 0 {
		return Shift{PSI: math.NaN(), Noise: math.NaN()}
	}
	var s Shift
	least, used, worst, most := 0.5/min(rows, c.rows), 0, 0, -1.0
	for bin, count := range counts {
		expected, actual := float64(c.stored.Shares[bin]), float64(count)/rows
		if expected == 0 && actual == 0 {
			continue
		}
		p, q := max(expected, least), max(actual, least)
		term := (q - p) * math.Log(q/p)
		if s.PSI, used = s.PSI+term, used+1; term > most {
			worst, most, s.Expected, s.Actual = bin, term, expected, actual
		}
	}
	// With no shift, PSI / (1/n + 1/m) is near chi-squared, whose tail Laurent and Massart bound by e^-surprise.
	freedom, surprise := float64(used-1), math.Log(1000)
	s.Noise = (freedom + 2*math.Sqrt(freedom*surprise) + 2*surprise) * (1/rows + 1/c.rows)
	s.Bin = c.describe(worst)
	return s
}
