package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Predicates of VCMPPS and VCMPPD. Only lessOrNaN holds when either side is NaN.
const (
	lessOrEqual = U8(0x12)
	lessOrNaN   = U8(0x19)
)

// nodeKeys is the number of thresholds in a node of the search tree.
const nodeKeys = 16

func narrow() {
	convert("narrow", single, double, func(from, to Mem) {
		v := XMM()
		VCVTPD2PSY(from, v)
		VMOVUPS(v, to)
	})
}

func widen() {
	convert("widen", double, single, func(from, to Mem) {
		v := YMM()
		VCVTPS2PD(from, v)
		VMOVUPD(v, to)
	})
}

func convert(name string, to, from width, four func(from, to Mem)) {
	routine(name, "dst []"+to.goType+", src []"+from.goType)
	dst, src := base("dst"), base("src")
	repeat("values", length("src"), 4, func() {
		four(at(src, 0), at(dst, 0))
		advance(src, 4*from.bytes)
		advance(dst, 4*to.bytes)
	})
	finish()
}

// comparePacked compares x with some vectors in memory, and packs the results to one vector. The
// packs work within each 128-bit lane, so they interleave the vectors.
func comparePacked(w width, predicate U8, x reg.VecVirtual, from Mem, vectors int) reg.VecVirtual {
	if vectors == 1 {
		v := YMM()
		w.compare(predicate, from, x, v)
		return v
	}
	low := comparePacked(w, predicate, x, from, vectors/2)
	high := comparePacked(w, predicate, x, from.Offset(vectors/2*vectorBytes), vectors/2)
	if vectors == 2 || vectors == 4 && w.bytes == 8 {
		VPACKSSDW(high, low, low)
	} else {
		VPACKSSWB(high, low, low)
	}
	return low
}

func compareAll(w width) {
	order := GLOBL("rowOrder"+w.name, RODATA|NOPTR)
	if w.bytes == 4 {
		for i, dword := range []uint32{0, 4, 1, 5, 2, 6, 3, 7} {
			DATA(4*i, U32(dword))
		}
	} else {
		for i := range 16 {
			word := uint16(i%8/2 + i%2*4)
			DATA(2*i, U16(2*word|(2*word+1)<<8))
		}
	}

	routine("compareAll"+w.name, "rungs []byte, values, thresholds []"+w.goType)
	rung, thresholds, rows := base("rungs"), base("thresholds"), length("values")
	last := base("values")
	LEAQ(Mem{Base: last, Index: rows, Scale: uint8(w.bytes), Disp: -vectorBytes * w.bytes}, last)
	restore := load(order)
	repeat("thresholds", length("thresholds"), 1, func() {
		threshold, bits, values := YMM(), zero(), clone(last)
		w.broadcast(at(thresholds, 0), threshold)
		Comment("Each vector of rows shifts its bit in, the last vector first.")
		repeat("rows", clone(rows), vectorBytes, func() {
			above := comparePacked(w, lessOrNaN, threshold, at(values, 0), w.bytes)
			VPADDB(bits, bits, bits)
			VPSUBB(above, bits, bits)
			advance(values, -vectorBytes*w.bytes)
		})
		if w.bytes == 4 {
			VPERMD(bits, restore, bits)
		} else {
			VPERMQ(U8(0b11_01_10_00), bits, bits)
			VPSHUFB(restore, bits, bits)
		}
		VMOVDQU(bits, at(rung, 0))
		advance(rung, maskBytes)
		advance(thresholds, w.bytes)
	})
	finish()
}

// search takes all rows through one level at a time. A row's steps depend on each other, so this
// keeps more rows in flight than finishing each in turn does.
func search(w width) {
	const together = 8
	routine("search"+w.name, "ranks []uint32, values, keys []"+w.goType+", levels []int")
	keys := base("keys")
	// A rank is kept as a Ref, 8 times the number of keys passed. step returns the next one.
	eachRow := func(label string, step func(x reg.VecVirtual, rank Mem) reg.GPVirtual) {
		ranks, values := base("ranks"), base("values")
		repeat(label, length("values"), together, func() {
			for i := range together {
				x := YMM()
				w.broadcast(at(values, i*w.bytes), x)
				MOVL(step(x, at(ranks, 4*i)).As32(), at(ranks, 4*i))
			}
			advance(values, together*w.bytes)
			advance(ranks, together*4)
		})
	}
	twicePassed := func(x reg.VecVirtual, node Mem) reg.GPVirtual {
		count := GP64()
		VPMOVMSKB(comparePacked(w, lessOrEqual, x, node, nodeKeys/w.lanes()), count.As32())
		POPCNTL(count.As32(), count.As32())
		return count
	}
	eachRow("root", func(x reg.VecVirtual, _ Mem) reg.GPVirtual {
		rank := twicePassed(x, at(keys, 0))
		SHLL(U8(2), rank.As32())
		return rank
	})
	level := base("levels")
	repeat("levels", length("levels"), 1, func() {
		ADDQ(at(level, 0), keys)
		advance(level, 8)
		eachRow("rows", func(x reg.VecVirtual, stored Mem) reg.GPVirtual {
			rank := field(stored.Base, stored.Disp)
			node := Mem{Base: keys, Index: rank, Scale: refScale}
			if w.bytes == 8 {
				node.Index = GP64()
				LEAQ(Mem{Base: rank, Index: rank, Scale: 1}, node.Index)
			}
			count := twicePassed(x, node)
			IMUL3Q(U32(nodeKeys+1), rank, rank)
			LEAQ(Mem{Base: rank, Index: count, Scale: 4}, rank)
			return rank
		})
	})
	finish()
}

func scatter() {
	routine("scatter", "rungs []byte, ranks []uint32")
	rungs, ranks, bit := base("rungs"), base("ranks"), GP32()
	MOVL(U32(1), bit)
	repeat("vectors", length("ranks"), vectorBytes, func() {
		for row := range vectorBytes {
			ORB(bit.As8(), mask(rungs, ranks, 4*row).Offset(row))
		}
		advance(ranks, 4*vectorBytes)
		ADDL(bit, bit)
	})
	finish()
}

func accumulate() {
	routine("accumulate", "rungs []byte")
	rung, unions := base("rungs"), []reg.VecVirtual{zero(), zero()}
	repeat("rungs", length("rungs"), 1, func() {
		for half, union := range unions {
			VPOR(at(rung, half*vectorBytes), union, union)
			VMOVDQU(union, at(rung, half*vectorBytes))
		}
		advance(rung, maskBytes)
	})
	finish()
}

func joinRanges() {
	const fromField, toField, intoField, keepField, size = 0, 4, 8, 12, 16
	routine("joinRanges", "masks, ranges []byte")
	masks, r, unions := base("masks"), base("ranges"), []reg.VecVirtual{zero(), zero()}
	repeat("ranges", length("ranges"), 1, func() {
		from, to, into, keep := mask(masks, r, fromField), mask(masks, r, toField), mask(masks, r, intoField), YMM()
		VPBROADCASTD(at(r, keepField), keep)
		for half, union := range unions {
			between := load(to.Offset(half * vectorBytes))
			VPANDN(from.Offset(half*vectorBytes), between, between)
			VPAND(keep, union, union)
			VPOR(between, union, union)
			VMOVDQU(union, into.Offset(half*vectorBytes))
		}
		advance(r, size)
	})
	finish()
}
