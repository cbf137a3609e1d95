//go:build !noasm

package avx512

import (
	"errors"

	"golang.org/x/sys/cpu"

	"github.com/windrowml/windrow/boost/kernel/internal/avx2"
	"github.com/windrowml/windrow/boost/kernel/internal/isa"
	"github.com/windrowml/windrow/boost/kernel/internal/masks"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
)

const (
	vectorRows = 64 // rows in a vector of bytes
	// One permutation chooses among a page of leaves.
	pageLeaves = 32
	// These three are estimated from counts of instructions, not measured.
	maxCompared32, maxCompared64 = 64, 32
	maskCost                     = 0.7
)

// Set describes the kernel.
func Set() isa.Set {
	set := avx2.Set()
	if set.Unavailable != nil || !cpu.X86.HasAVX512F {
		return isa.Set{Name: name, Unavailable: errors.New("this CPU lacks AVX-512")}
	}
	set.Name, set.MaskCost = name, maskCost
	set.Masks = &masks.Routines{
		VectorRows: vectorRows, Narrow: set.Masks.Narrow, Widen: set.Masks.Widen,
		Inputs32: (&masks.Climb[float32]{
			PartRows: plan.BlockRows, MaxCompared: maxCompared32, CompareAll: compareAll32, Search: search32, Scatter: scatter, Accumulate: accumulate,
		}).Inputs(),
		Inputs64: (&masks.Climb[float64]{
			PartRows: plan.BlockRows, MaxCompared: maxCompared64, CompareAll: compareAll64, Search: search64, Scatter: scatter, Accumulate: accumulate,
		}).Inputs(),
		JoinRanges: joinRanges, JoinPairs: joinPairs, FindLeaves: findLeaves,
		Sums32: masks.Sums[float32]{AppendTable: appendTable[float32], Add: addLeaves32},
		Sums64: masks.Sums[float64]{AppendTable: appendTable[float64], Add: addLeaves64, Place: place64},
	}
	return set
}

// appendTable stores the values' low dwords as whole pages, and then their high ones, if they have any.
func appendTable[T masks.Float](tables []byte, values []T) (_ []byte, pages int) {
	pages = (len(values) + pageLeaves - 1) / pageLeaves
	size, start, bytes := masks.SizeOf[T](), len(tables), masks.Bytes(values)
	tables = append(tables, make([]byte, pages*pageLeaves*size)...)
	for at := 0; at < len(bytes); at += 4 {
		copy(tables[start+at%size*pages*pageLeaves+at/size*4:], bytes[at:at+4])
	}
	return tables, pages
}

// place64 follows from joining dwords within 128-bit lanes: each vector of sums holds two of every four rows.
func place64(row int) int { return row&^15 + row&2*4 + row&12/2 + row&1 }
