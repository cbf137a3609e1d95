package benthos

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/plugins/internal/reference"
)

func manualConfigs(t *testing.T) (configs []string) {
	for _, block := range testenv.Blocks(t, "docs/plugins.md") {
		if block.Is("yaml") {
			configs = append(configs, block.Text)
		}
	}
	require.NotEmpty(t, configs)
	return configs
}

func readLines(t *testing.T, path string) []string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func TestTheManualsPipelineSetsABadMessageAside(t *testing.T) {
	const bad = `{"id":-1,"amount":"much"}`
	good, model := readLines(t, example(t, "payments.jsonl")), example(t, "models/fraud.json")
	want := reference.Job(t, operators.ScoreKind(), map[string]any{"model": model, "emit": []string{"prediction", "label"}, "keep": []string{}}, good)
	for i, results := range want {
		want[i] = strings.TrimSuffix(good[i], "}") + "," + results[1:]
	}
	config := strings.NewReplacer("examples/payments", "payments", "examples/models/fraud.json", filepath.ToSlash(model),
		"stdout: {}", "file: {path: scored.jsonl}").Replace(manualConfigs(t)[0])
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("payments.jsonl", []byte(strings.Join(slices.Insert(good, 50, bad), "\n")), 0o600))

	builder := environment(t).NewStreamBuilder()
	require.NoError(t, builder.SetYAML(config+"http: {enabled: false}\nlogger: {level: none}\n"))
	built, err := builder.Build()
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	require.NoError(t, built.Run(ctx))
	assert.ElementsMatch(t, want, readLines(t, "scored.jsonl"))
	assert.Equal(t, []string{bad}, readLines(t, "rejected.jsonl"))
}
