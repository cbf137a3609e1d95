package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/windrowml/windrow/boost/kernel/_generate/emit"
)

func narrow() {
	convert("narrow", emit.Single, emit.Double, func(from, to Mem) {
		v := XMM()
		VCVTPD2PSY(from, v)
		VMOVUPS(v, to)
	})
}

func widen() {
	convert("widen", emit.Double, emit.Single, func(from, to Mem) {
		v := YMM()
		VCVTPS2PD(from, v)
		VMOVUPD(v, to)
	})
}

func convert(name string, to, from emit.Width, four func(from, to Mem)) {
	emit.Routine(name, "dst []"+to.GoType+", src []"+from.GoType)
	dst, src := emit.Base("dst"), emit.Base("src")
	emit.Repeat("values", emit.Length("src"), 4, func() {
		four(emit.At(src, 0), emit.At(dst, 0))
		emit.Advance(src, 4*from.Bytes)
		emit.Advance(dst, 4*to.Bytes)
	})
	emit.Finish()
}

// comparePacked compares x with some vectors in memory, and packs the results to one vector. The
// packs work within each 128-bit lane, so they interleave the vectors.
func comparePacked(w emit.Width, predicate U8, x reg.VecVirtual, from Mem, vectors int) reg.VecVirtual {
	if vectors == 1 {
		v := YMM()
		w.Compare(predicate, from, x, v)
		return v
	}
	low := comparePacked(w, predicate, x, from, vectors/2)
	high := comparePacked(w, predicate, x, from.Offset(vectors/2*vectorBytes), vectors/2)
	if vectors == 2 || vectors == 4 && w.Bytes == 8 {
		VPACKSSDW(high, low, low)
	} else {
		VPACKSSWB(high, low, low)
	}
	return low
}

func compareAll(w emit.Width) {
	order := GLOBL("rowOrder"+w.Name, RODATA|NOPTR)
	if w.Bytes == 4 {
		for i, dword := range []uint32{0, 4, 1, 5, 2, 6, 3, 7} {
			DATA(4*i, U32(dword))
		}
	} else {
		for i := range 16 {
			word := uint16(i%8/2 + i%2*4)
			DATA(2*i, U16(2*word|(2*word+1)<<8))
		}
	}

	emit.Routine("compareAll"+w.Name, "rungs []byte, values, thresholds []"+w.GoType)
	rung, thresholds, rows := emit.Base("rungs"), emit.Base("thresholds"), emit.Length("values")
	last := emit.Base("values")
	LEAQ(Mem{Base: last, Index: rows, Scale: uint8(w.Bytes), Disp: -vectorBytes * w.Bytes}, last)
	restore := ymm.Load(order)
	emit.Repeat("thresholds", emit.Length("thresholds"), 1, func() {
		threshold, bits, values := YMM(), ymm.Zero(), emit.Copy(last)
		w.Broadcast(emit.At(thresholds, 0), threshold)
		Comment("Each vector of rows shifts its bit in, the last vector first.")
		emit.Repeat("rows", emit.Copy(rows), vectorBytes, func() {
			above := comparePacked(w, emit.LessOrNaN, threshold, emit.At(values, 0), w.Bytes)
			VPADDB(bits, bits, bits)
			VPSUBB(above, bits, bits)
			emit.Advance(values, -vectorBytes*w.Bytes)
		})
		if w.Bytes == 4 {
			VPERMD(bits, restore, bits)
		} else {
			VPERMQ(U8(0b11_01_10_00), bits, bits)
			VPSHUFB(restore, bits, bits)
		}
		VMOVDQU(bits, emit.At(rung, 0))
		emit.Advance(rung, emit.MaskBytes)
		emit.Advance(thresholds, w.Bytes)
	})
	emit.Finish()
}

func search(w emit.Width) {
	const bitsPerKey = 2
	emit.Search(w, func(value, node Mem) reg.GPVirtual {
		x, count := YMM(), GP64()
		w.Broadcast(value, x)
		VPMOVMSKB(comparePacked(w, emit.LessOrEqual, x, node, emit.NodeKeys/lanes(w)), count.As32())
		POPCNTL(count.As32(), count.As32())
		return count
	}, bitsPerKey)
}

func accumulate() {
	emit.Routine("accumulate", "rungs []byte")
	rung, unions := emit.Base("rungs"), []reg.VecVirtual{ymm.Zero(), ymm.Zero()}
	emit.Repeat("rungs", emit.Length("rungs"), 1, func() {
		for half, union := range unions {
			VPOR(emit.At(rung, half*vectorBytes), union, union)
			VMOVDQU(union, emit.At(rung, half*vectorBytes))
		}
		emit.Advance(rung, emit.MaskBytes)
	})
	emit.Finish()
}

func joinRanges() {
	emit.Routine("joinRanges", "masks, ranges []byte")
	masks, r, unions := emit.Base("masks"), emit.Base("ranges"), []reg.VecVirtual{ymm.Zero(), ymm.Zero()}
	emit.Repeat("ranges", emit.Length("ranges"), 1, func() {
		from, to, into, keep := emit.Mask(masks, r, emit.RangeFrom), emit.Mask(masks, r, emit.RangeTo), emit.Mask(masks, r, emit.RangeInto), YMM()
		VPBROADCASTD(emit.At(r, emit.RangeKeep), keep)
		for half, union := range unions {
			between := ymm.Load(to.Offset(half * vectorBytes))
			VPANDN(from.Offset(half*vectorBytes), between, between)
			VPAND(keep, union, union)
			VPOR(between, union, union)
			VMOVDQU(union, into.Offset(half*vectorBytes))
		}
		emit.Advance(r, emit.RangeBytes)
	})
	emit.Finish()
}
