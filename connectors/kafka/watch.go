package kafka

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/windrowml/windrow/pipeline"
)

const (
	watchInterval = time.Second
	// idleAfter is how long a member may have no partition before it says so. A usual join takes less.
	idleAfter = 5 * time.Second
)

// watcher makes sure that a source never idles in silence.
type watcher struct {
	*source
	missingTopics, noPartitions reminder
	partitionCount              int
	follower                    follower
	lastOwned                   time.Time
	// awaited are the partitions that exist, and the first of each topic that does not.
	awaited []pipeline.Partition
}

// discover lists the partitions of the source's topics, and says which topics are awaited.
func (w *watcher) discover(ctx context.Context) ([]pipeline.Partition, error) {
	partitions, missing, err := w.admin.partitions(ctx, w.allTopics(), false)
	if err != nil {
		return nil, err
	}
	if w.transactor != nil {
		if err := w.transactor.checkInputs(partitions); err != nil {
			return nil, err
		}
	}
	if len(partitions) > 0 {
		first := slices.MinFunc(partitions, func(a, b pipeline.Partition) int { return cmp.Compare(a.Stream, b.Stream) })
		w.firstTopic.Store(&first.Stream)
	}
	w.memory.brokers.Store(int64(len(w.admin.DiscoveredBrokers())))
	if w.partitionCount > 0 && len(partitions) > w.partitionCount {
		w.log.Info("found new partitions", "topics", w.allTopics(), "count", len(partitions)-w.partitionCount)
	}
	w.partitionCount, w.awaited = len(partitions), slices.Clone(partitions)
	for _, topic := range missing {
		w.awaited = append(w.awaited, pipeline.Partition{Stream: topic})
	}
	if len(missing) > 0 || len(partitions) == 0 { // a pattern that matches nothing has neither
		w.report.Wait(noTopic, noTopic, 0)
	} else {
		w.report.Proceed(noTopic)
	}
	if len(missing) == 0 {
		w.missingTopics = reminder{}
		return partitions, nil
	}
	w.ledger.each(func(p pipeline.Partition, _ progress) {
		if slices.Contains(missing, p.Stream) {
			err = fmt.Errorf("topic %q: %w any more", p.Stream, errNoTopic)
		}
	})
	if err != nil {
		return nil, err
	}
	if w.stopAtEnd {
		return nil, fmt.Errorf("topic %q: %w", missing[0], errNoTopic)
	}
	if w.missingTopics.due() {
		w.log.Warn("waiting for topics that do not exist yet", "topics", missing, "brokers", w.String())
	}
	return partitions, nil
}

// watch runs until ctx ends or an outage has lasted too long.
func (w *watcher) watch(ctx context.Context) error {
	w.lastOwned = time.Now()
	for sleep(ctx, watchInterval) == nil {
		err := w.retry(ctx, "read "+w.subject(), func(ctx context.Context) error {
			if err := w.followPattern(ctx); err != nil {
				return err
			}
			partitions, err := w.discover(ctx)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(partitions, w.unknownToConsumer) {
				w.client.Load().ForceMetadataRefresh()
			}
			return w.probeLeaders(ctx)
		})
		// A commit that met a rebalance is left over until now, unless another is under way.
		if err == nil && w.committing.TryLock() {
			err = w.commitLocked(ctx)
			w.committing.Unlock()
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (w *watcher) unknownToConsumer(p pipeline.Partition) bool {
	leader, _, _ := w.client.Load().PartitionLeader(p.Stream, p.Index)
	return leader < 0
}

// probeLeaders checks that every owned partition can be read, as a quiet topic and a dead broker look alike in a poll.
func (w *watcher) probeLeaders(ctx context.Context) error {
	var owned []pipeline.Partition
	w.ledger.each(func(p pipeline.Partition, _ progress) { owned = append(owned, p) })
	if len(owned) > 0 || w.partitionCount == 0 {
		w.lastOwned = time.Now()
	} else if time.Since(w.lastOwned) > idleAfter && w.noPartitions.due() {
		w.log.Info("waiting for partitions: other members hold them all, or the session of a dead one has yet to run out", "group", w.group)
	}
	asked := time.Now()
	ends, err := w.admin.listOffsetsAs(ctx, readUncommitted, owned, logEnd)
	if err == nil {
		w.ledger.markEnds(ends)
		w.reportBacklog(ends, asked)
	}
	return err
}

// reportBacklog tells the job where the partitions ended at some moment. The ends include open transactions, since a
// partition that waits for one is not quiet.
func (w *watcher) reportBacklog(ends offsets, at time.Time) {
	if w.backfill != nil {
		ends, at = w.backfill.limits, w.backfill.listedAt
	}
	backlogs := map[pipeline.Partition]pipeline.Backlog{}
	for _, p := range w.awaited {
		backlogs[p] = pipeline.Backlog{}
		if w.backfill != nil {
			// One that an earlier run has finished may never be assigned in this one.
			backlogs[p] = pipeline.Backlog{End: cmp.Or(ends[p], noOffset), At: at, Last: true}
		}
	}
	w.ledger.each(func(p pipeline.Partition, progress progress) {
		end, listed := ends[p]
		if end <= progress.first {
			end = noOffset
		}
		if listed || w.backfill != nil {
			backlogs[p] = pipeline.Backlog{End: end, At: at, Last: w.backfill != nil}
		}
	})
	w.feed.SetBacklog(backlogs)
}
