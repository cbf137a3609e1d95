package main

import (
	"fmt"

	"github.com/windrowml/windrow/boost/kernel/_generate/emit"
)

// lookup holds the registers that one table's loop over the rows works with.
type lookup struct{ sums, numbers, table, rows, word, number r }

// A table that is looked up in registers has those below firstSpare.
const firstSpare, lastSpare v = 16, 31

func addLeaves(w width) {
	f := begin("addLeaves"+w.name, "sums", "numbers", "lookups", "tables", "rows")
	sums, numbers, record, table := f.base("sums"), f.base("numbers"), f.base("lookups"), f.base("tables")
	repeat("lookups", f.length("lookups"), 1, func() {
		l, field := lookup{f.register(), f.register(), f.clone(table), f.rows(), f.register(), f.register()}, f.register()
		op("MOVWU", at(record, emit.LookupSums), field)
		op("ADD", field, sums, l.sums)
		op("MOVWU", at(record, emit.LookupNumbers), field)
		op("ADD", field, numbers, l.numbers)
		op("MOVWU", at(record, emit.LookupPages), field)
		for n := 1; n <= w.maxPages; n++ {
			op("CMP", n, field)
			op("BNE", fmt.Sprint("not", n))
			l.byTables(w, n)
			op("B", "added")
			label(fmt.Sprint("not", n))
		}
		l.byLoads(w)
		label("added")
		op("MOVWU", at(record, emit.LookupSize), field)
		op("ADD", field, table, table)
		op("ADD", emit.LookupBytes, record, record)
	})
	op("RET")
}

// byTables looks up each of a value's bytes in a table of so many registers.
func (l lookup) byTables(w width, pages int) {
	loadNext(l.table, 0, pages*w.bytes)
	repeat(fmt.Sprint("pages", pages), l.rows, vectorBytes, func() {
		loadNext(l.numbers, lastSpare, 1)
		bytes := make([]v, w.bytes)
		for b := range bytes {
			bytes[b] = firstSpare + v(b)
			op("VTBL", lastSpare, v(b*pages).list(pages), bytes[b])
		}
		spare := firstSpare + v(w.bytes)
		l.add(w, joinBytes(bytes, &spare))
	})
}

// joinBytes turns one vector for each byte of a number into as many vectors of whole numbers. It
// takes a spare register, and leaves another.
func joinBytes(bytes []v, spare *v) []v {
	if len(bytes) == 1 {
		return bytes
	}
	half := len(bytes) / 2
	arrangement := map[int]string{1: "B16", 2: "H8", 4: "S4"}[half]
	low, high := joinBytes(bytes[:half], spare), joinBytes(bytes[half:], spare)
	var joined []v
	for i := range half {
		op("VZIP1", high[i].as(arrangement), low[i].as(arrangement), spare.as(arrangement))
		op("VZIP2", high[i].as(arrangement), low[i].as(arrangement), high[i].as(arrangement))
		joined, *spare = append(joined, *spare, high[i]), low[i]
	}
	return joined
}

func (l lookup) byLoads(w width) {
	const rows = 8
	repeat("loads", l.rows, rows, func() {
		op("MOVD.P", at(l.numbers, rows), l.word)
		var values []v
		for row := range rows {
			value, lane := firstSpare+v(row), row%(vectorBytes/w.bytes)
			op("UBFX", 8*row, l.word, 8, l.number)
			op(w.scalar, fmt.Sprintf("(%v)(%v<<%d)", l.table, l.number, 1+w.bytes/4), fmt.Sprint("F", int(value)))
			if lane == 0 {
				values = append(values, value)
			} else {
				op("VMOV", value.as(w.lane+"[0]"), values[len(values)-1].as(fmt.Sprintf("%s[%d]", w.lane, lane)))
			}
		}
		l.add(w, values)
	})
}

// add adds an even number of vectors to the next sums.
func (l lookup) add(w width, values []v) {
	const sums = lastSpare - 2
	for i := 0; i < len(values); i += 2 {
		load(l.sums, sums, 2)
		w.add(values[i], sums, sums)
		w.add(values[i+1], sums+1, sums+1)
		storeNext(sums, 2, l.sums)
	}
}
