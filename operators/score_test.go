package operators_test

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/gpu"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/pipeline"
)

type settings = map[string]any

// plan chains score nodes, by default with the examples' XGBoost model, between the examples' payments and out.
func plan(t *testing.T, out *strings.Builder, workers, batchRows int, scores ...settings) (*pipeline.Plan, error) {
	registry := pipeline.NewRegistry()
	require.NoError(t, registry.Add(file.SourceKind(), file.SinkKind(), operators.ScoreKind()))
	job := &pipeline.Job{Dir: testenv.Root(t, "examples"), Workers: workers}
	add := func(kind string, s settings) {
		node := pipeline.Node{Name: string(rune('a' + len(job.Nodes))), Kind: kind, Settings: s}
		if len(job.Nodes) > 0 {
			node.From = []string{job.Nodes[len(job.Nodes)-1].Name}
		}
		job.Nodes = append(job.Nodes, node)
	}
	add("file_source", settings{"path": "payments.csv", "batch_rows": batchRows})
	for _, s := range scores {
		if s["model"] == nil {
			s["model"] = "models/fraud.json"
		}
		if gpu.Built && s["device"] == nil && s["kernel"] != "cuda" {
			s["device"] = "cpu" // auto would time the stand-in driver, which takes minutes
		}
		add("score", s)
	}
	add("file_sink", settings{"path": "-"})
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	t.Cleanup(func() { mem.AssertSize(t, 0) })
	return job.Plan(context.Background(), registry, pipeline.Env{Stdout: out, Allocator: mem})
}

func run(t *testing.T, workers, batchRows int, scores ...settings) string {
	var out strings.Builder
	p, err := plan(t, &out, workers, batchRows, scores...)
	require.NoError(t, err)
	require.NoError(t, p.Run(t.Context()))
	return out.String()
}

func TestTwoModelsInARowGiveTheirLibrariesValues(t *testing.T) {
	content, err := os.ReadFile(testenv.Root(t, "examples", "models", "fraud.json"))
	require.NoError(t, err)
	digest := sha256.Sum256(content)

	out := run(t, 2, 64, settings{"emit": []string{"Model_Version", "prediction"}}, settings{"model": "models/challenger.txt", "prefix": "other_"})
	require.Equal(t, 200, strings.Count(out, "\n"))
	for line := range strings.Lines(out) {
		var row struct {
			XGBoost, LightGBM, Prediction float64
			Other                         float64 `json:"other_prediction"`
			Version                       string  `json:"model_version"`
		}
		require.NoError(t, json.Unmarshal([]byte(line), &row))
		require.InEpsilon(t, row.XGBoost, row.Prediction, 1e-6)
		require.InEpsilon(t, row.LightGBM, row.Other, 1e-12)
		require.Equal(t, hex.EncodeToString(digest[:])[:12], row.Version)
	}
}

func TestColumnsComeInTheOrderAskedFor(t *testing.T) {
	out := run(t, 1, 200, settings{"keep": []string{"hour", "id"}, "emit": []string{"label", "model_version", "margin"}, "prefix": "x_"})
	assert.Regexp(t, `^{"hour":17,"id":0,"x_label":0,"x_model_version":"\w+","x_margin":-[\d.]+}\n`, out)
	assert.Regexp(t, `^{"prediction":[\d.]+}\n`, run(t, 1, 200, settings{"keep": []string{}}))
}

func TestKernelWorkersAndBatchSizeDoNotMatter(t *testing.T) {
	emit := []string{"margin", "prediction", "label", "leaves"}
	want := run(t, 1, 200, settings{"emit": emit, "kernel": "go"})
	kernels := append(kernel.Available(), "auto")
	if gpu.Built {
		kernels = append(kernels, "cuda")
	}
	for _, name := range kernels {
		for _, batchRows := range []int{1, 7, 64} {
			assert.Equal(t, want, run(t, 3, batchRows, settings{"emit": emit, "kernel": name}), "%s, %d rows", name, batchRows)
		}
	}
}

func TestPlanErrors(t *testing.T) {
	for want, s := range map[string]settings{
		"has no effect without reasons":          {"explain_where": "amount > 1"},
		`did you mean "prediction"`:              {"reasons": 2, "explain_where": "predction > 0.5"},
		"margin is listed twice":                 {"emit": []string{"margin", "MARGIN"}},
		"list at least one of":                   {"emit": "model_version"},
		`"id" is listed twice`:                   {"keep": []string{"id", "id"}},
		"kernel cuda does not run on device cpu": {"kernel": "cuda", "device": "cpu"},
		"kernel go does not run on device cuda":  {"kernel": "go", "device": "cuda"},
		"features lists 1 columns":               {"features": "amount"},
		"not standard input":                     {"model": "-"},
		"rounds must be":                         {"rounds": -1},
	} {
		_, err := plan(t, nil, 1, 1, s)
		assert.ErrorContains(t, err, want)
	}
	_, err := plan(t, nil, 1, 1, settings{}, settings{})
	assert.ErrorContains(t, err, `node "c": the input already has a column "prediction"`)
}

func TestAskingForCUDA(t *testing.T) {
	for _, setting := range []string{"kernel", "device"} {
		p, err := plan(t, nil, 1, 1, settings{setting: "cuda", "gpu": 3})
		if !gpu.Built {
			assert.ErrorIs(t, err, gpu.ErrNotBuilt)
			continue
		}
		require.NoError(t, err, "planning opens no device")
		assert.Contains(t, p.String(), "kernel cuda on GPU 3")
	}
}

func TestModelsSettleWhatTheSampleLeavesOpen(t *testing.T) {
	const early = 10_001
	input := strings.Repeat(`{"x":null}`+"\n", early) + `{"x":"NA","late":"2","id":7}` + "\n" + `{"x":"oops"}` + "\n" + `{"x":3}` + "\n"
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "in.jsonl"), []byte(input), 0o600))
	path := testenv.Root(t, "examples", "models", "fraud.json")
	m, err := model.Load(path, format.Options{})
	require.NoError(t, err)
	// score reads every numeric feature from one column.
	score := func(column, prefix string) settings {
		var features []string
		for _, input := range m.Inputs() {
			features = append(features, map[bool]string{true: column, false: "id"}[arrow.IsFloating(input.Type.ID())])
		}
		return settings{"model": path, "features": features, "prefix": prefix, "device": "cpu"}
	}
	registry := pipeline.NewRegistry()
	require.NoError(t, registry.Add(file.SourceKind(), file.SinkKind(), operators.ScoreKind()))
	job := &pipeline.Job{Dir: dir, Nodes: []pipeline.Node{
		{Name: "in", Kind: "file_source", Settings: settings{"path": "in.jsonl", "on_error": "skip"}},
		{Name: "a", Kind: "score", From: []string{"in"}, Settings: score("x", "a_")},
		{Name: "b", Kind: "score", From: []string{"a"}, Settings: score("late", "b_")},
		{Name: "c", Kind: "score", From: []string{"b"}, Settings: score("a_prediction", "c_")},
		{Name: "out", Kind: "file_sink", From: []string{"c"}, Settings: settings{"path": "-", "columns": []string{"x", "late"}}},
	}}
	env := pipeline.Env{Stdout: &strings.Builder{}, Logger: slog.New(slog.DiscardHandler)}
	p, err := job.Plan(t.Context(), registry, env)
	require.NoError(t, err)
	require.NoError(t, p.Run(t.Context()))
	lines := strings.Fields(env.Stdout.(*strings.Builder).String())
	assert.Equal(t, []string{`{"x":null,"late":2}`, `{"x":3,"late":null}`}, lines[early:])

	job.Nodes[2].Settings = score("never", "b_")
	_, err = job.Plan(t.Context(), registry, env)
	assert.ErrorContains(t, err, `no column "never"`)
}
