// Command generate writes the assembly of package hist, whose loops_amd64.go documents each routine.
package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These repeat sizes of package hist, which this module does not import.
const (
	passFeatures = 8
	lookAhead    = 24
	sumBytes     = 16
	entryBytes   = 24
)

func main() {
	ConstraintExpr("!noasm")
	addPass(1)
	addPass(2)
	separate(1, MOVBLZX)
	separate(2, MOVWLZX)
	skipFours()
	subtractPairs()
	fixEntries()
	addFixed()
	Generate()
}

// addPass has a loop for each number of features, which keeps each feature's slots in a register.
// That leaves none for the other arguments, which are read from the frame. A row's
// codes are loaded a turn early, so that the address of every store is known well in time.
func addPass(codeBytes int) {
	TEXT(fmt.Sprint("addPass", 8*codeBytes), NOSPLIT,
		fmt.Sprintf("func(dst []byte, starts []int, codes []uint%d, stride, reach int, entries []byte)", 8*codeBytes))
	end, stride, reach, codes := AllocLocal(8), AllocLocal(8), AllocLocal(8), AllocLocal(8)
	entry, count := Load(Param("entries").Base(), GP64()), Load(Param("entries").Len(), GP64())
	IMUL3Q(U32(entryBytes), count, count)
	ADDQ(entry, count)
	MOVQ(count, end)
	inBytes := func(parameter string, dst Mem) {
		IMUL3Q(U32(codeBytes), Load(Param(parameter), count), count)
		MOVQ(count, dst)
	}
	inBytes("stride", stride)
	inBytes("reach", reach)
	MOVQ(Load(Param("codes").Base(), count), codes)

	rowOf := func(ahead int) reg.Register {
		row := GP64()
		MOVQ(Mem{Base: entry, Disp: ahead*entryBytes + sumBytes}, row)
		IMULQ(stride, row)
		ADDQ(codes, row)
		return row
	}
	var slots []reg.Register
	for features := 1; features <= passFeatures; features++ {
		first := GP64()
		MOVQ(Mem{Base: Load(Param("starts").Base(), GP64()), Disp: 8 * len(slots)}, first)
		SHLQ(U8(4), first)
		ADDQ(Load(Param("dst").Base(), GP64()), first)
		slots = append(slots, first)
		loop, more := fmt.Sprint("loop", features), fmt.Sprint("over", features)
		if features < passFeatures {
			CMPQ(Load(Param("starts").Len(), GP64()), I8(features))
			JNE(LabelRef(more))
		}

		var next, words []reg.GPVirtual
		for range (features*codeBytes + 7) / 8 {
			next, words = append(next, GP64()), append(words, GP64())
		}
		loadCodes := func(ahead int) {
			row := rowOf(ahead)
			for i, word := range next {
				MOVQ(Mem{Base: row, Disp: 8 * i}, word)
			}
		}
		loadCodes(0)
		Label(loop)
		coming := rowOf(lookAhead)
		PREFETCHT0(Mem{Base: coming})
		ADDQ(reach, coming)
		PREFETCHT0(Mem{Base: coming})
		for i := range words {
			MOVQ(next[i], words[i])
		}
		loadCodes(1)
		sum := XMM()
		VMOVDQU(Mem{Base: entry}, sum)
		for i, first := range slots {
			twice, total, bit := GP64(), XMM(), 8*codeBytes*i
			RORXQ(U8((bit+63)%64), words[bit/64], twice)
			ANDL(U32(2<<(8*codeBytes)-2), twice.As32())
			slot := Mem{Base: first, Index: twice, Scale: sumBytes / 2}
			VPADDQ(slot, sum, total)
			VMOVDQU(total, slot)
		}
		ADDQ(I8(entryBytes), entry)
		CMPQ(entry, end)
		JB(LabelRef(loop))
		RET()
		if features < passFeatures {
			Label(more)
		}
	}
}

// fixEach runs a step on each row and its pair in fixed point. A whole float64 plus 1.5 × 2^52 has the integer in its bits.
func fixEach(step func(row reg.Register, sum reg.VecVirtual)) {
	const towardZero, up = U8(11), U8(10)
	rows, count := Load(Param("rows").Base(), GP64()), Load(Param("rows").Len(), GP64())
	pairs, scale, bias, bits := Load(Param("pairs").Base(), GP64()), XMM(), XMM(), GP64()
	VMOVUPD(Mem{Base: Load(Param("scale"), GP64())}, scale)
	MOVQ(U64(math.Float64bits(3<<51)), bits)
	VMOVQ(bits, bias)
	VPBROADCASTQ(bias, bias)

	Label("loop")
	row, sum, hess := GP64(), XMM(), XMM()
	MOVL(Mem{Base: rows}, row.As32())
	VCVTPS2PD(Mem{Base: pairs, Index: row, Scale: 8}, sum)
	VMULPD(scale, sum, sum)
	VROUNDPD(up, sum, hess)
	VROUNDPD(towardZero, sum, sum)
	VBLENDPD(U8(2), hess, sum, sum)
	VADDPD(bias, sum, sum)
	VPSUBQ(bias, sum, sum)
	step(row, sum)
	ADDQ(I8(4), rows)
	DECQ(count)
	JG(LabelRef("loop"))
}

func fixEntries() {
	TEXT("fixEntries", NOSPLIT, "func(dst []byte, rows []int32, pairs []byte, scale *byte)")
	dst := Load(Param("dst").Base(), GP64())
	fixEach(func(row reg.Register, sum reg.VecVirtual) {
		VMOVDQU(sum, Mem{Base: dst})
		MOVQ(row, Mem{Base: dst, Disp: sumBytes})
		ADDQ(I8(entryBytes), dst)
	})
	RET()
}

func addFixed() {
	TEXT("addFixed", NOSPLIT, "func(total *byte, rows []int32, pairs []byte, scale *byte)")
	dst, total := Mem{Base: Load(Param("total"), GP64())}, XMM()
	VMOVDQU(dst, total)
	fixEach(func(_ reg.Register, sum reg.VecVirtual) { VPADDQ(sum, total, total) })
	VMOVDQU(total, dst)
	RET()
}

func subtractPairs() {
	TEXT("subtractPairs", NOSPLIT, "func(dst, src []byte)")
	dst, src := Load(Param("dst").Base(), GP64()), Load(Param("src").Base(), GP64())
	count, offset, pair := Load(Param("dst").Len(), GP64()), GP64(), YMM()
	XORL(offset.As32(), offset.As32())
	Label("loop")
	VMOVDQU(Mem{Base: dst, Index: offset, Scale: 1}, pair)
	VPSUBQ(Mem{Base: src, Index: offset, Scale: 1}, pair, pair)
	VMOVDQU(pair, Mem{Base: dst, Index: offset, Scale: 1})
	ADDQ(I8(2*sumBytes), offset)
	SUBQ(I8(2), count)
	JG(LabelRef("loop"))
	VZEROUPPER()
	RET()
}

// separate gathers the sides of eight rows in a mask, and packs each side's rows by a permutation.
func separate(codeBytes int, loadCode func(from, to Op)) {
	TEXT(fmt.Sprint("separate", 8*codeBytes), NOSPLIT,
		fmt.Sprintf("func(rows, spare []int32, codes []uint%d, first int, sides []uint8, packings *byte) int", 8*codeBytes))
	from, count := Load(Param("rows").Base(), GP64()), Load(Param("rows").Len(), GP64())
	left, spare, right := Load(Param("rows").Base(), GP64()), Load(Param("spare").Base(), GP64()), GP64()
	codes, first := Load(Param("codes").Base(), GP64()), Load(Param("first"), GP64())
	sides, packings := Load(Param("sides").Base(), GP64()), Load(Param("packings"), GP64())
	for range codeBytes {
		SUBQ(first, codes)
	}
	XORL(right.As32(), right.As32())

	Label("loop")
	mask, rows := GP64(), YMM()
	XORL(mask.As32(), mask.As32())
	for i := 7; i >= 0; i-- {
		x := GP64()
		MOVL(Mem{Base: from, Disp: 4 * i}, x.As32())
		loadCode(Mem{Base: codes, Index: x, Scale: uint8(codeBytes)}, x.As32())
		MOVBLZX(Mem{Base: sides, Index: x, Scale: 1}, x.As32())
		LEAQ(Mem{Base: x, Index: mask, Scale: 2}, mask)
	}
	VMOVDQU(Mem{Base: from}, rows)
	pack := func(dst Mem) reg.Register {
		packed, packedRows := YMM(), GP64()
		VPMOVZXBD(Mem{Base: packings, Index: mask, Scale: 8}, packed)
		VPERMD(rows, packed, packed)
		VMOVDQU(packed, dst)
		POPCNTQ(mask, packedRows)
		return packedRows
	}
	ADDQ(pack(Mem{Base: spare, Index: right, Scale: 4}), right)
	XORL(U32(0xff), mask.As32())
	LEAQ(Mem{Base: left, Index: pack(Mem{Base: left}), Scale: 4}, left)
	ADDQ(I8(32), from)
	SUBQ(I8(8), count)
	JG(LabelRef("loop"))
	Store(right, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

// apply returns a new vector that holds the result of an instruction.
func apply(instruction func(...Op), operands ...Op) reg.VecVirtual {
	result := YMM()
	instruction(append(operands, result)...)
	return result
}

// skipFours keeps the running sums with the bits of 1.5 × 2^52 added. Read as a float64, each is
// then that number plus the sum.
func skipFours() {
	TEXT("skipFours", NOSPLIT, "func(s, from *byte, step, fours int, side *byte) int")
	s, from, side := Load(Param("s"), GP64()), Load(Param("from"), GP64()), Load(Param("side"), GP64())
	step, fours, skipped := Load(Param("step"), GP64()), Load(Param("fours"), GP64()), GP64()
	field := func(i int) reg.VecVirtual {
		v := YMM()
		VBROADCASTSD(Mem{Base: s, Disp: 8 * i}, v)
		return v
	}
	grad, hess, lambda, leastHess, bar := field(0), field(1), field(2), field(3), field(4)
	bias, running, bits := YMM(), YMM(), GP64()
	MOVQ(U64(math.Float64bits(3<<51)), bits)
	VMOVQ(bits, bias.AsX())
	VPBROADCASTQ(bias.AsX(), bias)
	VBROADCASTI128(Mem{Base: side}, running)
	VPADDQ(bias, running, running)
	SHLQ(U8(4), step)
	XORL(skipped.As32(), skipped.As32())

	Label("loop")
	// even has sums 0 and 2, and odd has 1 and 3.
	even, odd, third := YMM(), YMM(), GP64()
	LEAQ(Mem{Base: from, Index: step, Scale: 2}, third)
	VMOVDQU(Mem{Base: from}, even.AsX())
	VINSERTI128(U8(1), Mem{Base: third}, even, even)
	VMOVDQU(Mem{Base: from, Index: step, Scale: 1}, odd.AsX())
	VINSERTI128(U8(1), Mem{Base: third, Index: step, Scale: 1}, odd, odd)
	pairs, carried, swapped := apply(VPADDQ, even, odd), YMM(), YMM()
	VPERM2I128(U8(0x08), pairs, pairs, carried)
	VPERM2I128(U8(0x01), pairs, pairs, swapped)
	four, before := apply(VPADDQ, pairs, swapped), apply(VPADDQ, carried, running)
	// A hessian that is not 0 gives a sign bit when it is negated.
	filled := apply(VPSUBQ, apply(VPUNPCKHQDQ, odd, even), apply(VXORPD, bias, bias))
	even, odd = apply(VPADDQ, before, even), apply(VPADDQ, before, pairs)

	const atLeast = U8(0x1d)
	g, h := apply(VSUBPD, bias, apply(VPUNPCKLQDQ, odd, even)), apply(VSUBPD, bias, apply(VPUNPCKHQDQ, odd, even))
	otherG, otherH := apply(VSUBPD, g, grad), apply(VSUBPD, h, hess)
	allowed := apply(VANDPD, filled, apply(VCMPPD, atLeast, leastHess, apply(VMINPD, h, otherH)))
	a, b := apply(VADDPD, lambda, h), apply(VADDPD, lambda, otherH)
	scores := apply(VADDPD, apply(VMULPD, b, apply(VMULPD, g, g)), apply(VMULPD, a, apply(VMULPD, otherG, otherG)))
	VTESTPD(allowed, apply(VCMPPD, atLeast, apply(VMULPD, b, apply(VMULPD, a, bar)), scores))
	JNE(LabelRef("done"))
	VPADDQ(four, running, running)
	LEAQ(Mem{Base: from, Index: step, Scale: 4}, from)
	INCQ(skipped)
	CMPQ(skipped, fours)
	JL(LabelRef("loop"))

	Label("done")
	VPSUBQ(bias, running, running)
	VMOVDQU(running.AsX(), Mem{Base: side})
	Store(skipped, ReturnIndex(0))
	VZEROUPPER()
	RET()
}
