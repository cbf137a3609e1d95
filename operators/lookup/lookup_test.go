package lookup_test

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/windrowml/windrow/connectors/broker"
	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/internal/registry/api"
	"github.com/windrowml/windrow/internal/registry/server"
	"github.com/windrowml/windrow/internal/safefile"
	"github.com/windrowml/windrow/operators/internal/nodetest"
	"github.com/windrowml/windrow/operators/lookup"
	"github.com/windrowml/windrow/pipeline"
)

func kinds() []pipeline.Kind {
	return []pipeline.Kind{file.SourceKind(), file.SinkKind(), lookup.Kind(file.Table(), kafka.Table())}
}

func TestRules(t *testing.T) { nodetest.Run(t, "testdata/lookup.txtar", kinds()...) }

// live is a job that answers one row at a time.
type live struct {
	*pipeline.Run
	t   *testing.T
	in  *io.PipeWriter
	out *bufio.Scanner

	mu  sync.Mutex
	log bytes.Buffer
}

func start(t *testing.T, dir, settings string) *live {
	registry := pipeline.NewRegistry()
	require.NoError(t, registry.Add(kinds()...))
	job, err := pipeline.ParseJob("job.yaml", fmt.Appendf(nil, `
checkpoint_interval: 5ms
nodes:
  in: {file_source: {path: "-", format: json, schema: {shop: string}, batch_rows: 1}}
  found: {from: in, lookup: {key: shop, %s}}
  out: {from: found, file_sink: {path: "-"}}`, settings), os.LookupEnv)
	require.NoError(t, err)
	job.Dir = dir
	stdin, in := io.Pipe()
	out, stdout := io.Pipe()
	l, mem := &live{t: t, in: in, out: bufio.NewScanner(out)}, memory.NewCheckedAllocator(memory.NewGoAllocator())
	plan, err := job.Plan(t.Context(), registry, pipeline.Env{Stdin: stdin, Stdout: stdout, Allocator: mem, Logger: slog.New(slog.NewTextHandler(l, nil))})
	require.NoError(t, err)
	l.Run = plan.Start(t.Context())
	go func() {
		stdout.CloseWithError(l.Wait())
		stdin.Close()
	}()
	t.Cleanup(func() {
		_ = l.Wait() // the test's end aborts it
		mem.AssertSize(t, 0)
	})
	return l
}

func (l *live) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.log.Write(line)
}

// ask returns the columns that a shop gets, or the job's error.
func (l *live) ask(shop string) string {
	_, _ = fmt.Fprintf(l.in, "{\"shop\":%q}\n", shop) // the answer tells of a failure
	if !l.out.Scan() {
		return fmt.Sprint(l.out.Err())
	}
	_, columns, _ := strings.Cut(strings.TrimSuffix(l.out.Text(), "}"), ",")
	return columns
}

func (l *live) await(shop, want string) {
	l.t.Helper()
	require.Eventually(l.t, func() bool { return strings.Contains(l.ask(shop), want) }, time.Minute, 5*time.Millisecond, want)
}

func (l *live) awaitLog(want string) {
	l.t.Helper()
	require.Eventually(l.t, func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return strings.Contains(l.log.String(), want)
	}, time.Minute, 5*time.Millisecond, want)
}

func TestAFileIsReadAgainAndABadVersionIsRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := filepath.Join(dir, "shops.csv")
	write := func(text string) { require.NoError(t, safefile.WriteFile(path, []byte(text))) }
	write("shop,risk,land\na,1,fr\nb,2,de\n")
	l := start(t, dir, "file: {path: shops.csv, poll: 5ms}")
	assert.Equal(t, `"risk":1,"land":"fr"`, l.ask("a"))

	write("land;new;risk;shop\nit;x;3;a\n")
	l.await("a", `"risk":3,"land":"it"`)
	assert.Equal(t, `"risk":null,"land":null`, l.ask("b"))

	for _, bad := range [][2]string{
		{"shop,risk,land\na,4,fr\nb,secret,de\n", "shops.csv:3: "},
		{"shop,risk,land\na,4,fr\na,5,fr\n", "row 2 has the key of an earlier one"},
		{"shop,risk\na,4\n", `\"land\"`},
		{"shop,risk,land\n", "has no rows"},
	} {
		write(bad[0])
		l.awaitLog(bad[1])
		assert.Equal(t, `"risk":3,"land":"it"`, l.ask("a"))
	}
	write("shop,risk,land\na,6,es\n")
	l.await("a", `"risk":6,"land":"es"`)
	l.in.Close()
	require.NoError(t, l.Wait())
	assert.NotContains(t, l.log.String(), "secret")
}

type topic struct {
	*broker.Broker
	t *testing.T
}

func newTopic(t *testing.T) topic {
	t.Parallel()
	b, err := broker.Start(broker.Config{})
	require.NoError(t, err)
	t.Cleanup(b.Close)
	require.NoError(t, b.CreateTopic("shops", 3))
	return topic{b, t}
}

func (c topic) setting() string {
	return fmt.Sprintf("topic: {brokers: %q, name: shops, schema: {id: string, risk: int64}, poll: 5ms}", c.Addr())
}

// send takes keys and values in turn, with "" for a tombstone, and writes them in one transaction.
func (c topic) send(end kgo.TransactionEndTry, pairs ...string) {
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addr()), kgo.DefaultProduceTopic("shops"), kgo.TransactionalID("filler"))
	require.NoError(c.t, err)
	defer client.Close()
	var records []*kgo.Record
	for pair := range slices.Chunk(pairs, 2) {
		records = append(records, &kgo.Record{Key: []byte(pair[0]), Value: append([]byte(nil), pair[1]...)})
	}
	require.NoError(c.t, client.BeginTransaction())
	require.NoError(c.t, client.ProduceSync(c.t.Context(), records...).FirstErr())
	require.NoError(c.t, client.EndTransaction(c.t.Context(), end))
}

func TestATopicIsReadToItsEndAndThenFollowed(t *testing.T) {
	c := newTopic(t)
	c.send(kgo.TryCommit, "a", "broken", "a", `{"risk": 1}`, "b", `{"risk": 2}`, "c", `{"risk": 3}`, "c", "")
	c.send(kgo.TryAbort, "a", `{"risk": 9}`)
	l := start(t, "", c.setting())
	assert.Equal(t, `"id":null,"risk":1`, l.ask("a"))
	assert.Equal(t, `"id":null,"risk":2`, l.ask("b"))
	assert.Equal(t, `"id":null,"risk":null`, l.ask("c"))

	c.send(kgo.TryCommit, "a", "", "c", `{"risk": 4}`)
	l.await("a", `"risk":null`)
	l.await("c", `"risk":4`)

	c.send(kgo.TryCommit, "b", "broken")
	l.await("b", "(set bad_records to go past it)")
	skipping := start(t, "", "bad_records: skip, "+c.setting())
	assert.Equal(t, `"id":null,"risk":null`, skipping.ask("b"))
}

func TestATopicsRowsAreFoundByAColumnAndDeletedByTheirMessage(t *testing.T) {
	c := newTopic(t)
	c.send(kgo.TryCommit, "\x00\x01", `{"id": "a", "risk": 1}`, "\x00\x02", `{"id": "b", "risk": 2}`)
	l := start(t, "", "table_key: id, "+c.setting())
	assert.Equal(t, `"risk":1`, l.ask("a"))
	c.send(kgo.TryCommit, "\x00\x01", `{"id": "z", "risk": 5}`, "\x00\x02", "")
	l.await("z", `"risk":5`)
	assert.Equal(t, `"risk":null`, l.ask("a"))
	l.await("b", `"risk":null`)
}

func TestATopicInARegistrysFormatBehindSASL(t *testing.T) {
	t.Parallel()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "shops"), kfake.EnableSASL(), kfake.Superuser("PLAIN", "ann", "hunter2"))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	registry := httptest.NewServer(server.New())
	t.Cleanup(registry.Close)
	framed := func(schema, payload string) []byte {
		found, err := api.NewClient(api.Config{URLs: []string{registry.URL}, RetryTimeout: time.Minute}).Register(t.Context(), "s", api.Schema{Text: schema})
		require.NoError(t, err)
		return append(binary.BigEndian.AppendUint32([]byte{0}, found.ID), payload...)
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.SASL(plain.Auth{User: "ann", Pass: "hunter2"}.AsMechanism()))
	require.NoError(t, err)
	defer client.Close()
	send := func(shop string, value []byte) {
		require.NoError(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "shops", Key: framed(`"string"`, "\x02"+shop), Value: value}).FirstErr())
	}
	send("a", framed(`{"type":"record","name":"R","fields":[{"name":"risk","type":"int"}]}`, "\x02"))
	l := start(t, "", fmt.Sprintf("topic: {brokers: %q, name: shops, poll: 5ms, sasl: {mechanism: plain, username: ann, password: hunter2}, "+
		"registry: {url: %q}, format: avro, schema: {risk: int64}, key_format: avro, key_schema: {id: string}}", cluster.ListenAddrs()[0], registry.URL))
	assert.Equal(t, `"risk":1`, l.ask("a"))

	send("b", framed(`{"type":"record","name":"R","fields":[{"name":"new","type":"int"},{"name":"risk","type":"long"}]}`, "\x02\x04"))
	send("a", nil)
	l.await("b", `"risk":2`)
	l.await("a", `"risk":null`)
	l.in.Close()
	require.NoError(t, l.Wait())
	assert.NotContains(t, l.log.String(), "hunter2")
}
