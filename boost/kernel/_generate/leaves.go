package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	pageLeaves = 16 // what one byte shuffle can choose from
	pageBytes  = 4 * pageLeaves
	maxPages   = 8
)

// lookup holds the registers that one table's loop over the rows works with.
type lookup struct{ sums, numbers, table, rows reg.Register }

func addLeaves(w width) {
	const numbersField, sumsField, pagesField, sizeField, size = 0, 4, 8, 12, 16
	routine("addLeaves"+w.name, "sums []"+w.goType+", numbers, lookups, tables []byte, rows int")
	sums, numbers, record, table := base("sums"), base("numbers"), base("lookups"), base("tables")
	var pageStep reg.VecVirtual
	if w.bytes == 4 {
		pageStep = everyByte(pageLeaves)
	}
	repeat("lookups", length("lookups"), 1, func() {
		l := lookup{field(record, sumsField), field(record, numbersField), table, integer("rows")}
		ADDQ(sums, l.sums)
		ADDQ(numbers, l.numbers)
		if w.bytes == 4 {
			pages := field(record, pagesField)
			for n := 1; n <= maxPages; n++ {
				CMPQ(pages, U8(n))
				JNE(LabelRef(fmt.Sprint("not", n)))
				l.byShuffles(n, pageStep)
				JMP(LabelRef("added"))
				Label(fmt.Sprint("not", n))
			}
		}
		l.byLoads(w)
		Label("added")
		ADDQ(field(record, sizeField), table)
		advance(record, size)
	})
	finish()
}

// byShuffles looks up each of a float32's bytes on every page. A row's number turns negative
// after its own page, and a shuffle gives zero for that.
func (l lookup) byShuffles(pages int, pageStep reg.VecVirtual) {
	const together = 2 // vectors of rows that share each load from the table
	repeat(fmt.Sprint("pages", pages), l.rows, together*vectorBytes, func() {
		var numbers [together]reg.VecVirtual
		var bytes [together][4]reg.VecVirtual
		for page := range pages {
			for v := range together {
				if page == 0 {
					numbers[v] = load(at(l.numbers, v*vectorBytes))
				} else {
					VPSUBB(pageStep, numbers[v], numbers[v])
				}
			}
			for b := range 4 {
				choices := YMM()
				VBROADCASTI128(at(l.table, page*pageBytes+b*pageLeaves), choices)
				for v := range together {
					chosen := YMM()
					VPSHUFB(numbers[v], choices, chosen)
					if page == 0 {
						bytes[v][b] = chosen
					} else {
						VPXOR(chosen, bytes[v][b], bytes[v][b])
					}
				}
			}
		}
		for v, b := range bytes {
			low := interleave(VPUNPCKLBW, VPUNPCKHBW, b[0], b[1])
			high := interleave(VPUNPCKLBW, VPUNPCKHBW, b[2], b[3])
			for i := range 2 {
				for j, values := range interleave(VPUNPCKLWD, VPUNPCKHWD, low[i], high[i]) {
					l.add(single, values, 4*v+2*i+j)
				}
			}
		}
		advance(l.numbers, together*vectorBytes)
		advance(l.sums, together*vectorBytes*single.bytes)
	})
}

func interleave(low, high func(...Op), a, b reg.VecVirtual) [2]reg.VecVirtual {
	out := [2]reg.VecVirtual{YMM(), YMM()}
	low(b, a, out[0])
	high(b, a, out[1])
	return out
}

// byLoads loads each row's value by itself. Gather instructions do the same work more slowly on
// AMD, and on the many Intel models whose microcode guards them.
func (l lookup) byLoads(w width) {
	repeat("loads", l.rows, vectorBytes, func() {
		for vector := range w.bytes {
			values := YMM()
			for lane := range w.lanes() {
				number, value := GP64(), YMM()
				MOVBQZX(at(l.numbers, rowOfSum(w, vector, lane)), number)
				from := Mem{Base: l.table, Index: number, Scale: uint8(w.bytes)}
				if lane == 0 {
					w.broadcast(from, values)
					continue
				}
				w.broadcast(from, value)
				dwords := w.bytes / 4
				VPBLENDD(U8((1<<dwords-1)<<(lane*dwords)), value, values, values)
			}
			l.add(w, values, vector)
		}
		advance(l.numbers, vectorBytes)
		advance(l.sums, vectorBytes*w.bytes)
	})
}

// rowOfSum keeps float32 sums in the order in which byShuffles leaves them.
func rowOfSum(w width, vector, lane int) int {
	if w.bytes == 4 {
		return lane/4*16 + vector*4 + lane%4
	}
	return vector*4 + lane
}

func (l lookup) add(w width, values reg.VecVirtual, vector int) {
	w.add(at(l.sums, vector*vectorBytes), values, values)
	VMOVUPS(values, at(l.sums, vector*vectorBytes))
}
