package operators_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/internal/testtable"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/crossval"
	"github.com/windrowml/windrow/model/learn"
	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/operators/internal/nodetest"
	"github.com/windrowml/windrow/pipeline"
	"github.com/windrowml/windrow/transform"
)

func TestMonitorSettings(t *testing.T) {
	nodetest.Run(t, "testdata/monitor.txtar", file.SourceKind(), file.SinkKind(), operators.MonitorKind())
}

// monitorReports maps "trigger role version metric feature" to the last such row.
type monitorReports map[string]struct {
	Value      *float64
	Seen, Rows int
	Drifted    bool
	Detail     string
}

// runMonitor runs nodes, of which the last is called quality, on the rows. It returns the reports and the log.
func runMonitor(t *testing.T, dir, rows, nodes string) (monitorReports, string) {
	require.NoError(t, os.WriteFile(filepath.Join(dir, "in.csv"), []byte(rows), 0o600))
	registry := pipeline.NewRegistry()
	source := file.SourceKind()
	source.PlanSource = func(ctx context.Context, cfg *pipeline.Config) (pipeline.SourcePlan, error) {
		plan, err := file.SourceKind().PlanSource(ctx, cfg)
		plan.Resumes = true // as a topic does, so that state is kept
		return plan, err
	}
	require.NoError(t, registry.Add(source, file.SinkKind(), operators.ScoreKind(), operators.MonitorKind()))
	text := "nodes:\n  in: {file_source: {path: in.csv, batch_rows: 70}}\n  out: {from: quality, file_sink: {path: '-'}}\n" + nodes + "\nworkers: 2"
	job, err := pipeline.ParseJob("job.yaml", []byte(text), os.LookupEnv)
	require.NoError(t, err)
	job.Dir = dir
	var out, log strings.Builder
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer mem.AssertSize(t, 0)
	plan, err := job.Plan(t.Context(), registry, pipeline.Env{Stdout: &out, Allocator: mem, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	require.NoError(t, err)
	require.NoError(t, plan.Run(t.Context()))
	reports := monitorReports{}
	for line := range strings.Lines(out.String()) {
		var key struct {
			Trigger, Role, Metric, Feature string
			Version                        string `json:"model_version"`
		}
		require.NoError(t, json.Unmarshal([]byte(line), &key))
		name := strings.Join(strings.Fields(fmt.Sprintln(key.Trigger, key.Role, key.Version, key.Metric, key.Feature)), " ")
		report := reports[name]
		report.Value = nil
		require.NoError(t, json.Unmarshal([]byte(line), &report))
		reports[name] = report
	}
	return reports, log.String()
}

func (r monitorReports) value(t *testing.T, key string) float64 {
	require.NotNil(t, r[key].Value, "%s in %v", key, r)
	return *r[key].Value
}

// sizedRows returns CSV in which the verdict is "big" for a size above 0.
func sizedRows(count int, shift float64) (text string, labels []float64) {
	r, lines := rand.New(rand.NewPCG(uint64(count), 1)), []string{"id,size,zip,verdict"}
	for id := range count {
		size, class := r.NormFloat64()+shift, 0
		if size > 0 {
			class = 1
		}
		lines = append(lines, fmt.Sprint(id, ",", size, ",", 1000*r.IntN(3), ",", []string{"small", "big"}[class]))
		labels = append(labels, float64(class))
	}
	return strings.Join(lines, "\n") + "\n", labels
}

func trainOnSizes(t *testing.T, shift float64) *model.Model {
	text, labels := sizedRows(600, shift)
	path := filepath.Join(t.TempDir(), "train.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	table, err := testtable.Read(t.Context(), path)
	require.NoError(t, err)
	defer table.Release()
	recipe, err := transform.ParseRecipe([]byte("columns: {size: number, zip: ordinal}"))
	require.NoError(t, err)
	chosen, err := learn.ParseSettings(map[string]string{"n_estimators": "10"})
	require.NoError(t, err)
	learner := learn.Learner{Settings: chosen, Classes: 2, Labels: model.NewLabels("small", "big"), Preprocessor: learn.Featurize(recipe, 2, 0)}
	fitted, err := learner.Fit(t.Context(), crossval.Table{Record: table, Labels: labels})
	require.NoError(t, err)
	return fitted.Model
}

func TestMonitorHoldsEachVersionOfAStoreToItsOwnProfile(t *testing.T) {
	dir := t.TempDir()
	s, err := store.Open(filepath.Join(dir, "models"))
	require.NoError(t, err)
	defer func() { require.NoError(t, s.Close()) }()
	rows, _ := sizedRows(1000, 1)
	const watch = "\n  quality: {from: scored, monitor: {store: models, label: verdict}}"

	reports, _ := runMonitor(t, dir, rows, "  scored: {from: in, score: {store: models, emit: [prediction, model_version], device: cpu}}"+watch)
	assert.Len(t, reports, 1)
	assert.InDelta(t, 1000, reports.value(t, "end unscored"), 0)

	old, err := s.Publish(t.Context(), trainOnSizes(t, 0), store.Entry{Verdict: store.Promoted}, 0)
	require.NoError(t, err)
	next, err := s.Publish(t.Context(), trainOnSizes(t, 1), store.Entry{Verdict: store.Awaiting}, 0)
	require.NoError(t, err)
	for role, trial := range map[string]string{"shadow": "shadow: {fraction: 1}", "live": "canary: {key: id, fraction: 0.3}"} {
		reports, log := runMonitor(t, dir, rows, "  scored: {from: in, score: {store: models, device: cpu, "+trial+"}}"+watch)
		before, after := "end live "+old.ID, "end "+role+" "+next.ID
		assert.Greater(t, reports.value(t, before+" accuracy"), 0.98)
		assert.Greater(t, reports.value(t, after+" accuracy"), 0.98)
		assert.Equal(t, map[string]int{"shadow": 2000, "live": 1000}[role], reports[before+" auc"].Rows+reports[after+" auc"].Rows)
		assert.True(t, reports[before+" psi size"].Drifted)
		assert.Contains(t, reports[before+" psi size"].Detail, "in training")
		assert.Less(t, reports.value(t, before+" psi zip"), 0.05)
		assert.Less(t, reports.value(t, after+" psi size"), 0.15)
		assert.NotRegexp(t, "unwatched|invalid", log)
	}

	// A label can come so late that the store has dropped its version.
	reports, log := runMonitor(t, dir, "model_version,prediction,verdict\n012345678901,0.75,big\n012345678901,0.5,huge\n",
		"  quality: {from: in, monitor: {store: models, label: verdict}}")
	assert.InDelta(t, -math.Log(0.75), reports.value(t, "end live 012345678901 logloss"), 1e-12)
	assert.Nil(t, reports["end live 012345678901 auc"].Value)
	assert.InDelta(t, 1, reports.value(t, "end invalid"), 0)
	assert.Contains(t, log, "its features go unwatched")
	assert.Contains(t, log, "verdict: 1 invalid")
	assert.NotContains(t, log, "huge")
}

func TestMonitorHoldsABareModelToTheFirstRows(t *testing.T) {
	content, err := os.ReadFile(testenv.Root(t, "examples", "payments.csv"))
	require.NoError(t, err)
	header, body, _ := strings.Cut(string(content), "\n")
	reports, _ := runMonitor(t, t.TempDir(), header+"\n"+body+body,
		fmt.Sprintf("  quality: {from: in, monitor: {model: %q, window: 200}}", testenv.Root(t, "examples", "models", "fraud.json")))
	require.NotEmpty(t, reports)
	for key, report := range reports {
		assert.Regexp(t, `^end live [0-9a-f]{12} psi \w+$`, key)
		assert.InDelta(t, 0, *report.Value, 1e-9)
		assert.Contains(t, report.Detail, "at first")
	}
}

func TestMonitorNeedsNoModel(t *testing.T) {
	reports, _ := runMonitor(t, t.TempDir(), "x_prediction,price\n1,4\n5,1\n2,\n,3\n1,1e39\n",
		"  quality: {from: in, monitor: {label: price, task: regression, prefix: x_, metrics: [mae, pinball@0.9], every: 2}}")
	for key, want := range map[string]float64{
		"rows live mae": 3.5, "end live pinball@0.9": (0.9*3 + 0.1*4) / 2, "end live mean_prediction": 3,
		"end unlabelled": 1, "end unscored": 1, "end invalid": 1,
	} {
		assert.InDelta(t, want, reports.value(t, key), 1e-12, key)
	}
	assert.Equal(t, 4, reports["rows live mae"].Seen)
}

func TestMonitorReadsALabelAsANameOrElseAnIndex(t *testing.T) {
	for _, c := range []struct {
		classes, first, second string
		invalid                int
	}{
		{"ok, fraud", "ok", " fraud", 0}, {"ok, fraud", "0", "1", 0}, {"ok, fraud", "false", "TRUE", 0}, {"ok, fraud", "ok", "1", 0},
		{"-1, 1", "-1.0", "1", 0}, {"1, 2", "1", "2", 0}, {"1, 2", "1", "0", 1}, {"ok, fraud", "0", "2", 1}, {"ok, fraud", "0", "0.5", 1},
	} {
		reports, _ := runMonitor(t, t.TempDir(), fmt.Sprintf("prediction,y\n0.1,%s\n0.9,%s\n", c.first, c.second),
			"  quality: {from: in, monitor: {label: y, classes: ["+c.classes+"]}}")
		assert.InDelta(t, 1, reports.value(t, "end live accuracy"), 0, c)
		assert.Equal(t, 2-c.invalid, reports["end live accuracy"].Rows, c)
	}
}

func TestMonitorGoesOnFromItsCheckpoint(t *testing.T) {
	dir := t.TempDir()
	const nodes = "  quality: {from: in, monitor: {label: y, classes: [ham, spam]}}\nstate_dir: state"
	runMonitor(t, dir, "prediction,y\n0.9,spam\n0.2,ham\n0.3,ham\n", nodes)
	reports, _ := runMonitor(t, dir, "prediction,y\n0.9,ham\n", nodes)
	assert.InDelta(t, 0.75, reports.value(t, "end live accuracy"), 0)
	assert.Equal(t, 4, reports["end live accuracy"].Seen)
}
