package kafka_test

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/connectors/kafka"
)

// What a topic has in common with a directory is tested in model/store.

func (w *world) store(topic string) *kafka.Store {
	return w.storeThatRetriesFor(topic, patience.String())
}

func (w *world) storeThatRetriesFor(topic, timeout string) *kafka.Store {
	s, err := kafka.NewStore("kafka://" + w.addr + "/" + w.name(topic) + "?retry_timeout=" + timeout)
	require.NoError(w.t, err)
	w.t.Cleanup(func() { require.NoError(w.t, s.Close()) })
	return s
}

// compacted creates a topic from lines of "KEY VALUE", where no value is a tombstone.
func (w *world) compacted(topic, lines string) {
	require.NoError(w.t, w.CreateTopic(topic, 2, map[string]string{"cleanup.policy": "compact"}))
	for line := range strings.Lines(lines) {
		key, value, hasValue := strings.Cut(strings.TrimSpace(line), " ")
		record := &kgo.Record{Topic: topic, Key: []byte(key)}
		if hasValue {
			record.Value = []byte(value)
		}
		w.send(record)
	}
}

func (w *world) requireIndex(s *kafka.Store, want string) {
	w.t.Helper()
	index, err := s.ReadIndex(w.ctx())
	require.NoError(w.t, err)
	require.Equal(w.t, want, string(index))
}

func (w *world) swap(s *kafka.Store, old []byte, next string) {
	w.t.Helper()
	swapped, err := s.SwapIndex(w.ctx(), old, []byte(next))
	require.NoError(w.t, err)
	require.True(w.t, swapped)
}

func TestStoreFormat1OpensWhole(t *testing.T) {
	w := newWorld(t, 1)
	lines, err := os.ReadFile("testdata/store1.txt")
	require.NoError(t, err)
	w.compacted("models", string(lines))
	s := w.store("models")
	w.requireIndex(s, "was whole, first")
	content, err := s.Get(w.ctx(), "model")
	require.NoError(t, err)
	assert.Equal(t, "first half,second half", string(content))
	_, err = s.Get(w.ctx(), "torn")
	assert.ErrorIs(t, err, fs.ErrNotExist)

	w.swap(s, []byte("was whole, first"), "next")
	live := map[string]bool{}
	for _, record := range w.read("models") {
		if key := string(record.Key); strings.HasPrefix(key, "windrow1/index/") && record.Value != nil {
			live[key] = true
		} else {
			delete(live, key)
		}
	}
	assert.Len(t, live, 1, "every other index has its tombstones")
}

func TestStoreCreatesItsTopicOnlyToWriteAndTakesLargeFiles(t *testing.T) {
	w := newWorld(t, 1, kfake.NumBrokers(2), kfake.AllowAutoTopicCreation())
	writer, reader := w.store("models"), w.store("models")
	w.requireIndex(reader, "")
	require.Empty(t, w.PartitionInfos("models"))

	large := make([]byte, 5<<20+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	require.NoError(t, writer.Put(w.ctx(), "large", large))
	w.swap(writer, nil, "one")
	require.Len(t, w.PartitionInfos("models"), 1)
	w.requireIndex(reader, "one")
	require.NoError(t, w.MoveTopicPartition("models", 0, 1-w.LeaderFor("models", 0)))
	content, err := reader.Get(w.ctx(), "large")
	require.NoError(t, err)
	assert.True(t, string(large) == string(content))

	req := kmsg.NewPtrDeleteTopicsRequest()
	req.Topics = []kmsg.DeleteTopicsRequestTopic{{Topic: kmsg.StringPtr("models")}}
	_, err = req.RequestWith(w.ctx(), w.producer)
	require.NoError(t, err)
	w.swap(writer, nil, "anew")
	w.requireIndex(reader, "anew")
}

func TestStoreRefusesAnUnsuitableTopic(t *testing.T) {
	w := newWorld(t, 1)
	w.compacted("accounts", "42 closed")
	w.compacted("later", "windrow1/index/1-A/0/1 x\nwindrow2/anything x")
	require.NoError(t, w.CreateTopic("both", 1, map[string]string{"cleanup.policy": "compact,delete"}))
	require.NoError(t, w.CreateTopic("tiny", 1, map[string]string{"cleanup.policy": "compact", "max.message.bytes": "500"}))
	for topic, want := range map[string]string{
		"in":       "--entity-name " + w.name("in") + " --add-config cleanup.policy=compact",
		"both":     `its cleanup.policy is "compact,delete"`,
		"tiny":     "--add-config max.message.bytes=1048576",
		"accounts": "holds messages that are not a store's",
		"later":    "upgrade Windrow",
	} {
		before := w.end(topic)
		assert.ErrorContains(t, w.store(topic).Put(w.ctx(), "f", []byte("x")), want)
		assert.Equal(t, before, w.end(topic))
	}
}

func TestStoreReportsAnOutageRatherThanAnEmptyIndex(t *testing.T) {
	w := newMortalWorld(t, 1)
	w.swap(w.store("models"), nil, "one")
	s := w.storeThatRetriesFor("models", "2s")
	eventually(t, "the index is read", func() bool {
		index, _ := s.ReadIndex(w.ctx())
		return string(index) == "one"
	})
	w.Close()
	_, err := s.ReadIndex(w.ctx())
	assert.ErrorContains(t, err, "gave up after 2s (retry_timeout)")
}

func FuzzStoreLocation(f *testing.F) {
	for location, want := range map[string]string{
		"KAFKA://a,b:1,[::1]:2/t/":     "",
		"kafka://host":                 "want kafka://HOST:PORT/TOPIC",
		"kafka://host:port/t":          "the port must be",
		"kafka://host/a/b":             "is not a topic name",
		"kafka://me:secret@host/t":     "no user or password",
		"kafka://host/t?sasl=secret":   `no setting "sasl"`,
		"kafka://h/t?retry_timeout=30": "must be a duration",
	} {
		if _, err := kafka.NewStore(location); want == "" {
			require.NoError(f, err)
		} else {
			require.ErrorContains(f, err, want)
			require.NotContains(f, err.Error(), "secret")
		}
		f.Add(location)
	}
	f.Fuzz(func(t *testing.T, location string) {
		if s, err := kafka.NewStore(location); err == nil {
			address, _, _ := strings.Cut(location, "?")
			require.NotContains(t, address, "@")
			require.NoError(t, s.Close())
		}
	})
}
