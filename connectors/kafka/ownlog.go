package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/windrowml/windrow/pipeline"
)

// This file has what is common to the topics that a job's transactions keep for themselves: changelogs and gathered rows.

// maxEntryMessage holds the largest entry.
const maxEntryMessage = pipeline.MaxEntryKey + pipeline.MaxEntryValue + 1<<10

// createAsAllowed makes do with the first setting, if the cluster's policy refuses the others.
func (a admin) createAsAllowed(ctx context.Context, topic string, partitions int, settings [][2]string) error {
	err := a.createTopic(ctx, topic, partitions, settings)
	if errors.Is(err, kerr.PolicyViolation) || errors.Is(err, kerr.InvalidConfig) {
		err = a.createTopic(ctx, topic, partitions, settings[:1])
	}
	return err
}

// ownBatchBytes is the largest batch to write to a topic with these settings.
func ownBatchBytes(settings map[string]string) int {
	if limit, err := strconv.Atoi(settings["max.message.bytes"]); err == nil {
		return min(max(limit, minStoreBatchBytes), maxEntryMessage)
	}
	return maxPartitionBytes
}

// logReader reads the committed messages of one partition, across changes of its leader.
type logReader struct {
	*transactor
	partition pipeline.Partition
	id        [16]byte
	leader    int32 // -1 if it is not known
	// The end includes open transactions, since a committed one may lie behind them.
	start, end int64
}

func (t *transactor) readLog(ctx context.Context, p pipeline.Partition) (*logReader, error) {
	r := &logReader{transactor: t, partition: p}
	return r, r.persist(ctx, func(ctx context.Context) (err error) {
		if r.id, err = r.findLeader(ctx); err != nil {
			return err
		}
		starts, err := t.admin.listOffsets(ctx, []pipeline.Partition{p}, logStart)
		if err != nil {
			return err
		}
		ends, err := t.admin.listOffsetsAs(ctx, readUncommitted, []pipeline.Partition{p}, logEnd)
		r.start, r.end = starts[p], ends[p]
		return err
	})
}

func (r *logReader) persist(ctx context.Context, try func(context.Context) error) error {
	return r.retry(ctx, fmt.Sprintf("read topic %q", r.partition.Stream), try)
}

func (r *logReader) findLeader(ctx context.Context) (topicID [16]byte, err error) {
	topicID, leaders, err := r.admin.leaders(ctx, r.partition.Stream)
	if err != nil {
		return topicID, err
	}
	leader, known := leaders[r.partition.Index]
	if !known || leader < 0 {
		return topicID, kerr.LeaderNotAvailable
	}
	r.leader = leader
	return topicID, nil
}

// fetch gets no further than the first open transaction.
func (r *logReader) fetch(ctx context.Context, offset int64) (answer fetched, err error) {
	err = r.persist(ctx, func(ctx context.Context) (err error) {
		if r.leader < 0 {
			if _, err := r.findLeader(ctx); err != nil {
				return err
			}
		}
		if answer, err = r.admin.fetch(ctx, readCommitted, r.leader, r.id, r.partition, offset); err != nil {
			r.leader = -1
		}
		return err
	})
	return answer, err
}
