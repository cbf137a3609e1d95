package pipeline_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/observe"
)

func TestEveryEdgeCountsItsRows(t *testing.T) {
	w, recorder := newWorld(t), observe.NewRecorder()
	w.fill("in", 300)
	for offset := 200; offset < 260; offset++ {
		w.topics["in"][0][offset] = []byte("\xff" + strings.Repeat("x", 5*offset-1))
	}
	require.NoError(t, w.plan(`
nodes:
  in: {topic: {batch: 7, on_error: {dead_letter: dead}}}
  dealt: {from: in, deal: {to: [main, left, spare]}}
  out: {from: [dealt, dealt.left], store: {}}
  dead: {store: {}}
`).Run(observe.With(t.Context(), recorder)))

	s := recorder.Snapshot()
	assert.ElementsMatch(t, []observe.Edge{
		{From: "in", To: "dealt", Rows: 240}, {From: "in", To: "dead", DeadLetters: true, Rows: 60},
		{From: "dealt", To: "out", Rows: 80}, {From: "dealt", Output: "left", To: "out", Rows: 80},
	}, s.Edges)
	assert.Equal(t, observe.Ended, s.Phase)
	in := s.Nodes[0]
	assert.Equal(t, []int64{300, 240, 60, 240, 0}, []int64{in.RowsIn, in.RowsOut, in.Rejected, in.Source.Latency.Count, in.Source.Age.Count})
	require.Len(t, s.DeadLetters, 50)
	last := s.DeadLetters[49]
	assert.Equal(t, observe.DeadLetter{
		Time: last.Time, Source: "in", Stream: "in", Offset: 259, Cause: "not a number",
		Key: "k", Value: "\uFFFD" + strings.Repeat("x", 1023), Size: 5 * 259, Cut: true,
	}, last)
}

func TestTimeGoesToTheNodeThatTookIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, recorder := newWorld(t), observe.NewRecorder()
		w.fill("in", 20)
		w.hook = func(_ context.Context, step string) error {
			time.Sleep(map[string]time.Duration{
				"decode in": time.Millisecond, "process middle": 10 * time.Millisecond,
				"encode out": 20 * time.Millisecond, "write out": 80 * time.Millisecond, "flush out": 3 * time.Second,
			}[step])
			return nil
		}
		require.NoError(t, w.plan(`
workers: 2
nodes:
  in: {topic: {batch: 10}}
  middle: {from: in, copy: {}}
  out: {from: middle, store: {}}
`).Run(observe.With(t.Context(), recorder)))

		s := recorder.Snapshot()
		for i, want := range []float64{0.002, 0.02, 0.2} { // the second batch's wait for its turn is nobody's
			assert.InDelta(t, want, s.Nodes[i].BusySeconds, 1e-9, s.Nodes[i].Name)
		}
		assert.InDelta(t, 10*0.111+10*0.191, s.Nodes[0].Source.Latency.Sum, 1e-9)
		assert.InDelta(t, 3, s.Checkpoints.Durations.Sum, 1e-9)
		assert.EqualValues(t, 1, s.Checkpoints.Durations.Count)
	})
}

func TestAJobIsReadyOnlyWhileItRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, recorder, proceed := newWorld(t), observe.NewRecorder(), make(chan error)
		w.fill("in", 5)
		w.hook = func(_ context.Context, step string) error {
			if step == "open out" || step == "flush out" {
				return <-proceed
			}
			return nil
		}
		obstacles := func() []string {
			synctest.Wait()
			assert.Equal(t, recorder.Snapshot().Obstacles(), recorder.Obstacles())
			return recorder.Obstacles()
		}
		run := w.plan(line, "endless: true").Start(observe.With(t.Context(), recorder))
		assert.Equal(t, []string{"starting"}, obstacles())
		proceed <- nil
		assert.Empty(t, obstacles())
		run.Drain()
		assert.Equal(t, []string{"draining"}, obstacles())
		proceed <- errors.New("disk full")
		require.Error(t, run.Wait())
		assert.Equal(t, []string{"failed"}, obstacles())

		s := recorder.Snapshot()
		assert.Equal(t, []int64{1, 0, 1}, []int64{s.Checkpoints.Failures, s.Nodes[0].Failures, s.Nodes[len(s.Nodes)-1].Failures})
		assert.Zero(t, s.Checkpoints.Last)
	})
}
