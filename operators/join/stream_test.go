package join_test

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/operators/join"
	"github.com/windrowml/windrow/pipeline"
)

const features = 10

var epoch = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// stream is a generated pair of topics. Event n comes n milliseconds after the epoch, on one of two partitions.
// Each of the labels' partitions has one kind of label.
type stream struct {
	events, within int // the limit is in events too
	// Of every period events, the first has a label in time, the second one before it and the third one too late.
	period    int
	batch     int
	serialIDs bool
	seed      uint64
	// skew lets a source run this many events ahead of the other. Zero is no limit.
	skew int
	// pace, if set, is called before each chunk with the number of the event whose time it has.
	pace func(source string, n int)

	mu      sync.Mutex
	reached map[string]int
}

// want returns how an event must come out: as 1 with its label, or as 2 with the default.
func (s *stream) want(n int) byte {
	if n%s.period < 2 {
		return 1
	}
	return 2
}

// topic is one of the two.
type topic struct {
	*stream
	name   string
	delays []int // by partition
	stride int
	schema *arrow.Schema
	mem    memory.Allocator
}

func (s *stream) kind() pipeline.Kind {
	return pipeline.Kind{Name: "generated", PlanSource: func(_ context.Context, cfg *pipeline.Config) (pipeline.SourcePlan, error) {
		t := &topic{stream: s, name: cfg.Node(), delays: []int{0, 0}, stride: 2, mem: cfg.Env().Allocator}
		fields := []arrow.Field{{Name: "id", Type: arrow.BinaryTypes.String}, {Name: "n", Type: arrow.PrimitiveTypes.Int64}}
		if t.name == "labels" {
			t.delays, t.stride = []int{s.within / 2, -s.within / 2, s.within + 1}, s.period
			fields = append(fields, arrow.Field{Name: "fraud", Type: arrow.FixedWidthTypes.Boolean})
		} else {
			for i := range features {
				fields = append(fields, arrow.Field{Name: fmt.Sprint("f", i), Type: arrow.PrimitiveTypes.Float64})
			}
		}
		t.schema = arrow.NewSchema(fields, nil)
		open := func(context.Context) (pipeline.Source, error) { return t, nil }
		return pipeline.SourcePlan{Schema: t.schema, Resumes: true, Timed: true, Open: open}, nil
	}}
}

type stretch struct{ partition, from, to int }

func (t *topic) Read(ctx context.Context, feed *pipeline.Feed) error {
	defer t.keepPace(ctx, 1<<40, false)
	var left []stretch
	backlog := map[pipeline.Partition]pipeline.Backlog{}
	for i := range t.delays {
		p := pipeline.Partition{Stream: t.name, Index: int32(i)}
		left = append(left, stretch{i, int(feed.Restored()[p]), (t.events - i + t.stride - 1) / t.stride})
		backlog[p] = pipeline.Backlog{End: int64(left[i].to), At: time.Now(), Last: true}
	}
	feed.SetBacklog(backlog)
	random := rand.New(rand.NewPCG(t.seed, uint64(t.stride)))
	timeOf := func(s stretch) int { return s.from*t.stride + t.delays[s.partition] }
	for {
		if left = slices.DeleteFunc(left, func(s stretch) bool { return s.from >= s.to }); len(left) == 0 {
			return nil
		}
		slices.SortFunc(left, func(a, b stretch) int { return timeOf(a) - timeOf(b) })
		next := &left[0]
		if t.seed != 0 {
			next = &left[random.IntN(len(left))]
		}
		t.keepPace(ctx, timeOf(*next), true)
		chunk := stretch{next.partition, next.from, min(next.from+t.batch, next.to)}
		next.from = chunk.to
		partition := pipeline.Partition{Stream: t.name, Index: int32(chunk.partition)}
		if err := feed.Send(ctx, pipeline.Chunk{Partition: partition, Next: int64(chunk.to), Data: chunk}); err != nil {
			return err
		}
	}
}

func (t *topic) keepPace(ctx context.Context, n int, waits bool) {
	if waits && t.pace != nil {
		t.pace(t.name, n)
	}
	for t.skew > 0 && ctx.Err() == nil {
		t.mu.Lock()
		if t.reached == nil {
			t.reached = map[string]int{}
		}
		t.reached[t.name] = n
		slowest := min(t.reached["events"], t.reached["labels"])
		t.mu.Unlock()
		if !waits || n <= slowest+t.skew {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

func (t *topic) Close() error                          { return nil }
func (t *topic) NewDecoder() (pipeline.Decoder, error) { return &generator{topic: t}, nil }

type generator struct {
	*topic
	times []int64
}

func (g *generator) Times(to []int64) []int64 { return append(to, g.times...) }

func (g *generator) Decode(data any) (arrow.Record, []pipeline.Rejected, error) {
	s, b := data.(stretch), array.NewRecordBuilder(g.mem, g.schema)
	defer b.Release()
	b.Reserve(s.to - s.from)
	g.times = g.times[:0]
	var id []byte
	for offset := s.from; offset < s.to; offset++ {
		n := offset*g.stride + s.partition
		scrambled := uint64(n+1) * 0x9E3779B97F4A7C15
		if id = strconv.AppendUint(id[:0], scrambled, 16); g.serialIDs {
			id = strconv.AppendInt(id[:0], int64(n), 10)
		}
		b.Field(0).(*array.StringBuilder).BinaryBuilder.Append(id)
		b.Field(1).(*array.Int64Builder).Append(int64(n))
		for _, f := range b.Fields()[2:] {
			if number, ok := f.(*array.Float64Builder); ok {
				scrambled *= 0x9E3779B97F4A7C15
				number.UnsafeAppend(float64(scrambled) / 1e17)
			} else {
				f.(*array.BooleanBuilder).Append(true)
			}
		}
		g.times = append(g.times, epoch.UnixMicro()+int64(n+g.delays[s.partition])*1e3)
	}
	return b.NewRecord(), nil, nil
}

// tally is a node whose state adds up, for each event, what [stream.want] says of the rows that it has seen.
type tally struct {
	mu   sync.Mutex
	seen []byte
	// each, if set, gets the events' numbers instead.
	each func(numbers []int64)
}

type statelessTally struct {
	pipeline.Operator
}

func (t *tally) kind(name string) pipeline.Kind {
	return pipeline.Kind{Name: name, Terminal: true, PlanOperator: func(context.Context, *pipeline.Config, pipeline.Input) (pipeline.OperatorPlan, error) {
		return pipeline.OperatorPlan{Open: func(context.Context) (pipeline.Operator, error) {
			if t.each != nil {
				return statelessTally{t}, nil
			}
			return t, nil
		}}, nil
	}}
}

func (t *tally) NewProcessor() (pipeline.Processor, error) { return tallying{t}, nil }
func (t *tally) Close() error                              { return nil }
func (t *tally) SaveState(context.Context) ([]byte, error) { return slices.Clone(t.seen), nil }
func (t *tally) RestoreState(_ context.Context, state []byte) error {
	copy(t.seen, state)
	return nil
}

type tallying struct{ t *tally }

func (p tallying) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	p.t.mu.Lock()
	defer p.t.mu.Unlock()
	numbers := in.Column(1).(*array.Int64).Int64Values()
	if p.t.each != nil {
		p.t.each(numbers)
		return nil, nil
	}
	labelled := in.Column(int(in.NumCols()) - 1).(*array.Boolean)
	for row, n := range numbers {
		// The high bits count the rows, so that two wrong ones cannot pass for a right one.
		if p.t.seen[n] += 16 + 2; labelled.Value(row) {
			p.t.seen[n]--
		}
	}
	return nil, nil
}

func (s *stream) job(settings string) string {
	return fmt.Sprintf(`
state_dir: state
nodes:
  events: {generated: }
  labels: {generated: }
  joined: {from: events, join_labels: {labels: labels, id: id, label: fraud, within: %dms, default: false, at_end: expire, %s}}
  count: {from: joined, tally: }
`, s.within, settings)
}

func (s *stream) requireEachOnce(t testing.TB, seen []byte) {
	for n, got := range seen {
		if got != 16+s.want(n) {
			t.Fatalf("event %d came out %d times with a sum of %d, and should once with %d (seed %d)", n, got/16, got%16, s.want(n), s.seed)
		}
	}
}

// setup is what a job runs on. The zero value is the real thing.
type setup struct {
	dir   string
	fs    vfs.FS
	kinds []pipeline.Kind
	mem   memory.Allocator
	log   slog.Handler
}

func (s setup) plan(t testing.TB, text string) (*pipeline.Plan, error) {
	registry := pipeline.NewRegistry()
	require.NoError(t, registry.Add(s.kinds...))
	require.NoError(t, registry.Add(join.KindOn(s.fs), file.SourceKind(), file.SinkKind(), kafka.SourceKind(), operators.RouteKind()))
	job, err := pipeline.ParseJob("job.yaml", []byte(text), nil)
	require.NoError(t, err)
	job.Dir = s.dir
	if s.mem == nil {
		mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
		t.Cleanup(func() { mem.AssertSize(t, 0) })
		s.mem = mem
	}
	return job.Plan(context.Background(), registry, pipeline.Env{Allocator: s.mem, Logger: slog.New(cmp.Or(s.log, slog.DiscardHandler))})
}

func (s setup) start(ctx context.Context, t testing.TB, text string) *pipeline.Run {
	plan, err := s.plan(t, text)
	require.NoError(t, err)
	return plan.Start(ctx)
}

// counts lists the counters of the node named joined.
func counts(run *pipeline.Run) (lines []string) {
	for _, node := range run.Stats().Nodes {
		for _, count := range node.BadValues {
			if node.Name == "joined" {
				lines = append(lines, count.String())
			}
		}
	}
	slices.Sort(lines)
	return lines
}
