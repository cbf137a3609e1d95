package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/windrowml/windrow/boost/kernel/_generate/emit"
)

const (
	pageClasses = 16
	octet       = 8
	spareOffset = emit.BlockRows // in masks.Classes
)

func matchSets() {
	emit.Routine("matchSets", "dst []byte, classes *byte, tables []byte, pages, rows int")
	indexPages()
	dst, table, selectors := emit.Base("dst"), emit.Base("tables"), newSelectors()
	emit.Repeat("octets", emit.Length("dst"), octet, func() {
		out, half, rows := emit.Copy(dst), emit.Integer("classes"), emit.Integer("rows")
		emit.Repeat("halves", rows, emit.BlockRows/2, func() {
			var answers [8]reg.VecVirtual
			for i := range answers {
				answers[i] = ymm.Zero()
			}
			page, indexes, pages := emit.Copy(table), emit.Copy(half), emit.Integer("pages")
			for _, vectors := range []int{2, 4} {
				CMPQ(rows, U32(vectors*vectorBytes))
				JG(LabelRef(fmt.Sprint("over", vectors)))
				answerPages(answers[:vectors], page, indexes, pages)
				JMP(LabelRef("answered"))
				Label(fmt.Sprint("over", vectors))
			}
			answerPages(answers[:], page, indexes, pages)
			Label("answered")
			Comment("From a byte per row to a vector per split.")
			transpose(answers, selectors)
			for i, v := range answers {
				VMOVDQU(v, emit.At(out, i*emit.MaskBytes))
			}
			emit.Advance(out, vectorBytes)
			emit.Advance(half, emit.BlockRows/2)
		})
		size := emit.Integer("pages")
		IMUL3Q(U32(pageClasses), size, size)
		ADDQ(size, table)
		emit.Advance(dst, octet*emit.MaskBytes)
	})
	emit.Finish()
}

// indexPages gives each row an index for a shuffle of each page, which is negative but on its own.
func indexPages() {
	step, overflow := everyByte(pageClasses), everyByte(0x80-pageClasses)
	row := emit.Integer("classes")
	emit.Repeat("rows", emit.Integer("rows"), vectorBytes, func() {
		class, out := ymm.Load(emit.At(row, 0)), emit.Copy(row)
		emit.Repeat("indexes", emit.Integer("pages"), 1, func() {
			index := YMM()
			VPADDUSB(overflow, class, index)
			VMOVDQU(index, emit.At(out, spareOffset))
			VPSUBB(step, class, class)
			emit.Advance(out, emit.BlockRows)
		})
		emit.Advance(row, vectorBytes)
	})
}

func answerPages(answers []reg.VecVirtual, page, indexes, pages reg.Register) {
	emit.Repeat(fmt.Sprint("pages", len(answers)), pages, 1, func() {
		choices := YMM()
		VBROADCASTI128(emit.At(page, 0), choices)
		for i, answer := range answers {
			chosen := YMM()
			VPSHUFB(emit.At(indexes, spareOffset+i*vectorBytes), choices, chosen)
			VPOR(chosen, answer, answer)
		}
		emit.Advance(page, pageClasses)
		emit.Advance(indexes, emit.BlockRows)
	})
}
