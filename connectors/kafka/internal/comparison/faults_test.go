package comparison

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/connectors/internal/cluster"
)

const topic = "t"

func startCluster(t *testing.T) (context.Context, *kfake.Cluster, string) {
	t.Helper()
	c, err := cluster.Start("127.0.0.1:0", kfake.SeedTopics(1, topic))
	require.NoError(t, err)
	t.Cleanup(c.Close)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx, c, c.ListenAddrs()[0]
}

func franzClient(tb testing.TB, addr string, opts ...kgo.Opt) *kgo.Client {
	tb.Helper()
	c, err := kgo.NewClient(append(opts, kgo.SeedBrokers(addr))...)
	require.NoError(tb, err)
	tb.Cleanup(c.Close)
	return c
}

func kafkaGoClient(tb testing.TB, addr string) *kafkago.Client {
	transport := &kafkago.Transport{}
	tb.Cleanup(transport.CloseIdleConnections)
	return &kafkago.Client{Addr: kafkago.TCP(addr), Transport: transport}
}

// kafkaGoFetch calls each with the records of one fetch. Their bytes are reused.
func kafkaGoFetch(ctx context.Context, c *kafkago.Client, topic string, offset int64, each func(offset int64, value []byte)) error {
	resp, err := c.Fetch(ctx, &kafkago.FetchRequest{
		Topic: topic, Offset: offset, MinBytes: 1, MaxBytes: 1 << 20, IsolationLevel: kafkago.ReadCommitted,
	})
	if err != nil {
		return err
	}
	value := make([]byte, 1024)
	for {
		r, err := resp.Records.ReadRecord()
		if errors.Is(err, io.EOF) {
			return resp.Error
		} else if err != nil {
			return err
		}
		n, err := io.ReadFull(r.Value, value[:r.Value.Len()])
		if err != nil {
			return err
		}
		each(r.Offset, value[:n])
		if r.Key != nil {
			r.Key.Close()
		}
		r.Value.Close()
	}
}

func TestOnlyFranzGoHidesAbortedRecords(t *testing.T) {
	ctx, _, addr := startCluster(t)
	producer := franzClient(t, addr, kgo.TransactionalID("tx"), kgo.DefaultProduceTopic(topic))
	for _, letters := range []string{"abc", "XY", "d"} {
		require.NoError(t, producer.BeginTransaction())
		for _, letter := range letters {
			require.NoError(t, producer.ProduceSync(ctx, kgo.StringRecord(string(letter))).FirstErr())
		}
		require.NoError(t, producer.EndTransaction(ctx, letters != "XY"))
	}

	var got string
	consumer := franzClient(t, addr, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	consumer.PollFetches(ctx).EachRecord(func(r *kgo.Record) { got += string(r.Value) })
	require.Equal(t, "abcd", got)

	got = ""
	require.NoError(t, kafkaGoFetch(ctx, kafkaGoClient(t, addr), topic, 0, func(_ int64, v []byte) { got += string(v) }))
	require.Equal(t, "abcXYd", got)
}

func TestOnlyFranzGoRetriesWithoutDuplicates(t *testing.T) {
	ctx, c, addr := startCluster(t)
	// The broker appends the batch and then reports a timeout.
	timeout := kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.RequestTimedOut}

	fault := c.Fault(timeout)
	producer := franzClient(t, addr, kgo.MetadataMinAge(10*time.Millisecond))
	require.NoError(t, producer.ProduceSync(ctx, &kgo.Record{Topic: topic}).FirstErr())
	require.Equal(t, 1, fault.Hits())
	require.EqualValues(t, 1, c.PartitionInfo(topic, 0).HighWatermark)

	fault = c.Fault(timeout)
	client := kafkaGoClient(t, addr)
	w := &kafkago.Writer{Addr: client.Addr, Transport: client.Transport, Topic: topic, RequiredAcks: kafkago.RequireAll, BatchSize: 1}
	defer w.Close()
	require.NoError(t, w.WriteMessages(ctx, kafkago.Message{}))
	require.Equal(t, 1, fault.Hits())
	require.EqualValues(t, 1+2, c.PartitionInfo(topic, 0).HighWatermark)
}
