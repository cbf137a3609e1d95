package main

import (
	"fmt"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	carryOffset = 2 * maskBytes // of plan.Carry
	pairBytes   = 8
)

// unions returns one or both halves of the union that a plan.Pair stands for.
func unions(masks reg.Register, pair Mem, halves int) []reg.VecVirtual {
	// One load brings both Refs, as loads are what these loops run out of.
	a, b := GP64(), GP64()
	MOVQ(pair, b)
	MOVL(b.As32(), a.As32())
	SHRQ(U8(32), b)
	out := make([]reg.VecVirtual, halves)
	for half := range out {
		out[half] = load(Mem{Base: masks, Index: a, Scale: refScale, Disp: half * vectorBytes})
		VPOR(Mem{Base: masks, Index: b, Scale: refScale, Disp: half * vectorBytes}, out[half], out[half])
	}
	return out
}

func joinPairs() {
	routine("joinPairs", "dst, masks, pairs []byte")
	dst, masks, pairs := base("dst"), base("masks"), base("pairs")
	repeat("pairs", length("pairs"), stride, func() {
		for i := range stride {
			for half, v := range unions(masks, at(pairs, i*pairBytes), 2) {
				VMOVDQU(v, at(dst, i*maskBytes+half*vectorBytes))
			}
		}
		advance(pairs, stride*pairBytes)
		advance(dst, stride*maskBytes)
	})
	finish()
}

func findLeaves() {
	const openField, stridesField, size = 0, 4, 8
	routine("findLeaves", "numbers, masks, ruleOuts, windows []byte, rows int")
	numbers, pairs, window := base("numbers"), base("ruleOuts"), base("windows")
	selectors := [3]reg.VecVirtual{everyByte(0x55), everyByte(0x33), everyByte(0x0f)}
	ones := everyByte(0xff)
	repeat("windows", length("windows"), 1, func() {
		masks, out, strides := base("masks"), clone(numbers), field(window, stridesField)
		repeat("halves", integer("rows"), blockRows/2, func() {
			open := load(mask(masks, window, openField))
			var planes [8]reg.VecVirtual
			for i := range 7 {
				planes[i] = zero()
			}
			Comment("Rows that are not open start at the Gray code of 255, and stay there.")
			planes[7] = YMM()
			VPXOR(ones, open, planes[7])
			countInGrayCode(planes, open, masks, pairs, strides)
			VMOVDQU(open, at(masks, carryOffset))

			Comment("From Gray code to binary, then from a vector per bit to a byte per row.")
			for i := 6; i >= 0; i-- {
				VPXOR(planes[i+1], planes[i], planes[i])
			}
			transpose(planes, selectors)
			for i, v := range planes {
				VMOVDQU(v, at(out, i*vectorBytes))
			}
			advance(masks, vectorBytes)
			advance(out, blockRows/2)
		})
		IMUL3Q(U32(stride*pairBytes), strides, strides)
		ADDQ(strides, pairs)
		advance(numbers, blockRows)
		advance(window, size)
	})
	finish()
}

// countInGrayCode counts the leading leaves that each row rules out. A step in Gray code flips one
// bit, so a leaf costs the same however wide the counter is.
func countInGrayCode(planes [8]reg.VecVirtual, open reg.VecVirtual, masks, pairs, strides reg.Register) {
	for count := 1; count <= 255; count++ {
		plane := planes[bits.TrailingZeros(uint(count))]
		VPAND(unions(masks, at(pairs, (count-1)*pairBytes), 1)[0], open, open)
		VPXOR(open, plane, plane)
		if count%stride == 0 {
			CMPQ(strides, U8(count/stride))
			JEQ(LabelRef("counted"))
		}
	}
	Label("counted")
}

// transpose swaps bit j of vector i with bit i of vector j, within every byte.
func transpose(v [8]reg.VecVirtual, selectors [3]reg.VecVirtual) {
	for level := 2; level >= 0; level-- {
		distance := 1 << level
		Comment(fmt.Sprintf("Swap bits %d apart.", distance))
		for i := range v {
			if i&distance != 0 {
				continue
			}
			low, high, change := v[i], v[i+distance], YMM()
			VPSRLW(U8(distance), low, change)
			VPXOR(high, change, change)
			VPAND(selectors[level], change, change)
			VPXOR(change, high, high)
			VPSLLW(U8(distance), change, change)
			VPXOR(change, low, low)
		}
	}
}
