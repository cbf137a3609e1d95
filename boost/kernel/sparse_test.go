package kernel_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/internal/randmodel"
	"github.com/windrowml/windrow/internal/testenv"
)

// One scorer meets batches of several sizes and layouts, so each meets the last one's leftovers.
func TestSparseRowsMatchTheWalk(t *testing.T) {
	for seed := range seeds(30) {
		r := randmodel.Source(seed)
		shape := randmodel.AnyShape(r)
		if shape.Trees = min(shape.Trees, 19); seed%3 == 0 {
			shape.Features, shape.Thresholds, shape.MaxLeaves = 7000, 2, 100
		}
		e := build(t, randmodel.Spec(r, shape))
		for _, name := range []string{"auto", "go"} {
			scorer := compile(t, name, e)
			for _, rows := range []int{0, 600, 1} {
				sparse, dense := randmodel.SparseRows(r, e, rows)
				for _, batch := range []boost.Batch{sparse, sparse, dense} {
					require.NoError(t, randmodel.Compare(scorer, e, batch), "seed %d, kernel %s", seed, name)
					batch.Rows /= 2
					require.NoError(t, randmodel.Compare(scorer, e, batch), "seed %d, kernel %s", seed, name)
				}
			}
		}
	}
}

func TestSparseRowsAllocateNothing(t *testing.T) {
	r := randmodel.Source(1)
	e := build(t, randmodel.Spec(r, randmodel.Shape{Trees: 9, Depth: 4, Features: 5000, Outputs: 1, Thresholds: 1}))
	batch, _ := randmodel.SparseRows(r, e, 300)
	require.NotEmpty(t, batch.Sparse)
	scorer, dst := compile(t, "auto", e), make([]float64, batch.Rows)
	require.Zero(t, testenv.Allocations(func() { require.NoError(t, scorer.Margins(dst, batch)) }))
}

func TestLinearModelHasOnlyTheGoKernel(t *testing.T) {
	e := build(t, boost.Spec{Features: make([]boost.Feature, 1), Base: []float64{0}, Weights: []float64{2}})
	require.Equal(t, "go", compile(t, "auto", e).Name())
	for _, name := range kernel.Available() {
		require.Equal(t, "go", compile(t, name, e).Name())
	}
}
