package kafka

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/internal/membership"
)

const (
	changelogVersion = 1
	// A message's key is entryPrefix and the entry's key, or else headKey.
	entryPrefix = 'e'
	headKey     = "h"
	// changelogSlabBytes is how much is handed to the client at once.
	changelogSlabBytes = 512 << 10
	// changelogRoom is less than a sink's, as every checkpoint fills it at once. The client's copies and the collector's
	// slack make it cost five times as much.
	changelogRoom = 3 << 20
)

// changelog is the compacted topic that backs one node's state. Its partition i is written only in transactions that
// also commit the offsets of partition i of the node's inputs, so its committed messages are the state at those offsets.
type changelog struct {
	*transactor
	node, kind, topic string
	inputs            []*plannedSource
	layout            atomic.Pointer[topicLayout]

	// These belong to the job's checkpoints.
	sink    *sink
	slab    *slab
	written map[int32]bool

	mu     sync.Mutex
	shards map[int32]*shardLog
}

// changelogHead is the last message of a shard in each transaction.
type changelogHead struct {
	Version int    `json:"version"`
	Kind    string `json:"kind"`
	// Node tells apart two jobs whose names of group and node join to give one topic.
	Node string `json:"node"`
	// Shards is the number of partitions that the keys were spread over.
	Shards int `json:"shards"`
	// Offsets are those of the inputs, by topic. The group has them too, but its offsets can be reset, or expire.
	Offsets map[string]int64 `json:"offsets"`
	// IDs are those of the inputs, by topic. An offset means nothing in a later topic of the same name.
	IDs map[string]string `json:"ids"`
}

// shardMark is how far a copy of a shard has come.
type shardMark struct {
	Topic [16]byte      `json:"topic"`
	Next  int64         `json:"next"`
	At    time.Time     `json:"at"`
	Head  changelogHead `json:"head"`
}

// shardLog is a shard that this member has, or is restoring.
type shardLog struct {
	shardMark
	loader membership.Loader // nil once it is restored
}

func newChangelog(t *transactor, planned membership.Changelog) *changelog {
	c := &changelog{
		transactor: t, node: planned.Node, kind: planned.Kind, topic: t.group + "-" + planned.Node + "-changelog",
		written: map[int32]bool{}, shards: map[int32]*shardLog{},
	}
	for _, input := range planned.Sources {
		c.inputs = append(c.inputs, input.(*plannedSource))
	}
	return c
}

func (c *changelog) follows(topic string) bool {
	return slices.ContainsFunc(c.inputs, func(input *plannedSource) bool { return input.reads(topic) })
}

func (c *changelog) shard(index int32) *shardLog {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.shards[index]
}

func (c *changelog) mark(index int32) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	shard := c.shards[index]
	if shard == nil {
		return ""
	}
	shard.At = time.Now()
	mark, _ := json.Marshal(shard.shardMark) // it has nothing that can fail
	return string(mark)
}

func (c *changelog) add(ctx context.Context, shard int32, key, value []byte) error {
	if size, limit := messageFraming+len(key)+len(value), c.layout.Load().batchBytes; size > limit {
		return fmt.Errorf("an entry of %d bytes is over the max.message.bytes of topic %q (%d); raise that", size, c.topic, limit)
	}
	if c.sink == nil {
		c.sink = newSink(sinkSettings{connection: c.connection, topic: c.topic, maxMessageBytes: c.layout.Load().batchBytes, roomBytes: changelogRoom, transactor: c.transactor})
	}
	if c.slab == nil {
		c.slab = c.sink.newSlab()
		c.touch()
	}
	b, start := c.slab, len(c.slab.data)
	b.data = append(append(append(b.data, entryPrefix), key...), value...)
	message := kgo.Record{Topic: c.topic, Partition: shard, Key: b.data[start : start+1+len(key)]}
	if value != nil {
		message.Value = b.data[start+1+len(key):]
	}
	b.messages, c.written[shard] = append(b.messages, message), true
	if len(b.data)+len(b.messages)*recordOverhead < changelogSlabBytes {
		return nil
	}
	return c.send(ctx)
}

func (c *changelog) send(ctx context.Context) error {
	b := c.slab
	if c.slab = nil; b == nil {
		return nil
	}
	return c.sink.produce(ctx, b, b.inOrder)
}

// finish writes the head of each shard whose state or input has moved.
func (c *changelog) finish(ctx context.Context, moved offsets) error {
	if err := c.send(ctx); err != nil {
		return err
	}
	for p, next := range moved {
		if shard := c.shard(p.Index); shard != nil && c.follows(p.Stream) {
			c.mu.Lock()
			shard.Head.Offsets[p.Stream], c.written[p.Index] = next, true
			c.mu.Unlock()
		}
	}
	for _, index := range slices.Sorted(maps.Keys(c.written)) {
		shard := c.shard(index)
		c.mu.Lock()
		head, err := json.Marshal(shard.Head)
		c.mu.Unlock()
		if err != nil {
			return err
		}
		c.touch()
		message := &kgo.Record{Topic: c.topic, Partition: index, Key: []byte(headKey), Value: head}
		c.producer.Produce(context.Background(), message, func(m *kgo.Record, err error) {
			if err != nil {
				_ = c.fail(fmt.Errorf("kafka at %s: cannot write to topic %q: %w", c.connection, c.topic, err))
				return
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			shard.Next = m.Offset + 1
		})
	}
	clear(c.written)
	return nil
}
