package file_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/pipeline"
)

// bench runs jobs in a directory of its own.
type bench struct {
	t      *testing.T
	dir    string
	mem    *memory.CheckedAllocator
	stdin  io.Reader
	stdout io.Writer
	logs   lockedBuffer

	// The topic kind sends these texts, each as a batch, from the committed one on.
	messages  []string
	committed atomic.Int64
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t, dir: t.TempDir(), mem: memory.NewCheckedAllocator(memory.NewGoAllocator())}
	t.Cleanup(func() { b.mem.AssertSize(t, 0) })
	return b
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) write(name, content string) {
	require.NoError(b.t, os.WriteFile(b.path(name), []byte(content), 0o644))
}

func (b *bench) read(name string) string {
	content, err := os.ReadFile(b.path(name))
	require.NoError(b.t, err)
	return string(content)
}

func (b *bench) files() (names []string) {
	entries, err := os.ReadDir(b.dir)
	require.NoError(b.t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (b *bench) tryPlan(format string, args ...any) (*pipeline.Plan, error) {
	registry := pipeline.NewRegistry()
	require.NoError(b.t, registry.Add(file.SourceKind(), file.SinkKind(), b.topicKind()))
	job, err := pipeline.ParseJob(b.path("job.yaml"), fmt.Appendf(nil, format, args...), nil)
	require.NoError(b.t, err)
	return job.Plan(b.t.Context(), registry, pipeline.Env{
		Stdin: b.stdin, Stdout: b.stdout, Allocator: b.mem, Logger: slog.New(slog.NewTextHandler(&b.logs, nil)),
	})
}

func (b *bench) plan(format string, args ...any) *pipeline.Plan {
	plan, err := b.tryPlan(format, args...)
	require.NoError(b.t, err)
	return plan
}

func (b *bench) run(format string, args ...any) error {
	return b.plan(format, args...).Run(b.t.Context())
}

// short leaves the directory out of a message.
func (b *bench) short(err error) string {
	require.Error(b.t, err)
	return strings.ReplaceAll(err.Error(), b.dir+string(filepath.Separator), "")
}

// Jobs that take the settings of their source and of their sink.
const (
	copyJob  = "workers: 3\nnodes:\n  in: {file_source: {%s}}\n  out: {from: in, file_sink: {%s}}"
	topicJob = "nodes:\n  in: {topic: {%s}}\n  out: {from: in, file_sink: {%s}}"
)

func numberedLines(n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "{\"id\":%d,\"text\":\"row %d\"}\n", i, i)
	}
	return lines.String()
}

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lockedBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *lockedBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

var topicSchema = arrow.NewSchema([]arrow.Field{{Name: "text", Type: arrow.BinaryTypes.String}}, nil)

// topicKind stands in for Kafka: it resumes, and may never end.
func (b *bench) topicKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "topic", Fields: []pipeline.Field{{Name: "endless", Type: pipeline.TypeBool}},
		PlanSource: func(_ context.Context, cfg *pipeline.Config) (pipeline.SourcePlan, error) {
			return pipeline.SourcePlan{
				Schema: topicSchema, Resumes: true, Unbounded: cfg.Bool("endless"),
				Open: func(context.Context) (pipeline.Source, error) { return topic{b, cfg.Bool("endless")}, nil },
			}, nil
		},
	}
}

type topic struct {
	*bench
	endless bool
}

func (s topic) Read(ctx context.Context, feed *pipeline.Feed) error {
	for i := s.committed.Load(); i < int64(len(s.messages)); i++ {
		if err := feed.Send(ctx, pipeline.Chunk{Next: i + 1, Data: s.messages[i]}); err != nil {
			return err
		}
		if err := feed.Checkpoint(ctx); err != nil {
			return err
		}
	}
	if s.endless {
		<-ctx.Done()
	}
	return nil
}

func (s topic) Commit(_ context.Context, positions map[pipeline.Partition]int64) error {
	s.committed.Store(positions[pipeline.Partition{}])
	return nil
}

func (s topic) NewDecoder() (pipeline.Decoder, error) { return s, nil }
func (s topic) Close() error                          { return nil }

func (s topic) Decode(data any) (arrow.Record, []pipeline.Rejected, error) {
	b := array.NewRecordBuilder(s.mem, topicSchema)
	defer b.Release()
	b.Field(0).(*array.StringBuilder).Append(data.(string))
	return b.NewRecord(), nil, nil
}
