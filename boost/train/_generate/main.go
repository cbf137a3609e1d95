// Command generate writes the assembly of package hist, whose loops_amd64.go documents each routine.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These repeat sizes of package hist, which this module does not import.
const (
	passFeatures = 10
	lookAhead    = 16
	sumBytes     = 16
	entryBytes   = 24
)

func main() {
	ConstraintExpr("!noasm")
	addPass(1, MOVBLZX)
	addPass(2, MOVWLZX)
	subtractPairs()
	Generate()
}

// addPass has a loop for each number of features, which keeps each feature's slots in a register.
// That leaves none for the end, the stride and the codes, which are read from the frame.
func addPass(codeBytes int, loadCode func(from, to Op)) {
	TEXT(fmt.Sprint("addPass", 8*codeBytes), NOSPLIT,
		fmt.Sprintf("func(dst []byte, starts []int, codes []uint%d, stride int, entries []byte)", 8*codeBytes))
	end, stride, codes := AllocLocal(8), AllocLocal(8), AllocLocal(8)
	entry, count := Load(Param("entries").Base(), GP64()), Load(Param("entries").Len(), GP64())
	IMUL3Q(U32(entryBytes), count, count)
	ADDQ(entry, count)
	MOVQ(count, end)
	Load(Param("stride"), count)
	IMUL3Q(U32(codeBytes), count, count)
	MOVQ(count, stride)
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

		Label(loop)
		PREFETCHT0(Mem{Base: rowOf(lookAhead), Disp: codeBytes * (features - 1)})
		row, sum := rowOf(0), XMM()
		VMOVDQU(Mem{Base: entry}, sum)
		for i, first := range slots {
			code, total := GP64(), XMM()
			loadCode(Mem{Base: row, Disp: codeBytes * i}, code.As32())
			ADDL(code.As32(), code.As32())
			slot := Mem{Base: first, Index: code, Scale: sumBytes / 2}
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
