package pipeline_test

import (
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/pipeline"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

const transcripts = "testdata/plans.txtar"

func testEnv(name string) (string, bool) {
	value, ok := map[string]string{"EMPTY": "", "THREE": "3", "TRICK": "a, b]\nx: {y: ${THREE}} # z"}[name]
	return value, ok
}

// lint returns the printed plan, or the problems.
func lint(t testing.TB, text string) string {
	w := newWorld(t)
	job, err := pipeline.ParseJob("job.yaml", []byte(text), testEnv)
	if err == nil {
		job.Workers = max(job.Workers, 1)
		var plan *pipeline.Plan
		if plan, err = job.Plan(context.Background(), w.registry(), w.env()); err == nil {
			return plan.String()
		}
	}
	var jobErr *pipeline.JobError
	require.ErrorAs(t, err, &jobErr)
	require.NotEmpty(t, jobErr.Problems)
	return err.Error() + "\n"
}

// Each file of the archive is a job, a line of "=====", and what planning says to it.
func TestTranscripts(t *testing.T) {
	archive, err := txtar.ParseFile(transcripts)
	require.NoError(t, err)
	for i, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) {
			job, want, _ := strings.Cut(string(file.Data), "=====\n")
			got := lint(t, job)
			if *update {
				archive.Files[i].Data, want = []byte(job+"=====\n"+got), got
			}
			assert.Equal(t, want, got)
			assert.Equal(t, want, lint(t, "\uFEFF"+strings.ReplaceAll(job, "\n", "\r\n")), "with a BOM and CRLF")
			wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\uFEFF"+job)))
			assert.Equal(t, want, lint(t, string(wide)), "in UTF-16")
		})
	}
	if *update {
		require.NoError(t, os.WriteFile(transcripts, txtar.Format(archive), 0o644))
	}
}

func FuzzJob(f *testing.F) {
	archive, err := txtar.ParseFile(transcripts)
	require.NoError(f, err)
	for _, file := range archive.Files {
		job, _, _ := strings.Cut(string(file.Data), "=====\n")
		f.Add(job)
	}
	f.Fuzz(func(t *testing.T, text string) {
		assert.Equal(t, lint(t, text), lint(t, text))
	})
}

func TestLimits(t *testing.T) {
	repeat := func(n int, format string) string {
		var b strings.Builder
		for i := range n {
			fmt.Fprintf(&b, format, i, i+1)
		}
		return b.String()
	}
	const source = "nodes:\n  n0: {topic: {}}\n"
	for _, c := range []struct{ name, job, want string }{
		{"size", strings.Repeat("#", 1<<20+1), "larger than 1 MiB"},
		{"tokens", "a: [" + strings.Repeat("1,", 60_000) + "]", "more than 100000 YAML tokens"},
		{"keys", repeat(10_001, "k%d: %d\n"), "more than 10000 keys"},
		{"key length", strings.Repeat("k", 300) + ": 1", "a key longer than 256 bytes"},
		{"brackets", strings.Repeat("[", 40_000), "nested more than 16 levels"},
		{"dashes", strings.Repeat("- ", 40_000), "nested more than 16 levels"},
		{"nested aliases", "a0: &a0 x\n" + repeat(100, "a%[2]d: &a%[2]d [*a%[1]d]\n"), "nested more than 16 levels"},
		{"alias bomb", "a0: &a0 x\n" + repeat(12, "a%[2]d: &a%[2]d ["+strings.Repeat("*a%[1]d, ", 9)+"]\n"), "too large once aliases"},
		{"merge bomb", "a: &a\n" + repeat(3000, "  k%d: %d\n") + repeat(2000, "m%d: {<<: *a, b: %d}\n"), "too large once aliases"},
		{"nested defaults", "a: " + strings.Repeat("${A:-", 50_000) + strings.Repeat("}", 50_000), "a variable is written"},
		{"nodes", source + repeat(1000, "  n%[2]d: {from: n%[1]d, copy: {}}\n"), "more than 1000 nodes"},
		{"routes", source + repeat(40, "  m%[1]d: {from: n%[1]d, copy: {}}\n  n%[2]d: {from: [n%[1]d, m%[1]d], copy: {}}\n"), "more than 1024 routes"},
		{"problems", repeat(500, "k%d: %d\n"), "stopped after 50 problems"},
		{"encoding", "a: 1\nb: caf\xe9\n", "job.yaml:2: not UTF-8"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := lint(t, c.job)
			assert.Contains(t, got, c.want)
			assert.LessOrEqual(t, strings.Count(got, "\n"), 51)
		})
	}

	wide := "nodes:\n  in:\n    topic:\n      schema:\n" + repeat(3000, "        c%[1]d_%[2]d: float32\n") + "  out: {from: in, store: {}}\n"
	assert.Contains(t, lint(t, wide), "c2998_2999: float32, c2999_3000: float32}")
}

func TestSettingsReadAlikeFromGoAndYAML(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "job.yaml")
	require.NoError(t, os.WriteFile(path, []byte(`
nodes:
  in: {topic: {}}
  out:
    from: in
    settings: {topic: 007, start: LATEST, retries: "${THREE}", rate: .5, wait: 1m30s, bytes: 1.5 KiB, sync: yes,
      headers: {z: no, a: 1.10}, model: models/m.json}
`), 0o644))
	fromYAML, err := pipeline.LoadJob(path, testEnv)
	require.NoError(t, err)
	fromGo := &pipeline.Job{Dir: dir, Nodes: []pipeline.Node{
		{Name: "in", Kind: "topic"},
		{Name: "out", Kind: "settings", From: []string{"in"}, Settings: map[string]any{
			"topic": "007", "start": "latest", "retries": uint8(3), "rate": float32(0.5), "wait": 90 * time.Second, "bytes": 1536,
			"sync": true, "headers": pipeline.Map{{Key: "z", Value: "no"}, {Key: "a", Value: "1.10"}}, "model": "models/m.json",
			"login": nil,
		}},
	}}

	for _, job := range []*pipeline.Job{fromYAML, fromGo} {
		var cfg *pipeline.Config
		registry := pipeline.NewRegistry()
		require.NoError(t, registry.Add(newWorld(t).sourceKind(), settingsKind(func(c *pipeline.Config) { cfg = c })))
		plan, err := job.Plan(t.Context(), registry, pipeline.Env{})
		require.NoError(t, err)
		assert.Same(t, messageSchema, plan.Schema("out"))
		assert.Nil(t, plan.Schema("nowhere"))

		keys, values := cfg.StringMap("headers")
		assert.Equal(t, []any{
			"007", "latest", []string{"a:1", "b:2"}, false, 3, 0.5, 90 * time.Second, 1536, true,
			[]string{"z", "a"}, []string{"no", "1.10"}, filepath.Join(dir, "models", "m.json"), false, "main",
		}, []any{
			cfg.String("topic"), cfg.String("start"), cfg.Strings("brokers"), cfg.IsSet("brokers"), cfg.Int("retries"),
			cfg.Float("rate"), cfg.Duration("wait"), cfg.Int("bytes"), cfg.Bool("sync"),
			keys, values, cfg.String("model"), cfg.IsSet("login"), cfg.Object("login").String("realm"),
		})
		assert.PanicsWithValue(t, `pipeline: setting "topc" is not declared`, func() { cfg.String("topc") })
		assert.PanicsWithValue(t, `pipeline: setting "topic" is declared as string and read as integer`, func() { cfg.Int("topic") })
	}
}

func TestProblemsOfAJobWrittenInGo(t *testing.T) {
	job := pipeline.Job{Workers: -1, Nodes: []pipeline.Node{
		{Name: "in", Kind: "topic", Settings: map[string]any{"batch": struct{}{}}},
		{Name: "in", Kind: "store"},
		{Name: "out"},
	}}
	_, err := job.Plan(t.Context(), newWorld(t).registry(), pipeline.Env{})
	assert.EqualError(t, err, `workers: must be at least 0, not "-1"
node "in": batch: must be a whole number
node "out": unknown kind ""; the kinds are copy, count, deal, settings, store, topic
node "in": a node needs a name of its own`)
}

func TestDefaultWorkers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(16))
	const job = "%s\nnodes: {in: {topic: {resumes: %t}}, out: {from: in, store: {}}}"
	w := newWorld(t)
	assert.Contains(t, w.plan(job, "", false).String(), "workers: 16\n")
	assert.Contains(t, w.plan(job, "", true).String(), "workers: 4\n")
	assert.Contains(t, w.plan(job, "workers: 32", true).String(), "workers: 32\n")
}

func TestMissingJobFile(t *testing.T) {
	_, err := pipeline.LoadJob("absent.yaml", nil)
	var jobErr *pipeline.JobError
	require.ErrorAs(t, err, &jobErr)
	assert.ErrorIs(t, err, fs.ErrNotExist)
	assert.Equal(t, 1, strings.Count(err.Error(), "absent.yaml"))
}

func TestOneFileByAnotherName(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("in.csv", nil, 0o644))
	require.NoError(t, os.Link("in.csv", "hard.csv"))
	require.NoError(t, os.Symlink("in.csv", "soft.csv"))
	require.NoError(t, os.Symlink("new.csv", "dangling.csv"))
	require.NoError(t, os.Symlink(".", "here"))
	const job = "nodes: {in: {topic: {path: in.csv}}, a: {from: in, store: {path: '%s'}}, b: {from: in, store: {path: '%s'}}}"
	for _, alias := range []string{"hard.csv", "soft.csv", "here/in.csv"} {
		assert.Contains(t, lint(t, fmt.Sprintf(job, "new.csv", alias)), `which node "in" reads`)
	}
	for _, alias := range []string{"dangling.csv", "here/new.csv"} {
		assert.Contains(t, lint(t, fmt.Sprintf(job, "new.csv", alias)), `node "a" already writes`)
	}
	assert.Contains(t, lint(t, fmt.Sprintf(job, os.DevNull, os.DevNull)), "b: store <- in")

	redirected, err := os.OpenFile("in.csv", os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(t, err)
	defer redirected.Close()
	parsed, err := pipeline.ParseJob("job.yaml", fmt.Appendf(nil, job, "new.csv", "-"), nil)
	require.NoError(t, err)
	_, err = parsed.Plan(t.Context(), newWorld(t).registry(), pipeline.Env{Stdout: redirected})
	assert.ErrorContains(t, err, `would overwrite standard output, which node "in" reads`)
}

func TestRegistryChecksDeclarations(t *testing.T) {
	field := func(f pipeline.Field) func(*pipeline.Kind) {
		return func(k *pipeline.Kind) { k.Fields = append(k.Fields, f) }
	}
	for want, spoil := range map[string]func(*pipeline.Kind){
		"already registered":        func(k *pipeline.Kind) { k.Name = "store" },
		"needs another name":        func(k *pipeline.Kind) { k.Name = "from" },
		"needs exactly one of":      func(k *pipeline.Kind) { k.PlanSink = nil },
		"shows a store":             func(k *pipeline.Kind) { k.Examples = []string{"store: {}"} },
		`unknown setting "retrys"`:  func(k *pipeline.Kind) { k.Examples = []string{"settings: {topic: t, retrys: 1}"} },
		"needs a name of its own":   field(pipeline.Field{Name: "topic", Type: pipeline.TypeInt}),
		"unknown type":              field(pipeline.Field{Name: "n"}),
		"default of n: must be":     field(pipeline.Field{Name: "n", Type: pipeline.TypeDuration, Default: 5}),
		"required and has a defaul": field(pipeline.Field{Name: "n", Type: pipeline.TypeInt, Default: 5, Required: true}),
		"a bound must be":           field(pipeline.Field{Name: "n", Type: pipeline.TypeInt, Min: "few"}),
		"sizes have bounds":         field(pipeline.Field{Name: "n", Type: pipeline.TypeString, Min: 1}),
		"only strings have choices": field(pipeline.Field{Name: "n", Type: pipeline.TypeInt, Choices: []string{"1"}}),
	} {
		registry, kind := pipeline.NewRegistry(), settingsKind(nil)
		spoil(&kind)
		assert.ErrorContains(t, registry.Add(newWorld(t).sinkKind(), kind), want)
	}
}

func TestReference(t *testing.T) {
	const golden = "testdata/reference.md"
	var got strings.Builder
	require.NoError(t, newWorld(t).registry().WriteReference(&got))
	if *update {
		require.NoError(t, os.WriteFile(golden, []byte(got.String()), 0o644))
	}
	want, err := os.ReadFile(golden)
	require.NoError(t, err)
	assert.Equal(t, string(want), got.String())
}
