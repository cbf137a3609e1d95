package model_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/model"
)

var everything = model.Options{Outputs: []model.Output{model.Label, model.Leaves, model.Margin, model.Prediction}}

func TestOutputsHaveThePlannedTypes(t *testing.T) {
	for want, base := range map[string][]float64{
		"[[0 1] [[1] [2]] [0 1] [0 1]]":                           {-1},
		"[[1 0] [[1] [2]] [[1 2 2] [2 2 2]] [[1 1 1] [1 1 1]]]":   {0, 2, 2},
		"[[2 2] [[1] [2]] [[1 -1 3] [2 -1 3]] [[1 0 1] [1 0 1]]]": {0, -1, 3},
	} {
		spec := boost.Spec{Info: boost.Info{Classifier: true}, Base: base, Link: boost.Link{Kind: boost.Hinge}}
		m := stumps(t, spec, boost.Feature{Name: "x"})
		rows := one(t, column(t, float64Type, "[0, 1]"))
		binding, err := m.Bind(rows.Schema(), everything)
		require.NoError(t, err)
		p := binding.NewPredictor(&spy{Ensemble: m.Ensemble()}, checked(t))
		results := run(t, p, rows)
		run(t, p, released(t, rows.NewSlice(1, 2))) // must leave the first results alone
		run(t, p, released(t, rows.NewSlice(0, 0)))
		require.Equal(t, want, fmt.Sprint(results))
		for i, field := range binding.Fields() {
			require.Equal(t, string(everything.Outputs[i]), field.Name)
			require.True(t, arrow.TypeEqual(field.Type, results[i].DataType()), field.Name)
		}
	}
}

func TestValueIsRoundedToFloat32First(t *testing.T) {
	m := stumps(t, boost.Spec{Inputs: boost.Float32}, boost.Feature{Name: "x"})
	values := fmt.Sprint(math.Nextafter32(0.671, 0), ", 0.671, ", math.Nextafter32(0.671, 1))
	require.Equal(t, "[1 2 2]", predict(t, m, model.Options{}, one(t, column(t, float64Type, "["+values+"]")))[0].String())
	require.Equal(t, "[1 2 2 2]", predict(t, m, model.Options{}, one(t, column(t, float64Type, "["+values+", null]")))[0].String())
}

func TestTinyProbabilityIsNotZero(t *testing.T) {
	spec := boost.Spec{Base: []float64{-18.31}, Link: boost.Link{Kind: boost.Sigmoid}, Sums: boost.Float32}
	got := predict(t, stumps(t, spec, boost.Feature{Name: "x"}), model.Options{}, one(t, column(t, float64Type, "[0]")))
	require.InEpsilon(t, 3.0364e-8, got[0].(*array.Float64).Value(0), 1e-3)
}

func TestPredictRefusesAnotherSchema(t *testing.T) {
	numbers := column(t, float64Type, "[1]")
	bound := record(t, []string{"id", "x"}, numbers, numbers)
	p, _ := newPredictor(t, stumps(t, boost.Spec{}, boost.Feature{Name: "x"}), model.Options{}, bound.Schema())
	for _, rows := range []arrow.Record{
		one(t, numbers),
		record(t, []string{"x", "id"}, numbers, numbers),
		record(t, []string{"id", "x"}, numbers, column(t, stringType, `["1"]`)),
	} {
		_, err := p.Predict(rows)
		require.ErrorContains(t, err, `lacks column "x" of type float64 in place 2`)
	}
}

func TestScorerErrorReachesTheCaller(t *testing.T) {
	rows := one(t, column(t, float64Type, "[1]"))
	p, scorer := newPredictor(t, stumps(t, boost.Spec{}, boost.Feature{Name: "x"}), model.Options{}, rows.Schema())
	scorer.err = errors.New("device lost")
	_, err := p.Predict(rows)
	require.ErrorIs(t, err, scorer.err)
}

// mixedRows returns a predictor and rows with a column for each way of converting one.
func mixedRows(t testing.TB, rows int) (*model.Predictor, arrow.Record) {
	repeat := func(pair string) string { return "[" + strings.Repeat(pair+",", rows/2-1) + pair + "]" }
	words, numbers := []string{"A", "B"}, []string{"10", "2.5"}
	m := stumps(t, boost.Spec{Info: boost.Info{Classifier: true}},
		boost.Feature{}, boost.Feature{}, boost.Feature{Categories: words}, boost.Feature{Categories: words},
		boost.Feature{Categories: numbers}, boost.Feature{Categories: numbers})
	batch := record(t, []string{"f0", "f1", "f2", "f3", "f4", "f5"},
		column(t, arrow.PrimitiveTypes.Int64, repeat("1, null")),
		column(t, arrow.FixedWidthTypes.Boolean, repeat("true, false")),
		column(t, stringType, repeat(`"A", "unseen"`)),
		dictionary(t, column(t, stringType, `["B", "A"]`), repeat("0, 1")),
		column(t, float64Type, repeat("10, 2.5")),
		column(t, stringType, repeat(`"10.0", "unseen"`)))
	binding, err := m.Bind(batch.Schema(), everything)
	require.NoError(t, err)
	return binding.NewPredictor(&spy{Ensemble: m.Ensemble()}, nil), batch
}

func predictAndRelease(t testing.TB, p *model.Predictor, rows arrow.Record) {
	results, err := p.Predict(rows)
	require.NoError(t, err)
	for _, result := range results {
		result.Release()
	}
}

func TestNothingIsAllocatedPerRow(t *testing.T) {
	allocations := func(rows int) int {
		p, batch := mixedRows(t, rows)
		return testenv.Allocations(func() { predictAndRelease(t, p, batch) })
	}
	require.Equal(t, allocations(2), allocations(2000))
}

func BenchmarkPredictMixedColumns(b *testing.B) {
	const rows = 4096
	p, batch := mixedRows(b, rows)
	b.ReportAllocs()
	for b.Loop() {
		predictAndRelease(b, p, batch)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
}
