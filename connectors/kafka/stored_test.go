package kafka_test

import (
	"encoding/json"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/pipeline"
)

// withPinnedTopic returns a world with a copy of a compacted topic, which write once filled in a world of its own.
func withPinnedTopic(t *testing.T, path, topic string, write func(*world)) *world {
	type message struct{ Key, Value []byte }
	stored := testenv.Fixture(t, path, func() ([]byte, error) {
		w := startWorld(t, "127.0.0.1:0", kfake.SeedTopics(1, "in", "out"))
		write(w)
		var messages []message
		for _, r := range w.readCommitted(topic) {
			messages = append(messages, message{r.Key, r.Value})
		}
		return json.MarshalIndent(messages, "", " ")
	})
	var messages []message
	require.NoError(t, json.Unmarshal(stored, &messages))
	w := newWorld(t, 1)
	require.NoError(t, w.CreateTopic(topic, 1, compacted))
	for _, m := range messages {
		w.send(&kgo.Record{Topic: topic, Key: m.Key, Value: m.Value})
	}
	return w
}

func TestAChangelogAsFormat1WroteItGoesOn(t *testing.T) {
	countEachKey := func(w *world) {
		w.sendKeyed(0, tallyKeys)
		w.tallyJob(pipeline.ExactlyOnce, toEnd).start().finish()
	}
	w := withPinnedTopic(t, "testdata/changelog-1-written.json", "g-count-changelog", countEachKey)
	countEachKey(w) // from another input topic, so from its start
	w.checkTallies(pipeline.ExactlyOnce, tallyKeys, 1)
}

func TestAStoreAsFormat1WroteItGoesOn(t *testing.T) {
	w := withPinnedTopic(t, "testdata/store1-written.json", "models", func(w *world) {
		s := w.store("models")
		require.NoError(t, s.Put(w.ctx(), "kept", []byte("\x00\xff")))
		require.NoError(t, s.Put(w.ctx(), "dropped", []byte("old")))
		w.swap(s, nil, "first")
		w.swap(s, []byte("first"), "second")
		require.NoError(t, s.Delete(w.ctx(), "dropped"))
	})
	s := w.store("models")
	w.requireIndex(s, "second")
	content, err := s.Get(w.ctx(), "kept")
	require.NoError(t, err)
	require.Equal(t, "\x00\xff", string(content))
	_, err = s.Get(w.ctx(), "dropped")
	require.ErrorIs(t, err, fs.ErrNotExist)
	w.swap(s, []byte("second"), "third")
}
