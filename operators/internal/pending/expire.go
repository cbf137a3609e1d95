package pending

import (
	"bytes"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

const (
	// maxExpiredBytes ends a call of Expire early, so that wide rows do not fill memory.
	maxExpiredBytes = 4 << 20
	// collectedAtOnce is the number of entries that are deleted in one batch.
	collectedAtOnce = 8192
)

// Expire ends the wait of the entries whose time is before the given one, earliest first, and of at most limit of them.
// With [Timeless] it is for all entries, and the store then takes no more.
func (s *Store) Expire(before int64, limit int, out *Outcomes) (more bool, err error) {
	until := Place{Time: before}
	if before == Timeless {
		until = end
	}
	if until.compare(s.head.Expired) <= 0 {
		return false, s.check(nil)
	}
	iter, err := s.entriesBetween(s.head.Expired, until)
	if err != nil {
		return false, s.check(err)
	}
	full := len(out.bytes) + maxExpiredBytes
	for iter.First(); iter.Valid() && limit > 0 && len(out.bytes) < full; limit-- {
		if err = s.expireOne(iter, out); err != nil {
			break
		}
	}
	if more = iter.Valid(); !more && until == end {
		s.head.Expired = end
	}
	return more, s.check(errors.Join(err, iter.Close()))
}

func (s *Store) entriesBetween(from, until Place) (*pebble.Iterator, error) {
	return s.db.NewIter(&pebble.IterOptions{LowerBound: entryKey(nil, from), UpperBound: entryKey(nil, until)})
}

func (s *Store) expireOne(iter *pebble.Iterator, out *Outcomes) error {
	if len(iter.Key()) < 1+placeSize {
		return errDamaged
	}
	p := readPlace(iter.Key()[1:])
	e, err := s.readMarked(iter)
	switch {
	case err != nil:
		return err
	case s.isVoid(p.Serial):
	case e.marks == 0 && e.side == labelSide:
		out.add(UnmatchedLabel, 0, e.Data, nil)
	case e.marks == 0:
		out.add(Expired, 0, e.Data, nil)
	case e.side == eventSide && s.Hold:
		out.add(Joined, 0, e.Data, e.Label)
	}
	s.head.Expired = Place{Time: p.Time, Serial: p.Serial + 1}
	return nil
}

// Collect deletes what had expired at a head, which must have been stored, unless the store is scratch.
func (s *Store) Collect(head Head) error {
	for s.collected.compare(head.Expired) < 0 && !head.IsEmptied() {
		if err := s.check(s.collectSome(head.Expired)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) collectSome(until Place) error {
	keys, until, err := s.indexKeys(until)
	if err != nil {
		return err
	}
	slices.SortFunc(keys, bytes.Compare)
	batch := s.db.NewBatch()
	defer batch.Close()
	for _, key := range keys {
		_ = batch.SingleDelete(key, nil) // as a key is written once
	}
	_ = batch.DeleteRange(entryKey(nil, s.collected), entryKey(nil, until), nil)
	_ = batch.Set(collectedKey, until.append(nil), nil)
	s.collected = until
	return batch.Commit(pebble.NoSync)
}

// indexKeys lists the keys that point to the next entries to collect, and says where those end.
func (s *Store) indexKeys(until Place) (keys [][]byte, reached Place, err error) {
	iter, err := s.entriesBetween(s.collected, until)
	if err != nil {
		return nil, until, err
	}
	defer func() { err = errors.Join(err, iter.Close()) }()
	var key, all []byte
	for iter.First(); iter.Valid(); iter.Next() {
		if len(iter.Key()) != 1+placeSize {
			continue
		}
		p := readPlace(iter.Key()[1:])
		if len(keys) == collectedAtOnce {
			return keys, p, nil
		}
		e, err := readEntry(iter.Value())
		if err != nil {
			return nil, until, err
		}
		key = indexKey(key, e.ID, e.side, p)
		all = append(all, key...)
		keys = append(keys, all[len(all)-len(key):])
	}
	return keys, until, nil
}

// HasUntil reports whether any entry that has not expired is from the given time or before.
func (s *Store) HasUntil(t int64) (bool, error) {
	until := Place{Time: t, Serial: end.Serial}
	if until.compare(s.head.Expired) <= 0 {
		return false, nil
	}
	iter, err := s.entriesBetween(s.head.Expired, until)
	if err != nil {
		return false, s.check(err)
	}
	found := iter.First()
	return found, s.check(iter.Close())
}
