package model_test

import (
	"fmt"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/model"
)

// weighted is a linear model of a, b and c, whose contributions are plain to see.
func weighted(t *testing.T, classifier bool, base, weights []float64) (*model.Model, arrow.Record) {
	e, err := boost.New(boost.Spec{
		Info: boost.Info{Classifier: classifier}, Features: []boost.Feature{{Name: "a"}, {Name: "b"}, {Name: "c"}}, Base: base, Weights: weights,
	})
	require.NoError(t, err)
	return model.New(e), record(t, []string{"c", "b", "a"},
		column(t, float64Type, "[1, null, 0]"), column(t, float64Type, "[1, 1, 0]"), column(t, float64Type, "[1, 3, 0]"))
}

var explanations = []model.Output{model.Reasons, model.ReasonContributions, model.Contributions}

func TestReasonsAreTheLargestContributions(t *testing.T) {
	m, rows := weighted(t, false, []float64{5}, []float64{1, -3, 2})
	const contributions = "[[1 -3 2 5] [3 -3 0 5] [0 0 0 5]]"
	for direction, want := range map[model.Direction]string{
		"":         `[["b" "c"] ["a" "b"] []] [[-3 2] [3 -3] []]`,
		model.Up:   `[["c" "a"] ["a"] []] [[2 1] [3] []]`,
		model.Down: `[["b"] ["b"] []] [[-3] [-3] []]`,
	} {
		results := predict(t, m, model.Options{Outputs: explanations, Reasons: 2, Direction: direction}, rows)
		require.Equal(t, "["+want+" "+contributions+"]", fmt.Sprint(results))
	}
	_, err := m.Bind(rows.Schema(), model.Options{Direction: "sideways"})
	require.ErrorContains(t, err, "sideways")
}

func TestReasonsWithSeveralOutputs(t *testing.T) {
	const contributions = "[[[1 0 4 0] [0 2 0 0]] [[3 0 0 0] [0 2 0 0]] [[0 0 0 0] [0 0 0 0]]]"
	for classifier, want := range map[bool]string{
		true:  `[["c" "a"] ["a"] []] [[4 1] [3] []]`,
		false: `[["c" "b" "a"] ["a" "b"] []] [[2 1 0.5] [1.5 1] []]`,
	} {
		m, rows := weighted(t, classifier, []float64{0, 0}, []float64{1, 0, 0, 2, 4, 0})
		require.Equal(t, "["+want+" "+contributions+"]", fmt.Sprint(predict(t, m, model.Options{Outputs: explanations}, rows)))
	}
}

func TestOnlyChosenRowsAreExplained(t *testing.T) {
	m, rows := weighted(t, false, []float64{5}, []float64{1, -3, 2})
	p, _ := newPredictor(t, m, model.Options{Outputs: []model.Output{model.Reasons, model.Margin, model.Contributions}, Reasons: 1}, rows.Schema())
	for want, chosen := range map[string][]int32{
		`[[(null) ["a"] (null)] [5 5 5] [(null) [3 -3 0 5] (null)]]`: {1},
		`[[(null) (null) (null)] [5 5 5] [(null) (null) (null)]]`:    nil,
	} {
		results, err := p.PredictWhere(rows, func(soFar []arrow.Array) []int32 {
			require.Equal(t, "[<nil> [5 5 5] <nil>]", fmt.Sprint(soFar))
			return chosen
		})
		require.NoError(t, err)
		require.Equal(t, want, fmt.Sprint(results))
		for _, result := range results {
			result.Release()
		}
	}
	for _, chosen := range [][]int32{{1, 0}, {3}, {-1}} {
		_, err := p.PredictWhere(rows, func([]arrow.Array) []int32 { return chosen })
		require.ErrorContains(t, err, "must ascend")
	}
}
