package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/gpu"
	"github.com/windrowml/windrow/internal/conformance"
	"github.com/windrowml/windrow/internal/testenv"
)

func TestScoreGivesEachLibrarysOwnAnswers(t *testing.T) {
	last := "auto"
	if gpu.Built {
		last = "cuda" // auto would time the GPU for each model
	}
	conformance.Each(t, func(t *testing.T, c conformance.Case) {
		t.Parallel()
		for _, name := range testenv.Thinned(append([]string{last}, kernel.Available()...)) {
			var margins, predictions []float64
			var leaves []int32
			for line := range bytes.Lines(scoreCase(t, c, "--kernel", name)) {
				var row struct {
					Margin, Prediction json.RawMessage
					Leaves             []int32
				}
				require.NoError(t, json.Unmarshal(line, &row))
				margins = append(margins, outputs[float64](t, c, row.Margin)...)
				predictions = append(predictions, outputs[float64](t, c, row.Prediction)...)
				leaves = append(leaves, row.Leaves...)
			}
			c.RequireClose(t, name+" margin", c.Margins, margins)
			c.RequireClose(t, name+" prediction", c.Outputs, predictions)
			if c.Leaves != nil {
				require.Equal(t, c.Leaves, leaves, name)
			}
		}
	})
}

func TestScoreGivesEachLibrarysOwnContributions(t *testing.T) {
	conformance.Each(t, func(t *testing.T, c conformance.Case) {
		if c.Contributions == nil {
			return
		}
		t.Parallel()
		input, err := os.ReadFile(c.InputPath)
		require.NoError(t, err)
		explained := len(c.Contributions) / c.Ensemble.NumOutputs() / (len(c.Features) + 1)
		c.InputPath = filepath.Join(t.TempDir(), "first.jsonl")
		require.NoError(t, os.WriteFile(c.InputPath, slices.Concat(slices.Collect(bytes.Lines(input))[:explained]...), 0o600))

		var contributions []float64
		for line := range bytes.Lines(scoreCase(t, c, "--device", "cpu", "--emit", "contributions")) {
			var row struct{ Contributions json.RawMessage }
			require.NoError(t, json.Unmarshal(line, &row))
			contributions = append(contributions, slices.Concat(outputs[[]float64](t, c, row.Contributions)...)...)
		}
		c.RequireClose(t, "contribution", c.Contributions, contributions)
	})
}

// scoreCase returns the lines of a case's margins, predictions and any leaves, and of what the flags add.
func scoreCase(t *testing.T, c conformance.Case, flags ...string) []byte {
	args := []string{"score", c.InputPath, "--model", c.ModelPath, "--emit", "margin,prediction"}
	if !c.Ensemble.IsLinear() {
		args = append(args, "--emit", "leaves")
	}
	var out bytes.Buffer
	cmd := newRootCommand() // hundreds of processes would be slow
	cmd.SetArgs(slices.Concat(args, flags, loaderFlags(t, c.Options)))
	cmd.SetOut(&out)
	cmd.SetErr(t.Output())
	require.NoError(t, cmd.ExecuteContext(t.Context()), flags)
	return out.Bytes()
}

// outputs reads one value if the model has one output, and a list of them otherwise.
func outputs[T any](t *testing.T, c conformance.Case, value json.RawMessage) []T {
	if c.Ensemble.NumOutputs() == 1 {
		value = json.RawMessage("[" + string(value) + "]")
	}
	var values []T
	require.NoError(t, json.Unmarshal(value, &values))
	return values
}

func loaderFlags(t *testing.T, options format.Options) []string {
	var flags []string
	if options.Rounds == format.AllRounds {
		flags = append(flags, "--rounds", "all")
	} else if options.Rounds > 0 {
		flags = append(flags, "--rounds", strconv.Itoa(options.Rounds))
	}
	if len(options.CategoryColumns) > 0 {
		flags = append(flags, "--category-columns", strings.Join(options.CategoryColumns, ","))
	}
	if len(options.Categories) > 0 {
		text, err := json.Marshal(options.Categories)
		require.NoError(t, err)
		path := filepath.Join(t.TempDir(), "categories.json")
		require.NoError(t, os.WriteFile(path, text, 0o600))
		flags = append(flags, "--categories", path)
	}
	return flags
}

func TestScoreRefusesBadModelsByName(t *testing.T) {
	descriptions, err := filepath.Glob(filepath.Join(testenv.Shared(t, "conformance", "models"), "*-refuse-*", "case.json"))
	require.NoError(t, err)
	require.NotEmpty(t, descriptions)
	for _, path := range descriptions {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		var description struct{ Library, Model, Refuse string }
		require.NoError(t, json.Unmarshal(text, &description))
		var stdout, stderr strings.Builder
		cmd := exec.Command("windrow", "score", "--model", description.Model, "input.jsonl")
		cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Dir(path), &stdout, &stderr // so that the folder's name is not in the error
		require.Error(t, cmd.Run(), path)
		require.Equal(t, exitUsage, cmd.ProcessState.ExitCode(), path)
		require.Empty(t, stdout.String(), path)
		require.Contains(t, strings.ToLower(stderr.String()), strings.ToLower(description.Refuse), path)
	}
}
