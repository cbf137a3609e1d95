package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/pipeline"
)

// rebalanceTimeout is how long the group waits for a member to finish its batches, as long as for a Java consumer.
const rebalanceTimeout = 5 * time.Minute

// heartbeatInterval is short because members learn of a rebalance from their heartbeats.
func (s *source) heartbeatInterval() time.Duration { return min(s.sessionTimeout/10, time.Second) }

func (s *source) groupOptions() []kgo.Opt {
	return []kgo.Opt{
		kgo.ConsumerGroup(s.group),
		kgo.ConsumeTopics(s.topics...),
		// Range lets a job join a group of other clients, to take over from them.
		kgo.Balancers(kgo.CooperativeStickyBalancer(), kgo.RangeBalancer()),
		kgo.SessionTimeout(s.sessionTimeout),
		kgo.HeartbeatInterval(s.heartbeatInterval()),
		kgo.RebalanceTimeout(rebalanceTimeout),
		kgo.DisableAutoCommit(),
		kgo.BlockRebalanceOnPoll(),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.OnPartitionsAssigned(s.onAssigned),
		kgo.AdjustFetchOffsetsFn(s.takePartitions),
		kgo.OnPartitionsRevoked(s.onRevoked),
		kgo.OnPartitionsLost(s.onLost),
	}
}

func flatten(topics map[string][]int32) []pipeline.Partition {
	var partitions []pipeline.Partition
	for topic, indexes := range topics {
		for _, index := range indexes {
			partitions = append(partitions, pipeline.Partition{Stream: topic, Index: index})
		}
	}
	return partitions
}

// describe reads like "clicks[7] payments[0-3,8]".
func describe(topics map[string][]int32) string {
	var described []string
	for _, topic := range slices.Sorted(maps.Keys(topics)) {
		var runs []string
		for rest := slices.Sorted(slices.Values(topics[topic])); len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n] == rest[n-1]+1 {
				n++
			}
			run := fmt.Sprint(rest[0])
			if n > 1 {
				run += fmt.Sprint("-", rest[n-1])
			}
			runs, rest = append(runs, run), rest[n:]
		}
		described = append(described, topic+"["+strings.Join(runs, ",")+"]")
	}
	return strings.Join(described, " ")
}

// prepareGroup runs before joining. For start: latest, it commits the ends of the topics that the group has never
// read, all at once. From then on a partition with no offset must be new, and is read from its start.
func (s *source) prepareGroup(ctx context.Context, partitions []pipeline.Partition) error {
	if evicted, err := s.admin.evictPredecessors(ctx, s.group); err != nil {
		s.log.Debug("cannot look for killed members of the group", "cause", err)
	} else if evicted > 0 {
		s.log.Info("took over from killed members of the group", "group", s.group, "members", evicted)
	}
	if !s.startAtLatest {
		return nil
	}
	committed, err := s.admin.committed(ctx, s.group, partitions)
	if err != nil {
		return err
	}
	known := map[string]bool{}
	for p := range committed {
		known[p.Stream] = true
	}
	if s.starts, err = s.admin.listOffsets(ctx, partitions, logEnd); err != nil {
		return err
	}
	maps.DeleteFunc(s.starts, func(p pipeline.Partition, _ int64) bool { return known[p.Stream] })
	if len(s.starts) == 0 {
		return nil
	}
	// If the group has members, takePartitions commits these instead.
	if err := s.admin.commitToEmptyGroup(ctx, s.group, s.starts); !outOfGeneration(err) {
		return err
	}
	return nil
}

func (s *source) onAssigned(_ context.Context, client *kgo.Client, added map[string][]int32) {
	member, _ := client.GroupMetadata()
	s.ledger.joinedAs(member)
	if len(added) > 0 {
		s.log.Info("partitions assigned", "group", s.group, "partitions", describe(added))
	} else {
		s.joining.succeeded() // otherwise only once takePartitions has
	}
}

// takePartitions gets the committed offsets of new partitions, and returns where to read them from. It commits each
// start that the group lacks, so that a crash before the first checkpoint does not move it.
func (s *source) takePartitions(ctx context.Context, topics map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	committed, starts := offsets{}, offsets{}
	var unread []pipeline.Partition
	for topic, partitions := range topics {
		for index, offset := range partitions {
			p := pipeline.Partition{Stream: topic, Index: index}
			committed[p] = max(offset.EpochOffset().Offset, noOffset)
			if starts[p] = s.startOf(p, committed[p]); starts[p] == noOffset {
				unread = append(unread, p)
			}
		}
	}
	var earliest offsets
	err := s.retry(ctx, "find the start of a partition", func(ctx context.Context) (err error) {
		earliest, err = s.admin.listOffsets(ctx, unread, logStart)
		return err
	})
	if err != nil {
		return nil, err
	}
	maps.Copy(starts, earliest)
	for p, start := range starts {
		s.ledger.own(p, start, committed[p])
		if start != committed[p] {
			topics[p.Stream][p.Index] = kgo.NewOffset().At(start)
		}
	}
	if err := s.commitDurable(ctx); err != nil {
		return nil, err
	}
	// A backfill may have paused them when it last owned them.
	s.client.Load().ResumeFetchPartitions(byTopic(slices.Collect(maps.Keys(starts))))
	s.joining.succeeded()
	return topics, nil
}

func (s *source) startOf(p pipeline.Partition, committed int64) int64 {
	// The state directory is ahead of the group after a crash between saving and committing.
	if restored, ok := s.restored[p]; ok {
		return max(restored, committed)
	}
	if start, ok := s.starts[p]; ok && committed == noOffset {
		return start
	}
	return committed
}

func (s *source) onRevoked(ctx context.Context, client *kgo.Client, revoked map[string][]int32) {
	if member, _ := client.GroupMetadata(); !s.ledger.assignedTo(member) {
		s.onLost(ctx, client, revoked)
		return
	}
	partitions := flatten(revoked)
	if s.finishPartitions(partitions) {
		s.log.Info("partitions handed over", "group", s.group, "partitions", describe(revoked))
	}
	s.ledger.disown(partitions)
}

func (s *source) onLost(_ context.Context, _ *kgo.Client, lost map[string][]int32) {
	partitions := flatten(lost)
	s.ledger.lose(partitions)
	// Their chunks must be gone before the partitions can come back, or an old position would rewind the group.
	if s.finishPartitions(partitions) {
		s.log.Warn("partitions lost; their rows since the last checkpoint will be read again", "group", s.group, "partitions", describe(lost))
	}
}

// finishPartitions waits for the chunks under way, and reports whether the job goes on without the partitions.
func (s *source) finishPartitions(partitions []pipeline.Partition) bool {
	if len(partitions) == 0 || s.open.Err() != nil {
		return false
	}
	for _, p := range partitions {
		s.batcher.drop(p)
	}
	// A checkpoint fails only with the job, which reports it.
	return s.feed.Checkpoint(s.open) == nil
}

// Commit implements [pipeline.Committer].
func (s *source) Commit(ctx context.Context, positions map[pipeline.Partition]int64) error {
	for p, next := range positions {
		s.ledger.update(p, func(at *progress) { at.durable = next })
	}
	return s.commitDurable(ctx)
}

// commitDurable commits what is durable and not yet committed. Being fenced is no error: a rebalance follows, after
// which each position is either another member's business or tried again by the watcher.
func (s *source) commitDurable(ctx context.Context) error {
	s.committing.Lock()
	defer s.committing.Unlock()
	return s.commitLocked(ctx)
}

func (s *source) commitLocked(ctx context.Context) error {
	outage := s.newOutage(fmt.Sprintf("commit offsets of group %q", s.group))
	for {
		positions, began := s.ledger.uncommitted(), time.Now()
		if len(positions) == 0 {
			return nil
		}
		// No timeout of our own, because a commit waits here while the member joins.
		err := s.commitOnce(ctx, positions)
		switch {
		case err == nil:
			s.ledger.markCommitted(positions)
			outage.succeeded()
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case s.client.Load().Context().Err() != nil:
			return err
		case outOfGeneration(err):
			s.log.Info("offsets not committed, as the group is rebalancing", "group", s.group, "cause", err)
			return nil
		}
		if err := outage.failed(began, err); err != nil {
			return err
		}
		if err := sleep(ctx, retryPause); err != nil {
			return err
		}
	}
}

func (s *source) commitOnce(ctx context.Context, positions map[string]map[int32]kgo.EpochOffset) (err error) {
	ctx = kgo.PreCommitFnContext(ctx, func(req *kmsg.OffsetCommitRequest) error {
		if !s.ledger.assignedTo(req.MemberID) {
			return kerr.UnknownMemberID
		}
		return nil
	})
	s.client.Load().CommitOffsetsSync(ctx, positions, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, resp *kmsg.OffsetCommitResponse, failure error) {
		if err = failure; err == nil {
			err = commitError(resp)
		}
	})
	return err
}
