package kafka_test

import (
	"encoding/json"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/pipeline"
)

// browse reads "in" to its end, unless source says otherwise.
func (w *world) browse(source settings) *job {
	j := w.job(nil)
	j.kinds, j.spec.Workers = []pipeline.Kind{kafka.BrowseKind()}, 1
	j.spec.Nodes[0].Kind = "kafka_browse"
	j.spec.Nodes[0].Settings = merged(settings{"brokers": w.addr, "topic": "in", "stop_at_end": true}, source)
	return j
}

// values waits for a browsing job to end.
func (j *job) values() (values []string) {
	for _, row := range j.finish() {
		var message struct{ Value []byte }
		require.NoError(j.t, json.Unmarshal([]byte(row), &message))
		values = append(values, string(message.Value))
	}
	return values
}

func TestBrowsingShowsCommittedMessagesByPartition(t *testing.T) {
	w := newWorld(t, 2)
	w.send(messages(1, "d", "e")...)
	w.transact(kgo.TryCommit, "a", "b")
	w.transact(kgo.TryAbort, "void")
	w.transact(kgo.TryCommit, "c")
	assert.Equal(t, []string{"a", "b", "c", "d", "e"}, w.browse(nil).start().values())
	assert.Equal(t, []string{"a", "b", "c", "d"}, w.browse(settings{"limit": 4}).start().values())
	assert.Empty(t, w.browse(settings{"start": "latest"}).start().values())
}

func TestBrowsingFollowsNewMessagesAndPartitions(t *testing.T) {
	w := newWorld(t, 1)
	w.send(messages(0, "old")...)
	j := w.browse(settings{"stop_at_end": false, "limit": 2}).start()
	j.awaitWritten(1)
	w.addPartitions(2)
	w.send(messages(1, "new")...)
	assert.Equal(t, []string{"old", "new"}, j.values())
}

func TestBrowsingAwaitsAMissingTopicOnlyToFollowIt(t *testing.T) {
	w := newWorld(t, 1)
	assert.ErrorContains(t, w.browse(settings{"topic": "later"}).start().wait(), "it does not exist")
	j := w.browse(settings{"topic": "later", "start": "latest", "stop_at_end": false, "limit": 1, "retry_timeout": "10m"}).start()
	j.awaitLog("it does not exist")
	require.NoError(t, w.CreateTopic("later", 1, nil))
	w.send(&kgo.Record{Topic: "later", Value: []byte("first")})
	assert.Equal(t, []string{"first"}, j.values())
}

func TestBrowsingGoesOnPastMessagesThatWereDeleted(t *testing.T) {
	w := newWorld(t, 1)
	w.send(messages(0, "gone")...)
	w.send(messages(0, "kept")...)
	fetching, deleted := make(chan struct{}), make(chan struct{})
	var once sync.Once
	w.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		once.Do(func() {
			close(fetching)
			w.SleepControl(func() { <-deleted })
		})
		return nil, nil, false
	})
	j := w.browse(nil).start()
	select {
	case <-fetching:
	case <-j.Done():
	}
	assert.NoError(t, w.DeleteRecords("in", 0, 1))
	close(deleted)
	assert.Equal(t, []string{"kept"}, j.values())
	assert.Contains(t, j.logged(), "deleted before they were read")
}

func TestRawFormatWritesAColumnAsItIs(t *testing.T) {
	w := newWorld(t, 1)
	w.send(messages(0, `{"text":"a \"b\""}`, `{"text":""}`, `{"text":null}`)...)
	w.copyJob(settings{"schema": settings{"text": "string"}}, settings{"format": "raw"}).start().finish()
	written := w.read("out")
	require.Equal(t, []string{`a "b"`, "", ""}, values(written))
	assert.NotNil(t, written[1].Value)
	assert.Nil(t, written[2].Value)
}
