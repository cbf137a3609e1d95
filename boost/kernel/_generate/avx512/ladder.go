package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/windrowml/windrow/boost/kernel/_generate/emit"
)

// compare16 compares x with 16 numbers in memory.
func compare16(w width, predicate U8, x reg.Register, from Mem) reg.OpmaskVirtual {
	k := K()
	w.compare(predicate, from, x, k)
	if w.bytes == 8 {
		high := K()
		w.compare(predicate, from.Offset(vectorBytes), x, high)
		KUNPCKBW(k, high, k)
	}
	return k
}

func compareAll(w width) {
	emit.Routine("compareAll"+w.name, "rungs []byte, values, thresholds []"+w.goType)
	rung, thresholds, rows, last := emit.Base("rungs"), emit.Base("thresholds"), emit.Length("values"), emit.Base("values")
	LEAQ(Mem{Base: last, Index: rows, Scale: uint8(w.bytes), Disp: -vectorBytes * w.bytes}, last)
	var lowBits [4]reg.VecVirtual
	for i := range lowBits {
		lowBits[i] = everyDword(1 << (8 * i))
	}
	emit.Repeat("thresholds", emit.Length("thresholds"), 1, func() {
		threshold, bits, values := ZMM(), zero(), emit.Copy(last)
		w.broadcast(emit.At(thresholds, 0), threshold)
		Comment("Each 64 rows shift their bit in, the last ones first.")
		emit.Repeat("rows", emit.Copy(rows), vectorBytes, func() {
			VPADDD(bits, bits, bits)
			for i, bit := range lowBits {
				VPORD(bit, bits, compare16(w, emit.LessOrNaN, threshold, emit.At(values, i*dwords*w.bytes)), bits)
			}
			emit.Advance(values, -vectorBytes*w.bytes)
		})
		VMOVDQU32(bits, vector(rung, 0))
		emit.Advance(rung, emit.MaskBytes)
		emit.Advance(thresholds, w.bytes)
	})
	emit.Finish()
}

func search(w width) {
	emit.Search("search"+w.name, w.goType, w.bytes, func(value, node Mem) reg.GPVirtual {
		x, count := ZMM(), GP64()
		w.broadcast(value, x)
		KMOVW(compare16(w, emit.LessOrEqual, x, node), count.As32())
		POPCNTL(count.As32(), count.As32())
		return count
	}, 1)
}

func scatter() {
	emit.Scatter(vectorBytes, func(row int) int { return row%dwords*4 + row/dwords })
}

func accumulate() {
	emit.Routine("accumulate", "rungs []byte")
	rung, union := emit.Base("rungs"), zero()
	emit.Repeat("rungs", emit.Length("rungs"), 1, func() {
		VPORD(vector(rung, 0), union, union)
		VMOVDQU32(union, vector(rung, 0))
		emit.Advance(rung, emit.MaskBytes)
	})
	emit.Finish()
}

func joinRanges() {
	emit.Routine("joinRanges", "masks, ranges []byte")
	masks, r, union := emit.Base("masks"), emit.Base("ranges"), zero()
	emit.Repeat("ranges", emit.Length("ranges"), 1, func() {
		between := load(emit.Mask(masks, r, emit.RangeTo))
		VPANDND(emit.Mask(masks, r, emit.RangeFrom), between, between)
		VPTERNLOGD_BCST(U8(target&third|second), emit.At(r, emit.RangeKeep), between, union)
		VMOVDQU32(union, emit.Mask(masks, r, emit.RangeInto))
		emit.Advance(r, emit.RangeBytes)
	})
	emit.Finish()
}
