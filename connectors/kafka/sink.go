package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/semaphore"

	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/pipeline"
)

const (
	// maxUnacknowledged is the memory that a sink's messages may take while they wait for the cluster.
	maxUnacknowledged = 8 << 20
	// keylessRun is how many bytes of messages without a key go to one partition before the next is picked.
	keylessRun = 64 << 10
)

type sink struct {
	sinkSettings
	client *kgo.Client
	room   *semaphore.Weighted
	slabs  sync.Pool
	// partitions is the number that the topic had at the start.
	partitions int

	// healthy ends with the first failure as its cause.
	healthy context.Context
	fail    context.CancelCauseFunc

	mu          sync.Mutex
	unreachable reminder

	report *observe.Reporter
}

func openSink(ctx context.Context, settings sinkSettings) (pipeline.Sink, error) {
	if err := settings.formats.open(ctx); err != nil {
		return nil, err
	}
	partitions, err := awaitTopic(ctx, settings.connection, settings.topic)
	if err != nil {
		return nil, err
	}
	s := newSink(settings)
	s.partitions, s.report = partitions, observe.From(ctx)
	if s.transactor != nil {
		return s, nil
	}
	s.client, err = s.newClient(append(s.producerOptions(),
		kgo.RecordPartitioner(sinkPartitioner()),
		kgo.ProducerBatchMaxBytes(int32(s.maxMessageBytes)),
		// Without this, a request that is never answered is retried for ever.
		kgo.AllowIdempotentProduceCancellation(),
		kgo.WithHooks(s),
	)...)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// newSink returns one that is ready if it writes in a transaction, and otherwise still needs a client.
func newSink(settings sinkSettings) *sink {
	settings.roomBytes = cmp.Or(settings.roomBytes, maxUnacknowledged)
	s := &sink{sinkSettings: settings, room: semaphore.NewWeighted(settings.roomBytes)}
	healthy := context.Background()
	if s.transactor != nil {
		s.client, healthy = s.transactor.producer, s.transactor.healthy
	}
	s.healthy, s.fail = context.WithCancelCause(healthy)
	return s
}

func sinkPartitioner() kgo.Partitioner {
	return kgo.UniformBytesPartitioner(keylessRun, false, true, nil) // nil is Java's murmur2
}

func (s sinkSettings) producerOptions() []kgo.Opt {
	return []kgo.Opt{
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.ProducerBatchCompression(s.codec),
		kgo.ProducerLinger(s.batchWait),
		// room is the limit. The client's own costs a goroutine for each record that waits.
		kgo.MaxBufferedRecords(math.MaxInt32),
		kgo.RecordDeliveryTimeout(s.retryTimeout + s.batchWait),
		kgo.UnknownTopicRetries(-1),
		kgo.ProducerOnDataLossDetected(func(topic string, partition int32) {
			s.log.Warn("the cluster may have lost messages that it had acknowledged", "topic", topic, "partition", partition)
		}),
	}
}

// awaitTopic finds a wrong address or topic at the start, not at the first row.
func awaitTopic(ctx context.Context, conn connection, topic string) (partitions int, err error) {
	admin, err := conn.newAdmin()
	if err != nil {
		return 0, err
	}
	defer admin.Close()
	err = conn.retry(ctx, fmt.Sprintf("reach topic %q", topic), func(ctx context.Context) error {
		found, missing, err := admin.partitions(ctx, []string{topic}, true)
		if len(missing) > 0 {
			return errNoTopic
		}
		partitions = len(found)
		return err
	})
	return partitions, err
}

// OnBrokerConnect tells why rows have stopped, well before they time out.
func (s *sink) OnBrokerConnect(broker kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && s.healthy.Err() == nil && s.unreachable.due() {
		s.log.Warn("cannot reach a broker; retrying", "host", broker.Host, "port", broker.Port, "retry_timeout", s.retryTimeout, "cause", err)
	}
}

// NewWriter implements [pipeline.Sink].
func (s *sink) NewWriter() (pipeline.Writer, error) {
	encoder, err := s.newEncoder()
	return &writer{sink: s, encoder: encoder, layout: newSlabLayout(s.partitions)}, err
}

// produce takes over a slab with at least one message, and sends them in the order that nth gives.
func (s *sink) produce(ctx context.Context, b *slab, nth func(int) *kgo.Record) error {
	b.weight = min(b.memory(), s.roomBytes)
	if !s.room.TryAcquire(b.weight) {
		if err := s.wait(ctx, func(ctx context.Context) error { return s.room.Acquire(ctx, b.weight) }); err != nil {
			return err
		}
	}
	if err := context.Cause(s.healthy); err != nil {
		return err
	}
	if s.transactor != nil {
		s.transactor.touch()
	}
	now, messages := time.Now().Truncate(time.Millisecond), len(b.messages)
	b.unacknowledged = messages
	for i := range messages {
		m := nth(i)
		m.Timestamp = now
		s.client.Produce(context.Background(), m, b.acknowledge)
	}
	return nil
}

func (s *sink) newSlab() *slab {
	if b, ok := s.slabs.Get().(*slab); ok {
		return b
	}
	b := &slab{data: []byte{}}
	// The client makes these calls one at a time.
	b.acknowledge = func(m *kgo.Record, err error) {
		if err != nil {
			// The slab is not used again, as the client may still be sending it.
			s.failed(m.Timestamp, err)
		} else if b.unacknowledged--; b.unacknowledged == 0 {
			s.room.Release(b.weight)
			b.reset()
			s.slabs.Put(b)
		}
	}
	return b
}

func (s *sink) failed(sent time.Time, err error) {
	if s.healthy.Err() != nil {
		return
	}
	switch {
	case errors.Is(err, kerr.MessageTooLarge), errors.Is(err, kerr.RecordListTooLarge):
		err = fmt.Errorf("the topic's max.message.bytes is below max_message_bytes (%d); make them agree: %w", s.maxMessageBytes, err)
	case errors.Is(err, kgo.ErrRecordTimeout):
		err = fmt.Errorf("gave up after %s (retry_timeout): %w; check that the partitions have a leader and enough in-sync replicas", s.retryTimeout, err)
	case time.Since(sent) > s.retryTimeout:
		err = fmt.Errorf("gave up after %s (retry_timeout): %w", s.retryTimeout, err)
	}
	err = fmt.Errorf("kafka at %s: cannot write to topic %q: %w", s.connection, s.topic, s.security.advise(err))
	if s.transactor != nil {
		err = s.transactor.fail(err)
	}
	s.fail(err)
}

// wait runs block with a context that also ends when the sink fails.
func (s *sink) wait(ctx context.Context, block func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.healthy, cancel)()
	defer awaitBrokers(s.report)()
	err := block(ctx)
	return cmp.Or(context.Cause(s.healthy), err)
}

// Flush implements [pipeline.Sink].
func (s *sink) Flush(ctx context.Context) error { return s.wait(ctx, s.client.Flush) }

// Close implements [pipeline.Sink].
func (s *sink) Close() error {
	s.fail(kgo.ErrClientClosed)
	if s.transactor == nil {
		s.client.Close()
	}
	return nil
}
