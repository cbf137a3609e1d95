package demo

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/internal/console"
	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/operators/join"
	"github.com/windrowml/windrow/pipeline"
)

func options(t *testing.T, out io.Writer) Options {
	registry := pipeline.NewRegistry()
	require.NoError(t, registry.Add(kafka.SourceKind(), kafka.SinkKind(), operators.ScoreKind(), join.LabelsKind(), operators.TrainKind(), operators.MonitorKind()))
	return Options{Duration: 1200 * time.Millisecond, Rate: 1000, Registry: registry, Out: out}
}

func TestEveryPaymentComesOut(t *testing.T) {
	var out strings.Builder
	require.NoError(t, Run(t.Context(), options(t, &out)))
	assert.Contains(t, out.String(), "version 1 serves")
	assert.Contains(t, out.String(), "the fraud changes")
	assert.Contains(t, out.String(), "1,201 in, 1,201 out, 0 lost, 0 repeated")
	assert.Contains(t, out.String(), "malformed 1 in, 1 kept as dead letters")
	assert.Contains(t, out.String(), "Every payment came out")
	assert.NotContains(t, out.String(), "warning")
}

// The stream is paced by what the job has done, so that a slow machine tells the same story. Which rows a reading
// covers depends on timing, so each step of the story is waited for, and no single reading is held to a bound.
func TestQualityDropsAndRecovers(t *testing.T) {
	d, err := start(t.Context(), options(t, io.Discard))
	require.NoError(t, err)
	defer d.close()
	recorder := observe.NewRecorder()
	_, err = d.stream(observe.With(t.Context(), recorder), func(ctx context.Context, p *producer) error {
		sendUntil := func(step string, done func(chronicle) bool) {
			for began := time.Now(); !t.Failed() && !done(d.story.snapshot()); {
				sent := d.book.snapshot().sent + 1000
				assert.NoError(t, p.send(ctx, 1000))
				// The learner does not hold the stream back, so any number of rows may pass while it waits for the disk.
				assert.True(t, sent < 500_000 || time.Since(began) < time.Minute, "never came true: %s", step)
				assert.Eventually(t, func() bool {
					return sent < 12_000 || lastReading(d.story.snapshot()).seen > sent-12_000
				}, time.Minute, time.Millisecond)
			}
		}
		// An earlier shift would reach the learner's first batch, and a new model could come before quality has dropped.
		sendUntil("most fraud is caught", func(c chronicle) bool { return d.book.snapshot().sent > 12_000 && lastReading(c).caught > 0.75 })
		p.shift()
		sendUntil("quality drops", func(c chronicle) bool {
			_, worst, _, ok := c.arc()
			return ok && worst.caught < 0.5
		})
		sendUntil("the monitor finds drift", func(c chronicle) bool {
			return slices.ContainsFunc(c.events, func(e event) bool { return e.what == alarmed })
		})
		sendUntil("a new version recovers", func(c chronicle) bool {
			return c.promotions > 0 && lastReading(c).version > 1 && lastReading(c).caught > 0.7
		})
		p.garble()
		sendUntil("the channel drifts", func(c chronicle) bool {
			return slices.ContainsFunc(c.events, func(e event) bool { return strings.Contains(e.text, "drift in channel") })
		})
		return nil
	})
	require.NoError(t, err)

	// Every panel of the live page has something to show.
	job, nodes := recorder.Snapshot(), map[string]observe.Node{}
	for _, n := range job.Nodes {
		nodes[n.Name] = n
	}
	assert.NotEmpty(t, job.DeadLetters)
	assert.NotZero(t, nodes["payments"].Source.Latency.Count)
	assert.NotNil(t, nodes["scored"].Scoring.Models[0].Scores)
	assert.NotEmpty(t, nodes["scored"].Scoring.Swaps)
	assert.NotEmpty(t, nodes["quality"].Monitoring.Quality)
	assert.NotEmpty(t, nodes["quality"].Monitoring.Drift)
	assert.True(t, slices.ContainsFunc(nodes["learner"].Training.Checkpoints, func(c observe.TrainingCheckpoint) bool { return len(c.Folds) > 0 }))
}

func lastReading(c chronicle) reading {
	if len(c.readings) == 0 {
		return reading{}
	}
	return c.readings[len(c.readings)-1]
}

func TestChartShowsReadingsAndEvents(t *testing.T) {
	c := chronicle{
		readings: []reading{{at: 0, caught: 1}, {at: 2 * time.Second, caught: 0.25}, {at: 4 * time.Second, caught: 0.75}},
		events:   []event{{at: 2 * time.Second, what: shifted}, {at: 2 * time.Second, what: alarmed}, {at: 4 * time.Second, what: promoted}},
	}
	assert.Equal(t, []string{
		"  100% ┤██",
		"       │██  ▄▄",
		"       │██  ██",
		"   50% ┤██  ██",
		"       │██▄▄██",
		"       │██████",
		"    0% └──!─▲" + strings.Repeat("─", chartWidth-5),
	}, painter(false).chart(c, 5*time.Second, chartWidth*time.Second)[1:])
}

func TestStoppingEarlyStillVerifies(t *testing.T) {
	var out strings.Builder
	o, stop := options(t, &out), make(chan struct{})
	o.Duration, o.Rate, o.Stop = time.Hour, 0, stop
	time.AfterFunc(300*time.Millisecond, func() { close(stop) })
	require.NoError(t, Run(t.Context(), o))
	assert.Contains(t, out.String(), "Every payment came out")
}

func TestARepeatDoesNotMakeUpForALoss(t *testing.T) {
	var book ledger
	book.send()
	book.send()
	for range 2 {
		require.NoError(t, book.receive(score{ID: 1, Prediction: new(0.9)}, time.Millisecond))
	}
	assert.ErrorContains(t, book.receive(score{ID: 2, Prediction: new(0.9)}, 0), "never went in")
	assert.ErrorContains(t, book.receive(score{ID: 0}, 0), "without a probability")
	assert.ErrorIs(t, book.awaitAll(t.Context(), time.Millisecond), errStalled)

	var out strings.Builder
	v := view{screen: console.New(&out)}
	assert.EqualError(t, v.summarize(book.snapshot(), chronicle{}, time.Second), "1 payment did not come out")
	assert.Contains(t, out.String(), "2 in, 1 out, 1 lost, 1 repeated")
	assert.NotContains(t, out.String(), "Every payment")
}

func TestQuantilesAreWithinABucket(t *testing.T) {
	var h histogram
	assert.Zero(t, h.quantile(0.5))
	for ms := 1; ms <= 100; ms++ {
		h.add(time.Duration(ms) * time.Millisecond)
	}
	assert.InEpsilon(t, 0.050, h.quantile(0.5).Seconds(), bucketGrowth-1)
	assert.InEpsilon(t, 0.099, h.quantile(0.99).Seconds(), bucketGrowth-1)
}
