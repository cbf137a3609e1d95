package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/pipeline"
)

// refusalGap is well above the client's longest pause between fetches. A quiet partition gives no sign of having
// recovered, so refusals further apart than this count as separate outages.
const refusalGap = 10 * time.Second

// refusals are the fetches of one partition that the broker has turned down in a row.
type refusals struct {
	*outage
	last time.Time
}

// judge returns nil for an error from a poll that the source can go on after.
func (s *source) judge(ctx context.Context, p pipeline.Partition, err error) error {
	if session, ok := errors.AsType[*kgo.ErrGroupSession](err); ok {
		if errors.Is(session.Err, kerr.InconsistentGroupProtocol) {
			return fmt.Errorf("kafka at %s: the members of group %q share partitions in another way, as other clients or copies with other state may; "+
				"stop them all first, or use another group: %w", s.connection, s.group, session.Err)
		}
		return s.joining.failed(time.Now(), session.Err)
	}
	if loss, ok := errors.AsType[*kgo.ErrDataLoss](err); ok {
		s.log.Warn("the cluster has lost records that were already read; going on from where its log now ends",
			"topic", p.Stream, "partition", p.Index, "from", loss.ConsumedTo, "to", loss.ResetTo)
		return nil
	}
	if large, ok := errors.AsType[*kgo.ErrDecompressTooLarge](err); ok {
		return partitionError(p, fmt.Errorf("the batch at offsets %d to %d is over the limit of %d MiB when decompressed",
			large.Offset, large.NextOffset-1, maxBatchBytes>>20))
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, errPollFull):
		return nil
	case errors.Is(err, kerr.OffsetOutOfRange):
		return s.outOfRange(ctx, p)
	case passing(err) && (p.Stream == "" || p.Index < 0):
		return nil // about the cluster or a whole topic, which the watcher reports
	case passing(err):
		return s.refused(p, err)
	case p.Stream == "":
		return fmt.Errorf("kafka at %s: %w", s.connection, err)
	}
	return partitionError(p, err)
}

// passing reports whether err is about the state of the cluster or the network, and not about the data.
func passing(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || hungUp(err) || kerr.IsRetriable(err) || kgo.IsRetryableBrokerErr(err)
}

func (s *source) outOfRange(ctx context.Context, p pipeline.Partition) error {
	var wanted int64
	s.ledger.update(p, func(at *progress) { wanted = at.read })
	var starts offsets
	err := s.retry(ctx, "find the start of a partition", func(ctx context.Context) (err error) {
		starts, err = s.admin.listOffsets(ctx, []pipeline.Partition{p}, logStart)
		return err
	})
	switch {
	case err != nil:
		return partitionError(p, fmt.Errorf("offset %d is not in the log: %w", wanted, err))
	case starts[p] > wanted && s.skipAgedOut:
		s.resumeAfterLoss(p, wanted, starts[p])
		return nil
	case starts[p] > wanted:
		return partitionError(p, fmt.Errorf("offset %d was deleted before it was read: the log now starts at %d; "+
			"to go on regardless, set aged_out: earliest", wanted, starts[p]))
	}
	remedy := fmt.Sprintf("reset the offsets of group %q or use a new group", s.group)
	if s.transactor != nil && len(s.transactor.changelogs) > 0 {
		remedy = "use a new group, which has a new changelog"
	} else if _, ok := s.restored[p]; ok {
		remedy += ", and delete state_dir"
	}
	return partitionError(p, fmt.Errorf("offset %d is past the end of the log, which was truncated or made anew; to go on regardless, %s", wanted, remedy))
}

// resumeAfterLoss applies aged_out: earliest to a partition whose log now starts past its next offset.
func (s *source) resumeAfterLoss(p pipeline.Partition, wanted, start int64) {
	s.log.Warn("records were deleted before they were read; going on from the start of the log",
		"topic", p.Stream, "partition", p.Index, "from", wanted, "to", start, "offsets", start-wanted)
	s.ledger.update(p, func(at *progress) { at.read = start })
	s.batcher.skipTo(p, start)
	s.client.Load().SetOffsets(map[string]map[int32]kgo.EpochOffset{p.Stream: {p.Index: {Epoch: -1, Offset: start}}})
}

func (s *source) refused(p pipeline.Partition, err error) error {
	r := s.refusals[p]
	if time.Since(r.last) > refusalGap {
		// One refusal is how a client learns of a new leader, which is not worth a word.
		s.refusals[p] = refusals{s.newOutage(fmt.Sprintf("fetch topic %q partition %d", p.Stream, p.Index)), time.Now()}
		return nil
	}
	s.refusals[p] = refusals{r.outage, time.Now()}
	return r.failed(r.last, err)
}
