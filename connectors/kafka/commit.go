package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/pipeline"
)

// joinPatience is how long a commit waits for the member to finish joining. It must give up, because it holds up the
// job's checkpoints, and the join may be waiting for another source that needs one to hand its partitions over.
const joinPatience = 250 * time.Millisecond

// Commit implements [pipeline.Committer].
func (s *source) Commit(ctx context.Context, positions map[pipeline.Partition]int64) error {
	s.ledger.markDurable(positions)
	if s.stopped.Load() {
		return s.commitForGood(ctx, func(context.Context) error { return nil })
	}
	return s.commitDurable(ctx)
}

// commitForGood is for the end of a source, when nobody would try again: it outwaits a rebalance.
// An error from prepare, which comes before each try, ends the wait.
func (s *source) commitForGood(ctx context.Context, prepare func(context.Context) error) error {
	for began := time.Now(); time.Since(began) < rebalanceTimeout; {
		if err := prepare(ctx); err != nil {
			return err
		}
		if err := s.commitDurable(ctx); err != nil || len(s.ledger.uncommitted()) == 0 {
			return err
		}
		if err := sleep(ctx, retryPause); err != nil {
			return err
		}
	}
	return fmt.Errorf("kafka at %s: cannot commit offsets of group %q, which has been rebalancing for %s; "+
		"the rows since the last commit will be read again", s.connection, s.group, rebalanceTimeout)
}

// commitDurable commits what is durable and not yet committed. Meeting a rebalance is no error: after it, each
// position is either another member's business or tried again by the watcher.
func (s *source) commitDurable(ctx context.Context) error {
	s.committing.Lock()
	defer s.committing.Unlock()
	return s.commitLocked(ctx)
}

func (s *source) commitLocked(ctx context.Context) error {
	defer awaitBrokers(s.report)()
	outage := s.newOutage(fmt.Sprintf("commit offsets of group %q", s.group))
	for {
		positions, began := s.ledger.uncommitted(), time.Now()
		if len(positions) == 0 {
			return nil
		}
		err := s.commitOnce(ctx, positions)
		switch {
		case err == nil:
			s.ledger.markCommitted(positions)
			s.rebalancing = reminder{}
			outage.succeeded()
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case s.client.Load().Context().Err() != nil:
			return err
		case outOfGeneration(err):
			if s.rebalancing.due() {
				s.log.Info("waiting for the group to rebalance before committing offsets", "group", s.group)
			}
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
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	joining := time.AfterFunc(joinPatience, func() { cancel(kerr.RebalanceInProgress) })
	defer joining.Stop()
	// The client calls this once no join is under way.
	ctx = kgo.PreCommitFnContext(ctx, func(req *kmsg.OffsetCommitRequest) error {
		joining.Stop()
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
	if cause := context.Cause(ctx); cause != nil && errors.Is(err, context.Canceled) {
		return cause
	}
	return err
}
