package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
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
		for _, name := range append(kernel.Available(), last) {
			args := []string{"score", "--model", c.ModelPath, "--emit", "margin,prediction,leaves", "--kernel", name, c.InputPath}
			if c.Ensemble.IsLinear() {
				args[4] = "margin,prediction"
			}
			var out bytes.Buffer
			cmd := newRootCommand() // hundreds of processes would be slow
			cmd.SetArgs(append(args, loaderFlags(t, c.Options)...))
			cmd.SetOut(&out)
			cmd.SetErr(t.Output())
			require.NoError(t, cmd.ExecuteContext(t.Context()), name)

			var margins, predictions []float64
			var leaves []int32
			for line := range bytes.Lines(out.Bytes()) {
				var row struct {
					Margin, Prediction json.RawMessage
					Leaves             []int32
				}
				require.NoError(t, json.Unmarshal(line, &row))
				margins = append(margins, outputs(t, c, row.Margin)...)
				predictions = append(predictions, outputs(t, c, row.Prediction)...)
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

// outputs reads a number if the model has one output, and a list otherwise.
func outputs(t *testing.T, c conformance.Case, value json.RawMessage) []float64 {
	if c.Ensemble.NumOutputs() == 1 {
		value = json.RawMessage("[" + string(value) + "]")
	}
	var numbers []float64
	require.NoError(t, json.Unmarshal(value, &numbers))
	return numbers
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
