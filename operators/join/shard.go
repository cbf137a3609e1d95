package join

import (
	"sync"
	"time"

	"github.com/windrowml/windrow/operators/internal/eventtime"
	"github.com/windrowml/windrow/operators/internal/pending"
	"github.com/windrowml/windrow/pipeline"
)

// stallAfter is how long time may stand still before the node says what holds it.
const stallAfter = time.Minute

// shard is the waiting rows of one partition of each input, or of them all, and their clock.
type shard struct {
	*plan
	info    pipeline.ShardInfo
	saved   []byte // the state, as the log has it
	layouts [2]layouts
	// dialect is the same for shards whose stored rows can be read by one writer.
	dialect string

	mu      sync.Mutex
	store   *pending.Store
	clock   *eventtime.Clock
	due     int64 // rows from before this time have waited long enough
	movedAt time.Time
	added   bool // since then
}

// add also expires more rows than it adds, if that many are due, so that expiry keeps up with any flood.
func (s *shard) add(in pipeline.Arrival, readers *[2]reader, now time.Time, out *pending.Outcomes) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	count := 0
	for i, add := range [...]func([]pending.Row, *pending.Outcomes) error{events: s.store.AddEvents, labels: s.store.AddLabels} {
		r := &readers[i]
		if err := add(r.rows, out); err != nil {
			return err
		}
		s.clock.Observe(i, in.Source, in.Partition, r.times, now)
		count += len(r.rows)
	}
	s.added = true
	if count < expiredAtOnce/8 {
		return nil // the ticks keep up with small batches
	}
	_, err := s.store.Expire(s.due, 2*count, out)
	return err
}

// expireDue asks the clock, and expires some of the rows that are due.
func (s *shard) expireDue(positions [][]pipeline.Position, out *pending.Outcomes) (more bool, err error) {
	s.mu.Lock()
	s.advance(positions, time.Now())
	more, err = s.store.Expire(s.due, expiredAtOnce, out)
	head := s.store.Head()
	s.mu.Unlock()
	if err != nil {
		return false, err
	}
	return more, s.store.Collect(head)
}

func (s *shard) expireAll(out *pending.Outcomes) (more bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if more, err = s.store.Expire(pending.Timeless, expiredAtOnce, out); err != nil || more {
		return more, err
	}
	return false, s.store.Collect(s.store.Head())
}

func (s *shard) advance(positions [][]pipeline.Position, now time.Time) {
	reached, slowest := s.clock.Advance(positions, now)
	due := pipeline.NoTime
	if reached != pipeline.NoTime {
		due = reached - s.within.Microseconds() - s.grace.Microseconds()
	}
	moved := due > s.due
	if s.due = due; moved || !s.added || slowest.Ended || s.sides[events].isFile() && s.sides[labels].isFile() {
		s.movedAt, s.added = now, false
	} else if now.Sub(s.movedAt) > stallAfter+s.quietAfter && now.Sub(slowest.CaughtUp) > stallAfter {
		s.movedAt = now
		s.cfg.Env().Logger.Warn("no row can expire until this partition has been read further",
			"source", slowest.Source, "stream", slowest.Partition.Stream, "partition", slowest.Partition.Index)
	}
}
