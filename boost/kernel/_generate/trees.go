package main

import (
	"fmt"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The places of plan.Carry and plan.Work, in bytes.
const carryOffset, workOffset = 2 * maskBytes, stride * maskBytes

func ruleOut(name string, halves int) {
	const size = 8
	routine(name, "masks, ruleOuts []byte")
	masks, r, work := base("masks"), base("ruleOuts"), GP64()
	LEAQ(at(masks, workOffset), work)
	repeat("leaves", length("ruleOuts"), stride, func() {
		for i := range stride {
			Comment("One load brings both Refs, as loads are what this loop runs out of.")
			split, outer := GP64(), GP64()
			MOVQ(at(r, i*size), outer)
			MOVL(outer.As32(), split.As32())
			SHRQ(U8(32), outer)
			for half := range halves {
				v := load(Mem{Base: masks, Index: split, Scale: refScale, Disp: half * vectorBytes})
				VPOR(Mem{Base: masks, Index: outer, Scale: refScale, Disp: half * vectorBytes}, v, v)
				VMOVDQU(v, at(work, i*maskBytes+half*vectorBytes))
			}
		}
		advance(r, stride*size)
		advance(work, stride*maskBytes)
	})
	finish()
}

func findLeaves() {
	const firstField, openField, stridesField, size = 0, 4, 8, 12
	routine("findLeaves", "numbers, masks, windows []byte, rows int")
	numbers, window := base("numbers"), base("windows")
	selectors := [3]reg.VecVirtual{everyByte(0x55), everyByte(0x33), everyByte(0x0f)}
	ones := everyByte(0xff)
	repeat("windows", length("windows"), 1, func() {
		masks, out, strides := base("masks"), clone(numbers), field(window, stridesField)
		repeat("halves", integer("rows"), blockRows/2, func() {
			first := GP64()
			LEAQ(mask(masks, window, firstField), first)
			open := load(mask(masks, window, openField))
			var planes [8]reg.VecVirtual
			for i := range 7 {
				planes[i] = zero()
			}
			Comment("Rows that are not open start at the Gray code of 255, and stay there.")
			planes[7] = YMM()
			VPXOR(ones, open, planes[7])
			countInGrayCode(planes, open, first, strides)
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
		advance(numbers, blockRows)
		advance(window, size)
	})
	finish()
}

// countInGrayCode counts the leading leaves that each row rules out. A step in Gray code flips one
// bit, so a leaf costs two operations however wide the counter is.
func countInGrayCode(planes [8]reg.VecVirtual, open reg.VecVirtual, first, strides reg.Register) {
	for count := 1; count <= 255; count++ {
		plane := planes[bits.TrailingZeros(uint(count))]
		VPAND(at(first, (1-count)*maskBytes), open, open)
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
