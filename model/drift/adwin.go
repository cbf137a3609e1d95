package drift

import (
	"cmp"
	"math"
	"slices"
)

// DefaultDelta is the confidence of an [ADWIN] that states none.
const DefaultDelta = 0.002

// These are the values of the method's authors, and of River.
const (
	checkEvery     = 32
	bucketsPerSize = 5
	leastSide      = 5
)

const (
	// mostWidth lets a stream that never changes forget its distant past.
	mostWidth = 1 << 22
	// mostMagnitude keeps sums of squares finite.
	mostMagnitude = 1e100
	// mostStretch is how many ranges a value may lie outside the window's range.
	mostStretch = 4
	// outlierRanges is how many times the rest's range makes that of the oldest bucket an outlier's.
	outlierRanges = 1000
)

// ADWIN finds changes in the mean of a series, by adaptive windowing (Bifet and Gavaldà, 2007, with the bound that
// uses the variance). It keeps the longest run of recent values in which no older part differs from the newer one by
// more than chance explains, in a few kilobytes.
//
// The published bound is for values from 0 to 1. Here it is scaled by the range of the values in the window, so that
// neither their unit nor their offset matters; for zeros and ones that changes nothing. A value far outside the range
// is pulled in, so that one wild value neither raises an alarm nor hides later changes. Heavy tails slow detection:
// absolute errors serve better than squared ones.
//
// The zero value is ready to use. It is not safe for concurrent use.
type ADWIN struct {
	// Delta, between 0 and 1, bounds the chance of a false alarm at each check. It is not part of the saved state.
	Delta float64

	buckets   []bucket // oldest first; their sizes are powers of two that never rise
	low, high float64  // of all the buckets
	unchecked int
}

// Direction is the way that a mean has moved.
type Direction int8

// The directions. Steady is no change.
const (
	Fell   Direction = -1
	Steady Direction = 0
	Rose   Direction = 1
)

// Change is what an [ADWIN] found. The zero value is none.
type Change struct {
	Direction Direction
	// Before and After are the means on each side of the change.
	Before, After float64
	// Since counts the values after the change, which are those that the window keeps.
	Since int
}

// bucket sums up neighbouring values.
type bucket struct {
	Count   int     `json:"count"`
	Mean    float64 `json:"mean"`
	Squares float64 `json:"squares"` // of the distances from the mean
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
}

func (b bucket) with(other bucket) bucket {
	if b.Count == 0 {
		return other
	}
	count, gap := b.Count+other.Count, other.Mean-b.Mean
	share := float64(other.Count) / float64(count)
	return bucket{
		Count: count, Mean: b.Mean + gap*share, Squares: b.Squares + other.Squares + gap*gap*share*float64(b.Count),
		Low: min(b.Low, other.Low), High: max(b.High, other.High),
	}
}

func merged(buckets []bucket) (all bucket) {
	for _, b := range buckets {
		all = all.with(b)
	}
	return all
}

// Add takes the next value, and at every 32nd looks for a change. It passes over NaN.
func (a *ADWIN) Add(x float64) Change {
	if math.IsNaN(x) {
		return Change{}
	}
	a.insert(a.tame(x))
	if a.unchecked++; a.unchecked < checkEvery {
		return Change{}
	}
	a.unchecked = 0
	var last Change
	for change := a.cut(); change.Direction != Steady; change = a.cut() {
		last = change
	}
	a.forget()
	return last
}

// Width returns the number of values in the window.
func (a *ADWIN) Width() int { return merged(a.buckets).Count }

// Mean returns the mean of the window, or NaN if it is empty.
func (a *ADWIN) Mean() float64 {
	if len(a.buckets) == 0 {
		return math.NaN()
	}
	return merged(a.buckets).Mean
}

// Reset empties the window, as suits a new model.
func (a *ADWIN) Reset() { *a = ADWIN{Delta: a.Delta} }

// Clone returns a copy that shares nothing with a.
func (a *ADWIN) Clone() *ADWIN {
	c := *a
	c.buckets = slices.Clone(a.buckets)
	return &c
}

func (a *ADWIN) tame(x float64) float64 {
	if reach := mostStretch * (a.high - a.low); reach > 0 {
		x = min(max(x, a.low-reach), a.high+reach)
	}
	return min(max(x, -mostMagnitude), mostMagnitude)
}

func (a *ADWIN) insert(x float64) {
	if len(a.buckets) == 0 {
		a.low, a.high = x, x
	}
	a.low, a.high = min(a.low, x), max(a.high, x)
	b := append(a.buckets, bucket{Count: 1, Mean: x, Low: x, High: x})
	for i := len(b) - 1 - bucketsPerSize; i >= 0 && b[i].Count == b[i+bucketsPerSize].Count; i -= bucketsPerSize {
		b[i] = b[i].with(b[i+1])
		b = slices.Delete(b, i+1, i+2)
	}
	a.buckets = b
}

// cut drops all that lies before the clearest change, if there is one. Dropping a bucket at a time, until no change
// shows, would leave enough old values behind to raise the same alarm again.
func (a *ADWIN) cut() (change Change) {
	all := merged(a.buckets)
	if all.Low == all.High {
		return Change{}
	}
	variance := all.Squares / float64(all.Count)
	surprise := math.Log(2 * math.Log(float64(all.Count)) / cmp.Or(a.Delta, DefaultDelta))
	older, excess, clearest, at := 0, 0.0, 0.0, 0 // excess is the older values' sum of distances from the mean
	for i, b := range a.buckets {
		older, excess = older+b.Count, excess+float64(b.Count)*(b.Mean-all.Mean)
		newer := all.Count - older
		if older < leastSide || newer < leastSide {
			continue
		}
		before, after := excess/float64(older), -excess/float64(newer)
		gap, scarcity := math.Abs(after-before), 1/float64(older-leastSide+1)+1/float64(newer-leastSide+1)
		if gap*gap < scarcity*variance*surprise { // far within the bound, as nearly always
			continue
		}
		bound := math.Sqrt(2*scarcity*variance*surprise) + 2.0/3*scarcity*surprise*(all.High-all.Low)
		if clarity := gap / math.Sqrt(scarcity); gap > bound && clarity > clearest {
			clearest, at = clarity, i+1
			change = Change{Direction(cmp.Compare(after, before)), all.Mean + before, all.Mean + after, newer}
		}
	}
	a.drop(at)
	return change
}

// forget drops the oldest bucket of a window that is too wide, or if it holds a wild value that came too early to be tamed.
func (a *ADWIN) forget() {
	oldest, rest := a.buckets[0], bucket{Low: a.high, High: a.low}
	for _, b := range a.buckets[1:] {
		rest.Count, rest.Low, rest.High = rest.Count+b.Count, min(rest.Low, b.Low), max(rest.High, b.High)
	}
	isWild := rest.High > rest.Low && oldest.High-oldest.Low > outlierRanges*(rest.High-rest.Low)
	if isWild || rest.Count >= mostWidth {
		a.drop(1)
	}
}

func (a *ADWIN) drop(buckets int) {
	if buckets > 0 {
		a.buckets = slices.Delete(a.buckets, 0, buckets)
		all := merged(a.buckets)
		a.low, a.high = all.Low, all.High
	}
}
