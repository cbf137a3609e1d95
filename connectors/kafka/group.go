package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/connectors/kafka/internal/assign"
	"github.com/windrowml/windrow/pipeline"
)

// rebalanceTimeout is how long the group waits for a member to finish its batches, as long as for a Java consumer.
const rebalanceTimeout = 5 * time.Minute

// heartbeatInterval is short because members learn of a rebalance from their heartbeats.
func (s *source) heartbeatInterval() time.Duration { return min(s.sessionTimeout/10, time.Second) }

func (s *source) groupOptions() []kgo.Opt {
	clientID := thisProcess().clientID()
	if s.transactor != nil {
		clientID = s.transactor.clientID
	}
	return []kgo.Opt{
		kgo.ClientID(clientID),
		kgo.ConsumerGroup(s.group),
		kgo.ConsumeTopics(s.topics...),
		kgo.Balancers(s.balancers()...),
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

func (s *source) balancers() []kgo.GroupBalancer {
	switch {
	case s.aloneFor != "":
		return []kgo.GroupBalancer{assign.Whole(unsuitable{fmt.Errorf("another copy of the job is running, and %s", s.aloneFor)})}
	case s.transactor != nil && len(s.transactor.changelogs)+len(s.transactor.gatherings) > 0:
		return []kgo.GroupBalancer{assign.ByIndex(unsuitable{errors.New("its members read other topics, so they are another job; give each job a group of its own")})}
	case s.transactor != nil:
		// When a group falls back on an eager protocol, a partition has two owners of one generation, and both can commit.
		return []kgo.GroupBalancer{kgo.CooperativeStickyBalancer()}
	}
	// Range lets a job join a group of other clients, to take over from them.
	return []kgo.GroupBalancer{kgo.CooperativeStickyBalancer(), kgo.RangeBalancer()}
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

// prepareGroup runs before joining. For start: latest or a time, it commits the starts of the topics that the group has never
// read, all at once. From then on a partition with no offset must be new, and is read from its start.
func (s *source) prepareGroup(ctx context.Context, partitions []pipeline.Partition) error {
	if evicted, err := s.admin.evictPredecessors(ctx, s.group); err != nil {
		s.log.Debug("cannot look for killed members of the group", "cause", err)
	} else if evicted > 0 {
		s.log.Info("took over from killed members of the group", "group", s.group, "members", evicted)
	}
	if s.start == logStart {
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
	if s.starts, err = s.admin.offsetsAt(ctx, partitions, s.start); err != nil {
		return err
	}
	maps.DeleteFunc(s.starts, func(p pipeline.Partition, _ int64) bool { return known[p.Stream] })
	if len(s.starts) == 0 {
		return nil
	}
	// If a changelog may know better, or the group has members, takePartitions commits these instead.
	if s.transactor != nil {
		if exists, err := s.transactor.anyChangelogExists(ctx); exists || err != nil {
			return err
		}
	}
	if err := s.admin.commitToEmptyGroup(ctx, s.group, s.starts); !outOfGeneration(err) {
		return err
	}
	return nil
}

func (s *source) onAssigned(_ context.Context, client *kgo.Client, added map[string][]int32) {
	member, _ := client.GroupMetadata()
	if t := s.transactor; t != nil {
		if !s.ledger.assignedTo(member) && !s.ledger.isEmpty() {
			_ = t.thrownOut() // even if it has got the same partitions, another member may have had them meanwhile
			return
		}
		t.lookForZombies()
	}
	s.ledger.joinedAs(member)
	if len(added) > 0 {
		s.log.Info("partitions assigned", "group", s.group, "partitions", describe(added))
	} else {
		s.joined() // otherwise only once takePartitions has
	}
}

// takePartitions gets the committed offsets of new partitions, and returns where to read them from. It commits each
// start that the group lacks, so that a crash before the first checkpoint does not move it.
func (s *source) takePartitions(ctx context.Context, topics map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	// Here, since onAssigned is not told again of partitions whose restoring a rebalance cut short.
	s.report.Wait(joining, joining, patience)
	committed, starts := offsets{}, offsets{}
	for topic, partitions := range topics {
		for index, offset := range partitions {
			p := pipeline.Partition{Stream: topic, Index: index}
			committed[p] = max(offset.EpochOffset().Offset, noOffset)
			starts[p] = s.startOf(p, committed[p])
		}
	}
	if s.transactor != nil {
		if err := s.transactor.restore(ctx, committed, starts); err != nil {
			return nil, err
		}
	}
	unread := slices.DeleteFunc(slices.Collect(maps.Keys(starts)), func(p pipeline.Partition) bool { return starts[p] != noOffset })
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
	if s.transactor != nil {
		if err := s.transactor.startShards(starts); err != nil {
			return nil, err
		}
	}
	if err := s.commitDurable(ctx); err != nil {
		return nil, err
	}
	// A backfill may have paused them when it last owned them.
	s.client.Load().ResumeFetchPartitions(byTopic(slices.Collect(maps.Keys(starts))))
	s.joined()
	return topics, nil
}

func (s *source) joined() {
	s.joining.succeeded()
	s.report.Proceed(joining)
}

// checkRestored refuses a state directory that is ahead of the log itself, before its positions reach the group.
func (s *source) checkRestored(ctx context.Context) error {
	if len(s.restored) == 0 {
		return nil
	}
	var ends offsets
	err := s.retry(ctx, "read "+strings.Join(s.topics, ", "), func(ctx context.Context) error {
		partitions, _, err := s.admin.partitions(ctx, s.topics, false)
		if err == nil {
			ends, err = s.admin.listOffsets(ctx, partitions, logEnd)
		}
		return err
	})
	if err != nil {
		return err
	}
	for p, restored := range s.restored {
		if slices.Contains(s.topics, p.Stream) && restored > ends[p] {
			return partitionError(p, fmt.Errorf("state_dir has reached offset %d but the log ends at %d, as when a topic is made anew "+
				"or the cluster is another; to go on regardless, delete state_dir", restored, ends[p]))
		}
	}
	return nil
}

func (s *source) startOf(p pipeline.Partition, committed int64) int64 {
	if finished, ok := s.ledger.finishedTo(p); ok {
		return max(finished, committed)
	}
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
	defer s.ledger.disown(partitions)
	if !s.finishPartitions(partitions) {
		return
	}
	// The checkpoint commits only if it has news, and an earlier one may have met this rebalance.
	if err := s.commitDurable(s.open); err != nil || s.ledger.anyUncommitted(partitions) {
		s.log.Warn("partitions handed over without a last commit; some of their rows will be read again",
			"group", s.group, "partitions", describe(revoked), "cause", cmp.Or[error](err, kerr.RebalanceInProgress))
		return
	}
	s.log.Info("partitions handed over", "group", s.group, "partitions", describe(revoked))
}

func (s *source) onLost(_ context.Context, _ *kgo.Client, lost map[string][]int32) {
	partitions := flatten(lost)
	s.report.Wait(joining, joining, patience)
	if s.transactor != nil && len(partitions) > 0 {
		_ = s.transactor.thrownOut()
		s.ledger.disownAll()
		return
	}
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
	if s.transactor != nil {
		return s.transactor.release(s.open, partitions) == nil
	}
	return s.feed.Checkpoint(s.open) == nil
}
