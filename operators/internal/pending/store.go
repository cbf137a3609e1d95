package pending

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/windrowml/windrow/operators/internal/pebbledb"
)

// Timeless is the time of a row that has none. It expires only with everything else.
const Timeless int64 = math.MaxInt64

// ErrMismatch says that a directory does not hold what its head names.
var ErrMismatch = errors.New("the stored rows are missing, or do not belong to the checkpoint")

// Options are the rules of a join, and where it is kept.
type Options struct {
	// Within is how far apart the times of an event and its label may be. [Timeless] is no limit.
	Within int64
	// Slack is how much later than its time a row may expire, and so how far out of order.
	Slack int64
	// Hold keeps each event until it expires, and then gives it with its latest label.
	Hold bool
	// Reread says that labels which are already waiting will be added again.
	Reread bool
	// Scratch says that no head will be stored.
	Scratch bool
	// FS is nil for the real one.
	FS vfs.FS
}

// Head is the part of a store that goes into a checkpoint.
type Head struct {
	Serial uint64 `json:"serial"`
	// Expired is the place before which every page is done with.
	Expired Place `json:"expired"`
	// Void are the serials that crashes have undone, in order.
	Void []Void `json:"void,omitempty"`
}

// Void is a range of serials, and the latest time that an entry among them can have.
type Void struct {
	First uint64 `json:"first"`
	Last  uint64 `json:"last"`
	Until int64  `json:"until"`
}

// IsEmptied reports whether everything was expired, so that the store's directory is of no more use.
func (h Head) IsEmptied() bool { return h.Expired == end }

// Store holds the events and labels that wait. One goroutine at a time may use it, and beside that one may call
// Sync and Collect. After an error it can only be closed.
type Store struct {
	Options
	db     *pebbledb.DB
	head   Head
	latest int64 // of all entries ever written
	work   scratch
	ids    idFilter

	// These belong to Collect.
	collected Place
	undropped int // bytes of pages before that place
	droppedAt time.Time
}

// Open opens the store in a directory as it was at a head, or with a nil head makes a new one in an empty directory.
func Open(dir string, head *Head, options Options) (*Store, error) {
	db, err := pebbledb.Open(dir, pebbledb.Options{FS: options.FS, Comparer: comparer(), MustExist: head != nil, Scratch: options.Scratch})
	if errors.Is(err, pebble.ErrDBDoesNotExist) {
		return nil, ErrMismatch
	} else if err != nil {
		return nil, err
	}
	s := &Store{Options: options, db: db, head: Head{Expired: beginning}, latest: beginning.Time, collected: beginning}
	s.work.batch = db.NewBatch()
	if head == nil {
		s.ids.present = newBloom()
	} else if err := s.rollBack(*head); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Store) rollBack(head Head) error {
	high, err := s.readPlace(highKey)
	if err != nil {
		return err
	}
	if s.collected, err = s.readPlace(collectedKey); err != nil {
		return err
	}
	if high.Serial < head.Serial || s.collected.compare(head.Expired) > 0 {
		return ErrMismatch
	}
	head.Void = slices.DeleteFunc(slices.Clone(head.Void), func(v Void) bool { return v.Until < head.Expired.Time })
	if high.Serial > head.Serial {
		head.Void = append(head.Void, Void{First: head.Serial + 1, Last: high.Serial, Until: high.Time})
	}
	s.head, s.head.Serial, s.latest = head, high.Serial, high.Time
	return nil
}

func (s *Store) readPlace(key []byte) (Place, error) {
	value, closer, err := s.db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return beginning, nil
	} else if err != nil {
		return Place{}, s.check(err)
	}
	defer closer.Close()
	if len(value) != placeSize {
		return Place{}, errDamaged
	}
	return readPlace(value), nil
}

func (s *Store) isVoid(serial uint64) bool {
	i, _ := slices.BinarySearchFunc(s.head.Void, serial, func(v Void, serial uint64) int { return cmp.Compare(v.Last, serial) })
	return i < len(s.head.Void) && s.head.Void[i].First <= serial
}

// Head names the store as it is now. It may be stored once Sync has returned.
func (s *Store) Head() Head { return s.head }

// Latest returns a time that no entry's is after.
func (s *Store) Latest() int64 { return s.latest }

// Sync puts all that was added so far on disk.
func (s *Store) Sync() error { return s.check(s.db.LogData(nil, pebble.Sync)) }

// Close does not sync.
func (s *Store) Close() error {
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
	if err = cmp.Or(s.db.Err(), err); err != nil {
		return fmt.Errorf("keeping rows on disk: %w", err)
	}
	return nil
}
