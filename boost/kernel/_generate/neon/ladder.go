package main

import (
	"fmt"

	"github.com/windrowml/windrow/boost/kernel/_generate/emit"
)

const maskVectors = emit.MaskBytes / vectorBytes

func narrow() {
	convert("narrow", 2, 1, func() {
		encoded("FCVTN", 0x0e616800, 0, 0, 2)
		encoded("FCVTN2", 0x4e616800, 0, 1, 2)
	})
}

func widen() {
	convert("widen", 1, 2, func() {
		encoded("FCVTL", 0x0e617800, 0, 0, 2)
		encoded("FCVTL2", 0x4e617800, 0, 0, 3)
	})
}

// convert has four turn four numbers in the vectors from 0 on into those from 2 on.
func convert(name string, from, to int, four func()) {
	f := begin(name, "dst", "src")
	dst, src := f.base("dst"), f.base("src")
	repeat("values", f.length("src"), 4, func() {
		loadNext(src, 0, from)
		four()
		storeNext(2, to, dst)
	})
	op("RET")
}

// pack halves count vectors of comparisons, from 0 on, until vector 0 has a byte for each.
func pack(count int) {
	for ; count > 1; count /= 2 {
		for i := range v(count / 2) {
			op("VUZP1", 2*i+1, 2*i, i)
		}
	}
}

func compareAll(w width) {
	const threshold, notAbove, ones v = 16, 17, 18
	f := begin("compareAll"+w.name, "rungs", "values", "thresholds")
	rung, thresholds, rows, last := f.base("rungs"), f.base("thresholds"), f.length("values"), f.base("values")
	op("ADD", fmt.Sprint(rows, "<<", 1+w.bytes/4), last, last)
	op("SUB", vectorBytes*w.bytes, last, last)
	op("VMOVI", 0xff, ones)
	repeat("thresholds", f.length("thresholds"), 1, func() {
		values := f.clone(last)
		op("VLD1R.P", at(thresholds, w.bytes), "["+threshold.as(w.lanes)+"]")
		zero(notAbove, 1)
		// Each vector of rows shifts its bit in, the last vector first.
		repeat("rows", f.clone(rows), vectorBytes, func() {
			loadNext(values, 0, w.bytes)
			for i := range v(w.bytes) {
				w.atLeast(i, threshold, i)
			}
			pack(w.bytes)
			op("VADD", notAbove, notAbove, notAbove)
			op("VSUB", v(0), notAbove, notAbove)
			op("SUB", 2*vectorBytes*w.bytes, values, values)
		})
		op("VEOR", ones, notAbove, notAbove)
		store(notAbove, 1, rung)
		op("ADD", emit.MaskBytes, rung, rung)
	})
	op("RET")
}

// search takes all rows through one level at a time, so that no row waits for its own last step.
func search(w width) {
	const x v = 16
	f := begin("search"+w.name, "ranks", "values", "keys", "levels")
	keys, level, rank, node, count := f.base("keys"), f.base("levels"), f.register(), f.register(), f.register()
	// A rank is kept as a Ref, 8 times the number of keys passed.
	eachRow := func(name string, loadRank func(ranks r)) {
		ranks, values := f.base("ranks"), f.base("values")
		repeat(name, f.length("values"), 1, func() {
			loadRank(ranks)
			op("ADD", fmt.Sprint(rank, "<<", 2+w.bytes/4), keys, node)
			op("VLD1R.P", at(values, w.bytes), "["+x.as(w.lanes)+"]")
			loadNext(node, 0, w.bytes)
			for i := range v(w.bytes) {
				w.atLeast(x, i, i)
			}
			pack(w.bytes)
			op("VADDV", v(0), "V0")
			op("VMOV", v(0).as("B[0]"), count)
			op("ADD", fmt.Sprint(rank, "<<4"), rank, rank)
			op("SUB", fmt.Sprint(count, ".SXTB<<3"), rank, rank)
			op("MOVWU.P", rank, at(ranks, 4))
		})
	}
	eachRow("root", func(r) { op("MOVD", "ZR", rank) })
	repeat("levels", f.length("levels"), 1, func() {
		op("MOVD.P", at(level, 8), count)
		op("ADD", count, keys, keys)
		eachRow("rows", func(ranks r) { op("MOVWU", at(ranks, 0), rank) })
	})
	op("RET")
}

func scatter() {
	f := begin("scatter", "rungs", "ranks")
	rungs, ranks, bit, mask, bits := f.base("rungs"), f.base("ranks"), f.register(), f.register(), f.register()
	op("MOVD", 1, bit)
	repeat("vectors", f.length("ranks"), vectorBytes, func() {
		for row := range vectorBytes {
			op("MOVWU.P", at(ranks, 4), mask)
			toMask(rungs, mask)
			op("MOVBU", at(mask, row), bits)
			op("ORR", bit, bits, bits)
			op("MOVB", bits, at(mask, row))
		}
		op("ADD", bit, bit, bit)
	})
	op("RET")
}

func accumulate() {
	const rung, union v = 0, 4
	f := begin("accumulate", "rungs")
	rungs := f.base("rungs")
	zero(union, maskVectors)
	repeat("rungs", f.length("rungs"), 1, func() {
		load(rungs, rung, maskVectors)
		for i := range v(maskVectors) {
			op("VORR", rung+i, union+i, union+i)
		}
		storeNext(union, maskVectors, rungs)
	})
	op("RET")
}

func joinRanges() {
	const from, to, union, keep v = 0, 4, 8, 12
	f := begin("joinRanges", "masks", "ranges")
	masks, record, mask := f.base("masks"), f.base("ranges"), f.register()
	address := func(field int) r {
		op("MOVWU", at(record, field), mask)
		toMask(masks, mask)
		return mask
	}
	zero(union, maskVectors)
	repeat("ranges", f.length("ranges"), 1, func() {
		load(address(emit.RangeFrom), from, maskVectors)
		load(address(emit.RangeTo), to, maskVectors)
		op("MOVWU", at(record, emit.RangeKeep), mask)
		op("VDUP", mask, keep.as("S4"))
		for i := range v(maskVectors) {
			andNot(to+i, from+i, from+i)
			op("VAND", keep, union+i, union+i)
			op("VORR", from+i, union+i, union+i)
		}
		store(union, maskVectors, address(emit.RangeInto))
		op("ADD", emit.RangeBytes, record, record)
	})
	op("RET")
}
