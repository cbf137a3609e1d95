package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// concurrentPause is the wait for the last transaction's markers, which take about a round trip.
const concurrentPause = 5 * time.Millisecond

var errThrownOut = errors.New("the member has lost its place in the group")

// Commit implements [membership.Transactor].
func (t *transactor) Commit(ctx context.Context, token string) error {
	if len(t.moved) == 0 && token == "" && t.overdue.Load() == nil {
		return nil
	}
	s := t.source
	// A late commit of where a partition starts must not follow this one, whether or not that is known to have succeeded.
	s.committing.Lock()
	defer s.committing.Unlock()
	positions := s.ledger.movedTo(t.moved)
	if err := t.commit(ctx, positions, token); err != nil {
		s.ledger.disownAll()
		if ctx.Err() != nil {
			return t.giveUp(context.Cause(ctx))
		}
		return t.fail(err)
	}
	s.ledger.settle(positions)
	clear(t.moved)
	return nil
}

func (t *transactor) commit(ctx context.Context, positions map[string]map[int32]kgo.EpochOffset, token string) error {
	for _, log := range t.changelogs {
		if err := log.finish(ctx, t.moved); err != nil {
			return err
		}
	}
	if err := t.producer.Flush(ctx); err != nil {
		return err
	}
	// The client ends no transaction that has no message, and offsets alone need none.
	deadline, send := t.overdue.Load(), t.commitOffsets
	if deadline != nil {
		send = t.addOffsets
	}
	err := t.retry(ctx, fmt.Sprintf("commit offsets of group %q", t.group), func(ctx context.Context) error {
		for len(positions) > 0 {
			err := t.asMember(func(member string, generation int32) error { return send(ctx, member, generation, positions, token) })
			if !errors.Is(err, kerr.ConcurrentTransactions) {
				return err
			}
			if err := sleep(ctx, concurrentPause); err != nil {
				return err
			}
		}
		return context.Cause(t.healthy)
	})
	if err != nil || deadline == nil {
		return err
	}
	if err = t.producer.EndTransaction(ctx, kgo.TryCommit); err == nil {
		deadline.Stop()
		t.overdue.Store(nil)
		err = t.producer.BeginTransaction()
	}
	if err != nil {
		return fmt.Errorf("kafka at %s: cannot commit a transaction: %w", t.connection, err)
	}
	return nil
}

// asMember may be tried again under a later generation. A member that keeps its id has been in every generation, and
// has its partitions until it gives them up; if it loses them, the transactor has failed before it joins again.
func (t *transactor) asMember(send func(member string, generation int32) error) error {
	member, generation := t.source.client.Load().GroupMetadata()
	if err := context.Cause(t.healthy); err != nil {
		return err
	}
	// Without a member or a generation, the broker would check nothing.
	err := error(kerr.UnknownMemberID)
	if member != "" && generation >= 0 && t.source.ledger.assignedTo(member) {
		err = send(member, generation)
	}
	if errors.Is(err, kerr.UnknownMemberID) {
		return t.thrownOut()
	}
	return err
}

func (t *transactor) thrownOut() error {
	return t.fail(fmt.Errorf("kafka at %s: group %q: %w", t.connection, t.group, errThrownOut))
}

func (t *transactor) addOffsets(ctx context.Context, member string, generation int32, positions map[string]map[int32]kgo.EpochOffset, token string) error {
	producerID, epoch, err := t.producer.ProducerID(ctx)
	if err != nil {
		return err
	}
	if t.addsOffsets {
		add := kmsg.NewPtrAddOffsetsToTxnRequest()
		add.TransactionalID, add.ProducerID, add.ProducerEpoch, add.Group = t.id(), producerID, epoch, t.group
		resp, err := add.RequestWith(ctx, t.producer)
		if err == nil {
			err = kerr.ErrorForCode(resp.ErrorCode)
		}
		if err != nil {
			return err
		}
	}
	req := kmsg.NewPtrTxnOffsetCommitRequest()
	req.TransactionalID, req.ProducerID, req.ProducerEpoch = t.id(), producerID, epoch
	req.Group, req.MemberID, req.Generation = t.group, member, generation
	for topic, partitions := range positions {
		entry := kmsg.TxnOffsetCommitRequestTopic{Topic: topic}
		for index, at := range partitions {
			entry.Partitions = append(entry.Partitions,
				kmsg.TxnOffsetCommitRequestTopicPartition{Partition: index, Offset: at.Offset, LeaderEpoch: at.Epoch, Metadata: &token})
		}
		req.Topics = append(req.Topics, entry)
	}
	resp, err := req.RequestWith(ctx, t.producer)
	if err != nil {
		return err
	}
	if resp.Version < 3 {
		return unsuitable{errors.New("the brokers cannot fence a transaction by its group; that needs Kafka 2.5 or later")}
	}
	for _, topic := range resp.Topics {
		for _, p := range topic.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *transactor) commitOffsets(ctx context.Context, member string, generation int32, positions map[string]map[int32]kgo.EpochOffset, token string) error {
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Group, req.MemberID, req.Generation = t.group, member, generation
	for topic, partitions := range positions {
		entry := kmsg.OffsetCommitRequestTopic{Topic: topic}
		for index, at := range partitions {
			p := kmsg.NewOffsetCommitRequestTopicPartition()
			p.Partition, p.Offset, p.LeaderEpoch, p.Metadata = index, at.Offset, at.Epoch, &token
			entry.Partitions = append(entry.Partitions, p)
		}
		req.Topics = append(req.Topics, entry)
	}
	resp, err := req.RequestWith(ctx, t.admin)
	if err != nil {
		return err
	}
	return commitError(resp)
}

// Token implements [membership.Transactor]. It is stored as the metadata of the offsets.
func (t *transactor) Token() string {
	t.commits++
	return fmt.Sprint(t.commits, " ", t.id())
}

// Committed implements [membership.Transactor].
func (t *transactor) Committed(ctx context.Context, token string) (committed bool, err error) {
	_, id, _ := strings.Cut(token, " ")
	if _, ok := t.ownerOf(id); !ok {
		return false, nil // the job has another group now
	}
	err = t.retry(ctx, "learn how the last run's transaction ended", func(ctx context.Context) error {
		// Once this succeeds, the transaction has ended one way or the other, and the group has been told.
		if err := t.admin.fence(ctx, id); err != nil {
			return t.explain(err)
		}
		req := kmsg.NewPtrOffsetFetchRequest()
		req.Group = t.group
		resp, err := req.RequestWith(ctx, t.admin)
		if err == nil {
			err = kerr.ErrorForCode(resp.ErrorCode)
		}
		if errors.Is(err, kerr.GroupIDNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		for _, topic := range resp.Topics {
			for _, p := range topic.Partitions {
				committed = committed || p.Metadata != nil && *p.Metadata == token
			}
		}
		return nil
	})
	return committed, err
}
