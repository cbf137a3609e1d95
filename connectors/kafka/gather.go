package kafka

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/internal/membership"
	"github.com/windrowml/windrow/pipeline"
)

// gatheredBytes bounds what a new leader has to read.
const gatheredBytes, gatheredSegmentBytes = 1 << 30, 64 << 20

// gathering is the topic whose partition 0 takes one node's values from all copies of a job.
type gathering struct {
	*transactor
	node, topic string
	batchBytes  int
	sink        *sink // it belongs to the job's checkpoints
}

func (t *transactor) gathering(match func(*gathering) bool) *gathering {
	if i := slices.IndexFunc(t.gatherings, match); i >= 0 {
		return t.gatherings[i]
	}
	return nil
}

// prepare creates the topic if need be.
func (g *gathering) prepare(ctx context.Context) error {
	const limit = "max.message.bytes"
	settings, err := g.admin.topicSettings(ctx, g.topic, limit)
	if errors.Is(err, errNoTopic) {
		wanted := [][2]string{
			{"cleanup.policy", "delete"}, {"retention.bytes", strconv.Itoa(gatheredBytes)},
			{"segment.bytes", strconv.Itoa(gatheredSegmentBytes)}, {limit, strconv.Itoa(maxEntryMessage)},
		}
		if err = g.admin.createAsAllowed(ctx, g.topic, 1, wanted); err == nil {
			if settings, err = g.admin.topicSettings(ctx, g.topic, limit); errors.Is(err, errNoTopic) {
				err = kerr.UnknownTopicOrPartition // this broker has yet to hear of it
			}
		}
	}
	if err != nil {
		return fmt.Errorf("topic %q, which needs one partition: %w", g.topic, err)
	}
	g.batchBytes = ownBatchBytes(settings)
	return nil
}

// Gather implements [membership.Transactor].
func (t *transactor) Gather(ctx context.Context, node string, value []byte) error {
	g := t.gathering(func(g *gathering) bool { return g.node == node })
	if size := messageFraming + len(value); size > g.batchBytes {
		return fmt.Errorf("a message of %d bytes is over the max.message.bytes of topic %q (%d); raise that", size, g.topic, g.batchBytes)
	}
	if g.sink == nil {
		g.sink = newSink(sinkSettings{connection: t.connection, topic: g.topic, maxMessageBytes: g.batchBytes, transactor: t})
	}
	b := g.sink.newSlab()
	b.data = append(b.data, value...)
	b.messages = append(b.messages, kgo.Record{Topic: g.topic, Value: b.data})
	return g.sink.produce(ctx, b, b.inOrder)
}

// ReadGathered implements [membership.Transactor].
func (t *transactor) ReadGathered(ctx context.Context, node string, at membership.Cursor, each func([]byte, membership.Cursor) error) (bool, error) {
	p := pipeline.Partition{Stream: t.gathering(func(g *gathering) bool { return g.node == node }).topic}
	log, err := t.readLog(ctx, p)
	if err != nil {
		return false, err
	}
	if id := hex.EncodeToString(log.id[:]); at.Stream != p.Stream || at.ID != id || at.Next > log.end {
		at = membership.Cursor{Stream: p.Stream, ID: id}
	}
	for next := max(at.Next, log.start); next < log.end; {
		answer, err := log.fetch(ctx, next)
		if errors.Is(err, kerr.OffsetOutOfRange) {
			return false, nil // retention has overtaken the reader, whose next call goes on from the new start
		} else if err != nil {
			return false, err
		}
		for _, r := range answer.records {
			at.Next = r.Offset + 1
			if err := each(r.Value, at); err != nil {
				return false, err
			}
		}
		if answer.next <= next {
			t.lookForZombies()
			return false, nil
		}
		next = answer.next
	}
	return true, nil
}
