package main

import (
	"fmt"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/windrowml/windrow/boost/kernel/_generate/emit"
)

const (
	pageLeaves = 2 * dwords // what one permutation can choose from
	maxPages   = 256 / pageLeaves
	// A table of more vectors stays in memory.
	heldVectors = 16
)

func addLeaves(w emit.Width) {
	emit.Routine("addLeaves"+w.Name, "sums []"+w.GoType+", numbers, lookups, tables []byte, rows int")
	allSums, allNumbers, record, table := emit.Base("sums"), emit.Base("numbers"), emit.Base("lookups"), emit.Base("tables")
	pageBits := []reg.VecVirtual{everyDword(pageLeaves), everyDword(2 * pageLeaves), everyDword(4 * pageLeaves)}
	emit.Repeat("lookups", emit.Length("lookups"), 1, func() {
		sums, numbers := emit.Field(record, emit.LookupSums), emit.Field(record, emit.LookupNumbers)
		ADDQ(allSums, sums)
		ADDQ(allNumbers, numbers)
		rows, pages := emit.Integer("rows"), emit.Field(record, emit.LookupPages)
		for n := 1; n <= maxPages; n++ {
			if n < maxPages {
				CMPQ(pages, U8(n))
				JNE(LabelRef(fmt.Sprint("not", n)))
			}
			vectors := tableVectors(table, n*w.Bytes/2)
			emit.Repeat(fmt.Sprint("pages", n), rows, vectorBytes, func() {
				add64Rows(w, sums, zmm.Load(vector(numbers, 0)), vectors, pageBits[:bits.Len(uint(n-1))])
				emit.Advance(numbers, vectorBytes)
				emit.Advance(sums, vectorBytes*w.Bytes)
			})
			if n < maxPages {
				JMP(LabelRef("added"))
				Label(fmt.Sprint("not", n))
			}
		}
		Label("added")
		ADDQ(emit.Field(record, emit.LookupSize), table)
		emit.Advance(record, emit.LookupBytes)
	})
	emit.Finish()
}

func tableVectors(table reg.Register, count int) []Op {
	vectors := make([]Op, count)
	for i := range vectors {
		if vectors[i] = vector(table, i); i < heldVectors {
			vectors[i] = zmm.Load(vectors[i])
		}
	}
	return vectors
}

// add64Rows takes one byte of each dword at a time. A permutation ignores the bits above its page.
func add64Rows(w emit.Width, sums reg.Register, numbers reg.VecVirtual, table []Op, pageBits []reg.VecVirtual) {
	parts := w.Bytes / 4
	for quarter := range 4 {
		if quarter > 0 {
			VPSRLD(U8(8), numbers, numbers)
		}
		inHigher := make([]reg.OpmaskVirtual, len(pageBits))
		for i, bit := range pageBits {
			inHigher[i] = K()
			VPTESTMD(bit, numbers, inHigher[i])
		}
		values := make([]reg.VecVirtual, parts)
		for part := range values {
			values[part] = choose(table[part*len(table)/parts:][:len(table)/parts], numbers, inHigher)
		}
		if parts == 2 {
			first := ZMM()
			VPUNPCKLDQ(values[1], values[0], first)
			VPUNPCKHDQ(values[1], values[0], values[1])
			values[0] = first
		}
		for i, v := range values {
			w.Add(vector(sums, quarter*parts+i), v, v)
			VMOVDQU32(v, vector(sums, quarter*parts+i))
		}
	}
}

// choose looks every row up on every page, and keeps the right one by the page number's bits.
func choose(table []Op, numbers reg.VecVirtual, inHigher []reg.OpmaskVirtual) reg.VecVirtual {
	if len(table) == 2 {
		v := zmm.Load(table[0])
		VPERMT2D(table[1], numbers, v)
		return v
	}
	bit := bits.Len(uint(len(table)/2-1)) - 1
	low, high := choose(table[:2<<bit], numbers, inHigher), choose(table[2<<bit:], numbers, inHigher)
	VPBLENDMD(high, low, inHigher[bit], low)
	return low
}
