package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/windrowml/windrow/boost/kernel/_generate/emit"
)

const pageLeaves = 16 // what one byte shuffle can choose from

// maxPages is by the size of a value, as in package avx2.
var maxPages = map[int]int{4: 8, 8: 2}

// lookup holds the registers that one table's loop over the rows works with.
type lookup struct{ sums, numbers, table, rows reg.Register }

func addLeaves(w emit.Width) {
	emit.Routine("addLeaves"+w.Name, "sums []"+w.GoType+", numbers, lookups, tables []byte, rows int")
	sums, numbers, record, table := emit.Base("sums"), emit.Base("numbers"), emit.Base("lookups"), emit.Base("tables")
	pageStep := everyByte(pageLeaves)
	emit.Repeat("lookups", emit.Length("lookups"), 1, func() {
		l := lookup{emit.Field(record, emit.LookupSums), emit.Field(record, emit.LookupNumbers), table, emit.Integer("rows")}
		ADDQ(sums, l.sums)
		ADDQ(numbers, l.numbers)
		pages := emit.Field(record, emit.LookupPages)
		for n := 1; n <= maxPages[w.Bytes]; n++ {
			CMPQ(pages, U8(n))
			JNE(LabelRef(fmt.Sprint("not", n)))
			l.byShuffles(w, n, pageStep)
			JMP(LabelRef("added"))
			Label(fmt.Sprint("not", n))
		}
		l.byLoads(w)
		Label("added")
		ADDQ(emit.Field(record, emit.LookupSize), table)
		emit.Advance(record, emit.LookupBytes)
	})
	emit.Finish()
}

// byShuffles looks up each of a value's bytes on every page. A row's number turns negative after
// its own page, and a shuffle gives zero for that.
func (l lookup) byShuffles(w emit.Width, pages int, pageStep reg.VecVirtual) {
	together := 8 / w.Bytes // vectors of rows that share each load from the table
	emit.Repeat(fmt.Sprint("pages", pages), l.rows, together*vectorBytes, func() {
		numbers, bytes := make([]reg.VecVirtual, together), make([][]reg.VecVirtual, together)
		for page := range pages {
			for v := range together {
				if page == 0 {
					numbers[v] = ymm.Load(emit.At(l.numbers, v*vectorBytes))
				} else {
					VPSUBB(pageStep, numbers[v], numbers[v])
				}
			}
			for b := range w.Bytes {
				choices := YMM()
				VBROADCASTI128(emit.At(l.table, (page*w.Bytes+b)*pageLeaves), choices)
				for v := range together {
					chosen := YMM()
					VPSHUFB(numbers[v], choices, chosen)
					if page == 0 {
						bytes[v] = append(bytes[v], chosen)
					} else {
						VPXOR(chosen, bytes[v][b], bytes[v][b])
					}
				}
			}
		}
		for v := range together {
			for i, values := range joinBytes(bytes[v]) {
				l.add(w, values, v*w.Bytes+i)
			}
		}
		emit.Advance(l.numbers, together*vectorBytes)
		emit.Advance(l.sums, together*vectorBytes*w.Bytes)
	})
}

// joinBytes turns one vector for each byte of a number into as many vectors of whole numbers.
func joinBytes(bytes []reg.VecVirtual) []reg.VecVirtual {
	if len(bytes) == 1 {
		return bytes
	}
	half := len(bytes) / 2
	interleaves := map[int][2]func(...Op){
		1: {VPUNPCKLBW, VPUNPCKHBW}, 2: {VPUNPCKLWD, VPUNPCKHWD}, 4: {VPUNPCKLDQ, VPUNPCKHDQ},
	}[half]
	low, high := joinBytes(bytes[:half]), joinBytes(bytes[half:])
	var joined []reg.VecVirtual
	for i := range half {
		for _, interleave := range interleaves {
			v := YMM()
			interleave(high[i], low[i], v)
			joined = append(joined, v)
		}
	}
	return joined
}

// byLoads loads each row's value by itself. A gather is slower than this on AMD's Zen 3, and far
// slower on Intel models whose microcode guards it.
func (l lookup) byLoads(w emit.Width) {
	emit.Repeat("loads", l.rows, vectorBytes, func() {
		for vector := range w.Bytes {
			values := YMM()
			for lane := 0; lane < lanes(w); lane += 2 {
				first, second := GP64(), GP64()
				MOVWLZX(emit.At(l.numbers, rowOfSum(w, vector, lane)), second.As32())
				MOVBLZX(second.As8(), first.As32())
				SHRL(U8(8), second.As32())
				l.loadLane(w, values, lane, first)
				l.loadLane(w, values, lane+1, second)
			}
			l.add(w, values, vector)
		}
		emit.Advance(l.numbers, vectorBytes)
		emit.Advance(l.sums, vectorBytes*w.Bytes)
	})
}

func (l lookup) loadLane(w emit.Width, values reg.VecVirtual, lane int, number reg.Register) {
	from := Mem{Base: l.table, Index: number, Scale: uint8(w.Bytes)}
	if lane == 0 {
		w.Broadcast(from, values)
		return
	}
	value, dwords := YMM(), w.Bytes/4
	w.Broadcast(from, value)
	VPBLENDD(U8((1<<dwords-1)<<(lane*dwords)), value, values, values)
}

// rowOfSum keeps sums in the order in which joinBytes leaves them, as it cannot cross 128-bit lanes.
func rowOfSum(w emit.Width, vector, lane int) int {
	half := lanes(w) / 2
	return lane/half*vectorBytes/2 + vector*half + lane%half
}

func (l lookup) add(w emit.Width, values reg.VecVirtual, vector int) {
	w.Add(emit.At(l.sums, vector*vectorBytes), values, values)
	VMOVUPS(values, emit.At(l.sums, vector*vectorBytes))
}
