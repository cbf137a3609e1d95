package split

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var left, right, parent = Sums{-6, 3}, Sums{10, 4}, Sums{4, 7}

func gain(e Evaluator, left, right Sums, b Bounds, d Direction) float64 {
	both := Sums{left.Grad + right.Grad, left.Hess + right.Hess}
	return e.Gain(left, right, e.Score(both, e.Weight(both, b)), b, d)
}

func TestWorkedExamples(t *testing.T) {
	for name, c := range map[string]struct {
		Evaluator
		bounds          Bounds
		direction       Direction
		weights, scores []float64
		gain            float64
	}{
		"defaults":   {Evaluator{}, Unbounded(), Free, []float64{1.5, -2, -0.5}, []float64{9, 20, 2}, 27},
		"decreasing": {Evaluator{}, Unbounded(), Decreasing, []float64{1.5, -2, -0.5}, []float64{9, 20, 2}, 27},
		"L1":         {Evaluator{Alpha: 2}, Unbounded(), Free, []float64{1, -1.6, -0.25}, []float64{4, 12.8, 0.5}, 16.3},
		"L1 and step": {
			Evaluator{Alpha: 2, MaxDeltaStep: 1.25}, Unbounded(), Free, []float64{1, -1.25, -0.25}, []float64{4, 12.1875, 0.5}, 15.6875,
		},
		"bounds": {Evaluator{}, Bounds{-1, 0.5}, Free, []float64{0.5, -1, -0.5}, []float64{5, 15, 2}, 18},
	} {
		c.Lambda, c.MinChildWeight = 1, 1
		for i, s := range []Sums{left, right, parent} {
			w := c.Weight(s, c.bounds)
			assert.InEpsilon(t, c.weights[i], w, 1e-6, name)
			assert.InEpsilon(t, c.scores[i], c.Score(s, w), 1e-6, name)
		}
		assert.InEpsilon(t, c.gain, gain(c.Evaluator, left, right, c.bounds, c.direction), 1e-6, name)
	}
}

func TestSplitsThatAreNotAllowed(t *testing.T) {
	never := math.Inf(-1)
	assert.Equal(t, never, gain(Evaluator{Lambda: 1}, left, right, Unbounded(), Increasing))
	assert.Equal(t, never, gain(Evaluator{Lambda: 1}, right, left, Unbounded(), Decreasing))
	assert.Equal(t, never, gain(Evaluator{Lambda: 1, MinChildWeight: 3.5}, left, right, Unbounded(), Free))
	assert.Equal(t, 27.0, gain(Evaluator{Lambda: 1, MinChildWeight: 3}, left, right, Unbounded(), Free))
	assert.Equal(t, never, gain(Evaluator{Lambda: 1}, Sums{1, 0}, right, Unbounded(), Free))
	assert.Equal(t, never, gain(Evaluator{}, Sums{1e200, 1e-200}, right, Unbounded(), Free))
}

func TestANodeWithNoHessianHasNoWeightOfItsOwn(t *testing.T) {
	e := Evaluator{Lambda: 1}
	assert.Zero(t, e.Weight(Sums{5, 0}, Unbounded()))
	assert.Equal(t, 1.0, e.Weight(Sums{5, 0}, Bounds{1, 2}))
	assert.Zero(t, e.Score(Sums{5, 0}, 1))
}

func TestBoundsPassToSplitsOnOtherFeatures(t *testing.T) {
	low, high := Unbounded().Children(1.5, -2, Decreasing)
	assert.Equal(t, []Bounds{{-0.25, math.Inf(1)}, {math.Inf(-1), -0.25}}, []Bounds{low, high})
	e := Evaluator{Lambda: 1, MinChildWeight: 1}
	assert.InEpsilon(t, 8.0/3, e.Weight(Sums{-8, 2}, low), 1e-6)
	assert.Equal(t, -0.25, e.Weight(Sums{2, 1}, low))
	assert.InEpsilon(t, 64.0/3+0.875-9, gain(e, Sums{-8, 2}, Sums{2, 1}, low, Free), 1e-6)

	low, high = Bounds{-3, 4}.Children(-2, 1, Increasing)
	assert.Equal(t, []Bounds{{-3, -0.5}, {-0.5, 4}}, []Bounds{low, high})
	low, high = Bounds{-3, 4}.Children(-2, 1, Free)
	assert.Equal(t, []Bounds{{-3, 4}, {-3, 4}}, []Bounds{low, high})
}

func TestGammaItselfIsEnoughButNoiseIsNot(t *testing.T) {
	assert.Less(t, (&Evaluator{Gamma: 27}).GainToBeat(), 27.0)
	assert.Greater(t, (&Evaluator{Gamma: 27}).GainToBeat(), 26.999999)
	assert.Equal(t, 1e-6, (&Evaluator{}).GainToBeat())
}

func TestSingleRoundsAsFloat32Does(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		x := r.NormFloat64()
		tie := (float64(float32(x)) + float64(math.Nextafter32(float32(x), 0))) / 2
		require.Equal(t, float64(float32(x)), single(x))
		require.Equal(t, float64(float32(tie)), single(tie))
	}
	assert.InEpsilon(t, 1e100, single(1e100), 1e-7)
}
