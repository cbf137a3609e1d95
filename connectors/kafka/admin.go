package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/pipeline"
)

// The timestamps with which ListOffsets asks for either end of a partition.
const (
	logStart = -2
	logEnd   = -1
)

var errNoTopic = errors.New("it does not exist")

// isolation says whether the end of a log includes open transactions.
type isolation int8

const readUncommitted, readCommitted isolation = 0, 1

type offsets = map[pipeline.Partition]int64

// admin asks the cluster single questions. It does not retry, so that its callers see why a try failed.
type admin struct{ *kgo.Client }

func (c connection) newAdmin(opts ...kgo.Opt) (admin, error) {
	client, err := c.newClient(append(opts, kgo.RequestRetries(0))...)
	return admin{client}, err
}

func partitionError(p pipeline.Partition, err error) error {
	return fmt.Errorf("topic %q partition %d: %w", p.Stream, p.Index, err)
}

func byTopic(partitions []pipeline.Partition) map[string][]int32 {
	topics := map[string][]int32{}
	for _, p := range partitions {
		topics[p.Stream] = append(topics[p.Stream], p.Index)
	}
	return topics
}

// partitions lists those of the topics that exist, and names the topics that do not.
func (a admin) partitions(ctx context.Context, topics []string, create bool) (found []pipeline.Partition, missing []string, err error) {
	req := kmsg.NewPtrMetadataRequest()
	req.AllowAutoTopicCreation, req.Topics = create, []kmsg.MetadataRequestTopic{} // nil would mean all
	for _, topic := range topics {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	resp, err := req.RequestWith(ctx, a)
	if err != nil {
		return nil, nil, err
	}
	for _, t := range resp.Topics {
		if t.Topic == nil {
			continue
		}
		if err := kerr.ErrorForCode(t.ErrorCode); errors.Is(err, kerr.UnknownTopicOrPartition) {
			missing = append(missing, *t.Topic)
		} else if err != nil {
			return nil, nil, fmt.Errorf("topic %q: %w", *t.Topic, err)
		}
		for _, p := range t.Partitions {
			found = append(found, pipeline.Partition{Stream: *t.Topic, Index: p.Partition})
		}
	}
	return found, missing, nil
}

// listOffsets returns the logStart or logEnd of each partition, or the first offset from a timestamp on, which is
// noOffset if there is none. The end stops short of open transactions.
func (a admin) listOffsets(ctx context.Context, partitions []pipeline.Partition, which int64) (offsets, error) {
	return a.listOffsetsAs(ctx, readCommitted, partitions, which)
}

func (a admin) listOffsetsAs(ctx context.Context, level isolation, partitions []pipeline.Partition, which int64) (offsets, error) {
	listed := offsets{}
	if len(partitions) == 0 {
		return listed, nil
	}
	req := kmsg.NewPtrListOffsetsRequest()
	req.IsolationLevel = int8(level)
	for topic, indexes := range byTopic(partitions) {
		t := kmsg.ListOffsetsRequestTopic{Topic: topic}
		for _, index := range indexes {
			t.Partitions = append(t.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: index, CurrentLeaderEpoch: -1, Timestamp: which})
		}
		req.Topics = append(req.Topics, t)
	}
	resp, err := req.RequestWith(ctx, a)
	if err != nil {
		return nil, err
	}
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			partition := pipeline.Partition{Stream: t.Topic, Index: p.Partition}
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return nil, partitionError(partition, err)
			}
			listed[partition] = p.Offset
		}
	}
	for _, p := range partitions {
		if offset, ok := listed[p]; !ok || offset < 0 && which < 0 {
			return nil, partitionError(p, kerr.OffsetNotAvailable)
		}
	}
	return listed, nil
}

// committed returns the group's offsets, for those of the partitions that have one.
func (a admin) committed(ctx context.Context, group string, partitions []pipeline.Partition) (offsets, error) {
	found := offsets{}
	if len(partitions) == 0 {
		return found, nil
	}
	req := kmsg.NewPtrOffsetFetchRequest()
	req.Group = group
	for topic, indexes := range byTopic(partitions) {
		req.Topics = append(req.Topics, kmsg.OffsetFetchRequestTopic{Topic: topic, Partitions: indexes})
	}
	resp, err := req.RequestWith(ctx, a)
	if err == nil {
		err = kerr.ErrorForCode(resp.ErrorCode)
	}
	if errors.Is(err, kerr.GroupIDNotFound) {
		return found, nil
	} else if err != nil {
		return nil, err
	}
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			partition := pipeline.Partition{Stream: t.Topic, Index: p.Partition}
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return nil, partitionError(partition, err)
			}
			if p.Offset >= 0 {
				found[partition] = p.Offset
			}
		}
	}
	return found, nil
}

// commitToEmptyGroup commits from outside the group, which the broker refuses once the group has a member.
func (a admin) commitToEmptyGroup(ctx context.Context, group string, positions offsets) error {
	topics := map[string][]kmsg.OffsetCommitRequestTopicPartition{}
	for partition, offset := range positions {
		p := kmsg.NewOffsetCommitRequestTopicPartition()
		p.Partition, p.Offset = partition.Index, offset
		topics[partition.Stream] = append(topics[partition.Stream], p)
	}
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Group = group
	for topic, partitions := range topics {
		req.Topics = append(req.Topics, kmsg.OffsetCommitRequestTopic{Topic: topic, Partitions: partitions})
	}
	resp, err := req.RequestWith(ctx, a)
	if err != nil {
		return err
	}
	return commitError(resp)
}

func commitError(resp *kmsg.OffsetCommitResponse) error {
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return err
			}
		}
	}
	return nil
}
