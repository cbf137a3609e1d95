package windrow_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/operators/join"
	"github.com/windrowml/windrow/operators/window"
	"github.com/windrowml/windrow/pipeline"
)

// These tests hold the built-in operators to the contract of a step. Package pipeline tests the contract itself.

type settings = map[string]any

var eventSchema = arrow.NewSchema(append(payments().Schema().Fields(),
	arrow.Field{Name: "at", Type: arrow.FixedWidthTypes.Timestamp_s, Nullable: true},
	arrow.Field{Name: "fraud", Type: arrow.PrimitiveTypes.Int64, Nullable: true}), nil)

// events returns payments a minute apart. Row 3 has no time and no label.
func events(t *testing.T, env pipeline.Env, count int) arrow.Record {
	r := rand.New(rand.NewPCG(5, 6))
	var rows []string
	for id := range count {
		amount := r.IntN(200)
		last := fmt.Sprintf(`"at": %d, "fraud": %d`, 1700000000+60*id, amount/100)
		if id == 3 {
			last = `"at": null, "fraud": null`
		}
		rows = append(rows, fmt.Sprintf(`{"id": %d, "amount": %d, "merchant": %q, "channel": "tap", "hour": %d, "km_from_home": %d,
			"idle_minutes": 5, "account_days": 9, %s}`, id, amount, []string{"fuel", "grocery", "7"}[id%3], id%24, r.IntN(900), last))
	}
	record, _, err := array.RecordFromJSON(env.Allocator, eventSchema, strings.NewReader("["+strings.Join(rows, ",")+"]"))
	require.NoError(t, err)
	t.Cleanup(record.Release)
	return record
}

func checkedEnv(t *testing.T) pipeline.Env {
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	t.Cleanup(func() { mem.AssertSize(t, 0) })
	return pipeline.Env{Allocator: mem, Logger: slog.New(slog.DiscardHandler)}
}

func openStep(t *testing.T, kind pipeline.Kind, options pipeline.StepOptions) *pipeline.Step {
	options.Schema = eventSchema
	step, err := pipeline.OpenStep(t.Context(), kind, options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, step.Close()) })
	return step
}

// feed gives a step some rows, and returns its main output as JSON lines.
func feed(t *testing.T, step *pipeline.Step, record arrow.Record, start, end int64) string {
	slice := record.NewSlice(start, end)
	defer slice.Release()
	result, err := step.Process(t.Context(), slice)
	assert.NoError(t, err)
	defer result.Release()
	var text strings.Builder
	if result.Record != nil {
		assert.NoError(t, array.RecordToJSON(result.Record, &text))
	}
	return text.String()
}

func runAsJob(t *testing.T, kind pipeline.Kind, given settings, env pipeline.Env, record arrow.Record) string {
	var text strings.Builder
	registry := pipeline.NewRegistry()
	require.NoError(t, registry.Add(kind,
		pipeline.SourceFunc("in", eventSchema, func(_ context.Context, send func(arrow.Record) error) error { return send(record) }),
		pipeline.SinkFunc("out", func(_ context.Context, rows arrow.Record) error { return array.RecordToJSON(rows, &text) })))
	job := pipeline.Job{Nodes: []pipeline.Node{
		{Name: "in", Kind: "in"}, {Name: "node", Kind: kind.Name, From: []string{"in"}, Settings: given}, {Name: "out", Kind: "out", From: []string{"node"}},
	}}
	plan, err := job.Plan(t.Context(), registry, env)
	require.NoError(t, err)
	require.NoError(t, plan.Run(t.Context()))
	require.NotEmpty(t, text.String())
	return text.String()
}

var windowSettings = settings{"key": "merchant", "time": "at", "features": settings{"spent": "sum(amount) over 1h"}}

func TestAStepGivesWhatAJobDoes(t *testing.T) {
	for _, c := range []struct {
		kind  pipeline.Kind
		given settings
	}{
		{operators.ScoreKind(), settings{"model": fraudModel, "emit": []string{"prediction", "model_version"}}},
		{operators.TransformKind(), settings{"path": "examples/models/fraud-dlr.meta", "prefix": "x_", "keep": "id",
			"columns": []string{"amount", "merchant", "channel", "hour", "km_from_home", "idle_minutes", "account_days"}}},
		{operators.DeriveKind(), settings{"columns": settings{"large": "amount > 100"}}},
		{operators.FilterKind(), settings{"where": "id in 10..12 || id > 30"}},
		{window.Kind(), windowSettings},
	} {
		t.Run(c.kind.Name, func(t *testing.T) {
			env := checkedEnv(t)
			record, got := events(t, env, 40), ""
			step := openStep(t, c.kind, pipeline.StepOptions{Settings: c.given, Env: env})
			for start := int64(0); start < 40; start += 8 {
				got += feed(t, step, record, start, start+8)
			}
			require.Equal(t, runAsJob(t, c.kind, c.given, env, record), got)
			require.EqualValues(t, 40, step.Stats().RowsIn)
		})
	}
}

func TestAStepReportsBadRows(t *testing.T) {
	env := checkedEnv(t)
	record := events(t, env, 7)
	process := func(kind pipeline.Kind, given settings) pipeline.Result {
		result, err := openStep(t, kind, pipeline.StepOptions{Settings: given, Env: env}).Process(t.Context(), record)
		require.NoError(t, err)
		t.Cleanup(result.Release)
		return result
	}
	cast := process(operators.SelectKind(), settings{"cast": settings{"merchant": "int64"}, "strict": true})
	require.Equal(t, []int32{2, 5}, cast.Origins)
	require.Len(t, cast.Failed, 5)
	require.Equal(t, 6, cast.Failed[4].Row)
	require.ErrorContains(t, cast.Failed[4].Err, `column "merchant" cannot be cast to int64`)

	require.Equal(t, []int32{3}, process(window.Kind(), windowSettings).Outputs["malformed"].Origins)
	train := process(operators.TrainKind(), settings{"label": "fraud", "task": "binary", "store": t.TempDir()})
	require.Equal(t, []int32{3}, train.Outputs["malformed_labels"].Origins)
}

func TestAScoreStepSwapsItsModelUnderTraffic(t *testing.T) {
	env, path := checkedEnv(t), filepath.Join(t.TempDir(), "model")
	install := func(from string) {
		content, err := os.ReadFile(from)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path+".new", content, 0o600))
		require.NoError(t, os.Rename(path+".new", path))
	}
	record, given := events(t, env, 4), settings{"model": path, "poll": "1ms", "emit": []string{"prediction", "model_version"}}
	install("examples/models/challenger.txt")
	after := runAsJob(t, operators.ScoreKind(), given, env, record)
	install(fraudModel)
	step := openStep(t, operators.ScoreKind(), pipeline.StepOptions{Settings: given, Env: env, Workers: 2})
	before := feed(t, step, record, 0, 4)
	require.NotEqual(t, before, after)

	install("examples/models/challenger.txt")
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() {
			assert.Eventually(t, func() bool {
				got := feed(t, step, record, 0, 4)
				assert.Contains(t, []string{before, after}, got)
				return got == after
			}, time.Minute, time.Millisecond)
		})
	}
	callers.Wait()
}

func TestAWindowStepGoesOnFromItsCheckpoint(t *testing.T) {
	env, dir, crashed := checkedEnv(t), t.TempDir(), t.TempDir()
	record := events(t, env, 30)
	open := func(stateDir string) *pipeline.Step {
		return openStep(t, window.Kind(), pipeline.StepOptions{Settings: windowSettings, Env: env, StateDir: stateDir})
	}
	want := runAsJob(t, window.Kind(), windowSettings, env, record)

	first := open(dir)
	head := feed(t, first, record, 0, 10)
	require.NoError(t, first.Checkpoint(t.Context()))
	middle := feed(t, first, record, 10, 20)
	require.NoError(t, os.CopyFS(crashed, os.DirFS(dir))) // what a kill would leave
	require.NoError(t, first.Close())

	require.Equal(t, want, head+middle+feed(t, open(dir), record, 20, 30), "after Close")
	require.Equal(t, want, head+feed(t, open(crashed), record, 10, 30), "after a crash")
}

func serving(t *testing.T, dir string) store.Version {
	s, err := store.Open(dir)
	require.NoError(t, err)
	defer s.Close()
	state, err := s.State(t.Context())
	require.NoError(t, err)
	version, _ := state.Serving()
	return version
}

func TestATrainStepResumesAndLearnsFromItsLastRows(t *testing.T) {
	env, models, logs := checkedEnv(t), t.TempDir(), new(bytes.Buffer)
	env.Logger = slog.New(slog.NewTextHandler(logs, nil))
	record := events(t, env, 400)
	options := pipeline.StepOptions{Env: env, StateDir: t.TempDir(), Settings: settings{
		"label": "fraud", "task": "binary", "store": models, "features": "amount", "settings": settings{"checkpoint_rows": 100000},
	}}
	first := openStep(t, operators.TrainKind(), options)
	feed(t, first, record, 0, 20)
	require.NoError(t, first.Close())

	second := openStep(t, operators.TrainKind(), options)
	feed(t, second, record, 20, 400)
	require.NoError(t, second.Finish(t.Context()))
	require.Contains(t, logs.String(), `msg="resumed learning" node=train rows=19`, "one of the 20 had no label")
	require.NotZero(t, serving(t, models).Number, logs)
}

func TestATrainStepPublishesInTheBackground(t *testing.T) {
	env, models := checkedEnv(t), t.TempDir()
	step := openStep(t, operators.TrainKind(), pipeline.StepOptions{Env: env, Settings: settings{
		"label": "fraud", "task": "binary", "store": models, "features": "amount", "poll": "5ms", "settings": settings{"checkpoint_rows": 300},
	}})
	feed(t, step, events(t, env, 400), 0, 400)
	for deadline := time.Now().Add(time.Minute); serving(t, models).Number == 0; time.Sleep(5 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "no model was published")
	}
}

func TestAStepCanTakeItsSchemaFromTheModel(t *testing.T) {
	step, err := pipeline.OpenStep(t.Context(), operators.ScoreKind(), pipeline.StepOptions{
		Settings: settings{"model": fraudModel},
		Infer:    func(wanted []arrow.Field) (*arrow.Schema, error) { return arrow.NewSchema(wanted, nil), nil },
	})
	require.NoError(t, err)
	defer step.Close()
	require.Equal(t, 7, step.InputSchema().NumFields())
	require.Equal(t, "prediction", step.Schema().Field(7).Name)
}

func TestOperatorsThatNeedAJobAreRefused(t *testing.T) {
	_, err := pipeline.OpenStep(t.Context(), join.LabelsKind(), pipeline.StepOptions{Schema: eventSchema})
	require.EqualError(t, err, "a join_labels has several inputs, so it runs only in a job")
	_, err = pipeline.OpenStep(t.Context(), operators.MonitorKind(), pipeline.StepOptions{Schema: eventSchema, Settings: settings{"model": fraudModel}})
	require.EqualError(t, err, `node "monitor": a monitor gives rows by the clock, so it runs only in a job`)
}
