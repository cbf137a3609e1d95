package kafka_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/connectors/internal/cluster"
	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/pipeline"
)

// patience bounds every wait. It is reached only when a test fails.
const patience = 2 * time.Minute

func TestMain(m *testing.M) {
	// The tests mostly wait for timers, so many fit on a core.
	if err := flag.Set("test.parallel", "12"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

type settings = map[string]any

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, patience, 5*time.Millisecond, what)
}

// world is a cluster with the topics "in" and "out". Jobs read "in" as group "g".
//
// Under TestApacheKafka it is a share of one real broker, on which every name has a prefix. The world and its jobs put
// that on and take it off, so only names that a test hands straight to a client need [world.name].
type world struct {
	*kfake.Cluster // nil on Apache Kafka
	backend        backend
	prefix         string
	t              *testing.T
	addr           string
	producer       *kgo.Client
}

func newWorld(t *testing.T, partitions int32, opts ...kfake.Opt) *world {
	t.Helper()
	t.Parallel()
	if onApache(t) {
		return shareApache(t, partitions)
	}
	return startWorld(t, "127.0.0.1:0", append(opts, kfake.SeedTopics(partitions, "in", "out"))...)
}

// newMortalWorld is for a test that closes the broker, whose address must then stay dead.
func newMortalWorld(t *testing.T, partitions int32, opts ...kfake.Opt) *world {
	t.Helper()
	t.Parallel()
	return startWorld(t, testenv.Address(t), append(opts, kfake.SeedTopics(partitions, "in", "out"))...)
}

func startWorld(t *testing.T, listen string, opts ...kfake.Opt) *world {
	t.Helper()
	c, err := cluster.Start(listen, opts...)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	w := &world{Cluster: c, backend: embedded{c}, t: t, addr: c.ListenAddrs()[0]}
	w.producer = w.client()
	return w
}

func (w *world) client(opts ...kgo.Opt) *kgo.Client {
	c, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(w.addr), kgo.DefaultProduceTopic(w.name("in")), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0), kgo.MetadataMinAge(10 * time.Millisecond), kgo.DisableClientMetrics(),
	}, opts...)...)
	require.NoError(w.t, err)
	w.t.Cleanup(c.Close)
	return c
}

func (w *world) ctx() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	w.t.Cleanup(cancel)
	return ctx
}

func (w *world) send(records ...*kgo.Record) {
	w.t.Helper()
	for _, r := range records {
		if r.Topic != "" {
			r.Topic = w.name(r.Topic)
		}
	}
	require.NoError(w.t, w.producer.ProduceSync(w.ctx(), records...).FirstErr())
}

// rows returns the JSON of the ids from first up to end.
func rows(first, end int) []string {
	var all []string
	for id := first; id < end; id++ {
		all = append(all, fmt.Sprintf(`{"id":%d}`, id))
	}
	return all
}

func messages(partition int32, values ...string) []*kgo.Record {
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Partition: partition, Value: []byte(value)})
	}
	return records
}

// sendRows spreads ids over the partitions of "in", by their remainder.
func (w *world) sendRows(first, end int) {
	w.t.Helper()
	records, partitions := messages(0, rows(first, end)...), len(w.backend.ends(w.name("in")))
	for i, r := range records {
		r.Partition = int32((first + i) % partitions)
	}
	w.send(records...)
}

// transact writes to partition 0 in one transaction.
func (w *world) transact(end kgo.TransactionEndTry, values ...string) {
	w.t.Helper()
	producer := w.client(kgo.TransactionalID(w.name("tx")))
	require.NoError(w.t, producer.BeginTransaction())
	require.NoError(w.t, producer.ProduceSync(w.ctx(), messages(0, values...)...).FirstErr())
	require.NoError(w.t, producer.EndTransaction(w.ctx(), end))
}

func (w *world) addPartitions(total int32) {
	w.t.Helper()
	req := kmsg.NewPtrCreatePartitionsRequest()
	req.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: w.name("in"), Count: total}}
	resp, err := req.RequestWith(w.ctx(), w.producer)
	require.NoError(w.t, err)
	require.Zero(w.t, resp.Topics[0].ErrorCode)
	eventually(w.t, "the partitions have leaders", func() bool { return len(w.backend.ends(w.name("in"))) == int(total) })
	w.producer = w.client() // which knows them
}

// read returns everything in a topic.
func (w *world) read(topic string) []*kgo.Record {
	w.t.Helper()
	consumer, ctx := w.client(kgo.ConsumeTopics(w.name(topic)), kgo.DisableFetchSessions()), w.ctx()
	var records []*kgo.Record
	for end := w.end(topic); int64(len(records)) < end; {
		fetches := consumer.PollFetches(ctx)
		require.NoError(w.t, fetches.Err())
		records = append(records, fetches.Records()...)
	}
	return records
}

func values(records []*kgo.Record) []string {
	var all []string
	for _, r := range records {
		all = append(all, string(r.Value))
	}
	return all
}

// end sums a topic's end offsets.
func (w *world) end(topic string) (sum int64) {
	for _, end := range w.backend.ends(w.name(topic)) {
		sum += end
	}
	return sum
}

// committed sums the group's offsets.
func (w *world) committed() int64 { return w.backend.committed(w.name("g"), w.name("in")) }

// members returns the ids of the group's members.
func (w *world) members() []string {
	ids, _ := w.backend.members(w.name("g"))
	return ids
}

func (w *world) name(short string) string { return w.prefix + short }

func (w *world) CreateTopic(topic string, partitions int32, configs map[string]string) error {
	return w.backend.CreateTopic(w.name(topic), partitions, configs)
}

func (w *world) DeleteTopic(topic string) error { return w.backend.DeleteTopic(w.name(topic)) }

func (w *world) DeleteRecords(topic string, partition int32, offset int64) error {
	return w.backend.DeleteRecords(w.name(topic), partition, offset)
}

func (w *world) awaitNoLag() {
	w.t.Helper()
	eventually(w.t, "lag reaches 0", func() bool { return w.committed() == w.end("in") })
}

// awaitMembers waits until the group is so many members, who all have partitions.
func (w *world) awaitMembers(n int) {
	w.t.Helper()
	eventually(w.t, "the group settles", func() bool {
		ids, settled := w.backend.members(w.name("g"))
		return settled && len(ids) == n
	})
}

// job is a job from "in" to a sink that collects rows as JSON, or to "out".
type job struct {
	*pipeline.Run
	t        *testing.T
	kill     context.CancelFunc
	prefix   string
	recorder *observe.Recorder // or nil

	// beforeFlush, if set, can delay or fail the collector's acknowledgement.
	beforeFlush     func(context.Context) error
	durableAtFinish bool
	spec            pipeline.Job
	kinds           []pipeline.Kind // further ones

	mu       sync.Mutex
	log      bytes.Buffer
	unsynced []string
	acked    []string
}

func merged(base, changes settings) settings {
	maps.Copy(base, changes)
	return base
}

func (w *world) job(source settings) *job {
	return &job{t: w.t, prefix: w.prefix, spec: pipeline.Job{Workers: 2, CheckpointInterval: 20 * time.Millisecond, Nodes: []pipeline.Node{
		{Name: "in", Kind: "kafka_source", Settings: merged(settings{
			"brokers": w.addr, "topics": "in", "group": "g", "schema": settings{"id": "int64"}, "session_timeout": "10s",
		}, source)},
		{Name: "out", Kind: "collect", From: []string{"in"}},
	}}}
}

// copyJob is a backfill from "in" to "out", unless source says otherwise.
func (w *world) copyJob(source, sink settings) *job {
	j := w.job(merged(settings{"stop_at_end": true}, source))
	j.spec.Nodes[1].Kind = "kafka_sink"
	j.spec.Nodes[1].Settings = merged(settings{"brokers": w.addr, "topic": "out"}, sink)
	return j
}

func (j *job) plan() (*pipeline.Plan, error) {
	registry := pipeline.NewRegistry()
	require.NoError(j.t, registry.Add(kafka.SourceKind(), kafka.SinkKind(), j.collectorKind()))
	require.NoError(j.t, registry.Add(j.kinds...))
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	j.t.Cleanup(func() { mem.AssertSize(j.t, 0) })
	spec := j.spec
	spec.Nodes = withPrefix(j.prefix, spec.Nodes)
	return spec.Plan(j.t.Context(), registry, pipeline.Env{Allocator: mem, Logger: slog.New(slog.NewTextHandler(j, nil))})
}

func (j *job) start() *job {
	j.t.Helper()
	plan, err := j.plan()
	require.NoError(j.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	j.Run, j.kill = plan.Start(observe.With(ctx, j.recorder)), cancel
	j.t.Cleanup(func() {
		cancel()
		if err := j.wait(); j.t.Failed() {
			j.t.Logf("job ended with %v and logged:\n%s", err, j.logged())
		}
	})
	return j
}

func (j *job) wait() error {
	j.t.Helper()
	select {
	case <-j.Done():
	case <-time.After(patience):
		j.t.Fatalf("the job does not end; it logged:\n%s", j.logged())
	}
	return withoutPrefix(j.prefix, j.Wait())
}

// finish waits for the job to end well, and returns its rows.
func (j *job) finish() []string {
	j.t.Helper()
	require.NoError(j.t, j.wait())
	return j.rows()
}

func (j *job) drain() []string {
	j.t.Helper()
	j.Drain()
	return j.finish()
}

func (j *job) rows() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.acked)
}

func (j *job) awaitRows(n int) {
	j.t.Helper()
	eventually(j.t, fmt.Sprintf("%d rows arrive", n), func() bool { return len(j.rows()) >= n })
}

// awaitWritten waits for rows that may not be acknowledged yet.
func (j *job) awaitWritten(n int64) {
	j.t.Helper()
	eventually(j.t, fmt.Sprintf("%d rows are written", n), func() bool { return j.Stats().Nodes[1].RowsOut >= n })
}

func (j *job) Write(line []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.log.Write(line)
}

func (j *job) logged() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.ReplaceAll(j.log.String(), j.prefix, "")
}

func (j *job) awaitLog(text string) {
	j.t.Helper()
	eventually(j.t, "the log says "+text, func() bool { return strings.Contains(j.logged(), text) })
}

func (j *job) collectorKind() pipeline.Kind {
	return pipeline.Kind{Name: "collect", Doc: "Collects rows.", PlanSink: func(_ context.Context, _ *pipeline.Config, in pipeline.Input) (pipeline.SinkPlan, error) {
		return pipeline.SinkPlan{DurableAtFinish: j.durableAtFinish, Open: func(context.Context) (pipeline.Sink, error) {
			return &collector{job: j, schema: in.Schema}, nil
		}}, nil
	}}
}

// collector is both the sink and, with an encoder, a worker's writer.
type collector struct {
	job     *job
	schema  *arrow.Schema
	encoder *arrowio.Encoder
	lines   []byte
}

func (c *collector) NewWriter() (pipeline.Writer, error) {
	encoder, err := arrowio.NewEncoder(arrowio.JSON, c.schema, arrowio.EncodeOptions{})
	return &collector{job: c.job, encoder: encoder}, err
}

func (c *collector) Encode(rec arrow.Record) (err error) {
	c.lines, err = c.encoder.AppendRecord(c.lines, rec)
	return err
}

func (c *collector) Write(context.Context) error {
	c.job.mu.Lock()
	defer c.job.mu.Unlock()
	c.job.unsynced = append(c.job.unsynced, strings.Split(strings.TrimSpace(strings.ReplaceAll(string(c.lines), c.job.prefix, "")), "\n")...)
	c.lines = nil
	return nil
}

func (c *collector) Flush(ctx context.Context) error {
	if c.job.beforeFlush != nil {
		if err := c.job.beforeFlush(ctx); err != nil {
			return err
		}
	}
	c.job.mu.Lock()
	defer c.job.mu.Unlock()
	c.job.acked, c.job.unsynced = append(c.job.acked, c.job.unsynced...), nil
	return nil
}

func (c *collector) Finish(context.Context) error { return nil }
func (c *collector) Close() error                 { return nil }

// stall holds up the job's acknowledgements until the returned function is called.
func (j *job) stall() (release func()) {
	released := make(chan struct{})
	j.beforeFlush = func(ctx context.Context) error {
		select {
		case <-released:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return func() { close(released) }
}

// distinct returns the sorted set of all the rows.
func distinct(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

func sorted(lists ...[]string) []string { return slices.Sorted(slices.Values(slices.Concat(lists...))) }
