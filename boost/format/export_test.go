package format_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/internal/conformance"
	"github.com/windrowml/windrow/internal/randmodel"
	"github.com/windrowml/windrow/internal/testenv"
)

type exportCase struct {
	ensemble *boost.Ensemble
	batch    boost.Batch
	file     []byte
}

// exportCases holds the fixtures that can be exported, and generated trees and linear models with every link.
func exportCases(t *testing.T) map[string]exportCase {
	cases := map[string]exportCase{}
	add := func(name string, e *boost.Ensemble, batch boost.Batch) {
		file, err := format.ExportXGBoost(e)
		if err != nil {
			require.Regexp(t, "link is (softplus|signed square|sorted|expectiles|mean and variance)|which XGBoost cannot do|isolation forest", err.Error(), name)
			return
		}
		cases[name] = exportCase{e, withinXGBoostsReach(e, batch), file}
	}
	for _, c := range conformance.Fixtures(t) {
		add(c.Name, c.Ensemble, c.Batch)
	}
	for seed := range uint64(16) {
		r := randmodel.Source(seed)
		link := []boost.LinkKind{boost.Identity, boost.Sigmoid, boost.Exp, boost.Softmax}[seed%4]
		shape := randmodel.Shape{Trees: int(seed / 4 * 2), Depth: 4, Features: 5, Outputs: 1, Thresholds: 9, Inputs: boost.Float32, Sums: boost.Float32}
		if link == boost.Softmax {
			shape.Outputs = 3
		}
		spec := randmodel.Spec(r, shape)
		spec.Link.Kind, spec.Base[0] = link, spec.Base[0]*10
		if seed/4 == 3 {
			spec.Trees, spec.Weights = nil, randmodel.NormalRows(r, 1, 5*shape.Outputs, boost.Float64).Columns[0].Float64
		}
		for i, name := range []string{"a[0]", "a(0)", "a(0)_2", "b<1", "é"} {
			spec.Features[i].Name = name
		}
		e, err := boost.New(spec)
		require.NoError(t, err)
		add(fmt.Sprint("generated", seed), e, randmodel.NormalRows(r, 5, 50, boost.Float64))
	}
	require.Greater(t, len(cases), 70)
	return cases
}

// withinXGBoostsReach rounds values to float32, and blanks those that a pandas frame or XGBoost cannot hold.
func withinXGBoostsReach(e *boost.Ensemble, batch boost.Batch) boost.Batch {
	for f, column := range batch.Columns {
		names := float64(len(e.Feature(f).Categories))
		for row, x := range column.Float64 {
			x = float64(float32(x))
			if math.Abs(x) >= math.MaxFloat32 || x > -1 && x < 0 && e.LowestCode() < 0 || names > 0 && (x < 0 || x >= names || x != math.Trunc(x)) {
				x = math.NaN()
			}
			column.Float64[row] = x
		}
	}
	return batch
}

func predictionsOf(t *testing.T, e *boost.Ensemble, batch boost.Batch) []float64 {
	dst := make([]float64, batch.Rows*e.NumOutputs())
	require.NoError(t, e.Margins(dst, batch))
	require.NoError(t, e.Predictions(dst, dst))
	return dst
}

func (c exportCase) requireAlike(t *testing.T, name string, got []float64) {
	want := predictionsOf(t, c.ensemble, c.batch)
	require.Len(t, got, len(want), name)
	for i := range want {
		require.InDelta(t, want[i], got[i], 1e-6+1e-5*math.Abs(want[i]), "%s, value %d", name, i)
	}
}

func TestExportedTreesLoadAgain(t *testing.T) {
	for name, c := range exportCases(t) {
		loaded, err := format.Parse(c.file, format.Options{})
		require.NoError(t, err, name)
		c.requireAlike(t, name, predictionsOf(t, loaded, c.batch))
		if name == "generated4" {
			var names []string
			for i := range loaded.NumFeatures() {
				names = append(names, loaded.Feature(i).Name)
			}
			require.Equal(t, "a(0) a(0)_2 a(0)_2_2 b_lt_1 é", strings.Join(names, " "))
		}
	}
}

func TestXGBoostScoresExportsAlike(t *testing.T) {
	python, dir, cases := testenv.Python(t, "xgboost", "pandas"), t.TempDir(), exportCases(t)
	for name, c := range cases {
		var columns [][]*float64
		var categories [][]string
		for f, column := range c.batch.Columns {
			values := make([]*float64, c.batch.Rows)
			for row, x := range column.Float64 {
				if !math.IsNaN(x) {
					values[row] = &x
				}
			}
			columns, categories = append(columns, values), append(categories, c.ensemble.Feature(f).Categories)
		}
		if !strings.Contains(string(c.file), `"cats"`) {
			categories = [][]string{}
		}
		rows, err := json.Marshal(map[string]any{"columns": columns, "categories": categories})
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name+".rows"), rows, 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name+".json"), c.file, 0o600))
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), python, "testdata/score_exports.py", dir)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	var got map[string][]float64
	require.NoError(t, json.Unmarshal(out, &got))
	for name, c := range cases {
		c.requireAlike(t, name, got[name])
	}
}
