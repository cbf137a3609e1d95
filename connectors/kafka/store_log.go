package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/connectors/kafka/internal/pieces"
	"github.com/windrowml/windrow/pipeline"
)

// piecesAtOnce bounds what must be delivered within one retry_timeout.
const piecesAtOnce = 8

func (t *storeTopic) fetch(ctx context.Context, offset int64) (fetched, error) {
	answer, err := t.admin.fetch(ctx, readUncommitted, t.leader, t.id, pipeline.Partition{Stream: t.name}, offset)
	if err == nil && answer.next <= offset && offset < answer.end {
		err = kerr.OffsetNotAvailable
	}
	return answer, err
}

// catchUp reads to the end that the last answer gives, not to one asked for beforehand. Whatever compaction has removed
// meanwhile, the view then has what replaced it.
func (t *storeTopic) catchUp(ctx context.Context) error {
	for done := false; !done; {
		err := t.retry(ctx, false, func(ctx context.Context) error {
			answer, err := t.fetch(ctx, t.position)
			if errors.Is(err, kerr.OffsetOutOfRange) {
				return t.restart(ctx)
			} else if err != nil {
				return err
			}
			for _, record := range answer.records {
				t.view.Add(record.Offset, record.Key, record.Value)
			}
			t.position, done = answer.next, answer.next >= answer.end
			return nil
		})
		if errors.Is(err, errNoTopic) {
			t.forget()
			return nil
		} else if err != nil {
			return err
		}
	}
	if err := t.view.Check(); err != nil {
		return fmt.Errorf("topic %q %w", t.name, err)
	}
	return nil
}

func (t *storeTopic) restart(ctx context.Context) error {
	partition := pipeline.Partition{Stream: t.name}
	starts, err := t.admin.listOffsets(ctx, []pipeline.Partition{partition}, logStart)
	if err == nil && starts[partition] == t.position {
		err = kerr.OffsetNotAvailable
	}
	if err == nil {
		t.view, t.position = pieces.View{}, starts[partition]
	}
	return err
}

// collect returns an object's content, or nil if a piece is no longer where it was.
func (t *storeTopic) collect(ctx context.Context, object *pieces.Object) ([]byte, error) {
	content, at := []byte{}, map[int64]*kgo.Record{}
	for _, number := range slices.Sorted(maps.Keys(object.Offsets)) {
		offset := object.Offsets[number]
		if at[offset] == nil {
			clear(at)
			err := t.retry(ctx, false, func(ctx context.Context) error {
				answer, err := t.fetch(ctx, offset)
				for _, record := range answer.records {
					at[record.Offset] = record
				}
				if errors.Is(err, kerr.OffsetOutOfRange) {
					return nil
				}
				return err
			})
			if err != nil {
				return nil, err
			}
		}
		record := at[offset]
		if record == nil || string(record.Key) != object.Key(number) {
			return nil, nil
		}
		if len(content) >= maxStoreFile-len(record.Value) {
			return nil, errors.New("it is over the limit of 2 GiB")
		}
		content = append(content, record.Value...)
	}
	return content, nil
}

// produce returns once all in-sync replicas have the messages. Only the client retries, as it does so without repeats.
func (t *storeTopic) produce(ctx context.Context, messages []pieces.Message) (err error) {
	for group := range slices.Chunk(messages, piecesAtOnce) {
		if t.producer == nil {
			t.producer, err = t.conn.newClient(
				kgo.DefaultProduceTopic(t.name), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.RequiredAcks(kgo.AllISRAcks()),
				kgo.ProducerBatchMaxBytes(int32(t.batchBytes)), kgo.ProducerLinger(0), kgo.UnknownTopicRetries(-1),
				kgo.RecordDeliveryTimeout(t.conn.retryTimeout), kgo.AllowIdempotentProduceCancellation(),
			)
			if err != nil {
				return err
			}
		}
		records := make([]*kgo.Record, len(group))
		for i, message := range group {
			records[i] = &kgo.Record{Key: []byte(message.Key), Value: message.Value}
		}
		if err := t.producer.ProduceSync(ctx, records...).FirstErr(); err != nil {
			t.dropProducer()
			return fmt.Errorf("kafka at %s: cannot write to topic %q: %w", t.conn, t.name, err)
		}
	}
	return nil
}

func (t *storeTopic) dropProducer() {
	if t.producer != nil {
		t.producer.Close()
		t.producer = nil
	}
}
