package operate

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/httpserver"
	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/internal/testenv"
)

const token = "sesame"

type server struct {
	*testing.T
	url      string
	recorder *observe.Recorder
}

func serve(t *testing.T, pprof bool) server {
	s, err := httpserver.Listen(httpserver.Config{Listen: "0", Token: token})
	require.NoError(t, err)
	ctx, stop := ServeJob(t.Context(), s, "v1.2.3", pprof)
	t.Cleanup(stop)
	return server{t, s.URL(), observe.Of(ctx)}
}

// get returns the status, a space and the body.
func (s server) get(path, token string) string {
	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, s.url+path, nil)
	require.NoError(s, err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	require.NoError(s, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(s, err)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

// reportEverything gives every metric a series, with the worst names and numbers that a node could report.
func reportEverything(r *observe.Recorder) {
	r.Begin(observe.Graph{
		Job: "a\"b\n\xff", Workers: 2,
		Nodes: []observe.Node{{Name: "in", Role: "source"}, {Name: "score"}, {Name: "train"}, {Name: "watch"}},
		Edges: []observe.Edge{{From: "in", To: "score", DeadLetters: true}},
		CountRows: func(nodes []observe.Node) {
			nodes[1].BadValues = []observe.BadValue{{Column: "c\xfe", Cause: "null", Count: 4}, {Column: "c\xff", Cause: "null", Count: 5}}
		},
	})
	r.Enter(observe.Running)
	r.Node(0).Share(func() []observe.Partition { return []observe.Partition{{Topic: "t", Index: 3, Lag: 42}} })
	meter := r.NewMeter()
	meter.Carry(0, 9)
	meter.Written(0, observe.Instant(-1500*time.Microsecond), 7, nil)
	r.Reject(1, func(int) (observe.DeadLetter, []byte, []byte) { return observe.DeadLetter{}, nil, []byte("secret") })

	role := r.Node(1).Role(observe.Serving, 0)
	role.Fill("old", "", time.Date(99999, 1, 1, 0, 0, 0, 0, time.UTC))
	role.Fill("new", "", time.Unix(1_700_000_000, 0))
	role.Scored(&observe.Shape{Measure: observe.Confidence, Outputs: 2, Classes: []string{"no", "\xff"}}, []float64{0.25, 0.75, 0.5, 0.5, math.NaN(), 0})

	r.Node(2).Learn(func() observe.Learner { return observe.Learner{Leads: true} })
	r.Node(2).Published("promoted")
	r.Node(2).Stored(observe.TrainingCheckpoint{Number: 1, Time: time.Now(), Metrics: map[string]float64{"auc": 0.9, "rmse": math.NaN()}})

	r.Node(3).Monitor()
	var drift []observe.Drift
	for i := range 1000 {
		drift = append(drift, observe.Drift{Feature: fmt.Sprint("f", i), PSI: float64(i), Drifted: true, Detail: "secret"})
	}
	r.Node(3).Measured([]observe.Quality{{Role: "live", Version: "new", Metric: "auc", Value: 0.8}, {Value: math.Inf(1)}}, drift)
}

func TestMetricsAreSoundWhateverIsReported(t *testing.T) {
	s := serve(t, false)
	reportEverything(s.recorder)
	text, ok := strings.CutPrefix(s.get("/metrics", token), "200 ")
	require.True(t, ok, text)

	problems, err := promlint.New(strings.NewReader(text)).Lint()
	require.NoError(t, err)
	assert.Empty(t, problems)
	for _, f := range families {
		assert.Contains(t, text, fmt.Sprintf("# TYPE %s %s\n", f.name, f.kind))
	}
	for _, line := range []string{
		`windrow_job_info{name="a\"b\n�"} 1`,
		`windrow_ready 1`,
		`windrow_edge_rows_total{from="in",input="",output="dead_letter",to="score"} 9`,
		`windrow_node_values_total{cause="null",column="c�",node="score"} 4`,
		`windrow_consumer_lag{node="in",partition="3",topic="t"} 42`,
		`windrow_latency_seconds_bucket{node="in",le="0.001"} 0`,
		`windrow_latency_seconds_bucket{node="in",le="0.002"} 7`,
		`windrow_model_info{model_version="new",node="score",role="serving"} 1`,
		`windrow_model_created_timestamp_seconds{node="score",role="serving"} 1.7e+09`,
		`windrow_model_swaps_total{node="score",role="serving"} 1`,
		`windrow_scores{node="score",role="serving",quantile="0.9"} 0.75`,
		`windrow_scores_sum{node="score",role="serving"} 1.25`,
		`windrow_predicted_class_rows_total{class="�",node="score",role="serving"} 1`,
		`windrow_train_checkpoints_total{node="train",result="promoted"} 1`,
		`windrow_train_checkpoints_total{node="train",result="refused"} 0`,
		`windrow_train_candidate_metric{metric="auc",node="train"} 0.9`,
		`windrow_model_quality{metric="auc",model_version="new",node="watch",role="live"} 0.8`,
		`windrow_feature_drift_psi{feature="f999",node="watch"} 999`,
	} {
		assert.Contains(t, text, "\n"+line+"\n")
	}
	assert.Contains(t, text, `version="v1.2.3"} 1`)
	assert.Contains(t, text, "\ngo_goroutines ")
	assert.Equal(t, 200, strings.Count(text, "windrow_feature_drifted{"))
	assert.NotContains(t, text, `"old"`)
	assert.NotContains(t, text, "secret")
	_, err = json.Marshal(s.recorder.Snapshot())
	assert.NoError(t, err)
}

func TestProbesNeedNoTokenAndFollowTheJob(t *testing.T) {
	s := serve(t, false)
	probes := func() []string { return []string{s.get("/healthz", ""), s.get("/readyz", "")} }
	assert.Equal(t, []string{"200 ok\n", "503 starting\n"}, probes())
	assert.Contains(t, s.get("/metrics", token), "\nwindrow_ready 0\n")

	s.recorder.Begin(observe.Graph{Nodes: []observe.Node{{Name: "in"}}})
	s.recorder.Enter(observe.Running)
	s.recorder.Node(0).Wait("later", "is slow", time.Hour)
	assert.Equal(t, []string{"200 ok\n", "200 ok\n"}, probes())
	s.recorder.Node(0).Wait("now", "has no broker", 0)
	assert.Equal(t, []string{"200 ok\n", "503 in: has no broker\n"}, probes())
	s.recorder.Enter(observe.Restarting)
	assert.Equal(t, []string{"200 ok\n", "503 restarting\n"}, probes())
	s.recorder.Enter(observe.Draining)
	s.recorder.Enter(observe.Running)
	assert.Equal(t, []string{"200 ok\n", "503 draining\n"}, probes())
	s.recorder.Enter(observe.Failed)
	assert.Equal(t, []string{"503 failed\n", "503 failed\n"}, probes())
}

func TestProfilesNeedTheFlagAndTheToken(t *testing.T) {
	const path = "/debug/pprof/goroutine?debug=1"
	assert.Regexp(t, "^404", serve(t, false).get(path, token))
	s := serve(t, true)
	assert.Regexp(t, "^200 goroutine profile", s.get(path, token))
	for _, path := range []string{path, "/debug/pprof/profile", "/debug/pprof/trace", "/metrics"} {
		assert.Regexp(t, "^401", s.get(path, "wrong"), path)
	}
}

func TestScoresAreBinnedByTheirOwnRange(t *testing.T) {
	r := observe.NewRecorder()
	r.Begin(observe.Graph{Nodes: []observe.Node{{}}})
	role := r.Node(0).Role(observe.Serving, 0)
	report := func(shape observe.Shape, values ...float64) *observe.Scores {
		role.Scored(&shape, values)
		return r.Snapshot().Nodes[0].Scoring.Models[0].Scores
	}
	amounts := observe.Shape{Measure: observe.Value, Outputs: 1}
	assert.Nil(t, report(amounts, math.NaN(), math.Inf(1), 1e308))
	assert.EqualValues(t, 3, report(amounts, -8, -8, -8).Bins[20])
	quantiles := report(amounts, 3, -0x1p100, 0, 0x1p-20, -0.5, 300, 2.5).Quantiles
	assert.Equal(t, []float64{-0x1p100, -0.5, 3, 300}, []float64{quantiles[1].Score, quantiles[2].Score, quantiles[3].Score, quantiles[4].Score})

	values := make([]float64, 10_000)
	for i := range values {
		values[i] = float64(1000 + i)
	}
	values[len(values)-1] = 1e30
	s := report(amounts, values...)
	assert.Equal(t, []float64{1049, 10949, 5999}, []float64{s.Low, s.High, s.Quantiles[2].Score})
	assert.EqualValues(t, 10_010, s.Count)
	assert.EqualValues(t, 247, slices.Min(s.Bins))

	s = report(observe.Shape{Measure: observe.Probability, Outputs: 1}, 0, 0.51, 1)
	assert.Equal(t, []int64{1, 1, 1}, []int64{s.Bins[0], s.Bins[20], s.Bins[39]})

	report(observe.Shape{Measure: observe.Confidence, Outputs: 2, Classes: []string{"a", "b"}}, 0.9, 0.1)
	report(observe.Shape{Measure: observe.Confidence, Outputs: 2, Classes: []string{"b", "a"}}, 0.1, 0.9)
	s = report(observe.Shape{Measure: observe.Confidence, Outputs: 500}, append(make([]float64, 499), 1)...)
	require.Len(t, s.Classes, 51)
	assert.Equal(t, []observe.Class{{Name: "a", Rows: 2}, {Name: "b"}, {Name: "(other)", Rows: 1}}, []observe.Class{s.Classes[0], s.Classes[1], s.Classes[50]})
}

func TestTheStoresLatestCheckpointsAreKeptOnce(t *testing.T) {
	r := observe.NewRecorder()
	r.Begin(observe.Graph{Nodes: []observe.Node{{}}})
	r.Node(0).Learn(nil)
	for number := range 60 {
		r.Node(0).Stored(observe.TrainingCheckpoint{Number: number, Status: "awaiting_approval"})
	}
	before := r.Snapshot().Nodes[0].Training.Checkpoints
	r.Node(0).Stored(observe.TrainingCheckpoint{Number: 2}, observe.TrainingCheckpoint{Number: 59, Status: "promoted"})
	after := r.Snapshot().Nodes[0].Training.Checkpoints
	require.Len(t, after, 50)
	assert.Equal(t, []any{10, "promoted", "awaiting_approval"}, []any{after[0].Number, after[49].Status, before[49].Status})
}

func TestTheManualListsEveryMetricAndAlertsOnNoOther(t *testing.T) {
	content, err := os.ReadFile(testenv.Root(t, "docs", "operating.md"))
	require.NoError(t, err)
	manual := strings.ReplaceAll(string(content), "\r\n", "\n")
	table, names := "", []string{"windrow_build_info"}
	for _, f := range families {
		table += fmt.Sprintf("| `%s` | %s | %s | %s |\n", f.name, f.kind, strings.Join(f.labels, ", "), f.help)
		names = append(names, f.name)
	}
	assert.True(t, strings.Contains(manual, "\n"+table+"\n"), "docs/operating.md needs these rows:\n%s", table)
	for _, name := range regexp.MustCompile(`windrow_\w+`).FindAllString(manual, -1) {
		assert.Contains(t, names, regexp.MustCompile(`_(bucket|count|sum)$`).ReplaceAllString(name, ""))
	}
}
