// Package order turns values into integer keys, so that one comparison decides any numeric split.
//
// A [View] is one way to read a feature. It gives a missing value a key that falls on the right side of
// every split that uses the view. Most features need one view, and none needs more than four.
package order

import (
	"math"
	"math/bits"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

const infinity = 0x7ff << 52 // the bits of +Inf

// Key orders the numbers other than NaN. No key is 0 or all ones, and both zeros have the same.
func Key(x float64) uint64 {
	raw := math.Float64bits(x)
	sign := uint64(int64(raw) >> 63)
	return (raw&^(1<<63) ^ sign) - sign + 1<<63
}

// Narrow shortens a key. It stays above the same thresholds, if those are exact in float32 and narrowed too.
func Narrow(key uint64) uint32 {
	signed := int64(key - 1<<63)
	sign := signed >> 63
	short := float32(math.Float64frombits(min(uint64(signed^sign-sign), infinity)))
	below := int64(math.Float64bits(float64(short))) ^ sign - sign
	return math.Float32bits(short) ^ uint32(sign) - uint32(sign) + 1<<31 + Above(key, uint64(below)+1<<63)
}

// Above is 1 if a key is above a threshold, and otherwise 0. It has no branch.
func Above(key, threshold uint64) uint32 {
	_, borrow := bits.Sub64(threshold, key, 0)
	return uint32(borrow)
}

// View reads one feature as keys.
type View struct {
	feature int32
	round   bool
	missing uint64
	// Magnitudes whose bits are less than zeroBand are missing too.
	zeroBand uint64
	codes    *codes
}

// codes numbers some categories from 1. The next number is for a missing value, and the last for any other.
type codes struct {
	sorted []int32
	lowest float64
	// byCode is empty if the codes are too far apart. Its last entry stands for all higher codes.
	byCode []uint32
}

// Categories returns a view whose keys are 1 + the index in sorted, then that of a missing value, then that of the rest.
func Categories(e *boost.Ensemble, feature int32, sorted []int32) View {
	c := &codes{sorted: sorted, lowest: e.LowestCode()}
	if n := len(sorted); n > 0 && int(sorted[n-1]) < 256+8*n {
		c.byCode = slices.Repeat([]uint32{uint32(n + 2)}, int(sorted[n-1])+2)
		for i, code := range sorted {
			c.byCode[code] = uint32(i + 1)
		}
	}
	return View{feature: feature, round: e.Inputs() == boost.Float32, missing: uint64(len(sorted) + 1), codes: c}
}

// Fill writes the key of each view, for each row. A row's keys are together, and stride from the next row's.
func Fill(keys []uint64, stride int, views []View, b stage.Block) {
	for i := range views {
		v := &views[i]
		if c := &b.Columns[v.feature]; c.Float32 != nil {
			fill(keys[i:], stride, v, c.Float32[b.Start:][:b.Rows], false)
		} else {
			fill(keys[i:], stride, v, c.Float64[b.Start:][:b.Rows], v.round)
		}
	}
}

func fill[T stage.Float](keys []uint64, stride int, v *View, values []T, round bool) {
	missing, zeroBand := v.missing, v.zeroBand
	for row, value := range values {
		x := float64(value)
		if round {
			x = float64(float32(value))
		}
		key := Key(x)
		if c := v.codes; c != nil {
			code := uint32(boost.MaxCode + 1)
			if x >= c.lowest {
				code = uint32(int32(min(x, boost.MaxCode+1)))
			}
			if len(c.byCode) > 0 {
				key = uint64(c.byCode[min(code, uint32(len(c.byCode)-1))])
			} else {
				key = c.search(code)
			}
		}
		if math.Float64bits(x)&^(1<<63)-zeroBand > infinity-zeroBand {
			key = missing
		}
		keys[row*stride] = key
	}
}

func (c *codes) search(code uint32) uint64 {
	if i, found := slices.BinarySearch(c.sorted, int32(code)); found {
		return uint64(i + 1)
	}
	return uint64(len(c.sorted) + 2)
}
