package pending

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

const (
	// maxExpiredBytes ends a call of Expire early, so that wide rows do not fill memory.
	maxExpiredBytes = 4 << 20
	// collectedAtOnce is the number of entries that are deleted in one batch.
	collectedAtOnce = 8192
	// droppedAtOnce is the bytes of pages that are deleted together.
	droppedAtOnce = 4 << 20
)

// Expire ends the wait of the entries whose time is before the given one, earliest first, and of about limit of them.
// With [Timeless] it is for all entries, and the store then takes no more.
func (s *Store) Expire(before int64, limit int, out *Outcomes) (more bool, err error) {
	until := Place{Time: before}
	if before == Timeless {
		until = end
	}
	if err := s.check(s.ids.renew(s.db.DB, limit)); err != nil || until.compare(s.head.Expired) <= 0 {
		return false, err
	}
	iter, err := s.pagesBetween(s.head.Expired, until)
	if err != nil {
		return false, s.check(err)
	}
	full := len(out.bytes) + maxExpiredBytes
	for iter.First(); iter.Valid() && limit > 0 && len(out.bytes) < full; limit -= len(s.work.page.entries) {
		if err = s.expirePage(iter, out); err != nil {
			break
		}
	}
	if more = iter.Valid(); !more && until == end {
		s.head.Expired = end
	}
	return more, s.check(errors.Join(err, iter.Close()))
}

func (s *Store) pagesBetween(from, until Place) (*pebble.Iterator, error) {
	return s.db.NewIter(&pebble.IterOptions{LowerBound: pageKey(nil, from), UpperBound: pageKey(nil, until)})
}

func (s *Store) expirePage(iter *pebble.Iterator, out *Outcomes) error {
	p := &s.work.page
	if err := p.read(iter); err != nil {
		return err
	}
	s.head.Expired = Place{Time: p.place.Time, Serial: p.place.Serial + 1}
	for _, e := range p.entries {
		switch {
		case e.marks == 0 && p.side == labelSide:
			out.add(UnmatchedLabel, 0, e.Data, nil)
		case e.marks == 0:
			out.add(Expired, 0, e.Data, nil)
		case p.side == eventSide && s.Hold:
			out.add(Joined, 0, e.Data, e.Label)
		}
	}
	return nil
}

// Collect deletes what had expired at a head. It must follow the Expire that empties a logged store.
func (s *Store) Collect(head Head) error {
	if head.IsEmptied() && s.journal == nil {
		return nil // the directory goes whole
	}
	for s.collected.compare(head.Expired) < 0 {
		if err := s.check(s.collectSome(head.Expired)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) collectSome(until Place) error {
	keys, until, err := s.retire(until)
	if err != nil {
		return err
	}
	slices.SortFunc(keys, bytes.Compare)
	batch := s.db.NewBatch()
	defer batch.Close()
	for _, key := range keys {
		_ = batch.SingleDelete(key, nil) // as a key is written once
	}
	// Pebble drops a file unread only if one deletion covers it all, and is slowed by many that overlap.
	if s.undropped >= droppedAtOnce || time.Since(s.droppedAt) > time.Minute {
		_ = batch.DeleteRange([]byte{pageTag}, pageKey(nil, until), nil)
		s.undropped, s.droppedAt = 0, time.Now()
	}
	s.collected = until
	return batch.Commit(pebble.NoSync)
}

// retire logs the deletion of the next pages to collect. It lists the keys that point to them, and says where they end.
func (s *Store) retire(until Place) (keys [][]byte, reached Place, err error) {
	iter, err := s.pagesBetween(s.collected, until)
	if err != nil {
		return nil, until, err
	}
	defer func() { err = errors.Join(err, iter.Close()) }()
	var key, all []byte
	var p page
	for iter.First(); iter.Valid(); {
		if err := p.read(iter); err != nil {
			return nil, until, err
		}
		if len(keys) >= collectedAtOnce {
			return keys, p.place, nil
		}
		s.undropped += len(p.bytes)
		key = pageKey(key, p.place)
		s.journal.note(key, nil)
		for mark := range slices.Chunk(p.markKeys, markKeySize) {
			s.journal.note(mark, nil)
		}
		for _, e := range p.entries {
			key = p.indexKey(key, e)
			all = append(all, key...)
			keys = append(keys, all[len(all)-len(key):])
		}
	}
	return keys, until, nil
}

// HasUntil reports whether any entry that has not expired is from the given time or before.
func (s *Store) HasUntil(t int64) (bool, error) {
	until := Place{Time: t, Serial: end.Serial}
	if until.compare(s.head.Expired) <= 0 {
		return false, nil
	}
	iter, err := s.pagesBetween(s.head.Expired, until)
	if err != nil {
		return false, s.check(err)
	}
	found := iter.First()
	return found, s.check(iter.Close())
}
