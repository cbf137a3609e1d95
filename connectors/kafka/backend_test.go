package kafka_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/pipeline"
)

// backend is what a world can ask of either kind of broker.
type backend interface {
	CreateTopic(topic string, partitions int32, configs map[string]string) error
	DeleteTopic(topic string) error
	DeleteRecords(topic string, partition int32, offset int64) error
	// ends has the end offset of each partition that can be read.
	ends(topic string) []int64
	committed(group, topic string) int64
	// members says too whether the group is stable, with partitions for all.
	members(group string) (ids []string, settled bool)
}

// embedded looks inside the broker, so its answers do not meet the faults that a test has set.
type embedded struct{ *kfake.Cluster }

func (e embedded) ends(topic string) (ends []int64) {
	for _, p := range e.PartitionInfos(topic) {
		ends = append(ends, p.HighWatermark)
	}
	return ends
}

func (e embedded) committed(group, topic string) (sum int64) {
	if g := e.GroupInfo(group); g != nil {
		for _, commit := range g.Commits[topic] {
			sum += commit.Offset
		}
	}
	return sum
}

func (e embedded) members(group string) (ids []string, settled bool) {
	g := e.GroupInfo(group)
	if g == nil {
		return nil, false
	}
	settled = g.State == "Stable"
	for _, m := range g.Members {
		ids, settled = append(ids, m.MemberID), settled && m.NumAssigned() > 0
	}
	return ids, settled
}

// remote asks through the protocol. A question that it cannot answer leaves the test waiting, or wrong.
type remote struct{ client *kgo.Client }

func ask[R kmsg.Response](r remote, req kmsg.Request) (R, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	resp, err := r.client.Request(ctx, req)
	typed, _ := resp.(R)
	return typed, err
}

// awaitPartitions is needed as a broker learns of a change after the controller has confirmed it.
func (r remote) awaitPartitions(topic string, count int) error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if len(r.ends(topic)) == count {
			return nil
		}
	}
	return errors.New("the broker does not see the change of " + topic)
}

func (r remote) CreateTopic(topic string, partitions int32, configs map[string]string) error {
	req := kmsg.NewPtrCreateTopicsRequest()
	req.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: topic, NumPartitions: partitions, ReplicationFactor: -1}}
	for name, value := range configs {
		req.Topics[0].Configs = append(req.Topics[0].Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}
	resp, err := ask[*kmsg.CreateTopicsResponse](r, req)
	if err == nil {
		err = kerr.ErrorForCode(resp.Topics[0].ErrorCode)
	}
	if err != nil {
		return err
	}
	return r.awaitPartitions(topic, int(partitions))
}

func (r remote) DeleteTopic(topic string) error {
	req := kmsg.NewPtrDeleteTopicsRequest()
	req.Topics = []kmsg.DeleteTopicsRequestTopic{{Topic: &topic}}
	if _, err := ask[*kmsg.DeleteTopicsResponse](r, req); err != nil {
		return err
	}
	return r.awaitPartitions(topic, 0)
}

func (r remote) DeleteRecords(topic string, partition int32, offset int64) error {
	req := kmsg.NewPtrDeleteRecordsRequest()
	req.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: partition, Offset: offset}}}}
	resp, err := ask[*kmsg.DeleteRecordsResponse](r, req)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode)
}

func (r remote) ends(topic string) (ends []int64) {
	// The one broker is asked directly, since the client would route by metadata that it has kept.
	broker := r.client.SeedBrokers()[0]
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	describe, list := kmsg.NewPtrMetadataRequest(), kmsg.NewPtrListOffsetsRequest()
	describe.Topics, list.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}, []kmsg.ListOffsetsRequestTopic{{Topic: topic}}
	described, err := describe.RequestWith(ctx, broker)
	if err != nil || len(described.Topics[0].Partitions) == 0 {
		return nil
	}
	for _, p := range described.Topics[0].Partitions {
		list.Topics[0].Partitions = append(list.Topics[0].Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: p.Partition, CurrentLeaderEpoch: -1, Timestamp: -1})
	}
	listed, err := list.RequestWith(ctx, broker)
	if err != nil {
		return nil
	}
	slices.SortFunc(listed.Topics[0].Partitions, func(a, b kmsg.ListOffsetsResponseTopicPartition) int { return int(a.Partition - b.Partition) })
	for _, p := range listed.Topics[0].Partitions {
		if p.ErrorCode == 0 {
			ends = append(ends, p.Offset)
		}
	}
	return ends
}

func (r remote) committed(group, topic string) (sum int64) {
	req := kmsg.NewPtrOffsetFetchRequest()
	req.Group = group
	resp, err := ask[*kmsg.OffsetFetchResponse](r, req)
	if err != nil {
		return -1
	}
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			if t.Topic == topic {
				sum += max(p.Offset, 0)
			}
		}
	}
	return sum
}

func (r remote) members(group string) (ids []string, settled bool) {
	req := kmsg.NewPtrDescribeGroupsRequest()
	req.Groups = []string{group}
	resp, err := ask[*kmsg.DescribeGroupsResponse](r, req)
	if err != nil || len(resp.Groups) == 0 {
		return nil, false
	}
	settled = resp.Groups[0].State == "Stable"
	for _, m := range resp.Groups[0].Members {
		var assigned kmsg.ConsumerMemberAssignment
		ids = append(ids, m.MemberID)
		settled = settled && assigned.ReadFrom(m.MemberAssignment) == nil &&
			slices.ContainsFunc(assigned.Topics, func(t kmsg.ConsumerMemberAssignmentTopic) bool { return len(t.Partitions) > 0 })
	}
	return ids, settled
}

// withPrefix returns the nodes with the prefix on each name of a topic or a group.
func withPrefix(prefix string, nodes []pipeline.Node) []pipeline.Node {
	nodes = slices.Clone(nodes)
	for i, node := range nodes {
		changed := maps.Clone(node.Settings)
		for _, setting := range []string{"topics", "topic", "topic_pattern", "group"} {
			if names, ok := changed[setting].(string); ok && prefix != "" {
				changed[setting] = prefix + strings.Join(strings.Fields(strings.ReplaceAll(names, ",", " ")), ","+prefix)
			}
		}
		// A shared broker can take a second over a request when all is well.
		if prefix != "" && changed["retry_timeout"] == "5s" {
			changed["retry_timeout"] = "12s"
		}
		nodes[i].Settings = changed
	}
	return nodes
}

type reworded struct {
	error
	text string
}

func (r reworded) Error() string { return r.text }
func (r reworded) Unwrap() error { return r.error }

func withoutPrefix(prefix string, err error) error {
	if err == nil || prefix == "" {
		return err
	}
	return reworded{err, strings.ReplaceAll(err.Error(), prefix, "")}
}
