package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/windrowml/windrow/boost/kernel/_generate/emit"
)

// compare16 compares x with 16 numbers in memory.
func compare16(w emit.Width, predicate U8, x reg.Register, from Mem) reg.OpmaskVirtual {
	k := K()
	w.Compare(predicate, from, x, k)
	if w.Bytes == 8 {
		high := K()
		w.Compare(predicate, from.Offset(vectorBytes), x, high)
		KUNPCKBW(k, high, k)
	}
	return k
}

func compareAll(w emit.Width) {
	emit.Routine("compareAll"+w.Name, "rungs []byte, values, thresholds []"+w.GoType)
	rung, thresholds, rows, last := emit.Base("rungs"), emit.Base("thresholds"), emit.Length("values"), emit.Base("values")
	LEAQ(Mem{Base: last, Index: rows, Scale: uint8(w.Bytes), Disp: -vectorBytes * w.Bytes}, last)
	var lowBits [4]reg.VecVirtual
	for i := range lowBits {
		lowBits[i] = everyDword(1 << (8 * i))
	}
	emit.Repeat("thresholds", emit.Length("thresholds"), 1, func() {
		threshold, bits, values := ZMM(), zmm.Zero(), emit.Copy(last)
		w.Broadcast(emit.At(thresholds, 0), threshold)
		Comment("Each 64 rows shift their bit in, the last ones first.")
		emit.Repeat("rows", emit.Copy(rows), vectorBytes, func() {
			VPADDD(bits, bits, bits)
			for i, bit := range lowBits {
				VPORD(bit, bits, compare16(w, emit.LessOrNaN, threshold, emit.At(values, i*dwords*w.Bytes)), bits)
			}
			emit.Advance(values, -vectorBytes*w.Bytes)
		})
		VMOVDQU32(bits, vector(rung, 0))
		emit.Advance(rung, emit.MaskBytes)
		emit.Advance(thresholds, w.Bytes)
	})
	emit.Finish()
}

func search(w emit.Width) {
	emit.Search(w, func(value, node Mem) reg.GPVirtual {
		x, count := ZMM(), GP64()
		w.Broadcast(value, x)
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
	rung, union := emit.Base("rungs"), zmm.Zero()
	emit.Repeat("rungs", emit.Length("rungs"), 1, func() {
		VPORD(vector(rung, 0), union, union)
		VMOVDQU32(union, vector(rung, 0))
		emit.Advance(rung, emit.MaskBytes)
	})
	emit.Finish()
}

func joinRanges() {
	emit.Routine("joinRanges", "masks, ranges []byte")
	masks, r, union := emit.Base("masks"), emit.Base("ranges"), zmm.Zero()
	emit.Repeat("ranges", emit.Length("ranges"), 1, func() {
		between := zmm.Load(emit.Mask(masks, r, emit.RangeTo))
		VPANDND(emit.Mask(masks, r, emit.RangeFrom), between, between)
		VPTERNLOGD_BCST(U8(target&third|second), emit.At(r, emit.RangeKeep), between, union)
		VMOVDQU32(union, emit.Mask(masks, r, emit.RangeInto))
		emit.Advance(r, emit.RangeBytes)
	})
	emit.Finish()
}
