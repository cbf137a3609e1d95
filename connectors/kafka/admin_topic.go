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

// These requests are for the topics that are read in no group: stores, changelogs, gathered rows, tables and browsing.

const ownFetchBytes = 2 << 20

// createTopic leaves a topic that exists as it is.
func (a admin) createTopic(ctx context.Context, name string, partitions int, settings [][2]string) error {
	const clusterDefault = -1
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: int32(partitions), ReplicationFactor: clusterDefault}
	for _, setting := range settings {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: setting[0], Value: &setting[1]})
	}
	req := kmsg.NewPtrCreateTopicsRequest()
	req.Topics = append(req.Topics, topic)
	resp, err := req.RequestWith(ctx, a)
	if err != nil {
		return err
	}
	for _, created := range resp.Topics {
		if err := kerr.ErrorForCode(created.ErrorCode); err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
			return err
		}
	}
	return nil
}

func (a admin) topicSettings(ctx context.Context, topic string, names ...string) (map[string]string, error) {
	req := kmsg.NewPtrDescribeConfigsRequest()
	req.Resources = []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic, ConfigNames: names}}
	resp, err := req.RequestWith(ctx, a)
	if err != nil {
		return nil, err
	}
	settings := map[string]string{}
	for _, resource := range resp.Resources {
		if err := kerr.ErrorForCode(resource.ErrorCode); errors.Is(err, kerr.UnknownTopicOrPartition) {
			return nil, errNoTopic
		} else if err != nil {
			return nil, fmt.Errorf("describe its configs: %w", err)
		}
		for _, config := range resource.Configs {
			if config.Value != nil {
				settings[config.Name] = *config.Value
			}
		}
	}
	return settings, nil
}

// leaders returns a topic's id, and the leader of each partition, or -1.
func (a admin) leaders(ctx context.Context, topic string) (id [16]byte, leaders map[int32]int32, err error) {
	req := kmsg.NewPtrMetadataRequest()
	req.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	resp, err := req.RequestWith(ctx, a)
	if err != nil {
		return id, nil, err
	}
	leaders = map[int32]int32{}
	for _, t := range resp.Topics {
		id, err = t.TopicID, kerr.ErrorForCode(t.ErrorCode)
		for _, p := range t.Partitions {
			leaders[p.Partition] = p.Leader
		}
	}
	if err == nil && len(leaders) == 0 {
		err = kerr.LeaderNotAvailable
	}
	return id, leaders, err
}

// fetched is one answer of the leader. The next fetch starts at next, and the partition ended at end.
type fetched struct {
	records   []*kgo.Record
	next, end int64
}

// fetch is made by hand, since a consumer cannot tell when it has all that the leader had at the time of an answer.
func (a admin) fetch(ctx context.Context, level isolation, leader int32, topicID [16]byte, from pipeline.Partition, offset int64) (fetched, error) {
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = from.Index, offset, ownFetchBytes
	req := kmsg.NewPtrFetchRequest()
	req.MaxBytes, req.SessionEpoch, req.IsolationLevel = ownFetchBytes, -1, int8(level)
	req.Topics = []kmsg.FetchRequestTopic{{Topic: from.Stream, TopicID: topicID, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	resp, err := req.RequestWith(ctx, a.Broker(int(leader)))
	if err == nil {
		err = kerr.ErrorForCode(resp.ErrorCode)
	}
	if err != nil {
		return fetched{}, err
	}
	if len(resp.Topics) != 1 || len(resp.Topics[0].Partitions) != 1 {
		return fetched{}, kerr.UnknownTopicOrPartition
	}
	opts := kgo.ProcessFetchPartitionOpts{Offset: offset, Topic: from.Stream, Partition: from.Index}
	if level == readCommitted {
		opts.IsolationLevel = kgo.ReadCommitted()
	}
	p, next := kgo.ProcessFetchPartition(opts, &resp.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
	return fetched{p.Records, next, p.HighWatermark}, p.Err
}
