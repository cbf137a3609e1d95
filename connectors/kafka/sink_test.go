package kafka_test

import (
	"fmt"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/connectors/internal/cluster"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/pipeline"
)

const keyedPartitions = 97

// partitionsOf writes the keys with kafka_sink, and returns where each went.
func (w *world) partitionsOf(keys []string) map[string]int32 {
	require.NoError(w.t, w.CreateTopic("keyed", keyedPartitions, nil))
	for _, key := range keys {
		w.send(kgo.StringRecord(fmt.Sprintf(`{"id":%q}`, key)))
	}
	w.copyJob(settings{"schema": settings{"id": "string"}}, settings{"topic": "keyed", "key": "id"}).start().finish()
	return w.placement("keyed")
}

func (w *world) placement(topic string) map[string]int32 {
	placed := map[string]int32{}
	for _, r := range w.read(topic) {
		placed[string(r.Key)] = r.Partition
	}
	return placed
}

func variedKeys() []string {
	var keys []string
	for i := range 100 {
		keys = append(keys, fmt.Sprint(strings.Repeat("é", i%5), strings.Repeat("k", i%4), i))
	}
	return keys
}

func TestKeysArePartitionedAsByTheJavaClient(t *testing.T) {
	// What Utils.murmur2 of Apache Kafka's Java client returns.
	hashes := map[string]int32{
		"21": -973932308, "foobar": -790332482, "abc": 479470107, "": 275646681,
		"a-little-bit-long-string": -985981536, "a-little-bit-longer-string": -1486304829,
	}
	keys, want := variedKeys(), map[string]int32{}
	all := make([]int, keyedPartitions)
	for i := range all {
		all[i] = i
	}
	for _, key := range keys {
		want[key] = int32(kafkago.Murmur2Balancer{}.Balance(kafkago.Message{Key: []byte(key)}, all...))
	}
	for key, hash := range hashes {
		keys, want[key] = append(keys, key), hash&0x7fffffff%keyedPartitions
	}
	require.Equal(t, want, newWorld(t, 1).partitionsOf(keys))
}

func TestKeysArePartitionedAsByKcat(t *testing.T) {
	kcat := testenv.Program(t, "kcat")
	w, keys := newWorld(t, 1), variedKeys()
	require.NoError(t, w.CreateTopic("kcat", keyedPartitions, nil))
	cmd := exec.CommandContext(w.ctx(), kcat, "-b", w.addr, "-P", "-t", w.name("kcat"), "-K", ":", "-X", "partitioner=murmur2_random")
	cmd.Stdin = strings.NewReader(strings.Join(keys, ":v\n") + ":v\n")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	require.Equal(t, w.placement("kcat"), w.partitionsOf(keys))
}

func TestKeyColumnsAndHeaders(t *testing.T) {
	w := newWorld(t, 1)
	w.send(
		&kgo.Record{Key: []byte{0xff, 0}, Value: []byte(`{"id":9007199254740993,"note":"a"}`)},
		&kgo.Record{Key: []byte{}, Value: []byte(`{"id":2,"note":""}`)},
		&kgo.Record{Value: []byte(`{"id":3}`)},
	)
	before := time.Now().Truncate(time.Millisecond)
	w.copyJob(
		settings{"schema": pipeline.Map{{Key: "note", Value: "string"}, {Key: "id", Value: "int64"}}, "metadata": settings{"k": "key_bytes"}},
		settings{"key": "k", "columns": []string{"id"}, "headers": pipeline.Map{{Key: "n", Value: "note"}, {Key: "i", Value: "id"}}},
	).start().finish()

	got := w.read("out")
	require.Equal(t, []string{`{"id":9007199254740993}`, `{"id":2}`, `{"id":3}`}, values(got))
	require.Equal(t, [][]byte{{0xff, 0}, {}, nil}, [][]byte{got[0].Key, got[1].Key, got[2].Key})
	require.Equal(t, []kgo.RecordHeader{{Key: "n", Value: []byte("a")}, {Key: "i", Value: []byte("9007199254740993")}}, got[0].Headers)
	require.Equal(t, []kgo.RecordHeader{{Key: "n", Value: []byte{}}, {Key: "i", Value: []byte("2")}}, got[1].Headers)
	require.Equal(t, []kgo.RecordHeader{{Key: "i", Value: []byte("3")}}, got[2].Headers)
	require.False(t, got[0].Timestamp.Before(before))
}

func TestFormatsAndCodecsRoundTrip(t *testing.T) {
	t.Parallel()
	for number, codec := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
		format := []string{"json", "csv", "tsv", "arrow", "json"}[number]
		t.Run(format+" "+codec, func(t *testing.T) {
			w := newWorld(t, 1)
			w.sendRows(0, 300)
			w.copyJob(nil, settings{"format": format, "compression": codec, "batch_wait": "1s", "headers": settings{strings.Repeat("h", 300): "id"}}).start().finish()
			require.EqualValues(t, number, w.read("out")[0].Attrs.CompressionType())
			require.Equal(t, rows(0, 300), w.job(settings{"topics": "out", "format": format, "stop_at_end": true}).start().finish())
		})
	}
}

func TestRetriesNeitherRepeatNorReorder(t *testing.T) {
	w := newWorld(t, 1)
	w.sendRows(0, 2000)
	var weakAcks atomic.Bool
	cluster.Observe(w.Cluster, func(req *kmsg.ProduceRequest) { weakAcks.CompareAndSwap(false, req.Acks != -1) })
	var faults []*kfake.FaultHandle
	for i, err := range []*kerr.Error{kerr.RequestTimedOut, kerr.NotEnoughReplicas, kerr.NotEnoughReplicasAfterAppend, kerr.NotLeaderForPartition} {
		seen := 0 // so that they strike in mid-stream, with other requests in flight
		faults = append(faults, w.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: err, When: func(kmsg.Request) bool {
			seen++
			return seen > 5*i+2
		}}))
	}
	w.copyJob(nil, settings{"max_message_bytes": "1KiB"}).start().finish()
	for _, fault := range faults {
		require.Equal(t, 1, fault.Hits())
	}
	require.Equal(t, rows(0, 2000), values(w.read("out")))
	require.False(t, weakAcks.Load())
}

func TestFailedProduceCommitsNothingPastIt(t *testing.T) {
	t.Parallel()
	refuse := func(err *kerr.Error) func(*world) {
		return func(w *world) {
			w.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: "out", Err: err, Count: -1})
		}
	}
	for want, breakSink := range map[string]func(*world){
		"TOPIC_AUTHORIZATION_FAILED":                   refuse(kerr.TopicAuthorizationFailed),
		"max.message.bytes is below max_message_bytes": refuse(kerr.MessageTooLarge),
		"enough in-sync replicas":                      refuse(kerr.NotEnoughReplicas),
		"gave up after 5s (retry_timeout)":             (*world).Close,
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t, 1)
			target := startWorld(t, testenv.Address(t), kfake.SeedTopics(1, "out"))
			w.sendRows(0, 5)
			j := w.copyJob(settings{"stop_at_end": false}, settings{"brokers": target.addr, "retry_timeout": "5s"}).start()
			w.awaitNoLag()
			breakSink(target)
			w.sendRows(5, 10)
			err := j.wait()
			require.ErrorContains(t, err, `cannot write to topic "out"`)
			require.ErrorContains(t, err, want)
			require.EqualValues(t, 5, w.committed())
		})
	}
}

func TestMessageSizeLimit(t *testing.T) {
	w, text := newWorld(t, 1), settings{"schema": settings{"id": "string"}}
	sized := func(n int) string { return `{"id":"` + strings.Repeat("x", n-len(`{"id":""}`)) + `"}` }
	w.producer = w.client(kgo.ProducerBatchMaxBytes(2 << 20))
	w.send(messages(0, sized(1<<20-128))...)
	w.copyJob(text, nil).start().finish()
	require.Len(t, w.read("out")[0].Value, 1<<20-128)

	w.send(messages(0, sized(1<<20-127))...)
	err := w.copyJob(text, nil).start().wait()
	require.ErrorContains(t, err, `a message of 1048577 bytes for topic "out" is over max_message_bytes (1048576)`)
	require.EqualValues(t, 1, w.committed())
}

func TestMissingSinkTopic(t *testing.T) {
	t.Parallel()
	t.Run("refused", func(t *testing.T) {
		err := newWorld(t, 1).copyJob(nil, settings{"topic": "typo", "retry_timeout": "5s"}).start().wait()
		require.ErrorContains(t, err, `cannot reach topic "typo", gave up after 5s (retry_timeout): it does not exist`)
	})
	t.Run("created", func(t *testing.T) {
		w := newWorld(t, 1, kfake.AllowAutoTopicCreation())
		w.sendRows(0, 3)
		// Kafka does not have the topic yet when it answers the request that creates it.
		fault := w.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Metadata}, Topic: "new", Err: kerr.UnknownTopicOrPartition})
		j := w.copyJob(nil, settings{"topic": "new"}).start()
		j.finish()
		require.Equal(t, 1, fault.Hits())
		require.NotContains(t, j.logged(), "WARN")
		require.Equal(t, rows(0, 3), values(w.read("new")))
	})
}

func TestSlowClusterHoldsTheSourceBack(t *testing.T) {
	w := newWorld(t, 1)
	const total = 120 // of 200 kB each, against 8 MiB that may be unacknowledged
	for range total {
		w.send(messages(0, `{"id":"`+strings.Repeat("x", 200_000)+`"}`)...)
	}
	released := make(chan struct{})
	cluster.Observe(w.Cluster, func(*kmsg.ProduceRequest) { w.SleepControl(func() { <-released }) })
	j := w.copyJob(settings{"schema": settings{"id": "string"}}, settings{"compression": "snappy"})
	j.spec.CheckpointInterval = time.Hour
	j.start().awaitWritten(10)
	require.Never(t, func() bool { return j.Stats().Nodes[1].RowsOut > total/2 }, time.Second, 10*time.Millisecond)
	close(released)
	j.finish()
	require.EqualValues(t, total, w.end("out"))
}
