package window_test

import (
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/connectors/broker"
	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/operators/window"
	"github.com/windrowml/windrow/pipeline"
)

const (
	schema   = `schema: {id: int64, card: string, at: "timestamp[ms]", amount: float64, shop: string}`
	features = `key: card, time: at, grace: 20s, keep_idle: 1m, features: {
    n: count over 10s 5m, sum: sum(amount) over 5m, mean: mean(amount) over 5m, min: min(amount) over 10s, max: max(amount) over 5m,
    deviation: deviation(amount) over 5m, shops: distinct(shop) over 5m, usual: decayed(amount) over 10s,
    last: previous(shop) over 5m, pause: since over 5m}`
)

type payment struct{ card, json string }

// payments has a hot card, warm ones, many that go idle, and a long one. Rows are up to disorderMs behind.
func payments(count int, disorderMs int64) (rows []payment) {
	random, now := rand.New(rand.NewPCG(8, 8)), int64(1_700_000_000_000)
	for id := range count {
		now += 500 * random.Int64N(4)
		card := fmt.Sprint(random.IntN([]int{1, 30, 5000, 5000}[random.IntN(4)]))
		if card == "7" {
			card = strings.Repeat(card, 300)
		}
		amount := fmt.Sprint(1000 + float64(random.IntN(1e6))/997)
		if random.IntN(20) == 0 {
			amount = "null"
		}
		rows = append(rows, payment{card, fmt.Sprintf(`{"id":%d,"card":%q,"at":%d,"amount":%s,"shop":"s%d"}`,
			id, card, now-random.Int64N(disorderMs+1), amount, random.IntN(50))})
	}
	return rows
}

func run(t *testing.T, kind pipeline.Kind, dir, text string) (pipeline.Stats, error) {
	registry := pipeline.NewRegistry()
	require.NoError(t, registry.Add(file.SourceKind(), file.SinkKind(), kafka.SourceKind(), kind))
	job, err := pipeline.ParseJob("job.yaml", []byte(text), nil)
	require.NoError(t, err)
	job.Dir = dir
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer mem.AssertSize(t, 0)
	plan, err := job.Plan(t.Context(), registry, pipeline.Env{Allocator: mem, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	running := plan.Start(t.Context())
	err = running.Wait()
	return running.Stats(), err
}

func jobOf(head, source, settings string) string {
	return fmt.Sprintf("name: cards\n%s\nnodes:\n  in: {%s}\n  recent: {from: in, window: {%s}}\n  out: {from: recent, file_sink: {path: out.jsonl}}\n", head, source, settings)
}

// output is in order of id. A float's text is the shortest that gives its bits.
func output(t *testing.T, dir string) []string {
	text, err := os.ReadFile(filepath.Join(dir, "out.jsonl"))
	require.NoError(t, err)
	return slices.SortedFunc(strings.Lines(string(text)), func(a, b string) int {
		return cmp.Or(strings.Index(a, ",")-strings.Index(b, ","), strings.Compare(a, b))
	})
}

func replay(t *testing.T, kind pipeline.Kind, dir string, rows []payment, workers, batchRows int) ([]string, pipeline.Stats) {
	var text strings.Builder
	for _, row := range rows {
		text.WriteString(row.json + "\n")
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "in.jsonl"), []byte(text.String()), 0o600))
	stats, err := run(t, kind, dir, jobOf(fmt.Sprint("workers: ", workers), fmt.Sprintf("file_source: {path: in.jsonl, batch_rows: %d, %s}", batchRows, schema), features))
	require.NoError(t, err)
	return output(t, dir), stats
}

func assertSame(t *testing.T, want, got []string) {
	require.Len(t, got, len(want))
	for i := range want {
		require.Equal(t, want[i], got[i])
	}
}

func startTopic(t *testing.T, partitions int) (source string, send func([]payment)) {
	b, err := broker.Start(broker.Config{})
	require.NoError(t, err)
	t.Cleanup(b.Close)
	require.NoError(t, b.CreateTopic("payments", partitions))
	client, err := kgo.NewClient(kgo.SeedBrokers(b.Addr()), kgo.DefaultProduceTopic("payments"))
	require.NoError(t, err)
	t.Cleanup(client.Close)
	source = fmt.Sprintf("kafka_source: {brokers: %q, topics: payments, group: g, stop_at_end: true, batch_rows: 100, %s}", b.Addr(), schema)
	return source, func(rows []payment) {
		var records []*kgo.Record
		for _, row := range rows {
			records = append(records, &kgo.Record{Key: []byte(row.card), Value: []byte(row.json)})
		}
		require.NoError(t, client.ProduceSync(t.Context(), records...).FirstErr())
	}
}

func TestAStreamWithRestartsGivesTheBitsOfAFile(t *testing.T) {
	rows := payments(3000, 25_000)
	want, stats := replay(t, window.Kind(), t.TempDir(), rows, 1, 4096)
	require.Len(t, want, len(rows))
	assert.Regexp(t, `rows: \d+ late.*keys: \d+ expired`, fmt.Sprint(stats.Nodes[1].BadValues))
	got, _ := replay(t, window.Kind(), t.TempDir(), rows, 3, 7)
	assertSame(t, want, got)

	for name, c := range map[string]struct {
		head       string
		partitions int
	}{"changelog alone": {"workers: 3", 3}, "changelog and state_dir": {"state_dir: state", 1}, "state_dir alone": {"state_dir: state\nstate: local", 2}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			source, send := startTopic(t, c.partitions)
			for part := range slices.Chunk(rows, 1100) {
				send(part)
				_, err := run(t, window.Kind(), dir, jobOf(c.head, source, features))
				require.NoError(t, err)
			}
			assertSame(t, want, output(t, dir))

			send(rows[:1])
			_, err := run(t, window.Kind(), dir, jobOf(c.head, source, "key: card, time: at, features: {n: sum(id) over 1h}"))
			assert.ErrorContains(t, err, "for other columns or half-lives; change that back or")
		})
	}
}

func TestValuesAreThoseOfPandas(t *testing.T) {
	t.Parallel()
	python, dir := testenv.Python(t, "pandas"), t.TempDir()
	replay(t, window.Kind(), dir, payments(300, 0), 1, 4096)
	out, err := exec.CommandContext(t.Context(), python, "testdata/pandas_rolling.py", filepath.Join(dir, "out.jsonl")).CombinedOutput()
	require.NoError(t, err, string(out))
	assert.Equal(t, "11 features agree on 300 rows", strings.TrimSpace(string(out)))
}
