package history

import (
	"math"
	"slices"
)

// summary describes some rows: their count, then the slots of each number column, a weight and a weighted sum for each
// decayed average, and for each distinct column the rows that are the latest with their value.
type summary []float64

const (
	slotCount = iota
	slotSum
	slotMin
	slotMax
	slotMean
	slotSquares // of differences from the mean
	slotsPerNumber
)

func (s summary) number(column int) *[slotsPerNumber]float64 {
	return (*[slotsPerNumber]float64)(s[1+slotsPerNumber*column:])
}

// merge is Chan's update, which unlike a sum of squares stays accurate far from zero.
func merge(to *[slotsPerNumber]float64, count, sum, least, most, mean, squares float64) {
	if to[slotCount] == 0 {
		*to = [...]float64{count, sum, least, most, mean, squares}
		return
	}
	gap, share := mean-to[slotMean], count/(to[slotCount]+count)
	to[slotSquares] += squares + float64(gap*gap*to[slotCount]*share)
	to[slotMean] += float64(gap * share)
	to[slotCount] += count
	to[slotSum] += sum
	to[slotMin], to[slotMax] = min(to[slotMin], least), max(to[slotMax], most)
}

// addRow weighs the row as of a time that is not before its own.
func (l *layout) addRow(s summary, row entry, asOf int64) {
	s[0]++
	for c := range l.Numbers {
		if x := row.float(rowValues + c); !math.IsNaN(x) {
			merge(s.number(c), 1, x, x, x, x, 0)
		}
	}
	for i, d := range l.decays {
		if x := row.float(rowValues + d.Column); !math.IsNaN(x) {
			weight := halved(asOf-row.time(), d.Span)
			s[l.decayAt+2*i] += weight
			s[l.decayAt+2*i+1] += float64(weight * x)
		}
	}
	for c := range l.Hashes {
		s[l.countAt+c] += float64(row.int(l.hashAt(c) + hashLatest))
	}
}

// addInner takes an entry whose weights are as of its last row.
func (l *layout) addInner(s summary, inner entry, asOf int64) {
	from := inner[innerSummary*word:]
	s[0] += from.float(0)
	for c := range l.Numbers {
		if n := from[(1+slotsPerNumber*c)*word:]; n.float(slotCount) > 0 {
			merge(s.number(c), n.float(slotCount), n.float(slotSum), n.float(slotMin), n.float(slotMax), n.float(slotMean), n.float(slotSquares))
		}
	}
	for i, d := range l.decays {
		at, weight := l.decayAt+2*i, halved(asOf-inner.time(), d.Span)
		s[at] += float64(weight * from.float(at))
		s[at+1] += float64(weight * from.float(at+1))
	}
	for at := l.countAt; at < l.slots; at++ {
		s[at] += from.float(at)
	}
}

// value returns NaN where the rows give none.
func (l *layout) value(s summary, f Feature) float64 {
	switch f.Function {
	case Rows:
		return s[0]
	case Distinct:
		return s[l.countAt+f.Column]
	case Decayed:
		at := l.decayAt + 2*slices.Index(l.decays, f)
		return s[at+1] / s[at]
	}
	switch n := s.number(f.Column); {
	case f.Function == Count:
		return n[slotCount]
	case f.Function == Sum:
		return n[slotSum]
	case n[slotCount] == 0:
		return math.NaN()
	case f.Function == Min:
		return n[slotMin]
	case f.Function == Max:
		return n[slotMax]
	case f.Function == Mean:
		return n[slotSum] / n[slotCount]
	default:
		return math.Sqrt(n[slotSquares] / (n[slotCount] - 1))
	}
}

// inverseFactorials make the series for e^x exact to the last bit or two while |x| is at most ln(2)/2.
var inverseFactorials = [...]float64{
	1. / 6227020800, 1. / 479001600, 1. / 39916800, 1. / 3628800, 1. / 362880, 1. / 40320, 1. / 5040, 1. / 720, 1. / 120, 1. / 24, 1. / 6, 1. / 2, 1, 1,
}

// halved returns 2^(-age/halfLife). The last bit of [math.Exp2] depends on the processor.
func halved(age, halfLife int64) float64 {
	const negligible, bias, fractionBits = 64, 1023, 52
	whole := (age + halfLife/2) / halfLife
	if whole > negligible {
		return 0
	}
	x, power := float64(whole*halfLife-age)/float64(halfLife)*math.Ln2, 0.0
	for _, c := range inverseFactorials {
		power = float64(power*x) + c
	}
	return float64(power * math.Float64frombits(uint64(bias-whole)<<fractionBits))
}
