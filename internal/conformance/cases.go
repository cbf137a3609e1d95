// Package conformance holds kernels and loaders to the answers of the libraries that trained the
// models. It is for tests only.
//
// A case is a folder of case.json, a model file, input.jsonl and expected.jsonl. [Fixtures] are in
// the repository, written by testdata/generate.py. [Cases] are in the shared corpus, which may be
// absent. The inputs are turned into codes here, not by package model, so that each checks the other.
package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/internal/testenv"
)

// Case is a model, rows to score, and the training library's answers.
type Case struct {
	Name                 string
	ModelPath, InputPath string
	// Options are needed to load the model. They are zero in every shared case.
	Options format.Options
	// Features has the input key of each feature.
	Features []string
	Ensemble *boost.Ensemble
	// Batch is the input, in float64, with category names turned into codes or hashes.
	Batch boost.Batch
	// Margins, Outputs and Leaves run row after row. Leaves is nil if the library gives none.
	Margins, Outputs []float64
	Leaves           []int32
	// Contributions covers the first rows, output by output, or is nil.
	Contributions []float64
	// Labels has the library's choice for each row, as text, or is nil.
	Labels     []string
	Rtol, Atol float64
}

// Cases returns the cases of the shared corpus that can be scored, and checks
// that the others are refused. It skips the test if the corpus is absent.
func Cases(t testing.TB) []Case {
	t.Helper()
	return readCases(t, testenv.Shared(t, "conformance", "models"))
}

// Fixtures is like [Cases], for the repository's own cases.
func Fixtures(t testing.TB) []Case {
	t.Helper()
	return readCases(t, testenv.Root(t, "testdata", "models"))
}

// description is the content of case.json.
type description struct {
	Library, Model, Refuse string
	Features               []string
	Rtol, Atol             float64
	Rounds                 int
	Categories             map[string][]string
	CategoryColumns        []string `json:"category_columns"`
}

func readCases(t testing.TB, root string) []Case {
	t.Helper()
	folders, err := os.ReadDir(root)
	require.NoError(t, err)
	var cases []Case
	for _, folder := range folders {
		if !folder.IsDir() {
			continue
		}
		dir := filepath.Join(root, folder.Name())
		d := readValues[description](t, filepath.Join(dir, "case.json"))[0]
		c := Case{
			Name: folder.Name(), ModelPath: filepath.Join(dir, d.Model), InputPath: filepath.Join(dir, "input.jsonl"),
			Options:  format.Options{Rounds: d.Rounds, Categories: d.Categories, CategoryColumns: d.CategoryColumns},
			Features: d.Features, Rtol: d.Rtol, Atol: d.Atol,
		}
		// Not Load: its errors hold the path, which may hold the word that is looked for.
		data, err := os.ReadFile(c.ModelPath)
		require.NoError(t, err)
		c.Ensemble, err = format.Parse(data, c.Options)
		if word := d.Refuse; word != "" {
			require.Error(t, err, c.Name)
			require.Contains(t, strings.ToLower(err.Error()), strings.ToLower(word), c.Name)
			continue
		}
		require.NoError(t, err, c.Name)
		c.readInput(t)
		c.readExpected(t, filepath.Join(dir, "expected.jsonl"))
		cases = append(cases, c)
	}
	require.NotEmpty(t, cases, root)
	return cases
}

// readValues reads a file of one or more JSON values.
func readValues[T any](t testing.TB, path string) []T {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var values []T
	for decoder.More() {
		var value T
		require.NoError(t, decoder.Decode(&value), path)
		values = append(values, value)
	}
	require.NotEmpty(t, values, path)
	return values
}

func (c *Case) readInput(t testing.TB) {
	t.Helper()
	require.Len(t, c.Features, c.Ensemble.NumFeatures(), c.Name)
	rows := readValues[map[string]any](t, c.InputPath)
	c.Batch.Rows = len(rows)
	for i, key := range c.Features {
		names, hashed := c.Ensemble.Feature(i).Categories, c.Ensemble.Feature(i).Hashed
		values := slices.Repeat([]float64{math.NaN()}, len(rows))
		for r, row := range rows {
			value := row[key]
			if value == nil {
				continue
			}
			if hashed {
				if flag, ok := value.(bool); ok {
					value = map[bool]string{false: "0", true: "1"}[flag]
				}
				values[r] = boost.HashCategory(fmt.Append(nil, value))
				continue
			}
			if len(names) > 0 {
				if code := slices.Index(names, fmt.Sprint(value)); code >= 0 {
					values[r] = float64(code)
				}
				continue
			}
			var err error
			values[r], err = strconv.ParseFloat(fmt.Sprint(value), 64)
			require.NoError(t, err, "%s: row %d, feature %s", c.Name, r, key)
		}
		c.Batch.Columns = append(c.Batch.Columns, boost.Column{Float64: values})
	}
}

func (c *Case) readExpected(t testing.TB, path string) {
	t.Helper()
	type answer struct {
		Margin, Output []float64
		Leaves         []int32
		Contributions  [][]float64
		Label          any
	}
	for _, row := range readValues[answer](t, path) {
		c.Margins = append(c.Margins, row.Margin...)
		c.Outputs = append(c.Outputs, row.Output...)
		c.Leaves = append(c.Leaves, row.Leaves...)
		c.Contributions = append(c.Contributions, slices.Concat(row.Contributions...)...)
		if row.Label != nil {
			c.Labels = append(c.Labels, strings.TrimSuffix(fmt.Sprint(row.Label), ".0"))
		}
	}
}
