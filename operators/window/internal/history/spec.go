package history

import (
	"cmp"
	"slices"
)

// Function is what a feature computes.
type Function int

// The functions. Rows counts rows, Count counts the values of a number column, and Since is in seconds.
const (
	Rows Function = iota
	Count
	Sum
	Mean
	Min
	Max
	Deviation
	Decayed
	Distinct
	Since
	Previous
)

// HalfLives is how far back a decayed average looks. An older row would weigh under a millionth.
const HalfLives = 20

// Feature is one result.
type Feature struct {
	Function Function
	// Column is an index into [Row.Hashes] for Distinct, and into [Row.Numbers] for the functions of numbers.
	Column int
	// Span is the half-life for Decayed.
	Span int64
}

// Reach is how far back the feature looks.
func (f Feature) Reach() int64 {
	if f.Function == Decayed {
		return HalfLives * f.Span
	}
	return f.Span
}

// Decays returns the decayed averages in the order in which they are stored.
func Decays(features []Feature) []Feature {
	decays := slices.DeleteFunc(slices.Clone(features), func(f Feature) bool { return f.Function != Decayed })
	slices.SortFunc(decays, func(a, b Feature) int { return cmp.Or(cmp.Compare(a.Column, b.Column), cmp.Compare(a.Span, b.Span)) })
	return slices.Compact(decays)
}

// Spec says what to compute. Its durations are microseconds.
type Spec struct {
	Features []Feature
	// Numbers and Hashes are the lengths of those parts of a [Row].
	Numbers, Hashes int
	// Measures identifies what is stored of a row. A state that was made with another value is refused.
	Measures uint64
	// WithoutRow leaves each row out of its own spans.
	WithoutRow bool
	// Grace is how far a row may be behind the latest of its key.
	Grace int64
	// Slack is how much longer a silent key is kept than its rows can matter.
	Slack int64
	// Limits are zero except in tests.
	Limits Limits
}

// Limits are part of the stored form, since they settle the order of sums and which rows are late.
type Limits struct {
	// Leaf and Inner are the most entries in a node.
	Leaf, Inner int
	// Voters is the number of keys that move the clock.
	Voters int
	// Later is the most rows of its key that may be later than a row, if there is a distinct count.
	Later int
	// LateRun is the shortest run of late rows that starts a key anew.
	LateRun int
}

var standardLimits = Limits{Leaf: 32, Inner: 16, Voters: 255, Later: 4096, LateRun: 10}

// layout is a spec worked out.
type layout struct {
	Spec
	reaches []reach // the shortest first
	// memory is how long a row can matter after a later one has come.
	memory           int64
	carries          bool
	looksBack        bool // for the previous row
	decays           []Feature
	rowBytes         int // without what it carries
	decayAt, countAt int // in a summary
	slots            int // of a summary
}

// reach lists the features that look equally far back.
type reach struct {
	length   int64
	features []int
}

func newLayout(spec Spec) *layout {
	l := &layout{Spec: spec, decays: Decays(spec.Features)}
	if l.Limits == (Limits{}) {
		l.Limits = standardLimits
	}
	for i, f := range spec.Features {
		l.memory = max(l.memory, f.Reach()+spec.Grace)
		if f.Function == Since || f.Function == Previous {
			l.looksBack, l.carries = true, l.carries || f.Function == Previous
			continue
		}
		at, found := slices.BinarySearchFunc(l.reaches, f.Reach(), func(r reach, length int64) int { return cmp.Compare(r.length, length) })
		if !found {
			l.reaches = slices.Insert(l.reaches, at, reach{length: f.Reach()})
		}
		l.reaches[at].features = append(l.reaches[at].features, i)
	}
	l.rowBytes = word * (rowValues + spec.Numbers + wordsPerHash*spec.Hashes)
	l.decayAt = 1 + slotsPerNumber*spec.Numbers
	l.countAt = l.decayAt + 2*len(l.decays)
	l.slots = l.countAt + spec.Hashes
	return l
}
