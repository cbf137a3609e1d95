package main

import (
	"fmt"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/windrowml/windrow/boost/kernel/_generate/emit"
)

// unions returns one or both halves of the union that a plan.Pair stands for.
func unions(masks reg.Register, pair Mem, halves int) []reg.VecVirtual {
	a, b := emit.Pair(masks, pair)
	out := make([]reg.VecVirtual, halves)
	for half := range out {
		out[half] = ymm.Load(a.Offset(half * vectorBytes))
		VPOR(b.Offset(half*vectorBytes), out[half], out[half])
	}
	return out
}

func joinPairs() {
	emit.Routine("joinPairs", "dst, masks, pairs []byte")
	dst, masks, pairs := emit.Base("dst"), emit.Base("masks"), emit.Base("pairs")
	emit.Repeat("pairs", emit.Length("pairs"), emit.Stride, func() {
		for i := range emit.Stride {
			for half, v := range unions(masks, emit.At(pairs, i*emit.PairBytes), 2) {
				VMOVDQU(v, emit.At(dst, i*emit.MaskBytes+half*vectorBytes))
			}
		}
		emit.Advance(pairs, emit.Stride*emit.PairBytes)
		emit.Advance(dst, emit.Stride*emit.MaskBytes)
	})
	emit.Finish()
}

func findLeaves() {
	emit.Routine("findLeaves", "numbers, masks, ruleOuts, windows []byte, rows int")
	numbers, pairs, window := emit.Base("numbers"), emit.Base("ruleOuts"), emit.Base("windows")
	selectors := newSelectors()
	ones := everyByte(0xff)
	emit.Repeat("windows", emit.Length("windows"), 1, func() {
		masks, out, strides := emit.Base("masks"), emit.Copy(numbers), emit.Field(window, emit.WindowStrides)
		emit.Repeat("halves", emit.Integer("rows"), emit.BlockRows/2, func() {
			open := ymm.Load(emit.Mask(masks, window, emit.WindowOpen))
			var planes [8]reg.VecVirtual
			for i := range 7 {
				planes[i] = ymm.Zero()
			}
			Comment("Rows that are not open start at the Gray code of 255, and stay there.")
			planes[7] = YMM()
			VPXOR(ones, open, planes[7])
			countInGrayCode(planes, open, masks, pairs, strides)
			VMOVDQU(open, emit.At(masks, emit.CarryOffset))

			Comment("From Gray code to binary, then from a vector per bit to a byte per row.")
			for i := 6; i >= 0; i-- {
				VPXOR(planes[i+1], planes[i], planes[i])
			}
			transpose(planes, selectors)
			for i, v := range planes {
				VMOVDQU(v, emit.At(out, i*vectorBytes))
			}
			emit.Advance(masks, vectorBytes)
			emit.Advance(out, emit.BlockRows/2)
		})
		IMUL3Q(U32(emit.Stride*emit.PairBytes), strides, strides)
		ADDQ(strides, pairs)
		emit.Advance(numbers, emit.BlockRows)
		emit.Advance(window, emit.WindowBytes)
	})
	emit.Finish()
}

// countInGrayCode counts the leading leaves that each row rules out. A step in Gray code flips one
// bit, so a leaf costs the same however wide the counter is.
func countInGrayCode(planes [8]reg.VecVirtual, open reg.VecVirtual, masks, pairs, strides reg.Register) {
	for count := 1; count <= 255; count++ {
		plane := planes[bits.TrailingZeros(uint(count))]
		VPAND(unions(masks, emit.At(pairs, (count-1)*emit.PairBytes), 1)[0], open, open)
		VPXOR(open, plane, plane)
		if count%emit.Stride == 0 {
			CMPQ(strides, U8(count/emit.Stride))
			JEQ(LabelRef("counted"))
		}
	}
	Label("counted")
}

func readLevels() {
	const levelsBytes = 8 * 4
	emit.Routine("readLevels", "numbers, masks, levels []byte, rows int")
	numbers, levels, selectors := emit.Base("numbers"), emit.Base("levels"), newSelectors()
	emit.Repeat("trees", emit.Length("levels"), 1, func() {
		masks, out := emit.Base("masks"), emit.Copy(numbers)
		emit.Repeat("halves", emit.Integer("rows"), emit.BlockRows/2, func() {
			var planes [8]reg.VecVirtual
			for i := range planes {
				planes[i] = ymm.Load(emit.Mask(masks, levels, 4*i))
			}
			transpose(planes, selectors)
			for i, v := range planes {
				VMOVDQU(v, emit.At(out, i*vectorBytes))
			}
			emit.Advance(masks, vectorBytes)
			emit.Advance(out, emit.BlockRows/2)
		})
		emit.Advance(numbers, emit.BlockRows)
		emit.Advance(levels, levelsBytes)
	})
	emit.Finish()
}

func newSelectors() [3]reg.VecVirtual {
	return [3]reg.VecVirtual{everyByte(0x55), everyByte(0x33), everyByte(0x0f)}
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
