package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/pipeline"
)

// Tests in a synctest bubble also fail if a goroutine outlives the run.

var errInjected = errors.New("injected")

var firstPartition = pipeline.Partition{Stream: "in"}

// line is a job with one source, one operator and one sink. It takes the source's settings.
const line = `
workers: 4
nodes:
  in: {topic: {%s}}
  mid: {from: in, copy: {}}
  out: {from: mid, store: {}}
`

// onNth returns a hook that calls f at the nth occurrence of a step.
func onNth(n int64, step string, f func(context.Context) error) func(context.Context, string) error {
	var seen atomic.Int64
	return func(ctx context.Context, current string) error {
		if current == step && seen.Add(1) == n {
			return f(ctx)
		}
		return nil
	}
}

func TestAnyGraph(t *testing.T) {
	w := newWorld(t)
	w.fill("a", 25)
	w.fill("b", 0, 7)
	run := w.plan(`
workers: 3
nodes:
  a: {topic: {}}
  b: {topic: {schema: {partition: int64, offset: int64, value: int64}}}
  left: {from: a, copy: {}}
  both: {from: [a, b], copy: {}}
  twice: {from: [left, both], store: {}}
  once: {from: left, store: {}}
`).Start(t.Context())
	require.NoError(t, run.Wait())

	assert.Equal(t, upTo(25), column(w.durable["once"], 0, "value"))
	assert.Equal(t, slices.Sorted(slices.Values(append(upTo(25), upTo(25)...))), column(w.durable["twice"], 0, "value"))
	assert.Equal(t, upTo(7), column(w.durable["twice"], 1, "value"))
	assert.Equal(t, map[pipeline.Partition]int64{{Stream: "a"}: 25, {Stream: "b", Index: 1}: 7}, w.committed)
	assert.Equal(t, []pipeline.NodeStats{
		{Name: "a", Kind: "topic", Role: pipeline.RoleSource, RowsIn: 25, RowsOut: 25, Progress: 1},
		{Name: "b", Kind: "topic", Role: pipeline.RoleSource, RowsIn: 7, RowsOut: 7, Progress: 1},
		{Name: "left", Kind: "copy", Role: pipeline.RoleOperator, RowsIn: 25, RowsOut: 25, Progress: -1},
		{Name: "both", Kind: "copy", Role: pipeline.RoleOperator, RowsIn: 32, RowsOut: 32, Progress: -1},
		{Name: "twice", Kind: "store", Role: pipeline.RoleSink, RowsIn: 57, RowsOut: 57, Progress: -1},
		{Name: "once", Kind: "store", Role: pipeline.RoleSink, RowsIn: 25, RowsOut: 25, Progress: -1},
	}, run.Stats().Nodes)
}

func TestOnePartitionUsesEveryWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.fill("in", 40)
		var together sync.WaitGroup
		together.Add(4)
		w.hook = func(_ context.Context, step string) error {
			if step == "encode out" {
				together.Done()
				together.Wait()
			}
			return nil
		}
		require.NoError(t, w.plan(line, "").Run(t.Context()))
		assert.Equal(t, upTo(40), column(w.durable["out"], 0, "value"))
	})
}

func TestAQuietSourceDoesNotWaitForTheCheckpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.fill("in", 1)
		run := w.plan(line, "endless: true").Start(t.Context())
		synctest.Wait()
		w.locked(func() {
			assert.Len(t, w.written["out"], 1)
			assert.Empty(t, w.committed)
		})

		time.Sleep(time.Minute)
		w.locked(func() { assert.Equal(t, int64(1), w.committed[firstPartition]) })
		assert.Equal(t, int64(1), run.Stats().Checkpoints, "an idle job has nothing to record")
		run.Drain()
		<-run.Done()
		require.NoError(t, run.Wait())
		time.Sleep(time.Hour)
		assert.Equal(t, time.Minute, run.Stats().Elapsed)
	})
}

func TestAStuckBatchHoldsBackCommitsAndSources(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.fill("in", 10_000)
		w.hook = onNth(3, "write out", func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		})
		ctx, abort := context.WithCancelCause(t.Context())
		run := w.plan(line, "").Start(ctx)
		time.Sleep(time.Hour)
		assert.Equal(t, int64(4+4+1), w.live.Load(), "one for each worker, as many queued, and one being sent")

		run.Drain()
		time.Sleep(time.Hour)
		abort(errInjected)
		assert.Equal(t, errInjected, run.Wait())
		assert.Equal(t, upTo(20), column(w.written["out"], 0, "value"))
		assert.Empty(t, w.committed)
		assert.Empty(t, w.finished)
	})
}

func TestDrain(t *testing.T) {
	for settings, want := range map[string]error{"": nil, "resumes: false": pipeline.ErrIncomplete} {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t)
			w.fill("in", 1000)
			w.hook = onNth(6, "read in", func(ctx context.Context) error {
				<-ctx.Done()
				return nil
			})
			run := w.plan(line, settings).Start(t.Context())
			synctest.Wait()
			run.Drain()
			assert.ErrorIs(t, run.Wait(), want)
			assert.Equal(t, upTo(50), column(w.durable["out"], 0, "value"))
			if want == nil {
				assert.Equal(t, int64(50), w.committed[firstPartition])
				assert.Equal(t, []string{"out"}, w.finished)
			} else {
				assert.Empty(t, w.finished, "partial output must not pass for whole")
			}
		})
	}
}

func TestDrainWhileOpening(t *testing.T) {
	for settings, want := range map[string]error{"": nil, "resumes: false": pipeline.ErrIncomplete} {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t)
			w.hook = onNth(1, "open out", func(ctx context.Context) error {
				<-ctx.Done()
				return ctx.Err()
			})
			run := w.plan(line, settings).Start(t.Context())
			synctest.Wait()
			run.Drain()
			assert.ErrorIs(t, run.Wait(), want)
		})
	}
}

func TestEveryFailureReachesTheCaller(t *testing.T) {
	for step, nth := range map[string]int64{
		"open in": 1, "open mid": 1, "open out": 1, "prepare in": 3, "read in": 30, "decode in": 30, "process mid": 30,
		"encode out": 30, "write out": 30, "flush out": 2, "commit in": 2, "finish out": 1, "close out": 1, "close in": 5,
	} {
		t.Run(step, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t)
				w.fill("in", 300, 300)
				inject := onNth(nth, step, func(context.Context) error { return errInjected })
				w.hook = func(ctx context.Context, current string) error {
					if current == "read in" {
						time.Sleep(110 * time.Millisecond) // so that checkpoints come between
					}
					return inject(ctx, current)
				}
				err := w.plan(line, "").Run(t.Context())

				verb, node, _ := strings.Cut(step, " ")
				want := fmt.Sprintf("^node %q: injected", node)
				if verb == "process" || verb == "encode" {
					want += ` \(in the batch of in partition [01] that ends at offset \d*9\)`
				}
				require.ErrorIs(t, err, errInjected)
				require.Regexp(t, want+"$", err.Error())
				assert.NotErrorAs(t, err, new(*pipeline.JobError))
				assert.Equal(t, verb == "close", len(w.finished) > 0)
				assert.Equal(t, verb != "open" && verb != "prepare", len(w.committed) > 0)
				assertCommitsAreDurable(t, w, "out")
			})
		})
	}
}

func assertCommitsAreDurable(t assert.TestingT, w *world, sinks ...string) {
	for partition, next := range w.committed {
		var offsets []int64
		for _, sink := range sinks {
			offsets = append(offsets, column(w.durable[sink], int(partition.Index), "offset")...)
		}
		assert.Subset(t, offsets, upTo(int(next)), "committed past what is durable")
	}
}

func TestASourceCanAskForACheckpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.fill("in", 100)
		var kept *pipeline.Feed
		w.read = func(ctx context.Context, s *fakeSource, feed *pipeline.Feed) error {
			kept = feed
			for from := range 50 {
				assert.NoError(t, feed.Send(ctx, s.chunk(span{0, from, from + 1})))
			}
			assert.NoError(t, feed.Send(ctx, pipeline.Chunk{Partition: firstPartition, Next: 52}), "a gap with no rows")
			assert.NoError(t, feed.Checkpoint(ctx))
			assert.Len(t, w.durable["out"], 50)
			assert.Equal(t, int64(52), w.committed[firstPartition])

			// Another member takes the partition over, and no later commit may rewind it.
			w.committed[firstPartition] = 90
			return nil
		}
		run := w.plan(line, "").Start(t.Context())
		require.NoError(t, run.Wait())
		assert.Equal(t, int64(90), w.committed[firstPartition])
		assert.Zero(t, run.Stats().Elapsed, "nothing waited for the timer")
		assert.Error(t, kept.Checkpoint(t.Context()))
		assert.Error(t, kept.Send(t.Context(), (&fakeSource{part: part{w: w}}).chunk(span{})))
	})
}

func TestNothingIsCommittedBeforeASinkThatNeedsFinishing(t *testing.T) {
	for _, failing := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t)
			w.fill("in", 100)
			if failing {
				w.topics["in"][0][95] = []byte("bad")
			}
			w.hook = func(_ context.Context, step string) error {
				if step == "read in" {
					time.Sleep(time.Second)
				}
				assert.False(t, step == "commit in" && len(w.finished) == 0)
				return nil
			}
			err := w.plan("nodes: {in: {topic: {}}, out: {from: in, store: {at_finish: true}}}").Run(t.Context())
			assert.Equal(t, failing, err != nil)
			assert.Equal(t, failing, len(w.committed) == 0)
			assertCommitsAreDurable(t, w, "out")
		})
	}
}

func TestANodeMustKeepToItsPlan(t *testing.T) {
	w := newWorld(t)
	w.fill("in", 1)
	assert.EqualError(t, w.plan(line, "schema: {partition: int64, offset: string}").Run(t.Context()), `node "in": its planned `+
		`and its actual columns differ: column 2 is "offset" (string) in one and "offset" (int64) in the other`)
}

func TestAPlanRunsOnce(t *testing.T) {
	plan := newWorld(t).plan(line, "")
	require.NoError(t, plan.Run(t.Context()))
	assert.ErrorContains(t, plan.Run(t.Context()), "only once")
}
