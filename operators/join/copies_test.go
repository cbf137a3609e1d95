package join_test

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/connectors/broker"
	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/pipeline"
)

const fleetPartitions = 4

var topicStores = store.Scheme{Name: kafka.StoreScheme, Open: func(at string) (store.Backend, error) { return kafka.NewStore(at) }}

const learningJob = `
name: fleet
delivery: exactly_once
state_dir: state
checkpoint_interval: 50ms
workers: 2
nodes:
  events: {kafka_source: {brokers: ADDR, topics: events, group: fleet, session_timeout: 10s, stop_at_end: false, schema: {id: int64, x: float64}}}
  labels: {kafka_source: {brokers: ADDR, topics: labels, group: fleet, session_timeout: 10s, stop_at_end: false, schema: {id: int64, y: bool}}}
  scored: {from: events, score: {store: STORE, poll: 50ms, emit: [prediction, model_version]}}
  scores: {from: scored, kafka_sink: {brokers: ADDR, topic: scores, key: id, columns: [model_version]}}
  joined: {from: scored, join_labels: {labels: labels, id: id, label: y, within: 1d}}
  out: {from: joined, kafka_sink: {brokers: ADDR, topic: labelled, columns: [id, x, y]}}
  learner:
    from: joined
    train: {store: STORE, poll: 50ms, label: y, gather: true, settings: {window_rows: 600, checkpoint_rows: 200, burst_rows: 0, n_estimators: 5, max_depth: 2}}
`

// fleet is a broker and the copies of one job, all in this process.
type fleet struct {
	*testing.T
	addr   string
	client *kgo.Client
	random *rand.Rand
	made   int
	read   map[string][]*kgo.Record
}

func newFleet(t *testing.T, labelPartitions int) *fleet {
	t.Parallel()
	b, err := broker.Start(broker.Config{})
	require.NoError(t, err)
	t.Cleanup(b.Close)
	for topic, partitions := range map[string]int{"events": fleetPartitions, "labels": labelPartitions, "scores": fleetPartitions, "labelled": 1, "calm": 1} {
		require.NoError(t, b.CreateTopic(topic, partitions))
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(b.Addr()), kgo.ConsumeTopics("scores", "labelled", "calm"),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(50*time.Millisecond))
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return &fleet{T: t, addr: b.Addr(), client: client, random: rand.New(rand.NewPCG(1, 2)), read: map[string][]*kgo.Record{}}
}

// rows returns messages that suit both topics. Flipping the rule makes a new model win.
func (f *fleet) rows(count int, flipped bool) (rows []kgo.Record) {
	for range count {
		x := f.random.Float64()
		y := x+f.random.Float64()/5 > 0.6 != flipped
		rows = append(rows, kgo.Record{Key: fmt.Append(nil, f.made), Value: fmt.Appendf(nil, `{"id":%d,"x":%.3f,"y":%t}`, f.made, x, y)})
		f.made++
	}
	return rows
}

func (f *fleet) send(topic string, rows []kgo.Record) {
	var records []*kgo.Record
	for _, row := range rows {
		records = append(records, &kgo.Record{Topic: topic, Key: row.Key, Value: row.Value})
	}
	require.NoError(f, f.client.ProduceSync(f.Context(), records...).FirstErr())
}

func (f *fleet) await(what string, done func() bool) {
	f.Helper()
	for start := time.Now(); !done(); {
		require.Less(f, time.Since(start), 2*time.Minute, "waiting for %s", what)
		ctx, cancel := context.WithTimeout(f.Context(), 50*time.Millisecond)
		for r := range f.client.PollFetches(ctx).RecordsAll() {
			f.read[r.Topic] = append(f.read[r.Topic], r)
		}
		cancel()
	}
}

func (f *fleet) values(topic string, count int) (values []string) {
	f.await("rows in "+topic, func() bool { return len(f.read[topic]) >= count })
	for _, r := range f.read[topic] {
		values = append(values, string(r.Value))
	}
	slices.Sort(values)
	return values
}

func (f *fleet) location() string { return "kafka://" + f.addr + "/models" }

// jobCopy is one run of the job, with its log.
type jobCopy struct {
	*pipeline.Run
	kill context.CancelFunc
	mu   sync.Mutex
	log  strings.Builder
}

func (c *jobCopy) Write(text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.Write(text)
}

func (c *jobCopy) logged() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.String()
}

// start runs the job with some of its text replaced, in pairs of old and new.
func (f *fleet) start(dir string, changes ...string) *jobCopy {
	c := &jobCopy{}
	text := strings.NewReplacer(append(changes, "ADDR", `"`+f.addr+`"`, "STORE", `"`+f.location()+`"`)...).Replace(learningJob)
	on := setup{dir: dir, log: slog.NewTextHandler(c, nil), kinds: []pipeline.Kind{kafka.SinkKind(), operators.ScoreKind(topicStores), operators.TrainKind(topicStores)}}
	ctx, kill := context.WithCancel(f.Context())
	c.Run, c.kill = on.start(ctx, f, text), kill
	f.Cleanup(func() {
		if err := c.Wait(); f.Failed() {
			f.Log(err, "\n", c.logged())
		}
	})
	return c
}

func (f *fleet) join(dir string, changes ...string) *jobCopy {
	c := f.start(dir, changes...)
	f.await("partitions", func() bool { return strings.Contains(c.logged(), "partitions assigned") })
	return c
}

var toTheEnd = []string{"stop_at_end: false", "stop_at_end: true"}

func TestCopiesShareTheJoinAndOneTrainsOnAllRows(t *testing.T) {
	f := newFleet(t, fleetPartitions)
	models, err := store.Open(f.location(), topicStores)
	require.NoError(t, err)
	defer models.Close()
	// Each step leaves events and labels waiting across whatever comes next.
	var lateEvents, lateLabels []kgo.Record
	labelled := 0
	step := func(flipped bool) {
		rows := f.rows(400, flipped)
		f.send("events", slices.Concat(lateEvents, rows[50:]))
		f.send("labels", slices.Concat(lateLabels, rows[:350]))
		labelled += len(lateEvents) + len(lateLabels) + 300
		lateEvents, lateLabels = rows[:50], rows[350:]
	}
	learn := func(flipped bool, rowsBefore int) (serving store.Version) {
		sentAt := time.Now()
		f.await("a new model", func() bool {
			state, err := models.State(t.Context())
			require.NoError(t, err)
			if serving, _ = state.Serving(); serving.Rows > int64(rowsBefore) {
				return true
			}
			if time.Since(sentAt) > time.Second { // the candidates may have been refused
				step(flipped)
				sentAt = time.Now()
			}
			return false
		})
		return serving
	}

	first, secondDir := f.join(t.TempDir()), t.TempDir()
	step(false)
	f.values("labelled", labelled)
	second := f.join(secondDir)
	step(false)
	old := learn(false, 0)
	f.await("scores by a model in every partition", func() bool {
		f.send("events", f.rows(8, false))
		scored := map[int32]bool{}
		for _, r := range f.read["scores"] {
			if !strings.Contains(string(r.Value), "null") {
				scored[r.Partition] = true
			}
		}
		return len(scored) == fleetPartitions
	})
	require.Contains(t, first.logged(), "this copy trains")
	if first.Stats().Restarts == 0 {
		require.NotContains(t, second.logged(), "this copy trains")
	}

	step(false)
	first.kill()
	require.Error(t, first.Wait())
	before := labelled
	step(true)
	step(true)
	require.Greater(t, learn(true, before).Number, old.Number)
	f.await("the new leader's word", func() bool { return strings.Contains(second.logged(), "promoted a new model") })
	require.Contains(t, second.logged(), "learning on from the version that serves")

	second.Drain()
	require.NoError(t, second.Wait())
	require.NoError(t, os.RemoveAll(filepath.Join(secondDir, "state")))
	// The first run has only the topics to go on from, and the second its own directory too.
	for range 2 {
		step(true)
		last := f.start(secondDir, toTheEnd...)
		require.NoError(t, last.Wait())
		require.Regexp(t, fmt.Sprintf(`"stopped learning".* rows=%d `, labelled), last.logged())
	}

	calm := append([]string{"group: fleet", "group: calm", "topic: labelled", "topic: calm", "gather: true", "gather: false", "STORE", "models"}, toTheEnd...)
	require.NoError(t, f.start(t.TempDir(), calm...).Wait())
	require.Equal(t, f.values("calm", labelled), f.values("labelled", labelled))
	require.Len(t, f.read["labelled"], labelled)
}

func TestASecondCopyThatWouldTrainOnItsShareIsRefused(t *testing.T) {
	f := newFleet(t, fleetPartitions)
	first := f.join(t.TempDir(), "gather: true, ", "")
	require.ErrorContains(t, f.start(t.TempDir(), "gather: true, ", "").Wait(),
		`another copy of the job is running, and node "learner" would train in each on a part of the rows; stop every copy, and give the node "gather: true"`)
	first.Drain()
	require.NoError(t, first.Wait())
}

func TestInputsThatAreNotAlikeNeedLocalState(t *testing.T) {
	for want, partitions := range map[string]int{`topic "events" has 4 partitions and "labels" has 3`: 3, "check_keys: false": fleetPartitions} {
		t.Run(want, func(t *testing.T) {
			f := newFleet(t, partitions)
			rows := f.rows(100, false)
			f.send("events", rows)
			for i := range rows {
				rows[i].Key = []byte("one key for all")
			}
			f.send("labels", rows)
			err := f.start(t.TempDir(), toTheEnd...).Wait()
			require.ErrorContains(t, err, want)
			require.ErrorContains(t, err, `"state: local"`)

			local := append([]string{"workers: 2", "state: local", "group: fleet", "group: local", "topic: labelled", "topic: calm"}, toTheEnd...)
			require.NoError(t, f.start(t.TempDir(), local...).Wait())
			require.Len(t, f.values("calm", len(rows)), len(rows))
		})
	}
}
