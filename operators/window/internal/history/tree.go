package history

import (
	"encoding/binary"
	"slices"
)

// The first letters of the map's keys.
const kindHeader, kindClock, kindKey, kindShelf, kindPage, kindValue = 'h', 'c', 'k', 's', 'p', 'd'

// maxHeight is beyond what 2^63 rows can reach.
const maxHeight = 64

// tree is the state of one key while a row is added to it. Its buffers serve one key after another.
type tree struct {
	*layout
	store Store
	key   []byte
	head
	root    []entry
	damaged bool

	levels     [maxHeight][]entry // for the page in hand at each height
	name, node []byte
	made       []byte // holds new entries until the next key is loaded
	scratch    summary
}

// head is what a key's record holds beside its root.
type head struct {
	deadline int64
	clock    uint64 // by which the deadline counts
	round    uint64 // in which the key last voted
	next     uint64 // the next number for a row or a page
	lateRun  uint64
	height   uint64
	indexed  uint64 // 1 once the latest row of each distinct value has a record
	shelved  uint64 // 1 while the rows before a leap are kept aside
}

func (h *head) counts() [7]*uint64 {
	return [...]*uint64{&h.clock, &h.round, &h.next, &h.lateRun, &h.height, &h.indexed, &h.shelved}
}

func (t *tree) keyName(kind byte) []byte {
	t.name = append(append(t.name[:0], kind), t.key...)
	return t.name
}

func (t *tree) pageName(page int64) []byte {
	t.name = append(appendWords(append(t.name[:0], kindPage), page), t.key...)
	return t.name
}

// load reads a key's record, or its shelf.
func (t *tree) load(kind byte, key []byte) {
	t.key, t.head, t.root, t.made = key, head{}, t.root[:0], t.made[:0]
	record := t.store.Get(t.keyName(kind))
	if record == nil {
		return
	}
	var h head
	ok := len(record) > word
	if ok {
		h.deadline, record = entry(record).int(0), record[word:]
	}
	for _, count := range h.counts() {
		var n int
		*count, n = binary.Uvarint(record)
		record, ok = record[max(n, 0):], ok && n > 0
	}
	if ok = ok && h.height < maxHeight-1; ok {
		t.root, ok = t.split(t.root, record, int(h.height))
	}
	if t.head = h; !ok {
		t.damaged, t.head, t.root = true, head{}, t.root[:0]
	}
}

func (t *tree) save(kind byte) {
	t.node = appendWords(t.node[:0], t.deadline)
	for _, count := range t.counts() {
		t.node = binary.AppendUvarint(t.node, *count)
	}
	t.node = join(t.node, t.root)
	t.store.Put(t.keyName(kind), t.node)
}

func (t *tree) number() int64 {
	t.next++
	return int64(t.next)
}

// latest returns the time of the last row.
func (t *tree) latest() int64 {
	if len(t.root) == 0 {
		return never
	}
	return t.root[len(t.root)-1].time()
}

func (t *tree) rows() (count uint64) {
	if t.height == 0 {
		return uint64(len(t.root))
	}
	for _, e := range t.root {
		count += uint64(e.float(innerSummary))
	}
	return count
}

// children reads the page of an entry of the given height. The result lasts until another at that height is read.
func (t *tree) children(inner entry, height int) []entry {
	entries, ok := t.split(t.levels[height][:0], t.store.Get(t.pageName(inner.int(innerPage))), height-1)
	t.levels[height], t.damaged = entries, t.damaged || !ok || len(entries) == 0
	return entries
}

// keep copies an entry, so that it outlasts changes to the store.
func (t *tree) keep(e []byte) entry {
	start := len(t.made)
	t.made = append(t.made, e...)
	return t.made[start:len(t.made):len(t.made)]
}

// writePage stores entries of the given height, and returns the entry that stands for them.
func (t *tree) writePage(page int64, entries []entry, height int) entry {
	last, first := entries[len(entries)-1].place(), entries[0].time()
	clear(t.scratch)
	if height == 0 {
		for _, e := range entries {
			t.addRow(t.scratch, e, last.time)
		}
	} else {
		first = entries[0].int(innerFirst)
		for _, e := range entries {
			t.addInner(t.scratch, e, last.time)
		}
	}
	t.node = join(t.node[:0], entries)
	t.store.Put(t.pageName(page), t.node)
	t.node = appendFloats(appendWords(t.node[:0], last.time, last.number, first, page), t.scratch)
	return t.keep(t.node)
}

// put inserts a row, or replaces the one at its place.
func (t *tree) put(row entry) {
	var cut int
	if t.root, cut = t.putBelow(t.root, int(t.height), row); cut == 0 {
		return
	}
	if t.indexed == 0 {
		t.indexValues()
	}
	left, right := t.writePage(t.number(), t.root[:cut], int(t.height)), t.writePage(t.number(), t.root[cut:], int(t.height))
	t.root = append(t.root[:0], left, right)
	t.height++
}

// putBelow returns the node's new entries and, if they are too many, where to cut them.
func (t *tree) putBelow(entries []entry, height int, row entry) (_ []entry, cut int) {
	at, found := find(entries, row.place())
	limit := t.Limits.Leaf
	switch {
	case height > 0 && len(entries) == 0: // damaged
		return entries, 0
	case height > 0:
		at, limit = min(at, len(entries)-1), t.Limits.Inner
		page := entries[at].int(innerPage)
		below, cut := t.putBelow(t.children(entries[at], height), height-1, row)
		if t.levels[height] = below; t.damaged {
			return entries, 0
		}
		if cut > 0 { // first, as the rest still points into the old page
			entries = slices.Insert(entries, at+1, t.writePage(t.number(), below[cut:], height-1))
			below = below[:cut]
		}
		entries[at] = t.writePage(page, below, height-1)
		at++
	case found:
		entries[at] = row
	default:
		entries = slices.Insert(entries, at, row)
	}
	switch {
	case len(entries) <= limit:
		return entries, 0
	case at == len(entries)-1 && entries[at].time() >= t.latest(): // rows in order leave full pages behind
		return entries, limit
	}
	return entries, len(entries) / 2
}

// find returns the first entry that is not before a place.
func find(entries []entry, p place) (at int, found bool) {
	if n := len(entries); n == 0 || entries[n-1].place().compare(p) < 0 {
		return n, false
	}
	return slices.BinarySearchFunc(entries, p, func(e entry, p place) int { return e.place().compare(p) })
}

// trim drops the root's entries that end by a time. What it leaves beyond need is at most one of them.
func (t *tree) trim(until int64) {
	for {
		gone := 0
		for gone < len(t.root) && t.root[gone].time() <= until {
			gone++
		}
		t.drop(t.root[:gone], int(t.height))
		if t.root = slices.Delete(t.root, 0, gone); len(t.root) == 0 {
			t.height, t.indexed = 0, 0
		}
		if t.height == 0 || len(t.root) > 1 {
			return
		}
		only := t.root[0]
		t.root = t.root[:0]
		for _, e := range t.children(only, int(t.height)) {
			t.root = append(t.root, t.keep(e))
		}
		t.store.Delete(t.pageName(only.int(innerPage)))
		t.height--
	}
}

func (t *tree) drop(entries []entry, height int) {
	for _, e := range entries {
		if height > 0 {
			t.drop(t.children(e, height), height-1)
			t.store.Delete(t.pageName(e.int(innerPage)))
		} else if t.indexed != 0 {
			t.unindex(e)
		}
	}
}
