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
	entries, index   *pebble.Batch
	key, value, held []byte
	order, later     []sortedRow
	round, stored    []int
	places           []Place
	hits             []hit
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
	side  byte
	rows  []Row
	first uint64 // the serial of row 0
	out   *Outcomes
	iter  *pebble.Iterator
}

// add works through the rows in the order of their ids, which keeps Pebble's reads and writes close together. A read
// does not see the writes of its own round, so an id that repeats waits for the next.
func (s *Store) add(side byte, rows []Row, out *Outcomes, match func(*adding) error) error {
	a := &adding{Store: s, scratch: &s.work, side: side, rows: rows, first: s.head.Serial + 1, out: out}
	s.head.Serial += uint64(len(rows))
	defer out.sortFrom(len(out.list))
	a.sortByID()
	// Each of later is the place in order of an id's next row.
	a.later = a.later[:0]
	for i, r := range a.order {
		if i == 0 || !a.sameID(r, a.order[i-1]) {
			a.later = append(a.later, sortedRow{row: i})
		}
	}
	for len(a.later) > 0 {
		a.round, a.stored = a.round[:0], a.stored[:0]
		left := a.later[:0]
		for _, next := range a.later {
			a.round = append(a.round, a.order[next.row].row)
			if next.row++; next.row < len(a.order) && a.sameID(a.order[next.row], a.order[next.row-1]) {
				left = append(left, next)
			}
		}
		a.later = left
		if err := a.runRound(match); err != nil {
			return s.check(err)
		}
	}
	return s.check(nil)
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
	if a.iter, err = a.db.NewIter(&pebble.IterOptions{UseL6Filters: true}); err != nil {
		return err
	}
	if err := errors.Join(match(a), a.iter.Close()); err != nil {
		return err
	}
	slices.Sort(a.stored)
	for _, row := range a.stored {
		a.key, a.value = entryKey(a.key, a.placeOf(row)), appendEntry(a.value, a.side, a.rows[row])
		_ = a.entries.Set(a.key, a.value, nil) // only an indexed batch can fail
	}
	defer a.index.Reset()
	defer a.entries.Reset()
	_ = a.index.Set(highKey, Place{Time: a.latest, Serial: a.head.Serial}.append(a.key[:0]), nil)
	if err := a.entries.Apply(a.index, nil); err != nil {
		return err
	}
	return a.entries.Commit(pebble.NoSync)
}

func (a *adding) placeOf(row int) Place {
	return Place{Time: a.rows[row].Time, Serial: a.first + uint64(row)}
}

func (a *adding) store(row int) {
	a.stored, a.latest = append(a.stored, row), max(a.latest, a.rows[row].Time)
	a.key = indexKey(a.key, a.rows[row].ID, a.side, a.placeOf(row))
	_ = a.index.Set(a.key, nil, nil)
}

// mark notes that an entry has been joined. A label's own mark says no more than that.
func (a *adding) mark(p Place, labelTime int64, label []byte) {
	a.head.Serial++
	a.key = binary.BigEndian.AppendUint64(entryKey(a.key, p), a.head.Serial)
	a.value = append(appendTime(a.value[:0], labelTime), label...)
	_ = a.entries.Set(a.key, a.value, nil)
}

// find lists the live entries of one side that have a row's id and are near enough in time, in order, up to a limit.
// more says whether the id may have entries on a later side.
func (a *adding) find(r Row, side byte, limit int) (places []Place, more bool, err error) {
	from, until := a.head.Expired, Timeless
	if a.Within != Timeless {
		until = r.Time + a.Within
		if earliest := r.Time - a.Within; earliest > from.Time {
			from = Place{Time: earliest}
		}
	}
	a.places = a.places[:0]
	a.key = indexKey(a.key, r.ID, side, from)
	valid := a.iter.SeekPrefixGE(a.key)
	for ; valid && len(a.places) < limit; valid = a.iter.Next() {
		key := a.iter.Key()
		if len(key) != len(a.key) {
			return nil, false, errDamaged
		}
		p := readPlace(key[len(key)-placeSize:])
		if key[len(key)-placeSize-1] != side || p.Time > until {
			break
		}
		if !a.isVoid(p.Serial) {
			a.places = append(a.places, p)
		}
	}
	return a.places, valid, a.iter.Error()
}

// load returns an entry that lasts until the next is read.
func (a *adding) load(p Place) (entry, error) {
	a.key = entryKey(a.key, p)
	if !a.iter.SeekPrefixGE(a.key) {
		return entry{}, cmp.Or(a.iter.Error(), errDamaged)
	}
	return a.readMarked(a.iter)
}

// readMarked reads the entry at an iterator and its marks, and moves past them.
func (s *Store) readMarked(iter *pebble.Iterator) (entry, error) {
	if len(iter.Key()) != 1+placeSize {
		return entry{}, errDamaged
	}
	s.work.held = append(s.work.held[:0], iter.Value()...)
	e, err := readEntry(s.work.held)
	for err == nil && iter.Next() && len(iter.Key()) == 1+placeSize+8 {
		mark := iter.Value()
		if len(mark) < 8 {
			return e, errDamaged
		}
		if s.isVoid(binary.BigEndian.Uint64(iter.Key()[1+placeSize:])) {
			continue
		}
		if e.marks++; e.side == eventSide && (e.marks == 1 || readTime(mark) >= e.labelTime) {
			start := len(s.work.held)
			s.work.held = append(s.work.held, mark[8:]...)
			e.labelTime, e.Label = readTime(mark), s.work.held[start:]
		}
	}
	return e, cmp.Or(err, iter.Error())
}
