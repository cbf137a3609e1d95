package pending

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// loadedAtOnce is the bytes of one batch while a log is replayed.
const loadedAtOnce = 64 << 10

// loading is a replay under way.
type loading struct {
	// indexed is the serial up to which the directory came with its pages in the index.
	indexed uint64
	began   bool
	foreign bool // an entry was neither a page nor a mark
}

// Changes calls put for each page and mark that was added or deleted since the last call, or for all that there are.
// The store must be logged, and Collect must not overlap.
func (s *Store) Changes(all bool, put func(key, value []byte) error) (err error) {
	if err := s.check(nil); err != nil {
		return err
	}
	if !all {
		return s.journal.take(put)
	}
	iter, err := s.pagesBetween(s.collected, end)
	if err != nil {
		return s.check(err)
	}
	for iter.First(); iter.Valid() && err == nil; iter.Next() {
		err = put(iter.Key(), iter.Value())
	}
	return cmp.Or(s.check(iter.Close()), err, s.journal.clear())
}

// Load replays what [Store.Changes] gave. It leaves a verdict on the entry to Start, so that the owner can check the
// format's version first.
func (s *Store) Load(key, value []byte) error {
	batch, isPage := s.work.batch, len(key) == pageKeySize
	switch s.loading.began = true; {
	case !isPage && len(key) != markKeySize || key[0] != pageTag:
		s.loading.foreign = true
	case value != nil:
		_ = batch.Set(key, value, nil)
	default:
		if isPage && readPlace(key[1:]).Serial <= s.loading.indexed {
			if err := s.unindex(key); err != nil {
				return s.check(err)
			}
		}
		_ = batch.Delete(key, nil)
	}
	if batch.Len() < loadedAtOnce {
		return nil
	}
	return s.commit()
}

func (s *Store) commit() error {
	defer s.work.batch.Reset()
	return s.check(s.work.batch.Commit(pebble.NoSync))
}

// unindex follows a page that has expired elsewhere.
func (s *Store) unindex(key []byte) error {
	value, closer, err := s.db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	defer closer.Close()
	p := page{place: readPlace(key[1:]), bytes: value}
	if !p.parse() {
		return errDamaged
	}
	for _, e := range p.entries {
		s.work.key = p.indexKey(s.work.key, e)
		_ = s.work.batch.SingleDelete(s.work.key, nil)
	}
	return nil
}

// Start ends the loading, with the head that was saved with the last changes. Rows can then be added.
func (s *Store) Start(head Head, rules Rules) error {
	if s.Rules, s.head = rules, head; head.IsEmptied() {
		s.head.Latest, s.head.Expired = beginning.Time, beginning
	}
	switch {
	case s.loading.foreign:
		return errDamaged
	case !s.loading.began:
		return nil
	}
	if err := s.commit(); err != nil {
		return err
	}
	return s.check(s.indexLoaded())
}

// indexLoaded waits for the end of the log, as most of the pages in one are deleted further on.
func (s *Store) indexLoaded() (err error) {
	iter, err := s.pagesBetween(beginning, end)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, iter.Close()) }()
	type pair struct{ key, value []byte }
	var pairs []pair
	p := &s.work.page
	for iter.First(); iter.Valid(); {
		if err := p.read(iter); err != nil {
			return err
		}
		if p.place.Serial > s.head.Serial {
			return errDamaged
		}
		for slot, e := range p.entries {
			if p.place.Serial > s.loading.indexed {
				s.ids.add(e.ID)
				pairs = append(pairs, pair{p.indexKey(nil, e), indexValue(nil, ref{p.place, byte(slot)}, e.Time)})
			}
		}
		if len(pairs) < collectedAtOnce && iter.Valid() {
			continue
		}
		slices.SortFunc(pairs, func(a, b pair) int { return bytes.Compare(a.key, b.key) })
		for _, x := range pairs {
			_ = s.work.batch.Set(x.key, x.value, nil)
		}
		if err := s.commit(); err != nil {
			return err
		}
		pairs = pairs[:0]
	}
	return nil
}
