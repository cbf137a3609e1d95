package model_test

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/randbundle"
	"github.com/windrowml/windrow/internal/randmodel"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/transform"
)

func newBundle(t testing.TB, parts model.Bundle) *model.Model {
	t.Helper()
	m, err := model.NewBundle(parts)
	require.NoError(t, err)
	return m
}

func apply(t *testing.T, fitted *transform.Transform, rows arrow.Record) *transform.Matrix {
	binding, err := fitted.Bind(rows.Schema(), nil)
	require.NoError(t, err)
	matrix, err := binding.NewApplier().Apply(rows)
	require.NoError(t, err)
	return matrix
}

// denseMargins is the plainest way from raw rows to margins.
func denseMargins(t *testing.T, parts model.Bundle, rows arrow.Record) (margins []float64) {
	matrix := apply(t, parts.Transform, rows)
	for row := range matrix.Rows {
		batch, scores := boost.Batch{Rows: 1}, make([]float64, parts.Ensemble.NumOutputs())
		for _, x := range matrix.AppendRow(nil, row) {
			if x == 0 && parts.Zeros == model.ZerosMissing {
				x = float32(nan)
			}
			batch.Columns = append(batch.Columns, boost.Column{Float32: []float32{x}})
		}
		require.NoError(t, parts.Ensemble.Margins(scores, batch))
		margins = append(margins, scores...)
	}
	return margins
}

func TestABundleScoresItsTransformsFeaturesAndKeepsThemSparse(t *testing.T) {
	for seed := range uint64(20) {
		r := randmodel.Source(seed)
		parts, rows := randbundle.Parts(t, r), randbundle.Record(t, randbundle.Rows(r, 40, false))
		p, scorer := newPredictor(t, newBundle(t, parts), model.Options{Outputs: []model.Output{model.Margin}}, rows.Schema())
		margins := run(t, p, rows)[0]
		if list, ok := margins.(*array.List); ok {
			margins = list.ListValues()
		}
		require.Equal(t, denseMargins(t, parts, rows), margins.(*array.Float64).Float64Values(), "seed %d", seed)
		require.GreaterOrEqual(t, scorer.sparse, 2, "seed %d", seed)
	}
}

func TestABundleAllocatesNothingPerRow(t *testing.T) {
	parts := randbundle.Parts(t, randmodel.Source(1))
	allocations := func(count int) int {
		rows := randbundle.Record(t, randbundle.Rows(randmodel.Source(1), count, false))
		binding, err := newBundle(t, parts).Bind(rows.Schema(), model.Options{})
		require.NoError(t, err)
		p := binding.NewPredictor(&spy{Ensemble: parts.Ensemble}, nil)
		return testenv.Allocations(func() { predictAndRelease(t, p, rows) })
	}
	require.Equal(t, allocations(10), allocations(500))
}

func rawLabels(list string) (classes []json.RawMessage) {
	_ = json.Unmarshal([]byte(list), &classes)
	return classes
}

func TestLabelsHaveTheTypeThatFitsThem(t *testing.T) {
	e := stumps(t, boost.Spec{Info: boost.Info{Classifier: true}, Base: []float64{-1.5}}, boost.Feature{Name: "x"}).Ensemble()
	for classes, want := range map[string]string{
		`["ok", "<fraud>"]`:          `utf8 ["ok" "<fraud>"]`,
		`["0", "1"]`:                 `utf8 ["0" "1"]`,
		`[false, true]`:              "bool [false true]",
		`[-1, 9007199254740993]`:     "int64 [-1 9007199254740993]",
		`[1, 2.5]`:                   "float64 [1 2.5]",
		`[null, 3]`:                  "int64 [(null) 3]",
		`[1, 18446744073709551615]`:  `utf8 ["1" "18446744073709551615"]`,
		`["ok", {"risk": ["<", 1]}]`: `utf8 ["ok" "{\"risk\":[\"<\",1]}"]`,
	} {
		m := reloaded(t, newBundle(t, model.Bundle{Ensemble: e, Labels: model.Labels{Classes: rawLabels(classes), Unseen: []byte(`"?"`)}}))
		got := predict(t, m, model.Options{Outputs: []model.Output{model.Label}}, one(t, column(t, float64Type, "[0, 1]")))[0]
		require.Equal(t, want, fmt.Sprint(got.DataType(), " ", got))
	}
}

func TestAThresholdIsForThePredictionAndNaNIsUnseen(t *testing.T) {
	e, err := boost.New(boost.Spec{Features: []boost.Feature{{Name: "x"}, {Name: "y"}}, Base: []float64{0}, Weights: []float64{2, -2}})
	require.NoError(t, err)
	rows := record(t, []string{"x", "y"}, column(t, float64Type, "[0.1, 0.25, 0.2500001, 1e308]"), column(t, float64Type, "[0, 0, 0, 1e308]"))
	for classes, want := range map[string]string{`["no", "yes"]`: `["no" "no" "yes" "<unseen_label>"]`, `[5, 6]`: "[5 5 6 (null)]"} {
		labels := model.Labels{Classes: rawLabels(classes), Unseen: []byte(`"<unseen_label>"`), Threshold: 0.5}
		got := predict(t, newBundle(t, model.Bundle{Ensemble: e, Labels: labels}), model.Options{Outputs: []model.Output{model.Label}}, rows)
		require.Equal(t, want, got[0].String())
	}
}

func fit(t testing.TB, recipe string, rows arrow.Record) *transform.Transform {
	parsed, err := transform.ParseRecipe([]byte(recipe))
	require.NoError(t, err)
	fitted, _, err := transform.Fit(t.Context(), parsed, rows, transform.FitOptions{})
	require.NoError(t, err)
	return fitted
}

func TestPartsThatDoNotFitAreRefused(t *testing.T) {
	fitted := fit(t, "columns: {x: number, y: ordinal}", record(t, []string{"x", "y"}, column(t, float64Type, "[1, 2]"), column(t, stringType, `["a", "b"]`)))
	of := func(features ...boost.Feature) *boost.Ensemble {
		return stumps(t, boost.Spec{}, features...).Ensemble()
	}
	three := stumps(t, boost.Spec{Info: boost.Info{Classifier: true}, Base: []float64{0, 0, 0}}, boost.Feature{}).Ensemble()
	x, y := boost.Feature{Name: "x"}, boost.Feature{Name: "y"}
	for want, parts := range map[string]model.Bundle{
		"needs an ensemble": {},
		`takes 1 feature, but the transform gives 2: 1 from "x" (number), 1 from "y" (ordinal)`: {Transform: fitted, Ensemble: of(x)},
		`takes "y" as feature 1, but the transform gives it as feature 2`:                       {Transform: fitted, Ensemble: of(y, x)},
		`other codes to the categories of "y"`:                                                  {Transform: fitted, Ensemble: of(x, boost.Feature{Name: "y", Categories: []string{"b", "a"}})},
		`other codes to the categories of "x"`:                                                  {Transform: fitted, Ensemble: of(boost.Feature{Name: "x", Categories: []string{"1", "2"}}, y)},
		"does not choose one class":                                                             {Ensemble: of(x), Labels: model.NewLabels("a", "b")},
		"3 classes, but was given 2 labels":                                                     {Ensemble: three, Labels: model.NewLabels("a", "b")},
		"class 1 is not a JSON value":                                                           {Ensemble: three, Labels: model.NewLabels(1, math.Inf(1), 3)},
		"a threshold needs a model with one output":                                             {Ensemble: three, Labels: model.Labels{Threshold: 0.5}},
		"zeros must be value or missing":                                                        {Ensemble: three, Zeros: "sparse"},
	} {
		_, err := model.NewBundle(parts)
		require.ErrorContains(t, err, want)
	}
	for _, names := range [][]string{nil, {"a", "b"}, {"0", "1"}} {
		newBundle(t, model.Bundle{Transform: fitted, Ensemble: of(x, boost.Feature{Name: "y", Categories: names})})
	}
}

func TestZerosAsMissingLeaveTheRecordAlone(t *testing.T) {
	rows := one(t, column(t, float64Type, "[0, 1]"))
	p, scorer := newPredictor(t, stumps(t, boost.Spec{}, boost.Feature{Name: "x"}), model.Options{Zeros: model.ZerosMissing}, rows.Schema())
	run(t, p, rows)
	scorer.requireSaw(t, nan, 1)
	require.Equal(t, "[0 1]", rows.Column(0).String())
}
