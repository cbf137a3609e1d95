package kafka_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/internal/shardtest"
	"github.com/windrowml/windrow/pipeline"
)

// The row with an id has the key id % tallyKeys, so its count is known in advance.
const tallyKeys = 23

type tallied struct {
	Key       string
	ID, Count int
}

func keyed(topic string, first, end int) (records []*kgo.Record) {
	for id := first; id < end; id++ {
		key := fmt.Sprint("k", id%tallyKeys)
		records = append(records, &kgo.Record{Topic: topic, Key: []byte(key), Value: fmt.Appendf(nil, `{"key":%q,"id":%d}`, key, id)})
	}
	return records
}

// sendWith lets the hasher pick the partitions. Nil is Java's.
func (w *world) sendWith(hasher kgo.PartitionerHasher, records []*kgo.Record) {
	w.t.Helper()
	count := len(w.backend.ends(w.name(records[0].Topic)))
	for _, r := range records {
		r.Partition = int32(kgo.StickyKeyPartitioner(hasher).ForTopic("").Partition(r, count))
	}
	w.send(records...)
}

func (w *world) sendKeyed(first, end int) { w.sendWith(nil, keyed("in", first, end)) }

// tallyJob counts the rows of "in" by key, and writes them to "out".
type tallyJob struct {
	*job
	hook shardtest.Hook

	mu    sync.Mutex
	steps map[string]int
}

func (w *world) tallyJob(delivery pipeline.Delivery, source settings) *tallyJob {
	j := &tallyJob{steps: map[string]int{}}
	j.job = w.copyJob(merged(settings{"stop_at_end": false, "schema": pipeline.Map{{Key: "key", Value: "string"}, {Key: "id", Value: "int64"}}}, source), settings{"key": "key"})
	j.spec.Delivery, j.spec.Nodes[1].From = delivery, []string{"count"}
	j.spec.Nodes = append(j.spec.Nodes, pipeline.Node{Name: "count", Kind: "tally", From: []string{"in"}, Settings: settings{}})
	j.kinds = shardtest.Kinds(func(step string, shard int32) error {
		j.mu.Lock()
		j.steps[step]++
		j.mu.Unlock()
		if j.hook == nil {
			return nil
		}
		return j.hook(step, shard)
	})
	return j
}

// withOther adds the topic "other" as a second input.
func (j *tallyJob) withOther(source settings) *tallyJob {
	other := merged(merged(maps.Clone(j.spec.Nodes[0].Settings), settings{"topics": "other"}), source)
	j.spec.Nodes[2].Kind, j.spec.Nodes[2].Settings = "tally_both", settings{"other": "other"}
	j.spec.Nodes = append(j.spec.Nodes, pipeline.Node{Name: "other", Kind: "kafka_source", Settings: other})
	return j
}

func (j *tallyJob) took(step string) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.steps[step]
}

// readCommitted returns what a careful reader gets of a topic, once no transaction is open on it.
func (w *world) readCommitted(topic string) (records []*kgo.Record) {
	w.t.Helper()
	consumer := w.client(kgo.ConsumeTopics(w.name(topic)), kgo.DisableFetchSessions(), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	defer consumer.Close()
	left, ctx := w.backend.ends(w.name(topic)), w.ctx()
	for slices.Max(left) > 0 {
		fetches := consumer.PollFetches(ctx)
		require.NoError(w.t, fetches.Err())
		for _, r := range fetches.Records() {
			if r.Offset+1 >= left[r.Partition] {
				left[r.Partition] = 0
			}
			if !r.Attrs.IsControl() {
				records = append(records, r)
			}
		}
	}
	return records
}

// checkTallies holds the output to an undisturbed run's, in which each key had so many rows before.
func (w *world) checkTallies(delivery pipeline.Delivery, rows, before int) {
	w.t.Helper()
	next, total := map[string]int{}, 0
	for _, r := range w.readCommitted("out") {
		var row tallied
		require.NoError(w.t, json.Unmarshal(r.Value, &row))
		nth := row.ID / tallyKeys
		require.Equal(w.t, (before+nth)%shardtest.Cycle, row.Count, "row %d: state counts each record once", row.ID)
		require.LessOrEqual(w.t, nth, next[row.Key], "row %d is out of order, or follows one that was lost", row.ID)
		if nth == next[row.Key] {
			next[row.Key], total = nth+1, total+1
		} else {
			require.NotEqual(w.t, pipeline.ExactlyOnce, delivery, "row %d is repeated", row.ID)
		}
	}
	require.Equal(w.t, rows, total)
}

// leaveOpen writes rubbish to the topics in a transaction, as a former member of a group.
func (w *world) leaveOpen(group string, topics ...string) *kgo.Client {
	w.t.Helper()
	id := fmt.Sprint(w.name(group), "-windrow-elsewhere-7-0123456789ab-AAAAAAAA-BBBBBBBB-", len(w.name(group)))
	producer := w.client(kgo.TransactionalID(id), kgo.TransactionTimeout(10*time.Minute))
	require.NoError(w.t, producer.BeginTransaction())
	for _, topic := range topics {
		require.NoError(w.t, producer.ProduceSync(w.ctx(), &kgo.Record{Topic: w.name(topic), Key: []byte("ek1"), Value: []byte("?")}).FirstErr())
	}
	return producer
}
