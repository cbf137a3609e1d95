package main

import (
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/windrowml/windrow/boost/kernel/_generate/emit"
)

func joinPairs() {
	emit.Routine("joinPairs", "dst, masks, pairs []byte")
	dst, masks, pairs := emit.Base("dst"), emit.Base("masks"), emit.Base("pairs")
	emit.Repeat("pairs", emit.Length("pairs"), emit.Stride, func() {
		for i := range emit.Stride {
			a, b := emit.Pair(masks, emit.At(pairs, i*emit.PairBytes))
			union := zmm.Load(a)
			VPORD(b, union, union)
			VMOVDQU32(union, vector(dst, i))
		}
		emit.Advance(pairs, emit.Stride*emit.PairBytes)
		emit.Advance(dst, emit.Stride*emit.MaskBytes)
	})
	emit.Finish()
}

func findLeaves() {
	emit.Routine("findLeaves", "numbers, masks, ruleOuts, windows []byte, rows int")
	numbers, masks, pairs, window := emit.Base("numbers"), emit.Base("masks"), emit.Base("ruleOuts"), emit.Base("windows")
	selectors := [3]reg.VecVirtual{everyDword(0x55555555), everyDword(0x33333333), everyDword(0x0f0f0f0f)}
	ones := everyDword(0xffffffff)
	emit.Repeat("windows", emit.Length("windows"), 1, func() {
		open, strides := zmm.Load(emit.Mask(masks, window, emit.WindowOpen)), emit.Field(window, emit.WindowStrides)
		planes := [8]reg.VecVirtual{zmm.Zero(), zmm.Zero(), zmm.Zero(), zmm.Zero(), zmm.Zero(), zmm.Zero(), zmm.Zero(), ZMM()}
		Comment("Rows that are not open start at the Gray code of 255, and stay there.")
		VPXORD(ones, open, planes[7])
		for count := 1; count <= 255; count++ {
			a, b := emit.Pair(masks, emit.At(pairs, (count-1)*emit.PairBytes))
			VPTERNLOGD(U8(target&(second|third)), b, zmm.Load(a), open)
			plane := planes[bits.TrailingZeros(uint(count))]
			VPXORD(open, plane, plane)
			if count%emit.Stride == 0 {
				CMPQ(strides, U8(count/emit.Stride))
				JEQ(LabelRef("counted"))
			}
		}
		Label("counted")
		VMOVDQU32(open, emit.At(masks, emit.CarryOffset))

		Comment("From Gray code to binary, then from a vector per bit to a byte per row.")
		for i := 6; i >= 0; i-- {
			VPXORD(planes[i+1], planes[i], planes[i])
		}
		transpose(planes, selectors)
		for i, v := range planes {
			VMOVDQU32(v, vector(numbers, i))
		}
		IMUL3Q(U32(emit.Stride*emit.PairBytes), strides, strides)
		ADDQ(strides, pairs)
		emit.Advance(numbers, emit.BlockRows)
		emit.Advance(window, emit.WindowBytes)
	})
	emit.Finish()
}

// transpose swaps bit j of vector i with bit i of vector j, within every byte.
func transpose(v [8]reg.VecVirtual, selectors [3]reg.VecVirtual) {
	for level, selector := range selectors {
		distance := 1 << level
		for i := range v {
			if i&distance != 0 {
				continue
			}
			low, high, down, up := v[i], v[i+distance], ZMM(), ZMM()
			VPSRLD(U8(distance), low, down)
			VPSLLD(U8(distance), high, up)
			VPTERNLOGD(U8(target&third|second&^third), selector, up, low)
			VPTERNLOGD(U8(second&third|target&^third), selector, down, high)
		}
	}
}
