package page

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/observe"
)

// valuesOf returns a line's values over a span, with nil where there is none.
func valuesOf(t *testing.T, past *history, span string, l line) (values []any) {
	s, known := past.state(span)
	require.True(t, known)
	for _, found := range s.History.Series {
		if found.line != l {
			continue
		}
		for _, value := range found.Values {
			if values = append(values, nil); value != nil {
				values[len(values)-1] = *value
			}
		}
	}
	return values
}

func TestRatesAreThoseOfTheLastSeconds(t *testing.T) {
	s, _ := replay(30, func(second int) observe.Snapshot {
		job := steadyJob(min(second, 25))
		job.Time = at(second)
		return job
	}).state("")
	assert.Equal(t, []float64{50}, s.Rates.Edges)
	assert.Equal(t, nodeRates{In: 50, Busy: 0.125}, s.Rates.Nodes[0])
	assert.InDelta(t, 0.0198, *s.Rates.Latency, 1e-12)
}

func TestWhatWasNotMeasuredIsNotZero(t *testing.T) {
	past := newHistory(observe.Snapshot{Time: epoch, Started: epoch}) // no nodes yet
	past.add(steadyJob(1))
	idle := steadyJob(1)
	idle.Time, idle.Nodes[0].Source.Partitions = at(2), nil
	past.add(idle)
	assert.Equal(t, []any{100.0, 0.0}, valuesOf(t, past, "", line{Chart: throughputChart, Name: "in"}))
	assert.Equal(t, []any{5.0, nil}, valuesOf(t, past, "", line{Chart: lagChart, Name: "in"}))
	assert.Equal(t, []any{0.01, nil}, valuesOf(t, past, "", line{Chart: latencyChart, Name: "p50"}))
	assert.Empty(t, valuesOf(t, past, "", line{Chart: ageChart, Name: "p50"}))
}

func TestALongStepKeepsTheMeanRateAndThePeakOfLag(t *testing.T) {
	past := replay(26, func(second int) observe.Snapshot {
		job := steadyJob(second)
		if second >= 15 {
			job.Nodes[0].RowsIn += 1200
		}
		if second == 15 {
			job.Nodes[0].Source.Partitions[0].Lag = 900
		}
		return job
	})
	assert.Equal(t, []any{100.0, 200.0, 100.0}, valuesOf(t, past, "1 hour", line{Chart: throughputChart, Name: "in"}))
	assert.Equal(t, []any{5.0, 900.0, 5.0}, valuesOf(t, past, "1 hour", line{Chart: lagChart, Name: "in"}))
}

func TestHistoryIsBounded(t *testing.T) {
	past := replay(2000, func(sample int) observe.Snapshot {
		job := steadyJob(100 * sample)
		job.Restarts = int64(sample)
		return job
	})
	for _, sp := range past.spans {
		assert.Len(t, sp.points, pointsPerSpan)
		s, _ := past.state(sp.name)
		assert.Equal(t, s.Time.Add(-sp.length), s.History.From)
		assert.False(t, s.History.Times[0].Before(s.History.From))
	}
	assert.Len(t, past.recent, rateSamples+1)
	assert.Len(t, past.incidents[restart], mostIncidents)
}

func TestQualityHasALineForEachRole(t *testing.T) {
	past := replay(3, func(second int) observe.Snapshot {
		report := func(version, role string, value float64, rows int64) observe.Quality {
			return observe.Quality{Time: at(2), Version: version, Role: role, Metric: "auc", Value: value, Rows: rows}
		}
		monitoring := &observe.Monitoring{}
		if second >= 2 {
			monitoring.Quality = []observe.Quality{report("old", "live", 0.7, 900), report("new", "live", 0.1, 5), report("tried", "live", 0.8, 1000), report("dark", "shadow", 0.9, 9)}
		}
		return observe.Snapshot{Time: at(second), Nodes: []observe.Node{
			{Scoring: &observe.Scoring{Models: []observe.Model{{Role: observe.Canary, Version: "tried"}}}},
			{Name: "m", Monitoring: monitoring},
		}}
	})
	for role, value := range map[string]float64{"live": 0.7, "canary": 0.8, "shadow": 0.9} {
		assert.Equal(t, []any{nil, value, nil}, valuesOf(t, past, "", line{qualityChart, role, "m", "auc"}), role)
	}
}

func TestConcerns(t *testing.T) {
	const seconds = 400
	lag := func(of func(second int) int) func(int, *observe.Snapshot) {
		return func(second int, job *observe.Snapshot) { job.Nodes[0].Source.Partitions[0].Lag = int64(of(second)) }
	}
	errorRose := func(swapped time.Time) func(int, *observe.Snapshot) {
		return func(second int, job *observe.Snapshot) {
			job.Nodes[1].Monitoring = &observe.Monitoring{ErrorRises: int64(second / 380)}
			job.Nodes[1].Scoring = &observe.Scoring{Swaps: []observe.Swap{{Time: swapped, Role: observe.Serving}}}
		}
	}
	for name, c := range map[string]struct {
		change func(second int, job *observe.Snapshot)
		want   []concern
	}{
		"steady":                    {change: func(int, *observe.Snapshot) {}},
		"lag falls at a checkpoint": {change: lag(func(s int) int { return 100 * (s % 15) * 2 })},
		"a small lag grows":         {change: lag(func(s int) int { return s })},
		"lag grows":                 {lag(func(s int) int { return 50 * s }), []concern{{warning, "in", "20,000 messages behind, and falling further behind", "lag"}}},
		"lag shrinks":               {lag(func(s int) int { return 30_000 - 50*s }), []concern{{notice, "in", "10,000 messages behind, and catching up", "lag"}}},
		"lag stays":                 {lag(func(int) int { return 5000 }), []concern{{warning, "in", "5,000 messages behind, and not catching up", "lag"}}},
		"idle": {change: func(_ int, job *observe.Snapshot) {
			job.Nodes[0].RowsIn, job.Nodes[0].Source.Partitions[0].Lag = 0, 0
		}},
		"stuck, which comes first": {
			func(s int, job *observe.Snapshot) { job.Nodes[0].RowsIn, job.Restarts = 0, int64(s/395) },
			[]concern{{fault, "in", "5 messages behind, and no row has passed for a minute", "lag"}, {warning, "", "The job went back to its last commit 5s ago", "nodes"}},
		},
		"an old incident": {change: func(s int, job *observe.Snapshot) { job.Checkpoints.Failures = int64(min(s, 50)) }},
		"a few rejects": {
			func(s int, job *observe.Snapshot) { job.Nodes[0].Rejected = int64(s / 10) },
			[]concern{{notice, "in", "a few records are being rejected", "rejected"}},
		},
		"many rejects": {
			func(s int, job *observe.Snapshot) { job.Nodes[0].Rejected = int64(25 * s) },
			[]concern{{warning, "in", "25% of records are being rejected", "rejected"}},
		},
		"a wait": {
			func(_ int, job *observe.Snapshot) { job.Nodes[1].Waits = []string{"no broker answers"} },
			[]concern{{warning, "out", "no broker answers", "nodes"}},
		},
		"approval": {
			func(_ int, job *observe.Snapshot) {
				job.Nodes[1].Training = &observe.Training{Checkpoints: []observe.TrainingCheckpoint{{Number: 4, Status: "awaiting_approval"}}}
			},
			[]concern{{notice, "out", "version 4 awaits approval", "versions"}},
		},
		"the error rose":    {errorRose(at(370)), []concern{{warning, "", "The error of live predictions rose 20s ago", "quality"}}},
		"a swap came after": {errorRose(at(390)), []concern{{notice, "", "The error of live predictions rose 20s ago, and the model has been replaced since", "quality"}}},
	} {
		s, _ := replay(seconds, func(second int) observe.Snapshot {
			job := steadyJob(second)
			c.change(second, &job)
			return job
		}).state("")
		assert.Equal(t, c.want, s.Concerns, name)
	}
}
