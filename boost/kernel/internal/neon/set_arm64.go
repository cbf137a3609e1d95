//go:build !noasm

package neon

import (
	"github.com/windrowml/windrow/boost/kernel/internal/isa"
	"github.com/windrowml/windrow/boost/kernel/internal/masks"
)

const (
	vectorRows  = 16 // rows in a vector of bytes
	quarterRows = 8 * vectorRows
	// A table lookup takes up to four pages of leaves, and a tree's tables must fit in half the registers.
	pageLeaves, tableBytes = 16, 256
	// These three are estimated from counts of instructions, not measured.
	maxCompared32, maxCompared64 = 48, 32
	maskCost                     = 1.7
)

// Set describes the kernel.
func Set() isa.Set {
	return isa.Set{Name: name, MaskCost: maskCost, Masks: &masks.Routines{
		VectorRows: vectorRows, Narrow: narrow, Widen: widen,
		Inputs32: (&masks.Climb[float32]{
			PartRows: quarterRows, MaxCompared: maxCompared32, CompareAll: compareAll32, Search: search32, Scatter: scatter, Accumulate: accumulate,
		}).Inputs(),
		Inputs64: (&masks.Climb[float64]{
			PartRows: quarterRows, MaxCompared: maxCompared64, CompareAll: compareAll64, Search: search64, Scatter: scatter, Accumulate: accumulate,
		}).Inputs(),
		JoinRanges: joinRanges, JoinPairs: joinPairs, FindLeaves: findLeaves,
		Sums32: masks.Sums[float32]{AppendTable: appendTable[float32], Add: addLeaves32},
		Sums64: masks.Sums[float64]{AppendTable: appendTable[float64], Add: addLeaves64},
	}}
}

// appendTable stores few values as one table for each of their bytes, and more as a plain array.
func appendTable[T masks.Float](tables []byte, values []T) (_ []byte, pages int) {
	if len(values)*masks.SizeOf[T]() > tableBytes {
		return append(tables, masks.Bytes(values)...), 0
	}
	pages = (len(values) + pageLeaves - 1) / pageLeaves
	tables, _ = masks.AppendPages(tables, values, pages*pageLeaves)
	return tables, pages
}
