package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/windrowml/windrow/boost/kernel/_generate/emit"
)

// These repeat the constants and records of package scan.
const (
	pageSlots, maxSlots, scanStride, bias   = 16, 128, 4, 0x80
	stepSlot, stepRank, stepLeft, stepBytes = 0, 32, 64, 96
	groupSteps, groupOblivious, groupBytes  = 0, 4, 8
)

// scanner holds the vectors of one row's scan.
type scanner struct {
	pages                  []reg.VecVirtual
	pageStep, biased, ones reg.VecVirtual
}

func scanTrees() {
	emit.Routine("scanTrees", "numbers []byte, stride int, rows, steps, groups []byte, pages int")
	s, pages := scanner{pageStep: everyByte(pageSlots), biased: everyByte(bias), ones: everyByte(0xff)}, emit.Integer("pages")
	for n := 1; n < maxSlots/pageSlots; n++ {
		CMPQ(pages, U8(n))
		JNE(LabelRef(fmt.Sprint("not", n)))
		s.groups(n)
		Label(fmt.Sprint("not", n))
	}
	s.groups(maxSlots / pageSlots)
}

func (s scanner) groups(pages int) {
	label := func(name string) string { return fmt.Sprint(name, pages) }
	numbers, steps, group, stride := emit.Base("numbers"), emit.Base("steps"), emit.Base("groups"), emit.Integer("stride")
	emit.Repeat(label("groups"), emit.Length("groups"), 1, func() {
		out, row, step := emit.Copy(numbers), emit.Base("rows"), GP64()
		emit.Repeat(label("rows"), emit.Length("rows"), 1, func() {
			s.loadPages(row, pages)
			MOVQ(steps, step)
			count, leaf := emit.Field(group, groupSteps), YMM()
			CMPB(emit.At(group, groupOblivious), U8(0))
			JNE(LabelRef(label("oblivious")))
			s.splits(label("splits"), leaf, step, count)
			JMP(LabelRef(label("found")))
			Label(label("oblivious"))
			VPXOR(leaf, leaf, leaf)
			emit.Repeat(label("levels"), count, 1, func() {
				VPADDB(leaf, leaf, leaf)
				VPSUBB(s.goesRight(emit.At(step, 0)), leaf, leaf)
				emit.Advance(step, stepBytes)
			})
			Label(label("found"))
			VMOVDQU(leaf, emit.At(out, 0))
			ADDQ(stride, out)
			emit.Advance(row, maxSlots)
		})
		MOVQ(step, steps)
		emit.Advance(numbers, vectorBytes)
		emit.Advance(group, groupBytes)
	})
	emit.Finish()
}

// loadPages XORs each page with the one before, so that XORing all up to a slot's own gives its rank.
func (s *scanner) loadPages(row reg.Register, pages int) {
	s.pages = make([]reg.VecVirtual, pages)
	for i := range s.pages {
		s.pages[i] = YMM()
		VBROADCASTI128(emit.At(row, i*pageSlots), s.pages[i])
	}
	for i := pages - 1; i > 0; i-- {
		VPXOR(s.pages[i-1], s.pages[i], s.pages[i])
	}
}

// splits keeps how far the last step's boundary is past the first leaf that is not ruled out. A split that
// goes right, and whose left holds that leaf, brings the distance back to 0.
func (s scanner) splits(label string, leaf reg.VecVirtual, step reg.Register, count reg.GPVirtual) {
	distance := YMM()
	VMOVDQU(s.biased, distance)
	VMOVD(count.As32(), leaf.AsX())
	emit.Repeat(label, count, scanStride, func() {
		for i := range scanStride {
			this, reach := emit.At(step, i*stepBytes), YMM()
			VPBLENDVB(s.goesRight(this), this.Offset(stepLeft), s.biased, reach)
			VPCMPGTB(distance, reach, reach)
			VPSUBB(s.ones, distance, distance)
			VPBLENDVB(reach, s.biased, distance, distance)
		}
		emit.Advance(step, scanStride*stepBytes)
	})
	VPBROADCASTB(leaf.AsX(), leaf)
	VPXOR(s.biased, distance, distance)
	VPSUBB(distance, leaf, leaf)
}

// goesRight relies on a slot turning negative after its own page, for which a shuffle gives zero.
func (s scanner) goesRight(step Mem) reg.VecVirtual {
	slot, rank := ymm.Load(step.Offset(stepSlot)), YMM()
	VPSHUFB(slot, s.pages[0], rank)
	for _, page := range s.pages[1:] {
		part := YMM()
		VPSUBB(s.pageStep, slot, slot)
		VPSHUFB(slot, page, part)
		VPXOR(part, rank, rank)
	}
	VPCMPGTB(step.Offset(stepRank), rank, rank)
	return rank
}
