package pending

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/windrowml/windrow/operators/internal/pebbledb"
)

// Timeless is the time of a row that has none. It expires only with everything else.
const Timeless int64 = math.MaxInt64

const (
	// cacheBytes includes the memtables.
	cacheBytes                  = 96 << 20
	leastMemTable, mostMemTable = 256 << 10, 16 << 20
)

// Rules are those of a join.
type Rules struct {
	// Within is how far apart the times of an event and its label may be. [Timeless] is no limit.
	Within int64
	// Slack is how much later than its time a row may expire, and so how far out of order.
	Slack int64
	// Hold keeps each event until it expires, and then gives it with its latest label.
	Hold bool
	// Reread says that labels which are already waiting will be added again.
	Reread bool
}

// Options say where a store is kept.
type Options struct {
	// Logged has the store track its changes.
	Logged bool
	// Kept is the head at which [Store.Keep] left the directory, or nil if that is empty.
	Kept *Head
	// Cache is from [NewCache], or nil for one of the store's own.
	Cache *pebble.Cache
	// Shares is how many stores there may be at once. Together they take about the memory of one.
	Shares int
	// FS is nil for the real one.
	FS vfs.FS
}

// NewCache returns a cache for stores to share. The caller calls Unref once they are closed.
func NewCache() *pebble.Cache { return pebble.NewCache(cacheBytes) }

// Head is what a store holds beside its entries. Its owner saves it with each [Store.Changes].
type Head struct {
	Serial uint64 `json:"serial"`
	// Latest is a time that no page's is after.
	Latest int64 `json:"latest"`
	// Expired is the place before which every page is done with.
	Expired Place `json:"expired"`
}

// NewHead returns the head of a store that has had no rows.
func NewHead() Head { return Head{Latest: beginning.Time, Expired: beginning} }

// IsEmptied reports whether everything was expired, so that the store starts anew.
func (h Head) IsEmptied() bool { return h.Expired == end }

// Store holds the events and labels that wait. One goroutine at a time may use it, and beside that one may call
// Collect. After an error it can only be closed.
type Store struct {
	Rules
	db      *pebbledb.DB
	head    Head
	work    scratch
	ids     idFilter
	journal *journal // nil unless the store is logged
	loading loading

	// These belong to Collect.
	collected Place
	undropped int // bytes of pages before that place
	droppedAt time.Time
}

// Open returns a store that is ready for [Store.Load] and [Store.Start].
func Open(dir string, o Options) (*Store, error) {
	shares := max(o.Shares, 1)
	db, err := pebbledb.Open(dir, pebbledb.Options{
		FS: o.FS, Comparer: comparer(), MustExist: o.Kept != nil, Cache: o.Cache, MemTableBytes: max(mostMemTable/shares, leastMemTable),
	})
	if err != nil {
		return nil, err
	}
	s := &Store{db: db, collected: beginning, ids: idFilter{words: max(mostBloomWords/shares, leastBloomWords)}}
	s.work.batch = db.NewBatch()
	if o.Logged {
		s.journal = newJournal(cmp.Or(o.FS, vfs.Default), dir)
	}
	if o.Kept == nil {
		s.ids.present = make(bloom, s.ids.words)
	} else {
		s.loading.indexed = o.Kept.Serial
	}
	return s, nil
}

// Head names the store as it is now.
func (s *Store) Head() Head { return s.head }

// Keep puts all that the store holds into its directory.
func (s *Store) Keep() error {
	return s.check(errors.Join(s.db.DeleteRange([]byte{pageTag}, pageKey(nil, s.collected), pebble.NoSync), s.db.Flush()))
}

// Close keeps nothing.
func (s *Store) Close() error {
	s.journal.close()
	if err := s.db.Close(); s.db.Err() == nil {
		return err
	}
	return nil // the failure was reported by the step that met it, or came after the last that mattered
}

// check prefers the disk's own error, and keeps keys out of Pebble's.
func (s *Store) check(err error) error {
	if pebble.IsCorruptionError(err) {
		err = errDamaged
	}
	if err = cmp.Or(s.db.Err(), s.journal.failure(), err); err != nil {
		return fmt.Errorf("keeping rows on disk: %w", err)
	}
	return nil
}
