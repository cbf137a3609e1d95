// Package derived describes the features that an ensemble derives from its inputs, by tables that a loader fills.
package derived

import (
	"math"
	"slices"
)

// Table derives features from others, as CatBoost's counters do. A row's parts make a key, and the
// key's entry holds one value for each of the table's features.
type Table struct {
	Parts []Part
	// Keys are made by [NextKey]. Values has one entry for each, as long as Absent.
	Keys   []uint64
	Values []float32
	// Absent is the entry of every other key. Its length is the number of features derived.
	Absent []float32
}

// Part is what one input adds to a [Table]'s key.
type Part struct {
	Feature int
	Kind    PartKind
	Operand float64
}

// PartKind says how a value x becomes a part of a key.
type PartKind uint8

// The kinds of part. A test gives 1 or 0. Values are rounded as for a split, unless they are hashes.
const (
	HashPart       PartKind = iota // x, a hash, with its sign extended; a missing one is in no key
	NumberPart                     // NumberBits(x)
	EqualPart                      // x == Operand
	AbovePart                      // x > Operand
	AboveOrNaNPart                 // x > Operand, or x is missing
	PartKinds                      // their number
)

// NextKey adds a part to a key, which starts at 0.
func NextKey(key, part uint64) uint64 {
	const multiplier = 0x4906BA494954CB65
	return multiplier * (key + multiplier*part)
}

// NumberBits is the same for numbers that are equal, and for every NaN.
func NumberBits(x float64) uint64 {
	switch {
	case math.IsNaN(x):
		return math.MaxUint64
	case x == 0:
		return 0
	}
	return math.Float64bits(x)
}

// Clone shares no memory with t.
func (t *Table) Clone() Table {
	return Table{slices.Clone(t.Parts), slices.Clone(t.Keys), slices.Clone(t.Values), slices.Clone(t.Absent)}
}

// Deriver adds the derived columns to batches, for one goroutine at a time. Once its buffers have grown it allocates
// nothing. B is boost.Batch, whose package imports this one.
type Deriver[B any] interface {
	// Derive returns the rows from start up to end of a batch that the ensemble has checked, with the derived columns
	// added. The result shares the batch's memory, and is valid until the next call.
	Derive(batch B, start, end int) B
	// Forget drops the references to the last batch.
	Forget()
}
