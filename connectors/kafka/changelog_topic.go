package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/windrowml/windrow/connectors/kafka/internal/placement"
	"github.com/windrowml/windrow/pipeline"
)

// topicLayout is what is known of a changelog's topic.
type topicLayout struct {
	id         [16]byte
	partitions placement.Topic
	batchBytes int
	// tombstonesLast is how long compaction leaves a deletion for readers to find.
	tombstonesLast time.Duration
}

// checkInputs refuses input topics that differ in their number of partitions, from each other or from the changelog.
// It returns that number, which is 0 while none of them exists.
func (c *changelog) checkInputs(partitions []pipeline.Partition) (count int, err error) {
	topics, first := byTopic(partitions), ""
	for _, topic := range slices.Sorted(maps.Keys(topics)) {
		switch n := len(topics[topic]); {
		case !c.follows(topic):
		case c.layout.Load() != nil && n != len(c.layout.Load().partitions):
			return 0, c.resized(topic, n, len(c.layout.Load().partitions))
		case first == "":
			first, count = topic, n
		case n != count:
			return 0, unsuitable{fmt.Errorf("the inputs of node %q are not partitioned alike: topic %q has %d partitions and %q has %d, "+
				"so rows with one key would not meet; copy one into a topic with as many partitions as the other and the same key, "+
				`or set "state: local" and run one copy of the job`, c.node, first, count, topic, n)}
		}
	}
	return count, nil
}

func (c *changelog) resized(topic string, now, before int) error {
	return unsuitable{fmt.Errorf("topic %q has %d partitions, but the state of node %q in %q is spread over %d, so keys would not find their state; "+
		"copy the topic into one with %d partitions and the same key, or start without the state: stop every copy of the job and delete topic %q",
		topic, now, c.node, c.topic, before, before, c.topic)}
}

// prepare creates the topic if need be, and checks it against the inputs' partitions.
func (c *changelog) prepare(ctx context.Context, partitions []pipeline.Partition) error {
	count, err := c.checkInputs(partitions)
	if err != nil || count == 0 || c.layout.Load() != nil {
		return err
	}
	// Settings come first, since asking for metadata makes some brokers create the topic, uncompacted.
	names := []string{"cleanup.policy", "max.message.bytes", "delete.retention.ms"}
	settings, err := c.admin.topicSettings(ctx, c.topic, names...)
	if errors.Is(err, errNoTopic) {
		if err = c.create(ctx, count); err == nil {
			settings, err = c.admin.topicSettings(ctx, c.topic, names...)
		}
	}
	if err != nil {
		return fmt.Errorf("changelog %q: %w", c.topic, err)
	}
	if policy := settings["cleanup.policy"]; policy != "compact" {
		return unsuitable{fmt.Errorf("the cleanup.policy of changelog %q is %q, so Kafka would delete state in time; run: kafka-configs.sh "+
			"--bootstrap-server %s --alter --entity-type topics --entity-name %s --add-config cleanup.policy=compact", c.topic, policy, c.brokers[0], c.topic)}
	}
	id, leaders, err := c.admin.leaders(ctx, c.topic)
	if err != nil {
		return err
	}
	layout := &topicLayout{id: id, partitions: placement.NewTopic(int32(len(leaders))), batchBytes: ownBatchBytes(settings)}
	if ms, err := strconv.ParseInt(settings["delete.retention.ms"], 10, 64); err == nil {
		layout.tombstonesLast = time.Duration(min(ms, 1<<40)) * time.Millisecond
	}
	c.layout.Store(layout)
	_, err = c.checkInputs(partitions)
	return err
}

func (c *changelog) create(ctx context.Context, count int) error {
	// Compaction leaves the newest segment alone, and a restore reads all that it has left.
	settings := [][2]string{{"cleanup.policy", "compact"}, {"segment.bytes", strconv.Itoa(64 << 20)}, {"max.message.bytes", strconv.Itoa(maxEntryMessage)}}
	if err := c.admin.createAsAllowed(ctx, c.topic, count, settings); err != nil {
		return fmt.Errorf("create it, with %d partitions and cleanup.policy=compact: %w", count, err)
	}
	return nil
}

func (t *transactor) anyChangelogExists(ctx context.Context) (bool, error) {
	for _, log := range t.changelogs {
		if _, err := t.admin.topicSettings(ctx, log.topic, "cleanup.policy"); err == nil {
			return true, nil
		} else if !errors.Is(err, errNoTopic) {
			return false, fmt.Errorf("changelog %q: %w", log.topic, err)
		}
	}
	return false, nil
}

// checkInputs is for each look at the cluster, since partitions and topics can be added at any time.
func (t *transactor) checkInputs(partitions []pipeline.Partition) error {
	for _, log := range t.changelogs {
		if _, err := log.checkInputs(partitions); err != nil {
			return t.giveUp(err)
		}
	}
	return nil
}
