//go:build unix

package comparison

import (
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
)

const batchRows = 4096

func BenchmarkFetch(b *testing.B) {
	for _, client := range []struct {
		name  string
		fetch func(b *testing.B, addr string)
	}{
		{"kafka-go_Reader", fetchWithReader},
		{"kafka-go_Client", fetchWithClient},
		{"franz-go", fetchWithFranz},
	} {
		b.Run(client.name, func(b *testing.B) {
			addr := startBrokerProcess(b)
			fill(b, addr)
			client.fetch(b, addr)
		})
	}
}

func fetchWithReader(b *testing.B, addr string) {
	r := kafkago.NewReader(kafkago.ReaderConfig{
		Brokers: []string{addr}, Topic: topic, MaxBytes: 1 << 20, QueueCapacity: batchRows, MaxWait: time.Second,
	})
	defer r.Close()
	measure(b, func() {
		for range b.N {
			if _, err := r.FetchMessage(b.Context()); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func fetchWithClient(b *testing.B, addr string) {
	c := kafkaGoClient(b, addr)
	measure(b, func() {
		for next := int64(0); next < int64(b.N); {
			require.NoError(b, kafkaGoFetch(b.Context(), c, topic, next, func(offset int64, _ []byte) { next = offset + 1 }))
		}
	})
}

func fetchWithFranz(b *testing.B, addr string) {
	c := franzClient(b, addr, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	measure(b, func() {
		for seen := 0; seen < b.N; {
			fetches := c.PollFetches(b.Context())
			require.NoError(b, fetches.Err())
			seen += fetches.NumRecords()
		}
	})
}

// A producer sends one batch with acknowledgements from all replicas and no compression.
type producer func(values [][]byte) error

func BenchmarkProduce(b *testing.B) {
	for _, client := range []struct {
		name string
		open func(b *testing.B, addr string) producer
	}{
		{"kafka-go_Writer", produceWithWriter},
		{"kafka-go_Client", produceWithClient},
		{"franz-go", produceWithFranz},
	} {
		b.Run(client.name, func(b *testing.B) {
			addr, values := startBrokerProcess(b), payloads()
			require.NoError(b, produceWithFranz(b, addr)(values[:1])) // creates the topic
			produce := client.open(b, addr)
			measure(b, func() {
				for left := b.N; left > 0; left -= batchRows {
					require.NoError(b, produce(values[:min(left, batchRows)]))
				}
			})
		})
	}
}

func produceWithWriter(b *testing.B, addr string) producer {
	c := kafkaGoClient(b, addr)
	w := &kafkago.Writer{
		Addr: c.Addr, Transport: c.Transport, Topic: topic,
		RequiredAcks: kafkago.RequireAll, BatchSize: batchRows, BatchTimeout: 5 * time.Millisecond,
	}
	b.Cleanup(func() { require.NoError(b, w.Close()) })
	messages := make([]kafkago.Message, batchRows)
	return func(values [][]byte) error {
		for i, v := range values {
			messages[i] = kafkago.Message{Value: v}
		}
		return w.WriteMessages(b.Context(), messages[:len(values)]...)
	}
}

func produceWithClient(b *testing.B, addr string) producer {
	c := kafkaGoClient(b, addr)
	records := make([]kafkago.Record, batchRows)
	return func(values [][]byte) error {
		now := time.Now()
		for i, v := range values {
			records[i] = kafkago.Record{Time: now, Value: kafkago.NewBytes(v)}
		}
		resp, err := c.Produce(b.Context(), &kafkago.ProduceRequest{
			Topic: topic, RequiredAcks: kafkago.RequireAll, Records: kafkago.NewRecordReader(records[:len(values)]...),
		})
		if err != nil {
			return err
		}
		return resp.Error
	}
}

func produceWithFranz(b *testing.B, addr string) producer {
	c := franzClient(b, addr, kgo.AllowAutoTopicCreation(), kgo.ProducerBatchCompression(kgo.NoCompression()))
	records, pointers := make([]kgo.Record, batchRows), make([]*kgo.Record, batchRows)
	return func(values [][]byte) error {
		now := time.Now()
		for i, v := range values {
			records[i] = kgo.Record{Topic: topic, Timestamp: now, Value: v}
			pointers[i] = &records[i]
		}
		return c.ProduceSync(b.Context(), pointers[:len(values)]...).FirstErr()
	}
}
