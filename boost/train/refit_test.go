package train_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/train"
)

func twoColumns(x, z []float32, labels []float64) boost.Dataset {
	return boost.Dataset{Batch: boost.Batch{Rows: len(x), Columns: []boost.Column{{Float32: x}, {Float32: z}}}, Labels: labels}
}

func TestRefitTakesANewtonStepForEachTreeInTurn(t *testing.T) {
	stump := boost.TreeSpec{Nodes: []boost.NodeSpec{{Left: 1, Right: 2}, {Values: []float64{-1}}, {Values: []float64{1}}}}
	from, err := boost.New(boost.Spec{Features: make([]boost.Feature, 2), Base: []float64{0}, Trees: []boost.TreeSpec{stump, stump}})
	require.NoError(t, err)
	config := train.DefaultConfig()
	config.LearningRate, config.Lambda = 0.5, 2
	e, err := train.Refit(t.Context(), config, twoColumns([]float32{1, 1}, []float32{0, 0}, []float64{9, 11}), train.Options{From: from})
	require.NoError(t, err)
	// The residuals add up to 16, and then to 12, over a hessian of 2 + 2. No row goes left.
	assert.Equal(t, []float64{-1, 3, -1, 2.5}, []float64{e.Tree(0).Value(1, 0), e.Tree(0).Value(2, 0), e.Tree(1).Value(1, 0), e.Tree(1).Value(2, 0)})
}

func TestRefitMovesTheLeafThatTheModelSendsARowTo(t *testing.T) {
	for name, c := range map[string]struct {
		spec  boost.Spec
		split boost.NodeSpec
		x     float64
	}{
		"as trained here":     {boost.Spec{Inputs: boost.Float32}, boost.NodeSpec{Threshold: 1}, 1 + 1e-12},
		"zero is missing":     {boost.Spec{Inputs: boost.Float32}, boost.NodeSpec{Threshold: 1, ZeroMissing: true}, 0},
		"compared in float64": {boost.Spec{Inputs: boost.Float64}, boost.NodeSpec{Threshold: 1}, 1 + 1e-12},
		"a truncated code": {
			boost.Spec{Inputs: boost.Float32, TruncateNegativeCodes: true}, boost.NodeSpec{Categorical: true, Categories: []int32{0}}, -0.5,
		},
	} {
		c.split.Left, c.split.Right = 1, 2
		c.spec.Features, c.spec.Base = make([]boost.Feature, 1), []float64{0}
		c.spec.Trees = []boost.TreeSpec{{Nodes: []boost.NodeSpec{c.split, {Values: []float64{0}}, {Values: []float64{0}}}}}
		from, err := boost.New(c.spec)
		require.NoError(t, err, name)
		config := train.DefaultConfig()
		config.LearningRate, config.Lambda = 1, 0
		data := boost.Dataset{Batch: boost.Batch{Rows: 2, Columns: []boost.Column{{Float64: []float64{c.x, c.x}}}}, Labels: []float64{9, 11}}
		e, err := train.Refit(t.Context(), config, data, train.Options{From: from})
		require.NoError(t, err, name)
		margins := make([]float64, 2)
		require.NoError(t, e.Margins(margins, data.Batch), name)
		assert.Equal(t, []float64{10, 10}, margins, name)
	}
}

func TestRefitIsMonotoneWhateverTheRowsAndTheModel(t *testing.T) {
	for seed := range uint64(20) {
		random, direction := rand.New(rand.NewPCG(seed, 0)), []string{"1", "-1"}[seed%2]
		draw := func() boost.Dataset {
			x, z, labels, phase := make([]float32, 200), make([]float32, 200), make([]float64, 200), 6*random.Float64()
			for i := range x {
				x[i], z[i] = random.Float32(), random.Float32()
				labels[i] = math.Sin(float64(9*x[i]*z[i]) + phase)
			}
			return twoColumns(x, z, labels)
		}
		config := train.DefaultConfig()
		config.Rounds = 5
		free, err := train.Fit(t.Context(), config, draw(), train.Options{})
		require.NoError(t, err)
		require.NoError(t, config.Set("monotone_constraints", direction))
		e, err := train.Refit(t.Context(), config, draw(), train.Options{From: free.Ensemble})
		require.NoError(t, err)
		for range 10 {
			x, margins := make([]float32, 100), make([]float64, 100)
			for i := range x {
				x[i] = float32(i) / 100
			}
			require.NoError(t, e.Margins(margins, twoColumns(x, slices.Repeat([]float32{random.Float32()}, 100), nil).Batch))
			if direction == "-1" {
				slices.Reverse(margins)
			}
			require.True(t, slices.IsSorted(margins), "seed %d", seed)
		}
	}
}
