package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/pipeline"
)

// backfillCheckInterval is how often a backfill that has nothing to read asks whether the group is done.
const backfillCheckInterval = 100 * time.Millisecond

// backfill holds the end offsets for stop_at_end.
//
// A member stops when the whole group has got there, so that it can take over from one that dies. Members see
// different ends, and two could wait for each other for ever. So each lists them twice: it waits for others to reach
// the first list, and itself reads to the second. Whoever had its first list soonest then waits for nothing that the
// others will not read.
type backfill struct {
	awaited  offsets
	limits   offsets // a partition added since has the limit 0
	listedAt time.Time

	left    int64     // offsets that this member has yet to read
	movedAt time.Time // when that last changed
	stalled reminder

	waiting   reminder
	heldSince time.Time // when a checkpoint first left finished work uncommitted
}

func (a admin) planBackfill(ctx context.Context, partitions []pipeline.Partition) (b *backfill, err error) {
	b = &backfill{listedAt: time.Now()}
	if b.awaited, err = a.listOffsets(ctx, partitions, logEnd); err != nil {
		return nil, err
	}
	if b.limits, err = a.listOffsets(ctx, partitions, logEnd); err != nil {
		return nil, err
	}
	return b, nil
}

// cut splits a partition's records at its limit.
func (b *backfill) cut(p pipeline.Partition, records []*kgo.Record) (within, beyond []*kgo.Record) {
	n := sort.Search(len(records), func(i int) bool { return records[i].Offset >= b.limits[p] })
	return records[:n], records[n:]
}

// stalledAt notes how much is left to read, and reports whether it is time to say that this does not shrink.
func (b *backfill) stalledAt(left int64) bool {
	if left != b.left {
		b.left, b.movedAt = left, time.Now()
	}
	return left > 0 && time.Since(b.movedAt) > idleAfter && b.stalled.due()
}

// stopAtLimit is for a partition that has yielded a record beyond its limit.
func (s *source) stopAtLimit(p pipeline.Partition) {
	limit := s.backfill.limits[p]
	s.ledger.update(p, func(at *progress) {
		if at.read < limit {
			at.read = limit
			s.batcher.skipTo(p, limit)
		}
	})
	s.client.Load().PauseFetchPartitions(map[string][]int32{p.Stream: {p.Index}})
}

// backfillDone reports whether this member has sent all it owns and the others have committed the rest.
func (s *source) backfillDone(ctx context.Context) (bool, error) {
	var read, left int64
	owned := map[pipeline.Partition]bool{}
	s.ledger.each(func(p pipeline.Partition, at progress) {
		owned[p] = true
		read += at.read - at.first
		left += max(s.backfill.limits[p]-at.read, 0)
	})
	if read > 0 {
		s.feed.SetProgress(float64(read) / float64(read+left))
	}
	if s.backfill.stalledAt(left) {
		s.log.Info("waiting for the last offsets of the backfill; an open transaction may be holding them back", "offsets", left)
	}
	if left > 0 {
		s.backfill.heldSince = time.Time{}
		return false, nil
	}
	if err := s.batcher.closeAll(ctx); err != nil {
		return false, err
	}
	others := slices.DeleteFunc(slices.Collect(maps.Keys(s.backfill.awaited)), func(p pipeline.Partition) bool { return owned[p] })
	var committed offsets
	err := s.retry(ctx, fmt.Sprintf("read the offsets of group %q", s.group), func(ctx context.Context) (err error) {
		committed, err = s.admin.committed(ctx, s.group, others)
		return err
	})
	if err != nil {
		return false, err
	}
	if !slices.ContainsFunc(others, func(p pipeline.Partition) bool { return committed[p] < s.backfill.awaited[p] }) {
		return true, nil
	}
	if len(owned) > 0 && s.backfill.waiting.due() {
		s.log.Info("waiting for the rest of the group to reach the end", "group", s.group)
	}
	return s.mustStopToCommit(ctx)
}

// mustStopToCommit commits this member's part, which the others wait for. Behind a sink such as Parquet that happens
// only when the job ends, so the member then waits just long enough for a rebalance to settle.
func (s *source) mustStopToCommit(ctx context.Context) (bool, error) {
	if s.ledger.allDurable() {
		return false, nil
	}
	if err := s.feed.Checkpoint(ctx); err != nil || s.ledger.allDurable() {
		return false, err
	}
	if s.backfill.heldSince.IsZero() {
		s.backfill.heldSince = time.Now()
	}
	return time.Since(s.backfill.heldSince) > 5*s.heartbeatInterval(), nil
}
