package pipeline_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/shardtest"
	"github.com/windrowml/windrow/pipeline"
	"github.com/windrowml/windrow/pipeline/internal/shardlog"
)

// runTally counts the rows of each partition. It returns the steps that the shard took.
func (w *world) runTally(settings, source string, hook shardtest.Hook) (steps map[string]int, err error) {
	var mu sync.Mutex
	steps = map[string]int{}
	registry := w.registry()
	require.NoError(w.t, registry.Add(shardtest.Kinds(func(step string, shard int32) error {
		mu.Lock()
		defer mu.Unlock()
		if steps[step]++; hook != nil {
			return hook(step, shard)
		}
		return nil
	})...))
	job, err := pipeline.ParseJob("job.yaml", fmt.Appendf(nil, `{workers: 3, checkpoint_interval: 1ms, %s nodes: {
		in: {topic: {%s}}, count: {from: in, tally: {key: partition, tick: 1ms}}, out: {from: count, store: {}}}}`, settings, source), nil)
	require.NoError(w.t, err)
	plan, err := job.Plan(context.Background(), registry, w.env())
	require.NoError(w.t, err)
	return steps, plan.Run(context.Background())
}

func (w *world) checkTallies(sizes ...int) {
	for _, r := range w.written["out"] {
		require.Equal(w.t, r["offset"].(int64)%shardtest.Cycle, r["count"], "row %v", r)
	}
	for partition, size := range sizes {
		require.Equal(w.t, upTo(size), firstOfEach(column(w.durable["out"], partition, "offset")))
	}
}

func TestShardOnFilesLogsNothing(t *testing.T) {
	w, dir := newWorld(t), t.TempDir()
	w.fill("in", 50, 30)
	steps, err := w.runTally(fmt.Sprintf("state_dir: %q,", dir), "resumes: false", nil)
	require.NoError(t, err)
	delete(steps, "tick")
	require.Equal(t, map[string]int{"open": 1, "loaded": 1, "close": 1}, steps)
	w.checkTallies(50, 30)
	left, err := filepath.Glob(filepath.Join(dir, "count*"))
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestShardInTheStateDirectoryCountsEachRecordOnce(t *testing.T) {
	crash := errors.New("crash")
	for seed := range uint64(4) {
		w, random := newWorld(t), rand.New(rand.NewPCG(seed, 1))
		w.fill("in", 120, 80, 100)
		settings, crashes := fmt.Sprintf("state_dir: %q,", t.TempDir()), 0
		for range 6 {
			var left atomic.Int64
			left.Store(1 + random.Int64N(30))
			step := func() error {
				if left.Add(-1) == 0 {
					return crash
				}
				return nil
			}
			w.hook = func(context.Context, string) error { return step() }
			if _, err := w.runTally(settings, fmt.Sprint("batch: ", 1+random.IntN(9)), func(string, int32) error { return step() }); err != nil {
				require.ErrorIs(t, err, crash, "seed %d", seed)
				crashes++
			}
		}
		w.hook = nil
		_, err := w.runTally(settings, "", nil)
		require.NoError(t, err, "seed %d", seed)
		require.Positive(t, crashes)
		w.checkTallies(120, 80, 100)
	}
}

func TestShardIsReplayedOnlyAfterACrash(t *testing.T) {
	w, dir := newWorld(t), t.TempDir()
	run := func(size int, hook shardtest.Hook) (map[string]int, error) {
		w.topics["in"] = nil
		w.fill("in", size)
		return w.runTally(fmt.Sprintf("state_dir: %q,", dir), "", hook)
	}
	_, err := run(10, nil)
	require.NoError(t, err)
	steps, err := run(20, nil)
	require.NoError(t, err)
	require.Equal(t, []int{1, 0}, []int{steps["open kept"], steps["load"]})

	crash := func(step string, _ int32) error { return map[string]error{"changes": os.ErrClosed}[step] }
	_, err = run(30, crash)
	require.ErrorIs(t, err, os.ErrClosed)
	steps, err = run(40, nil)
	require.NoError(t, err)
	require.Zero(t, steps["open kept"])
	w.checkTallies(40)

	_, err = run(50, crash)
	require.ErrorIs(t, err, os.ErrClosed)
	logs, err := filepath.Glob(filepath.Join(dir, "count*", "log-0"))
	require.NoError(t, err)
	require.NoError(t, os.Truncate(logs[0], 1))
	_, err = run(50, nil)
	require.ErrorContains(t, err, "its log is damaged or missing; restore the whole state_dir")
}

func replay(log *shardlog.Log) (map[string]string, error) {
	entries := map[string]string{}
	return entries, log.Replay(func(key, value []byte) error {
		if delete(entries, string(key)); value != nil {
			entries[string(key)] = string(value)
		}
		return nil
	})
}

func TestShardLogGoesBackToItsHeadAndStaysSmall(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(2, 2))
	var head shardlog.Head
	saved := map[string]string{}
	for range 60 {
		log, err := shardlog.Open(dir, head)
		require.NoError(t, err)
		log.MinRewrite = 200
		state, err := replay(log)
		require.NoError(t, err)
		require.Equal(t, saved, state)
		next, err := log.Append(func(all bool, put func(key, value []byte) error) error {
			changed := map[string]string{}
			for range 10 {
				key := fmt.Sprint(random.IntN(20))
				if changed[key], state[key] = "", "value"[:random.IntN(6)]; random.IntN(3) == 0 {
					delete(state, key)
				}
			}
			if all {
				changed = state
			}
			for _, key := range slices.Sorted(maps.Keys(changed)) {
				var value []byte
				if text, ok := state[key]; ok {
					value = append([]byte{}, text...)
				}
				require.NoError(t, put([]byte(key), value))
			}
			return nil
		})
		require.NoError(t, err)
		if random.IntN(4) > 0 { // else the checkpoint is never stored
			head, saved = next, state
			require.NoError(t, log.DropOld())
			files, err := os.ReadDir(dir)
			require.NoError(t, err)
			require.Len(t, files, 1)
		}
		require.NoError(t, log.Close())
		require.Less(t, next.Size, int64(800))
	}
	require.Positive(t, head.Number)
}

func TestShardLogFormat1OpensWhole(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/shardlog-1")))
	text, err := os.ReadFile(filepath.Join(dir, "head.json"))
	require.NoError(t, err)
	var head shardlog.Head
	require.NoError(t, json.Unmarshal(text, &head))
	log, err := shardlog.Open(dir, head)
	require.NoError(t, err)
	defer log.Close()
	entries, err := replay(log)
	require.NoError(t, err)
	require.Equal(t, map[string]string{"kept": "second", "empty": ""}, entries)

	head.Version++
	_, err = shardlog.Open(dir, head)
	require.ErrorContains(t, err, "has format 2")
}

func FuzzShardLog(f *testing.F) {
	f.Add([]byte("\x01\x02kv\x01\x00k"))
	f.Add([]byte("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x02"))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "log-0"), data, 0o600))
		log, err := shardlog.Open(dir, shardlog.Head{Size: int64(len(data)), Sum: crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))})
		require.NoError(t, err)
		defer log.Close()
		if _, err := replay(log); err != nil {
			require.ErrorIs(t, err, shardlog.ErrDamaged)
		}
	})
}
