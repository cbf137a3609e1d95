package broker_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/connectors/broker"
	"github.com/windrowml/windrow/internal/testenv"
)

func start(t *testing.T, cfg broker.Config) *broker.Broker {
	t.Helper()
	b, err := broker.Start(cfg)
	require.NoError(t, err)
	t.Cleanup(b.Close)
	return b
}

func client(t *testing.T, b *broker.Broker, opts ...kgo.Opt) *kgo.Client {
	t.Helper()
	c, err := kgo.NewClient(append(opts, kgo.SeedBrokers(b.Addr()))...)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func deadline(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func consume(t *testing.T, b *broker.Broker, topic string, n int, opts ...kgo.Opt) []*kgo.Record {
	t.Helper()
	c, ctx := client(t, b, append(opts, kgo.ConsumeTopics(topic))...), deadline(t)
	var records []*kgo.Record
	for len(records) < n {
		fetches := c.PollFetches(ctx)
		require.NoError(t, fetches.Err())
		records = append(records, fetches.Records()...)
	}
	return records
}

func partitionCount(t *testing.T, b *broker.Broker, topic string) int {
	t.Helper()
	c := &kafkago.Client{Addr: kafkago.TCP(b.Addr()), Transport: &kafkago.Transport{MetadataTopics: []string{topic}}}
	defer c.Transport.(*kafkago.Transport).CloseIdleConnections()
	meta, err := c.Metadata(deadline(t), &kafkago.MetadataRequest{Topics: []string{topic}})
	require.NoError(t, err)
	require.NoError(t, meta.Topics[0].Error)
	return len(meta.Topics[0].Partitions)
}

func TestTopicsAppearOnFirstUse(t *testing.T) {
	require.Equal(t, broker.DefaultPartitions, partitionCount(t, start(t, broker.Config{}), "new"))

	b := start(t, broker.Config{Partitions: 7})
	require.Equal(t, 7, partitionCount(t, b, "new"))
	require.NoError(t, b.CreateTopic("narrow", 2))
	require.Equal(t, 2, partitionCount(t, b, "narrow"))
	require.ErrorContains(t, b.CreateTopic("narrow", 2), `create topic "narrow"`)
	require.ErrorContains(t, b.CreateTopic("none", 0), "1 to 10000 partitions")

	b.Close()
	require.ErrorIs(t, b.CreateTopic("late", 1), net.ErrClosed)
}

func TestListen(t *testing.T) {
	first := start(t, broker.Config{Listen: ":0"})
	require.Regexp(t, `^127\.0\.0\.1:\d+$`, first.Addr())

	_, err := broker.Start(broker.Config{Listen: first.Addr()})
	require.ErrorContains(t, err, first.Addr())
	_, err = broker.Start(broker.Config{Listen: "9092"})
	require.ErrorContains(t, err, "want HOST:PORT")
	_, err = broker.Start(broker.Config{Partitions: -1})
	require.ErrorContains(t, err, "partitions")

	address := testenv.Address(t)
	start(t, broker.Config{Listen: address}).Close()
	require.Equal(t, address, start(t, broker.Config{Listen: address}).Addr())
}

func TestOtherProtocolsAreDisconnected(t *testing.T) {
	b := start(t, broker.Config{})
	for name, request := range map[string]string{
		"HTTP":             "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n",
		"TLS":              "\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03\x00\x00",
		"unknown key":      "\x00\x00\x00\x0a\x7f\x00\x00\x00\x00\x00\x00\x01\xff\xff",
		"negative version": "\x00\x00\x00\x0a\x00\x12\xff\xff\x00\x00\x00\x01\xff\xff",
		"too short":        "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00",
		"truncated body":   "\x00\x00\x00\x0a\x00\x00\x00\x07\x00\x00\x00\x01\xff\xff",
	} {
		conn, err := net.Dial("tcp", b.Addr())
		require.NoError(t, err)
		require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		_, err = io.WriteString(conn, request)
		require.NoError(t, err)
		reply, err := io.ReadAll(conn)
		require.False(t, errors.Is(err, os.ErrDeadlineExceeded), name)
		require.Empty(t, reply, name)
		require.NoError(t, conn.Close())
	}
	require.NoError(t, client(t, b).Ping(deadline(t)))
}

func TestRetentionDropsOldestMessages(t *testing.T) {
	b := start(t, broker.Config{Partitions: 1, RetentionBytes: 25_000})
	producer := client(t, b, kgo.ProducerBatchCompression(kgo.NoCompression()))
	for range 10 {
		require.NoError(t, producer.ProduceSync(deadline(t), &kgo.Record{Topic: "t", Value: make([]byte, 10_000)}).FirstErr())
	}
	require.Eventually(t, func() bool { return consume(t, b, "t", 1)[0].Offset == 8 }, time.Minute, 100*time.Millisecond)
}

func TestAbortedRecordsStayHiddenInFullFetches(t *testing.T) {
	b, ctx := start(t, broker.Config{Partitions: 1}), deadline(t)
	producer := client(t, b, kgo.TransactionalID("tx"), kgo.ProducerBatchCompression(kgo.NoCompression()))
	for _, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit} {
		require.NoError(t, producer.BeginTransaction())
		for range 5 {
			require.NoError(t, producer.ProduceSync(ctx, &kgo.Record{Topic: "t", Value: make([]byte, 1000)}).FirstErr())
		}
		require.NoError(t, producer.EndTransaction(ctx, end))
	}
	records := consume(t, b, "t", 5, kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxBytes(2500))
	require.EqualValues(t, 6, records[0].Offset)
}

func TestKafkaGo(t *testing.T) {
	b, ctx := start(t, broker.Config{}), deadline(t)
	require.NoError(t, b.CreateTopic("t", 2))
	transport := &kafkago.Transport{}
	defer transport.CloseIdleConnections()
	codecs := []kafkago.Compression{0, kafkago.Gzip, kafkago.Snappy, kafkago.Lz4, kafkago.Zstd}
	value := bytes.Repeat([]byte("ab"), 500)
	for _, codec := range codecs {
		w := &kafkago.Writer{
			Addr: kafkago.TCP(b.Addr()), Transport: transport, Topic: "t",
			Compression: codec, RequiredAcks: kafkago.RequireAll, BatchSize: 1,
		}
		require.NoError(t, w.WriteMessages(ctx, kafkago.Message{Value: value}))
		require.NoError(t, w.Close())
	}
	r := kafkago.NewReader(kafkago.ReaderConfig{Brokers: []string{b.Addr()}, Topic: "t", GroupID: "g", MaxWait: 100 * time.Millisecond})
	defer r.Close()
	for range codecs {
		m, err := r.ReadMessage(ctx)
		require.NoError(t, err)
		require.Equal(t, value, m.Value)
	}
}
