package page

import (
	"context"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/httpserver"
	"github.com/windrowml/windrow/internal/observe"
)

var epoch = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func at(second int) time.Time { return epoch.Add(time.Duration(second) * time.Second) }

// listen returns a started server, which has no routes yet.
func listen(t *testing.T, token string) *httpserver.Server {
	server, err := httpserver.Listen(httpserver.Config{Listen: "0", Token: token})
	require.NoError(t, err)
	server.Start()
	t.Cleanup(func() {
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		_ = server.Shutdown(ended)
	})
	return server
}

// steadyJob has read 100 rows a second since the epoch, and has a lag of 5.
func steadyJob(second int) observe.Snapshot {
	rows := int64(100 * second)
	latency := observe.Histogram{Bounds: []float64{0.01, 0.02}, Counts: []int64{rows / 2, rows / 2, 0}}
	return observe.Snapshot{
		Job: "live", Time: at(second), Started: epoch, Phase: observe.Running, Workers: 2,
		Nodes: []observe.Node{
			{Name: "in", Kind: "kafka_source", Role: "source", RowsIn: rows, RowsOut: rows, BusySeconds: float64(second) / 2,
				Source: &observe.Source{Latency: latency, Partitions: []observe.Partition{{Topic: "events", Lag: 5}}}},
			{Name: "out", Kind: "file_sink", Role: "sink", RowsIn: rows, RowsOut: rows},
		},
		Edges: []observe.Edge{{From: "in", To: "out", Rows: rows}},
	}
}

// learningJob has something for every panel, with numbers that JSON lacks, and a new dead letter each second.
func learningJob(second int) observe.Snapshot {
	job := steadyJob(second)
	job.Nodes[0].Source.Partitions[0].Lag = 1200
	fold := func(candidate string, number int, loss float64) observe.Fold {
		return observe.Fold{Candidate: candidate, Fold: number, ValidationRows: 500, Metrics: map[string]float64{"logloss": loss}}
	}
	job.Nodes = append(job.Nodes,
		observe.Node{Name: "scored", Kind: "score", Scoring: &observe.Scoring{
			Models: []observe.Model{{Role: observe.Serving, Version: "new", Created: at(10), Scores: &observe.Scores{
				Measure: observe.Value, Sum: math.Inf(1), Low: -math.MaxFloat64, High: math.MaxFloat64, Bins: []int64{1, 0, 3, 2},
			}}},
			Swaps: []observe.Swap{{Time: at(10), Role: observe.Serving, Old: "old", New: "new"}},
		}},
		observe.Node{Name: "learner", Kind: "train", Training: &observe.Training{Checkpoints: []observe.TrainingCheckpoint{{
			Number: 2, Version: "new", Time: at(10), Status: "promoted", Candidate: "retrain",
			Folds: []observe.Fold{fold("serving", 1, math.Inf(1)), fold("serving", 2, math.NaN()), fold("retrain", 1, 0.1), fold("retrain", 2, 0.3)},
		}}}},
		observe.Node{Name: "quality", Kind: "monitor", Monitoring: &observe.Monitoring{
			Quality: []observe.Quality{{Time: job.Time, Version: "new", Role: "live", Metric: "rmse", Value: []float64{math.NaN(), 0, 1e308}[second%3]}},
			Drift: []observe.Drift{
				{Feature: "__proto__", PSI: math.Inf(1), Drifted: true}, {Feature: "b", PSI: math.NaN(), Drifted: true}, {Feature: "c", PSI: math.Inf(-1), Drifted: true},
			},
		}})
	for i := range second {
		job.DeadLetters = append(job.DeadLetters, observe.DeadLetter{Time: at(i), Source: "in", Offset: int64(i), Cause: "not JSON", Value: fmt.Sprint(i), Size: 1})
	}
	return job
}

// replay returns the history of a job up to a second.
func replay(seconds int, job func(second int) observe.Snapshot) *history {
	past := newHistory(job(0))
	for second := 1; second <= seconds; second++ {
		past.add(job(second))
	}
	return past
}
