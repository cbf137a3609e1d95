package onnx

import (
	"math"

	"github.com/windrowml/windrow/internal/derived"
	"github.com/windrowml/windrow/internal/private"
)

// codeTable numbers the values that a feature is compared with for equality. A plain categorical
// split would not do, as it truncates.
type codeTable struct {
	index int
	codes map[uint64]int32
}

// encode returns the derived feature that holds a feature's codes, and the codes of some values.
func (f *folder) encode(feature int, values []float64) (encoded int, codes []int32) {
	c := f.codes[feature]
	if c == nil {
		c = &codeTable{index: len(private.Of(&f.spec)), codes: map[uint64]int32{}}
		f.codes[feature] = c
		private.Set(&f.spec, append(private.Of(&f.spec), derived.Table{
			Parts: []derived.Part{{Feature: feature, Kind: derived.NumberPart}}, Absent: []float32{-1},
			Keys: []uint64{derived.NextKey(0, derived.NumberBits(math.NaN()))}, Values: []float32{float32(math.NaN())},
		}))
	}
	table := &private.Of(&f.spec)[c.index]
	for _, x := range values {
		if math.IsNaN(x) {
			continue
		}
		key := derived.NextKey(0, derived.NumberBits(x))
		code, found := c.codes[key]
		if !found {
			code = int32(len(c.codes))
			c.codes[key], table.Keys, table.Values = code, append(table.Keys, key), append(table.Values, float32(code))
		}
		codes = append(codes, code)
	}
	return len(f.spec.Features) + c.index, codes
}
