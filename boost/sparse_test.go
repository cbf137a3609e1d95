package boost_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/randmodel"
)

// anyEnsemble is linear for one seed in four.
func anyEnsemble(t testing.TB, seed uint64) *boost.Ensemble {
	t.Helper()
	r := randmodel.Source(seed)
	shape := randmodel.AnySmallShape(r)
	spec := randmodel.Spec(r, shape)
	if seed%4 == 0 {
		spec.Trees = nil
		for range shape.Features * shape.Outputs {
			spec.Weights = append(spec.Weights, r.NormFloat64()*float64(r.IntN(3)))
		}
	}
	e, err := boost.New(spec)
	require.NoError(t, err)
	return e
}

func marginsOf(t testing.TB, e *boost.Ensemble, batch boost.Batch) []float64 {
	t.Helper()
	dst := make([]float64, batch.Rows*e.NumOutputs())
	require.NoError(t, e.Margins(dst, batch))
	return dst
}

func TestSparseRowsScoreAsDenseOnes(t *testing.T) {
	for seed := range uint64(60) {
		e := anyEnsemble(t, seed)
		sparse, dense := randmodel.SparseRows(randmodel.Source(seed), e, 40)
		require.Equal(t, bitsOf(marginsOf(t, e, dense)), bitsOf(marginsOf(t, e, sparse)), "seed %d", seed)
	}
}

func TestLinearMargins(t *testing.T) {
	e, err := boost.New(boost.Spec{Features: make([]boost.Feature, 3), Base: []float64{1, -1}, Weights: []float64{2, 3, 0, 0, 10, 100}})
	require.NoError(t, err)
	require.False(t, e.Uses(1))
	batch := boost.Batch{Rows: 3, Columns: []boost.Column{{Float64: []float64{1, nan, inf}}, {}, {Float32: []float32{0.5, 1, 0}}}}
	require.Equal(t, []float64{8, 52, 11, 99, 1, -1}, marginsOf(t, e, batch))
}

func TestBadWeightsAreRefused(t *testing.T) {
	spec := stump(boost.NodeSpec{})
	spec.Weights = []float64{1}
	_, err := boost.New(spec)
	require.ErrorContains(t, err, "both trees and linear weights")
	spec.Trees, spec.Weights = nil, []float64{1, 2}
	_, err = boost.New(spec)
	require.ErrorContains(t, err, "2 weights, not 1 features of 1")
	spec.Weights = []float64{nan}
	_, err = boost.New(spec)
	require.ErrorContains(t, err, "a weight of feature 0 is NaN")
}

func TestDatasetCheck(t *testing.T) {
	for want, damage := range map[string]func(*boost.Dataset){
		"there are no rows":                func(d *boost.Dataset) { d.Rows = 0 },
		"column 3 has 1 values":            func(d *boost.Dataset) { d.Columns[0].Float32 = []float32{1} },
		"lies outside the 4 features":      func(d *boost.Dataset) { d.Sparse[0].First = 2 },
		"it has 2 starts, but 2 rows need": func(d *boost.Dataset) { d.Sparse[0].Starts = []int32{0, 1} },
		"row 1 runs from 2 to 4":           func(d *boost.Dataset) { d.Sparse[0].Starts[2] = 4 },
		"row 0 has index 0, but":           func(d *boost.Dataset) { d.Sparse[0].Indexes[1] = 0 },
		"row 1 has index 3, but":           func(d *boost.Dataset) { d.Sparse[0].Indexes[2] = 3 },
		"1 features are described":         func(d *boost.Dataset) { d.Features = make([]boost.Feature, 1) },
		"categorical feature 4":            func(d *boost.Dataset) { d.Categorical = []int{4} },
		"1 labels for 2 rows":              func(d *boost.Dataset) { d.Labels = d.Labels[:1] },
		"row 2: the label is NaN":          func(d *boost.Dataset) { d.Labels[1] = nan },
		"1 weights for 2 rows":             func(d *boost.Dataset) { d.Weights = []float64{1} },
		"row 1: the weight is -1, but":     func(d *boost.Dataset) { d.Weights = []float64{-1, 2} },
		"the weights add up to 0":          func(d *boost.Dataset) { d.Weights = []float64{0, 0} },
	} {
		d := boost.Dataset{Labels: []float64{0, 1}, Batch: boost.Batch{
			Rows: 2, Columns: []boost.Column{{Float32: []float32{1, 2}}},
			Sparse: []boost.Sparse{{Width: 3, Starts: []int32{0, 2, 3}, Indexes: []int32{0, 2, 1}, Values: []float32{1, 2, 3}}},
		}}
		require.NoError(t, d.Check())
		damage(&d)
		require.ErrorContains(t, d.Check(), want)
	}
}

func TestSubsetKeepsEachRowsValues(t *testing.T) {
	for seed := range uint64(20) {
		e := anyEnsemble(t, seed)
		batch, _ := randmodel.SparseRows(randmodel.Source(seed), e, 4)
		all, n := marginsOf(t, e, batch), e.NumOutputs()
		d := boost.Dataset{Batch: batch, Labels: []float64{10, 11, 12, 13}}
		subset := d.Subset([]int32{3, 1, 1})
		require.Equal(t, []float64{13, 11, 11}, subset.Labels)
		require.Nil(t, subset.Weights)
		require.Equal(t, bitsOf(slices.Concat(all[3*n:], all[n:2*n], all[n:2*n])), bitsOf(marginsOf(t, e, subset.Batch)), "seed %d", seed)
	}
}
