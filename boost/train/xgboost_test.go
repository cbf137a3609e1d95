package train_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/internal/trees/bins"
	"github.com/windrowml/windrow/internal/trees/team"
)

// fixtures is what testdata/xgboost_trees.py writes.
type fixtures struct {
	Columns     [][]*float32
	Categorical []int
	Labels      map[string][]float64
	Weights     []float64
	Cases       []struct {
		Name, Label, Model string
		Weighted           bool
		Settings           map[string]string
	}
	Sketches []struct {
		Rows, Distinct, Bins int
		Weighted             bool
		Cuts                 []float32
	}
}

func readFixtures(t *testing.T) (f fixtures) {
	packed, err := os.ReadFile("testdata/xgboost.json.gz")
	require.NoError(t, err)
	text, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	require.NoError(t, json.NewDecoder(text).Decode(&f))
	require.NotEmpty(t, f.Cases)
	require.NotEmpty(t, f.Sketches)
	return f
}

func (f fixtures) rows(label string, weighted bool) boost.Dataset {
	columns := make([][]float32, len(f.Columns))
	for i, column := range f.Columns {
		for _, x := range column {
			if x == nil {
				x = &nan
			}
			columns[i] = append(columns[i], *x)
		}
	}
	data := table(f.Labels[label], columns...)
	if data.Categorical = f.Categorical; weighted {
		data.Weights = f.Weights
	}
	return data
}

func TestCutsAreXGBoosts(t *testing.T) {
	for _, c := range readFixtures(t).Sketches {
		values, weights := make([]float32, c.Rows), make([]float64, c.Rows)
		for row := range values {
			mixed := int(uint32(uint64(row)*uint64(row)*2654435761) >> 8)
			values[row], weights[row] = float32(mixed%c.Distinct-c.Distinct/3)/8, float64(row%5)/4
		}
		data := table(weights, values)
		if c.Weighted {
			data.Weights = weights
		}
		m, err := bins.New(t.Context(), team.New(1), &data, c.Bins)
		require.NoError(t, err)
		assert.Equal(t, c.Cuts, m.Features[0].Cuts, "%d rows, %d values, %d bins", c.Rows, c.Distinct, c.Bins)
	}
}

func TestSmallCasesYieldXGBoostsTrees(t *testing.T) {
	f := readFixtures(t)
	for _, c := range f.Cases {
		t.Run(c.Name, func(t *testing.T) {
			config, options := train.DefaultConfig(), train.Options{}
			for key, value := range c.Settings {
				if slices.Contains(loss.Keys(), key) {
					require.NoError(t, options.Loss.Set(key, value))
				} else {
					require.NoError(t, config.Set(key, value))
				}
			}
			want, err := format.Parse([]byte(c.Model), format.Options{})
			require.NoError(t, err)
			got, err := train.Fit(t.Context(), config, f.rows(c.Label, c.Weighted), options)
			require.NoError(t, err)
			requireSameTrees(t, want.Spec(), got.Ensemble.Spec())
		})
	}
}

// requireSameTrees wants equal splits, and leaves and covers that differ only by rounding.
func requireSameTrees(t *testing.T, want, got boost.Spec) {
	near := func(want, got float64, place string) {
		require.InDelta(t, want, got, 1e-5*math.Abs(want)+1e-6, place)
	}
	for i, base := range want.Base {
		near(base, got.Base[i], "base")
	}
	require.Len(t, got.Trees, len(want.Trees))
	for i, tree := range want.Trees {
		require.Equal(t, tree.Output, got.Trees[i].Output)
		for k, w := range tree.Nodes {
			g, place := got.Trees[i].Nodes[k], fmt.Sprintf("tree %d, node %d", i, k)
			if len(w.Values) > 0 && len(g.Values) > 0 {
				near(w.Values[0], g.Values[0], place)
				g.Values = w.Values
			}
			near(w.Cover, g.Cover, place)
			g.Cover = w.Cover
			require.Equal(t, w, g, place)
		}
	}
}
