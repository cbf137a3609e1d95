package pending

import (
	"cmp"
	"iter"
	"slices"
)

// Row is an event or a label.
type Row struct {
	ID   []byte
	Time int64
	// Label is a label's value, which is never empty. Two are the same if their bytes are.
	Label []byte
	Data  []byte
}

// Fate is what has become of a row.
type Fate int

// The fates of events, and then those of labels.
const (
	Joined Fate = iota
	Expired
	DuplicateEvent
	// LateEvent is from before the place that expiry has reached, so its labels may be gone.
	LateEvent
	DuplicateLabel
	CorrectedLabel
	UnmatchedLabel
)

// Outcome is a row that leaves the store, or never enters it.
type Outcome struct {
	Fate Fate
	Data []byte
	// Label is set for Joined.
	Label []byte
}

// Outcomes collects outcomes. The zero value is empty.
type Outcomes struct {
	list  []outcome
	bytes []byte
}

type outcome struct {
	fate             Fate
	cause            int // the row that led to it, among those of one call
	data, label, end int // in bytes
}

func (o *Outcomes) add(fate Fate, cause int, data, label []byte) {
	start := len(o.bytes)
	o.bytes = append(append(o.bytes, data...), label...)
	o.list = append(o.list, outcome{fate, cause, start, start + len(data), len(o.bytes)})
}

// sortFrom puts the outcomes of one call into the order of its rows.
func (o *Outcomes) sortFrom(first int) {
	slices.SortFunc(o.list[first:], func(a, b outcome) int {
		if a.cause != b.cause {
			return a.cause - b.cause
		}
		return cmp.Compare(a.data, b.data)
	})
}

// Drain gives the outcomes in order, and forgets them. Their bytes last until more are added.
func (o *Outcomes) Drain() iter.Seq[Outcome] {
	list, bytes := o.list, o.bytes
	o.list, o.bytes = o.list[:0], o.bytes[:0]
	return func(yield func(Outcome) bool) {
		for _, x := range list {
			if !yield(Outcome{Fate: x.fate, Data: bytes[x.data:x.label], Label: bytes[x.label:x.end]}) {
				return
			}
		}
	}
}
