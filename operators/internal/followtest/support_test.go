package followtest

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/gpu"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/pipeline"
)

const (
	patience  = 2 * time.Minute
	batchRows = 64
)

type settings = map[string]any

// A row with an id has x = id mod 2 and y = 1 - x.
var schema = arrow.NewSchema([]arrow.Field{
	{Name: "id", Type: arrow.PrimitiveTypes.Int64}, {Name: "x", Type: arrow.PrimitiveTypes.Float64}, {Name: "y", Type: arrow.PrimitiveTypes.Float64},
}, nil)

// stump is a model that predicts n, and a half more where its column is 1.
type stump struct {
	n       int
	column  string
	classes int
}

func (s stump) want(id int64) float64 {
	if (id%2 == 1) == (s.column == "x") {
		return float64(s.n) + 0.5
	}
	return float64(s.n)
}

// world is a job that scores rows without end, and notes what comes out.
type world struct {
	*testing.T
	dir   string
	store *store.Store
	// flaky is the store as the scheme "flaky" gives it.
	flaky    *flaky
	run      *pipeline.Run
	recorder *observe.Recorder // or nil

	mu     sync.Mutex
	log    strings.Builder
	stumps map[string]stump
	// rows counts those written, and last holds the newest batch.
	rows    int64
	last    arrow.Record
	written *sync.Cond
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, dir: t.TempDir(), stumps: map[string]stump{}}
	w.written = sync.NewCond(&w.mu)
	w.flaky = &flaky{Backend: store.Directory(filepath.Join(w.dir, "store"))}
	w.store = store.New("store", w.flaky.Backend)
	return w
}

func (w *world) bundle(s stump) (m *model.Model, content []byte, version string) {
	spec := boost.Spec{Features: []boost.Feature{{Name: s.column}}, Base: make([]float64, max(1, s.classes)), Trees: []boost.TreeSpec{{
		Nodes: []boost.NodeSpec{
			{Threshold: 0.5, Left: 1, Right: 2, Cover: 2},
			{Values: []float64{float64(s.n)}, Cover: 1},
			{Values: []float64{float64(s.n) + 0.5}, LeafID: 1, Cover: 1},
		},
	}}}
	spec.Info.Classifier = true
	e, err := boost.New(spec)
	require.NoError(w, err)
	m, err = model.NewBundle(model.Bundle{Ensemble: e, Labels: model.Labels{Classes: []json.RawMessage{[]byte(`"no"`), []byte(`"yes"`)}}})
	require.NoError(w, err)
	content, err = m.MarshalBinary()
	require.NoError(w, err)
	version = modelfile.Digest(content)[:12]
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stumps[version] = s
	return m, content, version
}

func (w *world) publish(s stump, verdict store.Status) string {
	m, _, version := w.bundle(s)
	_, err := w.store.Publish(w.Context(), m, store.Entry{Verdict: verdict}, 5)
	require.NoError(w, err)
	return version
}

func (w *world) save(name string, s stump) string {
	m, _, version := w.bundle(s)
	require.NoError(w, m.Save(filepath.Join(w.dir, name)))
	return version
}

func (w *world) plan(given settings) (*pipeline.Plan, error) {
	score := settings{"poll": "1ms", "emit": []string{"prediction", "model_version"}}
	if gpu.Built {
		score["device"] = "cpu" // auto would time the stand-in driver, which takes minutes
	}
	maps.Copy(score, given)
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	w.Cleanup(func() { mem.AssertSize(w, 0) })
	registry := pipeline.NewRegistry()
	require.NoError(w, registry.Add(
		operators.ScoreKind(store.Scheme{Name: "flaky", Open: func(string) (store.Backend, error) { return w.flaky, nil }}),
		pipeline.Kind{Name: "rows", Doc: "Rows.", PlanSource: func(context.Context, *pipeline.Config) (pipeline.SourcePlan, error) {
			open := func(context.Context) (pipeline.Source, error) { return source{mem}, nil }
			return pipeline.SourcePlan{Schema: schema, Unbounded: true, Open: open}, nil
		}},
		pipeline.Kind{Name: "check", Doc: "Check.", PlanSink: func(context.Context, *pipeline.Config, pipeline.Input) (pipeline.SinkPlan, error) {
			return pipeline.SinkPlan{Open: func(context.Context) (pipeline.Sink, error) { return &sink{world: w}, nil }}, nil
		}},
	))
	job := &pipeline.Job{Dir: w.dir, Workers: 3, Nodes: []pipeline.Node{
		{Name: "in", Kind: "rows"},
		{Name: "scored", Kind: "score", From: []string{"in"}, Settings: score},
		{Name: "out", Kind: "check", From: []string{"scored"}},
	}}
	return job.Plan(w.Context(), registry, pipeline.Env{Allocator: mem, Logger: slog.New(slog.NewTextHandler(logWriter{w}, nil))})
}

func (w *world) start(score settings) {
	plan, err := w.plan(score)
	require.NoError(w, err)
	w.rows = 0
	w.run = plan.Start(observe.With(context.Background(), w.recorder))
	w.Cleanup(w.stop)
}

// stop checks that every row that was read has been written.
func (w *world) stop() {
	if w.run == nil {
		return
	}
	w.run.Drain()
	err, stats := w.run.Wait(), w.run.Stats()
	if w.run = nil; w.last != nil {
		w.last.Release()
		w.last = nil
	}
	require.NoError(w, err)
	require.Equal(w, stats.Nodes[0].RowsOut, w.rows)
}

// await returns the first batch from now on for which a condition holds. The batch lasts until the test ends.
func (w *world) await(what string, condition func(arrow.Record) bool) arrow.Record {
	w.Helper()
	deadline := time.Now().Add(patience)
	defer time.AfterFunc(patience, w.written.Broadcast).Stop()
	w.mu.Lock()
	defer w.mu.Unlock()
	for from := w.rows; w.rows == from || !condition(w.last); w.written.Wait() {
		require.True(w, time.Now().Before(deadline), "waiting for %s, with the log:\n%s", what, &w.log)
	}
	w.last.Retain()
	w.Cleanup(w.last.Release)
	return w.last
}

// awaitVersions waits for a batch in which a column has just these versions. Null is "".
func (w *world) awaitVersions(name string, versions ...string) arrow.Record {
	w.Helper()
	want := map[string]bool{}
	for _, version := range versions {
		want[version] = true
	}
	return w.await(name+" "+strings.Join(versions, ","), func(batch arrow.Record) bool {
		got, texts := map[string]bool{}, column(batch, name).(*array.String)
		for row := range texts.Len() {
			got[texts.Value(row)] = true
		}
		return maps.Equal(got, want)
	})
}

func (w *world) awaitServing(versions ...string) arrow.Record {
	w.Helper()
	return w.awaitVersions("model_version", versions...)
}

func (w *world) awaitLog(text string) {
	w.Helper()
	w.await(text, func(arrow.Record) bool { return strings.Contains(w.log.String(), text) })
}

func column(batch arrow.Record, name string) arrow.Array {
	if indices := batch.Schema().FieldIndices(name); len(indices) > 0 {
		return batch.Column(indices[0])
	}
	return nil
}

type logWriter struct{ *world }

func (l logWriter) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.log.Write(line)
}
