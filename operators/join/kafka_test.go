package join_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/connectors/broker"
	"github.com/windrowml/windrow/internal/testenv"
)

type cluster struct {
	*broker.Broker
	t      *testing.T
	client *kgo.Client
}

func newCluster(t *testing.T) cluster {
	b, err := broker.Start(broker.Config{Listen: testenv.Address(t)})
	require.NoError(t, err)
	t.Cleanup(b.Close)
	require.NoError(t, b.CreateTopic("events", 2))
	require.NoError(t, b.CreateTopic("labels", 2))
	client, err := kgo.NewClient(kgo.SeedBrokers(b.Addr()), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return cluster{b, t, client}
}

func (c cluster) send(topic string, at time.Time, values ...string) {
	for _, value := range values {
		require.NoError(c.t, c.client.ProduceSync(c.t.Context(), &kgo.Record{Topic: topic, Value: []byte(value), Timestamp: at}).FirstErr())
	}
}

func kafkaJob(events, labels cluster, eventSchema, source, join string) string {
	return fmt.Sprintf(`
state_dir: state
nodes:
  events: {kafka_source: {brokers: %q, topics: events, group: e, schema: %s, %s}}
  labels: {kafka_source: {brokers: %q, topics: labels, group: l, schema: {id: string, y: bool}, %[3]s}}
  joined: {from: events, join_labels: {labels: labels, id: id, label: y, default: false, %[5]s}}
  out: {from: joined, file_sink: {path: out.csv}}
`, events.Addr(), eventSchema, source, labels.Addr(), join)
}

func TestAQuietTopicLetsEventsExpireAndADeadBrokerDoesNot(t *testing.T) {
	t.Parallel()
	dir, events, labels := t.TempDir(), newCluster(t), newCluster(t)
	now := time.Now()
	labels.send("labels", now, `{"id": "1", "y": true}`)
	labels.send("labels", now.Add(300*24*time.Hour), `{"id": "wild", "y": true}`)
	events.send("events", now, `{"id": 1}`, `{"id": 2}`)
	// Only now, or a label that was slow to be sent would come after its topic had been found quiet.
	run := setup{dir: dir}.start(t.Context(), t, kafkaJob(events, labels, "{id: int64}", "retry_timeout: 1h", "within: 200ms"))
	t.Cleanup(func() { _ = run.Wait() }) // the test's end aborts it
	require.Eventually(t, func() bool { return len(rowsOf(dir, "out.csv")) == 2 }, time.Minute, 20*time.Millisecond)

	labels.Close()
	for i := range 25 {
		events.send("events", time.Now(), fmt.Sprintf(`{"id": %d}`, 3+i))
		time.Sleep(150 * time.Millisecond)
	}
	require.Equal(t, []string{"1,true", "2,false"}, rowsOf(dir, "out.csv"))
}

func TestABackfillExpiresOnlyWhatIsPastItsLimit(t *testing.T) {
	t.Parallel()
	dir, c := t.TempDir(), newCluster(t)
	backfill := func(day int, ids ...int) []string {
		for _, id := range ids {
			c.send("events", epoch.AddDate(0, 0, day), fmt.Sprintf(`{"id": %d}`, id))
		}
		require.NoError(t, setup{dir: dir}.start(t.Context(), t, kafkaJob(c, c, "{id: int64}", "stop_at_end: true", "within: 30d")).Wait())
		return rowsOf(dir, "out.csv")
	}
	c.send("labels", epoch, `{"id": "2", "y": true}`)
	require.Equal(t, []string{"2,true"}, backfill(0, 1, 2))
	require.Equal(t, []string{"2,true"}, backfill(29, 3, 4, 5))
	require.Equal(t, []string{"2,true", "1,false"}, backfill(31, 6, 7, 8))
}

// TestSavedStateOpens goes on from the committed state of format 1, with a job whose columns have changed.
func TestSavedStateOpens(t *testing.T) {
	t.Parallel()
	t.Run("from its log", func(t *testing.T) { goOnFrom(t, "testdata/state1", false) })
	t.Run("from Pebble's files", func(t *testing.T) { goOnFrom(t, "testdata/state1-kept", true) })
}

// goOnFrom takes a state as a crash leaves it or, if kept, as a clean stop does.
func goOnFrom(t *testing.T, pinned string, kept bool) {
	t.Parallel()
	const source = "stop_at_end: true"
	only := func(dir, pattern string) string {
		paths, _ := filepath.Glob(filepath.Join(dir, "state", "joined-*", pattern))
		require.Len(t, paths, 1)
		return paths[0]
	}
	c := newCluster(t)
	c.send("events", epoch, `{"id": 1, "gone": 1.5, "tags": ["a", null]}`, `{"id": 2, "tags": []}`, `{"id": 3}`)
	c.send("labels", epoch, `{"id": "3", "y": true}`, `{"id": "4", "y": true}`)
	if testenv.FixtureIsWanted(pinned) {
		dir := t.TempDir()
		job := kafkaJob(c, c, "{id: int64, gone: float64, tags: list<string>}", source, "within: 30d")
		require.NoError(t, setup{dir: dir}.start(t.Context(), t, job).Wait())
		if !kept {
			require.NoError(t, errors.Join(os.RemoveAll(only(dir, "0")), os.Remove(only(dir, "0.*"))))
		}
		require.NoError(t, os.CopyFS(pinned, os.DirFS(filepath.Join(dir, "state"))))
	}
	c.send("events", epoch.Add(time.Hour), `{"id": 4, "new": "n"}`)
	c.send("labels", epoch.Add(time.Hour), `{"id": "1", "y": true}`, `{"id": "3", "y": true}`)
	dir := t.TempDir()
	try := func(schema, join string) error {
		job := strings.Replace(kafkaJob(c, c, schema, source, join), "out.csv", "out.jsonl", 1)
		return setup{dir: dir}.start(t.Context(), t, job).Wait()
	}
	restore := func() {
		require.NoError(t, os.RemoveAll(filepath.Join(dir, "state")))
		require.NoError(t, os.CopyFS(filepath.Join(dir, "state"), os.DirFS(pinned)))
		if kept { // with the log wiped, the rows can come only from Pebble
			log, err := os.ReadFile(only(dir, "log-0"))
			require.NoError(t, errors.Join(err, os.WriteFile(only(dir, "log-0"), make([]byte, len(log)), 0o600)))
		}
	}
	const schema = "{new: string, tags: list<string>, id: int64}"
	if restore(); kept {
		require.NoError(t, os.WriteFile(only(dir, "0/state.json"), []byte(`{"version":2}`), 0o600))
		require.ErrorContains(t, try(schema, "within: 30d"), "its log is damaged", "newer files are passed over for the log")
		restore()
	} else {
		require.ErrorContains(t, try("{id: int64, tags: string}", "within: 30d"), `events wait whose column "tags" was list<string> and is now string`)
		require.ErrorContains(t, try("{id: int64}", "within: 30d, hold: true"), "hold was false and is now true")
	}
	require.NoError(t, try(schema, "within: 30d"))
	require.NoError(t, try(schema, "within: 30d, at_end: expire"))
	require.NoError(t, try("{id: string}", "within: 30d, hold: true"), "nothing waits any more")
	out, err := os.ReadFile(filepath.Join(dir, "out.jsonl"))
	require.NoError(t, err)
	require.ElementsMatch(t, []string{
		`{"new":null,"tags":["a",null],"id":1,"y":true}`, `{"new":"n","tags":null,"id":4,"y":true}`, `{"new":null,"tags":[],"id":2,"y":false}`,
	}, splitLines(string(out)))
}
