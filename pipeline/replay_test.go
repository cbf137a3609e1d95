package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const statefulJob = `
name: %s
workers: %d
checkpoint_interval: 5ms
state_dir: '%s'
nodes:
  in: {topic: {batch: %d, on_error: {dead_letter: rejected}}}
  split: {from: in, deal: {to: [a, main, b]}}
  mid: {from: split.a, copy: {}}
  again: {from: [split.b, split], deal: {to: [x, y]}}
  counted: {from: [again.y, mid, again.x], count: {}}
  out: {from: counted, store: {}}
  rejected: {store: {}}
`

// One stream, routed apart and merged again, is replayed under random batch sizes, worker counts, delays and crashes.
// Only repeats may differ.
func TestReplay(t *testing.T) {
	crashes := map[string]int{}
	steps := []string{"read in", "decode in", "process mid", "process again", "write out", "write rejected", "flush out", "save counted", "commit in"}
	for seed := range uint64(24) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 0))
				w, dir := newWorld(t), t.TempDir()
				w.fill("in", 150, random.IntN(150), random.IntN(5))
				good, bad := make([][]int64, 3), make([][]int64, 3)
				for p, messages := range w.topics["in"] {
					for offset := range messages {
						if random.IntN(10) == 0 {
							messages[offset], bad[p] = []byte("bad"), append(bad[p], int64(offset))
						} else {
							good[p] = append(good[p], int64(offset))
						}
					}
				}

				for crashesLeft := 6; ; crashesLeft-- {
					ctx, kill := context.WithCancelCause(t.Context())
					step, killed := steps[random.IntN(len(steps))], random.IntN(2) == 0
					crash := onNth(1+random.Int64N(4), step, func(context.Context) error {
						if crashes[step]++; killed {
							kill(errInjected)
						}
						return errInjected
					})
					w.hook = withDelays(random.Uint64(), crash, crashesLeft > 0)
					err := w.plan(statefulJob, "replay", 1+random.IntN(6), dir, 1+random.IntN(12)).Run(ctx)
					kill(nil)
					assertCommitsAreDurable(t, w, "out", "rejected")
					if !errors.Is(err, errInjected) {
						require.NoError(t, err)
						break
					}
				}

				for p := range good {
					offsets := column(w.durable["out"], p, "offset")
					require.Equal(t, good[p], firstOfEach(offsets))
					assert.Equal(t, bad[p], firstOfEach(column(w.durable["rejected"], p, "offset")))
					for i, count := range column(w.durable["out"], p, "value") {
						require.Less(t, int(count), len(good[p]))
						require.Equal(t, offsets[i], good[p][count], "state must count each record once")
					}
				}
			})
		})
	}
	assert.Len(t, crashes, len(steps), "some step never crashed")
}

// withDelays makes workers overtake each other, on the bubble's clock.
func withDelays(seed uint64, crash func(context.Context, string) error, crashing bool) func(context.Context, string) error {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 1))
	return func(ctx context.Context, step string) error {
		mu.Lock()
		delay := time.Duration(random.IntN(2000)) * time.Microsecond
		mu.Unlock()
		time.Sleep(delay)
		if !crashing {
			return nil
		}
		return crash(ctx, step)
	}
}

func TestStateDirectoryIsGuarded(t *testing.T) {
	w, dir := newWorld(t), t.TempDir()
	w.fill("in", 10)
	run := func(name string) error { return w.plan(statefulJob, name, 1, dir, 5).Run(t.Context()) }

	var second error
	w.hook = onNth(1, "open in", func(context.Context) error {
		second = run("a")
		return nil
	})
	require.NoError(t, run("a"))
	assert.ErrorContains(t, second, "in use by another process")
	assert.ErrorContains(t, run("b"), `holds the state of job "a", not "b"`)

	require.NoError(t, w.plan("name: a\nstate_dir: '%s'"+line, dir, "").Run(t.Context()))
	assert.Contains(t, w.logs.String(), "no longer has\" node=counted")

	require.NoError(t, os.Truncate(filepath.Join(dir, "checkpoint"), 30))
	assert.ErrorContains(t, run("a"), "the checkpoint is damaged")
}

func TestStateBehindASourceThatStartsOverIsRebuilt(t *testing.T) {
	w, dir := newWorld(t), t.TempDir()
	w.fill("in", 3)
	for range 2 {
		const job = "state_dir: '%s'\nnodes: {in: {topic: {resumes: false}}, n: {from: in, count: {}}, out: {from: n, store: {}}}"
		require.NoError(t, w.plan(job, dir).Run(t.Context()))
	}
	assert.Equal(t, []int64{0, 1, 2, 0, 1, 2}, column(w.durable["out"], 0, "value"))
}
