package pending

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// scratch is what the store reuses from batch to batch.
type scratch struct {
	batch      *pebble.Batch
	key, value []byte
	page       page
	order      []sortedRow
	// next holds, for each id that has rows left, the place in order of the first.
	next []int
	// round is the rows of one round and stored those that stay, both by id. paged is stored, by time.
	round, stored, paged []int
	refs                 []ref // by row, once it has its page
	found                []ref
	hits                 []hit
}

// sortedRow carries the start of its id, which settles most comparisons.
type sortedRow struct {
	start uint64
	row   int
}

// adding is one call of AddEvents or AddLabels.
type adding struct {
	*Store
	*scratch
	side byte
	rows []Row
	out  *Outcomes
	iter *pebble.Iterator
}

// add works through the rows in the order of their ids, which keeps Pebble's reads and writes close together. A read
// does not see the writes of its own round, so an id that repeats waits for the next.
func (s *Store) add(side byte, rows []Row, out *Outcomes, match func(*adding) error) error {
	a := &adding{Store: s, scratch: &s.work, side: side, rows: rows, out: out}
	a.refs = slices.Grow(a.refs[:0], len(rows))[:len(rows)]
	defer out.sortFrom(len(out.list))
	a.sortByID()
	a.next = a.next[:0]
	for i, r := range a.order {
		if i == 0 || !a.sameID(r, a.order[i-1]) {
			a.next = append(a.next, i)
		}
	}
	for len(a.next) > 0 {
		a.round = a.round[:0]
		left := a.next[:0]
		for _, i := range a.next {
			if a.round = append(a.round, a.order[i].row); i+1 < len(a.order) && a.sameID(a.order[i], a.order[i+1]) {
				left = append(left, i+1)
			}
		}
		a.next = left
		if err := a.runRound(match); err != nil {
			return s.check(err)
		}
	}
	return s.check(s.ids.renew(s.db.DB, len(rows)*renewedPerRow))
}

func (a *adding) sameID(x, y sortedRow) bool {
	return x.start == y.start && bytes.Equal(a.rows[x.row].ID, a.rows[y.row].ID)
}

func (a *adding) sortByID() {
	a.order = a.order[:0]
	for i := range a.rows {
		id := shortID(a.rows[i].ID)
		start := [8]byte{byte(len(id))}
		copy(start[1:], id)
		a.rows[i].ID, a.order = id, append(a.order, sortedRow{binary.BigEndian.Uint64(start[:]), i})
	}
	slices.SortFunc(a.order, func(x, y sortedRow) int {
		if x.start != y.start {
			return cmp.Compare(x.start, y.start)
		}
		return cmp.Or(bytes.Compare(a.rows[x.row].ID, a.rows[y.row].ID), x.row-y.row)
	})
}

func (a *adding) runRound(match func(*adding) error) (err error) {
	defer a.batch.Reset()
	a.stored, a.hits, a.page.place = a.stored[:0], a.hits[:0], end
	if a.iter, err = a.db.NewIter(&pebble.IterOptions{UseL6Filters: true}); err != nil {
		return err
	}
	if err := errors.Join(match(a), a.iter.Close()); err != nil {
		return err
	}
	for i, row := range a.paged {
		at := a.refs[row]
		if at.slot == 0 {
			a.value = append(a.value[:0], a.side)
		}
		if a.value = appendEntry(a.value, at.page, a.rows[row]); i+1 == len(a.paged) || a.refs[a.paged[i+1]].slot == 0 {
			a.log(pageKey(a.key, at.page), a.value)
		}
	}
	for _, row := range a.stored {
		r, at := &a.rows[row], a.refs[row]
		a.ids.add(r.ID)
		a.value = indexValue(a.value, at, r.Time)
		a.set(indexKey(a.key, r.ID, a.side, Place{Time: r.Time, Serial: at.page.Serial}), a.value)
	}
	return a.batch.Commit(pebble.NoSync)
}

// set keeps the key's buffer for the next.
func (a *adding) set(key, value []byte) {
	a.key = key
	_ = a.batch.Set(key, value, nil) // only an indexed batch can fail
}

// log is set for what cannot be made again from other keys.
func (a *adding) log(key, value []byte) {
	a.set(key, value)
	a.journal.note(key, value)
}

// paginate gives each stored row its page.
func (a *adding) paginate() {
	a.paged = append(a.paged[:0], a.stored...)
	slices.Sort(a.paged)
	if byTime := func(x, y int) int { return cmp.Compare(a.rows[x].Time, a.rows[y].Time) }; !slices.IsSortedFunc(a.paged, byTime) {
		slices.SortStableFunc(a.paged, byTime)
	}
	for rest := a.paged; len(rest) > 0; {
		count, size := 0, 0
		for count < min(len(rest), maxPageEntries) && size < maxPageBytes && a.rows[rest[count]].Time-a.rows[rest[0]].Time <= a.Slack {
			size += len(a.rows[rest[count]].Data)
			count++
		}
		a.head.Serial++
		place := Place{Time: a.rows[rest[count-1]].Time, Serial: a.head.Serial}
		for slot, row := range rest[:count] {
			a.refs[row] = ref{place, byte(slot)}
		}
		a.head.Latest, rest = max(a.head.Latest, place.Time), rest[count:]
	}
}

// mark notes that an entry has been joined. A label's own mark says no more than that.
func (a *adding) mark(at ref, labelTime int64, label []byte) {
	a.head.Serial++
	a.value = append(appendTime(a.value[:0], labelTime), label...)
	a.log(binary.BigEndian.AppendUint64(append(pageKey(a.key, at.page), at.slot), a.head.Serial), a.value)
}

// find lists the live entries of one side that have a row's id and are near enough in time, in order, up to a limit.
// more says whether the id may have entries on a later side.
func (a *adding) find(r *Row, side byte, limit int) (found []ref, more bool, err error) {
	if !a.ids.mayHave(r.ID) {
		return nil, false, nil
	}
	from, until := beginning, Timeless
	if a.Within != Timeless {
		from.Time, until = r.Time-a.Within, r.Time+a.Within
	}
	a.found = a.found[:0]
	a.key = indexKey(a.key, r.ID, side, from)
	valid := a.iter.SeekPrefixGE(a.key)
	for ; valid; valid = a.iter.Next() {
		key, value := a.iter.Key(), a.iter.Value()
		if len(key) != len(a.key) || len(value) < 2 {
			return nil, false, cmp.Or(a.iter.Error(), errDamaged)
		}
		p := readPlace(key[len(key)-placeSize:])
		if key[len(key)-placeSize-1] != side || p.Time > until {
			break
		}
		lead, _ := binary.Uvarint(value[1:])
		if p.Time += int64(lead); p.compare(a.head.Expired) < 0 {
			continue
		}
		if a.found = append(a.found, ref{p, value[0]}); len(a.found) == limit {
			break
		}
	}
	return a.found, valid, a.iter.Error()
}

// load returns an entry that lasts until another page is read.
func (a *adding) load(at ref) (entry, error) {
	if a.page.place != at.page {
		if a.key = pageKey(a.key, at.page); !a.iter.SeekPrefixGE(a.key) {
			return entry{}, cmp.Or(a.iter.Error(), errDamaged)
		}
		if err := a.page.read(a.iter); err != nil {
			return entry{}, err
		}
	}
	if int(at.slot) >= len(a.page.entries) {
		return entry{}, errDamaged
	}
	return a.page.entries[at.slot], nil
}
