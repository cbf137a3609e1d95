package history

import "slices"

// NoHash stands for a null among [Row.Hashes].
const NoHash = 0

// link marks a new row as the latest with each of its values, unless a later row has that value. So the marks in a span
// that ends at the key's last row are its distinct values.
func (t *tree) link(row entry, later []entry) {
	for c := range t.Hashes {
		at := t.hashAt(c)
		hash := row.int(at + hashValue)
		if hash == NoHash {
			continue
		}
		if next := lastWith(later, at, hash); next != nil {
			row.set(at+hashBefore, next.int(at+hashBefore))
			next.set(at+hashBefore, row.time())
			t.put(next)
			continue
		}
		if last := t.latestWith(c, hash); last != nil {
			last = t.keep(last)
			row.set(at+hashBefore, last.time())
			last.set(at+hashLatest, 0)
			t.put(last)
		}
		if row.set(at+hashLatest, 1); t.indexed != 0 {
			t.index(c, row)
		}
	}
}

// recurring counts the values in (after, until] whose mark has passed to one of the later rows.
func (t *tree) recurring(later []entry, column int, after, until int64) (count float64) {
	for _, row := range later {
		if before := row.int(t.hashAt(column) + hashBefore); before > after && before <= until {
			count++
		}
	}
	return count
}

func lastWith(rows []entry, at int, hash int64) entry {
	for _, row := range slices.Backward(rows) {
		if row.int(at+hashValue) == hash {
			return row
		}
	}
	return nil
}

func (t *tree) latestWith(column int, hash int64) entry {
	if t.indexed == 0 {
		return lastWith(t.root, t.hashAt(column), hash)
	}
	record := entry(t.store.Get(t.valueName(column, hash)))
	if len(record) != 2*word {
		t.damaged = t.damaged || record != nil
		return nil
	}
	return t.rowAt(record.place())
}

func (t *tree) valueName(column int, hash int64) []byte {
	t.name = append(appendWords(append(t.name[:0], kindValue, byte(column)), hash), t.key...)
	return t.name
}

func (t *tree) index(column int, row entry) {
	t.store.Put(t.valueName(column, row.int(t.hashAt(column)+hashValue)), row[:2*word])
}

// indexValues is called when the rows outgrow the root, in which they could be searched.
func (t *tree) indexValues() {
	t.indexed = 1
	for _, row := range t.root {
		for c := range t.Hashes {
			if row.int(t.hashAt(c)+hashLatest) != 0 {
				t.index(c, row)
			}
		}
	}
}

func (t *tree) unindex(row entry) {
	for c := range t.Hashes {
		if at := t.hashAt(c); row.int(at+hashLatest) != 0 {
			t.store.Delete(t.valueName(c, row.int(at+hashValue)))
		}
	}
}
