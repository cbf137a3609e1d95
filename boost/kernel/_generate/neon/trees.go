package main

import (
	"fmt"
	"math/bits"

	"github.com/windrowml/windrow/boost/kernel/_generate/emit"
)

// Two quarters of a block are counted together: their 16 planes leave half the registers for the rest.
const together = 2

// nextUnion leaves count vectors of the union of the next pair in those from first on, and spoils as many after them.
func nextUnion(masks, pairs, a, b r, first v, count int) {
	op("LDPW.P", at(pairs, emit.PairBytes), fmt.Sprintf("(%v, %v)", a, b))
	toMask(masks, a)
	toMask(masks, b)
	load(a, first, count)
	load(b, first+v(count), count)
	for i := range v(count) {
		op("VORR", first+v(count)+i, first+i, first+i)
	}
}

func joinPairs() {
	f := begin("joinPairs", "dst", "masks", "pairs")
	dst, masks, pairs := f.base("dst"), f.base("masks"), f.base("pairs")
	repeat("pairs", f.length("pairs"), 1, func() {
		nextUnion(masks, pairs, f.register(), f.register(), 0, maskVectors)
		storeNext(0, maskVectors, dst)
	})
	op("RET")
}

// Quarter q has its planes in the vectors from 8q on.
const open, union, selectors, ones v = 16, 18, 22, 25

func findLeaves() {
	f := begin("findLeaves", "numbers", "masks", "ruleOuts", "windows", "rows")
	numbers, firstPair, window, a, b := f.base("numbers"), f.base("ruleOuts"), f.base("windows"), f.register(), f.register()
	for i, pattern := range []int{0x55, 0x33, 0x0f, 0xff} {
		op("VMOVI", pattern, selectors+v(i))
	}
	repeat("windows", f.length("windows"), 1, func() {
		masks, to, strides := f.base("masks"), f.clone(numbers), f.register()
		op("MOVWU", at(window, emit.WindowStrides), strides)
		repeat("halves", f.rows(), together*8*vectorBytes, func() {
			op("MOVWU", at(window, emit.WindowOpen), a)
			toMask(masks, a)
			load(a, open, together)
			countInGrayCode(masks, f.clone(firstPair), strides, a, b)
			op("ADD", emit.CarryOffset, masks, a)
			store(open, together, a)
			for quarter := range v(together) {
				toNumbers(8 * quarter)
				storeNext(8*quarter, 4, to)
				storeNext(8*quarter+4, 4, to)
			}
			op("ADD", together*vectorBytes, masks, masks)
		})
		op("ADD", fmt.Sprint(strides, "<<", bits.TrailingZeros(emit.Stride*emit.PairBytes)), firstPair, firstPair)
		op("ADD", emit.BlockRows, numbers, numbers)
		op("ADD", emit.WindowBytes, window, window)
	})
	op("RET")
}

// countInGrayCode counts the leading leaves that each row rules out. Rows that are not open start at
// the code of 255, and stay there.
func countInGrayCode(masks, pairs, strides, a, b r) {
	for quarter := range v(together) {
		zero(8*quarter, 7)
		op("VEOR", ones, open+quarter, 8*quarter+7)
	}
	for count := 1; count <= 255; count++ {
		nextUnion(masks, pairs, a, b, union, together)
		for quarter := range v(together) {
			plane := 8*quarter + v(bits.TrailingZeros(uint(count)))
			op("VAND", union+quarter, open+quarter, open+quarter)
			op("VEOR", open+quarter, plane, plane)
		}
		if count%emit.Stride == 0 {
			op("CMP", count/emit.Stride, strides)
			op("BEQ", "counted")
		}
	}
	label("counted")
}

// toNumbers goes from Gray code to binary, then from a vector per bit to a byte per row.
func toNumbers(planes v) {
	for i := planes + 6; i >= planes; i-- {
		op("VEOR", i+1, i, i)
	}
	const down, up = union, union + 1
	for level := range v(3) {
		distance := 1 << level
		for i := range 8 {
			if i&distance == 0 {
				low, high := planes+v(i), planes+v(i+distance)
				op("VUSHR", distance, low, down)
				op("VSHL", distance, high, up)
				op("VBIF", selectors+level, up, low)
				op("VBIT", selectors+level, down, high)
			}
		}
	}
}
