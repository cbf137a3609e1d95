package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/pipeline"
)

// keeper holds back every batch of both its inputs until the job ends, and keeps a file.
type keeper struct {
	part
	cfg   *pipeline.Config
	dir   string
	held  []arrow.Record
	steps []string
}

func (k *keeper) kind() pipeline.Kind {
	return pipeline.Kind{
		Name: "keep", Terminal: true, Fields: []pipeline.Field{{Name: "other", Type: pipeline.TypeInput}, {Name: "for", Type: pipeline.TypeDuration}},
		PlanOperator: func(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
			k.cfg = cfg
			return pipeline.OperatorPlan{Schema: in.Schema, EmitEvery: time.Minute, Open: func(context.Context) (_ pipeline.Operator, err error) {
				k.dir, err = cfg.Directory()
				return k, errors.Join(err, os.WriteFile(filepath.Join(k.dir, "file"), nil, 0o600))
			}}, nil
		},
	}
}

func (k *keeper) note(ctx context.Context, step string) error {
	k.w.locked(func() { k.steps = append(k.steps, step) })
	return k.w.step(ctx, step, "keep")
}

func (k *keeper) NewProcessor() (pipeline.Processor, error)  { return k, nil }
func (k *keeper) RestoreState(context.Context, []byte) error { return nil }
func (k *keeper) SyncState(ctx context.Context) error        { return k.note(ctx, "sync") }
func (k *keeper) DropOldState(ctx context.Context) error     { return k.note(ctx, "drop") }
func (k *keeper) SaveState(context.Context) ([]byte, error)  { return fmt.Append(nil, len(k.held)), nil }

func (k *keeper) Close() error {
	for _, rec := range k.held {
		rec.Release()
	}
	k.held = nil
	return nil
}

func (k *keeper) Process(context.Context, arrow.Record) (arrow.Record, error) {
	return nil, errors.ErrUnsupported
}

func (k *keeper) Join(ctx context.Context, in pipeline.Arrival) (arrow.Record, error) {
	for _, b := range in.Inputs {
		if b.Record != nil {
			k.w.locked(func() { k.held = append(k.held, array.NewRecord(messageSchema, b.Record.Columns(), -1)) })
		}
	}
	return nil, k.w.step(ctx, "join", "keep")
}

func (k *keeper) Emit(ctx context.Context, at pipeline.Moment) (rec arrow.Record, more bool, err error) {
	if at != pipeline.Tick && len(k.held) > 0 {
		rec, k.held = k.held[0], k.held[1:]
		return rec, true, nil
	}
	return nil, false, k.note(ctx, [...]string{"tick", "stop", "end"}[at])
}

func (k *keeper) plan(format string, args ...any) (*pipeline.Plan, error) {
	job, err := pipeline.ParseJob("job.yaml", fmt.Appendf(nil, format, args...), nil)
	require.NoError(k.w.t, err)
	registry := k.w.registry()
	require.NoError(k.w.t, registry.Add(k.kind()))
	return job.Plan(context.Background(), registry, k.w.env())
}

const keepingJob = `
state_dir: %q
nodes:
  a: {topic: {endless: %t}}
  b: {topic: }
  keep: {from: a, keep: {other: b, for: 2d}}
  out: {from: keep, store: }
`

func startKeeping(t *testing.T, w *world, stateDir string, endless bool) (*keeper, *pipeline.Run) {
	w.fill("a", 25)
	w.fill("b", 7, 3)
	k := &keeper{part: part{w: w}}
	plan, err := k.plan(keepingJob, stateDir, endless)
	require.NoError(t, err)
	require.Contains(t, plan.String(), "keep: keep <- a\n  other: [b]\n  for: 2d\n")
	return k, plan.Start(t.Context())
}

func TestRowsWithoutInputComeBeforeTheLastCheckpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		k, run := startKeeping(t, w, t.TempDir(), true)
		time.Sleep(150 * time.Second)
		require.Equal(t, []pipeline.Position{{Source: "a", Partition: pipeline.Partition{Stream: "a"}, Next: 25}}, k.cfg.Positions(""))
		require.Len(t, k.cfg.Positions("other"), 2)
		run.Drain()
		require.NoError(t, run.Wait())
		require.Equal(t, []string{"sync", "drop", "tick", "tick", "stop", "sync", "drop"}, k.steps, "an idle state is not saved again")
		require.Len(t, w.durable["out"], 35)
		require.FileExists(t, filepath.Join(k.dir, "file"))
	})
}

func TestADirectoryWithoutAStateDirIsRemoved(t *testing.T) {
	k, run := startKeeping(t, newWorld(t), "", false)
	require.NoError(t, run.Wait())
	require.Equal(t, []string{"end"}, k.steps)
	require.NoDirExists(t, k.dir)
}

func TestNothingIsCommittedWhenStateCannotBeSynced(t *testing.T) {
	w, dir, failure := newWorld(t), t.TempDir(), errors.New("no room")
	w.hook = func(_ context.Context, step string) error { return map[string]error{"sync keep": failure}[step] }
	k, run := startKeeping(t, w, dir, false)
	require.ErrorIs(t, run.Wait(), failure)
	require.NotContains(t, k.steps, "drop")
	require.Empty(t, w.committed)
	require.NoFileExists(t, filepath.Join(dir, "checkpoint"))
}

func TestOtherBranchesAreWrittenBeforeANodeWithState(t *testing.T) {
	w := newWorld(t)
	w.fill("a", 5)
	written := -1
	w.hook = func(_ context.Context, step string) error {
		if step == "join keep" {
			w.locked(func() { written = len(w.written["out"]) })
		}
		return nil
	}
	plan, err := (&keeper{part: part{w: w}}).plan("nodes: {a: {topic: }, keep: {from: a, keep: }, out: {from: a, store: }}")
	require.NoError(t, err)
	require.NoError(t, plan.Run(t.Context()))
	require.Equal(t, 5, written)
}

func TestAFurtherInputIsCheckedLikeFrom(t *testing.T) {
	for other, want := range map[string]string{
		"bb":   `job.yaml:1: node "keep": other: no node "bb"`,
		"a.x":  `other: node "a" has no named outputs`,
		"keep": "is part of a cycle",
	} {
		_, err := (&keeper{part: part{w: newWorld(t)}}).plan("nodes: {a: {topic: }, keep: {from: a, keep: {other: %s}}}", other)
		require.ErrorContains(t, err, want)
	}
}
