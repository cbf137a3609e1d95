package pipeline_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/pipeline"
)

// world is what outlives a run: topics, committed offsets, and the rows that sinks have made durable.
//
// A message is a number, and decodes to a row of its partition, offset and value.
type world struct {
	t   testing.TB
	mem *memory.CheckedAllocator
	// hook is called at each step, such as "write out", and its error is that step's.
	hook func(ctx context.Context, step string) error
	// read, if set, replaces the sources' Read.
	read func(ctx context.Context, s *fakeSource, feed *pipeline.Feed) error

	live atomic.Int64 // chunks not yet released
	open atomic.Int64 // nodes and workers' parts not yet closed

	mu        sync.Mutex
	topics    map[string][][][]byte
	committed map[pipeline.Partition]int64
	written   map[string][]row // flushed or not
	durable   map[string][]row
	finished  []string
	logs      bytes.Buffer
}

type row map[string]any

func newWorld(t testing.TB) *world {
	w := &world{
		t: t, mem: memory.NewCheckedAllocator(memory.NewGoAllocator()),
		topics: map[string][][][]byte{}, committed: map[pipeline.Partition]int64{},
		written: map[string][]row{}, durable: map[string][]row{},
	}
	t.Cleanup(func() {
		w.mem.AssertSize(t, 0)
		assert.Zero(t, w.live.Load(), "chunks not released exactly once")
		assert.Zero(t, w.open.Load(), "parts not closed exactly once")
	})
	return w
}

// fill gives each partition of a topic the numbers from 0 to its size.
func (w *world) fill(topic string, sizes ...int) {
	for _, size := range sizes {
		messages := make([][]byte, size)
		for i := range messages {
			messages[i] = strconv.AppendInt(nil, int64(i), 10)
		}
		w.topics[topic] = append(w.topics[topic], messages)
	}
}

func (w *world) step(ctx context.Context, verb, node string) error {
	runtime.Gosched() // so that workers overtake each other
	if w.hook == nil {
		return nil
	}
	return w.hook(ctx, verb+" "+node)
}

func (w *world) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

func (w *world) Write(p []byte) (n int, err error) {
	w.locked(func() { n, err = w.logs.Write(p) })
	return n, err
}

func (w *world) registry() *pipeline.Registry {
	registry := pipeline.NewRegistry()
	require.NoError(w.t, registry.Add(w.sourceKind(), w.copyKind(), w.countKind(), w.dealKind(), w.sinkKind(), settingsKind(nil)))
	return registry
}

func (w *world) env() pipeline.Env {
	return pipeline.Env{Allocator: w.mem, Logger: slog.New(slog.NewTextHandler(w, nil))}
}

func (w *world) plan(format string, args ...any) *pipeline.Plan {
	job, err := pipeline.ParseJob("job.yaml", fmt.Appendf(nil, format, args...), nil)
	require.NoError(w.t, err)
	plan, err := job.Plan(context.Background(), w.registry(), w.env())
	require.NoError(w.t, err)
	return plan
}

// column returns one column of the rows that came from a partition.
func column(rows []row, partition int, name string) (values []int64) {
	for _, r := range rows {
		if r["partition"] == int64(partition) {
			values = append(values, r[name].(int64))
		}
	}
	return values
}

func upTo(n int) (values []int64) {
	for i := range n {
		values = append(values, int64(i))
	}
	return values
}

// part is anything that the engine must close.
type part struct {
	w    *world
	name string
}

func (w *world) newPart(name string) part {
	w.open.Add(1)
	return part{w, name}
}

func (p part) Close() error {
	p.w.open.Add(-1)
	return p.w.step(context.Background(), "close", p.name)
}

func int64Field(name string) arrow.Field {
	return arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int64}
}

var messageSchema = arrow.NewSchema([]arrow.Field{int64Field("partition"), int64Field("offset"), int64Field("value")}, nil)

func (w *world) sourceKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "topic", Doc: "Reads the topic that has the node's name.",
		Fields: []pipeline.Field{
			{Name: "batch", Type: pipeline.TypeInt, Default: 10, Min: 1, Doc: "Messages in a chunk."},
			{Name: "resumes", Type: pipeline.TypeBool, Default: true},
			{Name: "endless", Type: pipeline.TypeBool},
			{Name: "schema", Type: pipeline.TypeSchema},
			{Name: "path", Type: pipeline.TypeInputFile},
			{Name: "unread", Type: pipeline.TypeStrings},
		},
		Examples: []string{"topic: {batch: 5}"},
		PlanSource: func(_ context.Context, cfg *pipeline.Config) (pipeline.SourcePlan, error) {
			plan := pipeline.SourcePlan{Schema: messageSchema, Resumes: cfg.Bool("resumes"), Unbounded: cfg.Bool("endless")}
			if plan.Unread = cfg.Strings("unread"); cfg.IsSet("schema") {
				plan.Schema = cfg.Schema("schema")
			}
			plan.Open = func(ctx context.Context) (pipeline.Source, error) {
				if err := w.step(ctx, "open", cfg.Node()); err != nil {
					return nil, err
				}
				return &fakeSource{w.newPart(cfg.Node()), cfg}, nil
			}
			return plan, nil
		},
	}
}

type fakeSource struct {
	part
	cfg *pipeline.Config
}

type span struct{ partition, from, to int }

func (s *fakeSource) chunk(sp span) pipeline.Chunk {
	s.w.live.Add(1)
	return pipeline.Chunk{
		Partition: pipeline.Partition{Stream: s.name, Index: int32(sp.partition)},
		Next:      int64(sp.to), Data: sp, Release: func() { s.w.live.Add(-1) },
	}
}

func (s *fakeSource) Read(ctx context.Context, feed *pipeline.Feed) error {
	if s.w.read != nil {
		return s.w.read(ctx, s, feed)
	}
	var next map[pipeline.Partition]int64
	s.w.locked(func() { next = maps.Clone(s.w.committed) })
	maps.Copy(next, feed.Restored())
	for sent := true; sent; {
		sent = false
		for i, messages := range s.w.topics[s.name] {
			partition := pipeline.Partition{Stream: s.name, Index: int32(i)}
			from := int(next[partition])
			to := min(from+s.cfg.Int("batch"), len(messages))
			if from == to {
				continue
			}
			if err := s.w.step(ctx, "read", s.name); err != nil {
				return err
			}
			if err := feed.Send(ctx, s.chunk(span{i, from, to})); err != nil {
				return err
			}
			next[partition], sent = int64(to), true
		}
	}
	feed.SetProgress(1)
	if s.cfg.Bool("endless") {
		<-ctx.Done()
	}
	return nil
}

func (s *fakeSource) Commit(ctx context.Context, positions map[pipeline.Partition]int64) error {
	if err := s.w.step(ctx, "commit", s.name); err != nil || !s.cfg.Bool("resumes") {
		return err
	}
	s.w.locked(func() { maps.Copy(s.w.committed, positions) })
	return nil
}

func (s *fakeSource) NewDecoder() (pipeline.Decoder, error) {
	if err := s.w.step(context.Background(), "prepare", s.name); err != nil {
		return nil, err
	}
	return fakeDecoder{s.w.newPart(s.name)}, nil
}

type fakeDecoder struct{ part }

var errNotANumber = errors.New("not a number")

func (d fakeDecoder) Decode(data any) (arrow.Record, []pipeline.Rejected, error) {
	sp := data.(span)
	if err := d.w.step(context.Background(), "decode", d.name); err != nil {
		return nil, nil, err
	}
	b := array.NewRecordBuilder(d.w.mem, messageSchema)
	defer b.Release()
	var rejected []pipeline.Rejected
	for offset := sp.from; offset < sp.to; offset++ {
		message := d.w.topics[d.name][sp.partition][offset]
		value, err := strconv.Atoi(string(message))
		if err != nil {
			rejected = append(rejected, pipeline.Rejected{
				Row: b.Field(0).Len(), Offset: int64(offset), Key: []byte("k"), Value: message, Cause: errNotANumber,
			})
			continue
		}
		for i, v := range []int{sp.partition, offset, value} {
			b.Field(i).(*array.Int64Builder).Append(int64(v))
		}
	}
	return b.NewRecord(), rejected, nil
}

func (w *world) copyKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "copy", Doc: "Passes rows on.",
		Fields: []pipeline.Field{{Name: "needs", Type: pipeline.TypeStrings, Doc: "Columns that the input must have."}},
		PlanOperator: func(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
			var errs []error
			for _, name := range cfg.Strings("needs") {
				_, err := cfg.Column("needs", in.Schema, name)
				errs = append(errs, err)
			}
			open := func(ctx context.Context) (pipeline.Operator, error) {
				if err := w.step(ctx, "open", cfg.Node()); err != nil {
					return nil, err
				}
				return copier{w.newPart(cfg.Node())}, nil
			}
			return pipeline.OperatorPlan{Schema: in.Schema, Detail: "kernel: none", Open: open}, errors.Join(errs...)
		},
	}
}

type copier struct{ part }

func (c copier) NewProcessor() (pipeline.Processor, error) { return copier{c.w.newPart(c.name)}, nil }

func (c copier) Process(ctx context.Context, in arrow.Record) (arrow.Record, error) {
	if err := c.w.step(ctx, "process", c.name); err != nil {
		return nil, err
	}
	in.Retain()
	return in, nil
}

func (w *world) countKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "count", Doc: "Replaces value with the number of earlier rows of the partition.",
		PlanOperator: func(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
			return pipeline.OperatorPlan{Schema: in.Schema, Open: func(context.Context) (pipeline.Operator, error) {
				return &counter{part: w.newPart(cfg.Node())}, nil
			}}, nil
		},
	}
}

// counter has no lock, so the race detector checks the promises made to a stateful operator.
type counter struct {
	part
	seen [8]int64
}

func (c *counter) NewProcessor() (pipeline.Processor, error) {
	c.w.open.Add(1)
	return c, nil
}

func (c *counter) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	b := array.NewInt64Builder(c.w.mem)
	defer b.Release()
	for _, partition := range in.Column(0).(*array.Int64).Int64Values() {
		b.Append(c.seen[partition])
		c.seen[partition]++
	}
	counts := b.NewArray()
	defer counts.Release()
	return array.NewRecord(in.Schema(), []arrow.Array{in.Column(0), in.Column(1), counts}, in.NumRows()), nil
}

func (c *counter) SaveState(ctx context.Context) ([]byte, error) {
	state, _ := json.Marshal(c.seen)
	return state, c.w.step(ctx, "save", c.name)
}

func (c *counter) RestoreState(_ context.Context, state []byte) error {
	return json.Unmarshal(state, &c.seen)
}

func (w *world) sinkKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "store", Doc: "Keeps rows.",
		Fields: []pipeline.Field{{Name: "at_finish", Type: pipeline.TypeBool}, {Name: "path", Type: pipeline.TypeOutputFile}},
		PlanSink: func(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.SinkPlan, error) {
			open := func(ctx context.Context) (pipeline.Sink, error) {
				if err := w.step(ctx, "open", cfg.Node()); err != nil {
					return nil, err
				}
				return &fakeSink{part: w.newPart(cfg.Node()), schema: in.Schema, atFinish: cfg.Bool("at_finish")}, nil
			}
			return pipeline.SinkPlan{DurableAtFinish: cfg.Bool("at_finish"), Open: open}, nil
		},
	}
}

// fakeSink loses whatever was not flushed.
type fakeSink struct {
	part
	schema   *arrow.Schema
	atFinish bool
	pending  []row
}

func (s *fakeSink) Flush(ctx context.Context) error {
	if err := s.w.step(ctx, "flush", s.name); err != nil || s.atFinish {
		return err
	}
	s.settle()
	return nil
}

func (s *fakeSink) Finish(ctx context.Context) error {
	if err := s.w.step(ctx, "finish", s.name); err != nil {
		return err
	}
	if s.atFinish {
		s.settle()
	}
	s.w.locked(func() { s.w.finished = append(s.w.finished, s.name) })
	return nil
}

func (s *fakeSink) settle() {
	rows := s.pending // without the lock, since no Write may overlap
	s.pending = nil
	s.w.locked(func() { s.w.durable[s.name] = append(s.w.durable[s.name], rows...) })
}

func (s *fakeSink) NewWriter() (pipeline.Writer, error) {
	return &fakeWriter{part: s.w.newPart(s.name), sink: s}, nil
}

type fakeWriter struct {
	part
	sink *fakeSink
	rows []row
}

func (fw *fakeWriter) Encode(rec arrow.Record) error {
	assert.True(fw.w.t, rec.NumRows() > 0 && rec.Schema().Equal(fw.sink.schema), "an empty record, or not the planned schema")
	for i := range int(rec.NumRows()) {
		r := row{}
		for j, col := range rec.Columns() {
			r[rec.ColumnName(j)] = col.GetOneForMarshal(i)
		}
		fw.rows = append(fw.rows, r)
	}
	return fw.w.step(context.Background(), "encode", fw.name)
}

func (fw *fakeWriter) Write(ctx context.Context) error {
	if err := fw.w.step(ctx, "write", fw.name); err != nil {
		return err
	}
	fw.w.locked(func() {
		fw.sink.pending = append(fw.sink.pending, fw.rows...)
		fw.w.written[fw.name] = append(fw.w.written[fw.name], fw.rows...)
	})
	fw.rows = nil
	return nil
}

// settingsKind is a sink with a setting of every type. It hands its Config to inspect.
func settingsKind(inspect func(*pipeline.Config)) pipeline.Kind {
	return pipeline.Kind{
		Name: "settings", Doc: "Has every type of setting.",
		Fields: []pipeline.Field{
			{Name: "topic", Type: pipeline.TypeString, Required: true, Doc: "Text with a | in it."},
			{Name: "start", Type: pipeline.TypeString, Default: "earliest", Choices: []string{"earliest", "latest"}},
			{Name: "brokers", Type: pipeline.TypeStrings, Default: []string{"a:1", "b:2"}},
			{Name: "retries", Type: pipeline.TypeInt, Min: 0, Max: 1000},
			{Name: "rate", Type: pipeline.TypeFloat, Max: 1},
			{Name: "wait", Type: pipeline.TypeDuration, Default: "5ms", Min: "1ms"},
			{Name: "bytes", Type: pipeline.TypeSize},
			{Name: "sync", Type: pipeline.TypeBool},
			{Name: "headers", Type: pipeline.TypeStringMap},
			{Name: "model", Type: pipeline.TypeInputFile},
			{Name: "login", Type: pipeline.TypeObject, Fields: []pipeline.Field{
				{Name: "user", Type: pipeline.TypeString, Required: true},
				{Name: "realm", Type: pipeline.TypeString, Default: "main"},
				{Name: "password", Type: pipeline.TypeString, Secret: true},
				{Name: "pin", Type: pipeline.TypeInt, Secret: true},
			}},
		},
		Examples: []string{`settings: {topic: "${TOPIC}", start: "${START:-latest}"}`},
		PlanSink: func(_ context.Context, cfg *pipeline.Config, _ pipeline.Input) (pipeline.SinkPlan, error) {
			if inspect != nil {
				inspect(cfg)
			}
			return pipeline.SinkPlan{Open: func(context.Context) (pipeline.Sink, error) { return nil, errors.ErrUnsupported }}, nil
		},
	}
}

// firstOfEach drops the repeats that a restart may cause.
func firstOfEach(values []int64) (distinct []int64) {
	for _, v := range values {
		if !slices.Contains(distinct, v) {
			distinct = append(distinct, v)
		}
	}
	return distinct
}
