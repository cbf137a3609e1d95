package linear

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/loss"
)

var (
	logistic    = loss.Loss{Kind: loss.Logistic}
	everySolver = []Solver{LBFGS, ParallelBoosting, SGD, AdaGrad}
	everyLoss   = []loss.Loss{
		{}, {Kind: loss.Absolute}, {Kind: loss.Huber, Slope: 0.7}, {Kind: loss.Quantile, Alpha: 0.8},
		{Kind: loss.Poisson}, logistic, {Kind: loss.Softmax, Classes: 3}, {Kind: loss.SmoothHinge},
	}
)

func canFit(s Solver, l loss.Loss) bool { return s != ParallelBoosting || isFinite(l.Curvature()) }

func table(labels []float64, columns ...[]float64) boost.Dataset {
	data := boost.Dataset{Batch: boost.Batch{Rows: len(labels)}, Labels: labels}
	for _, values := range columns {
		data.Columns = append(data.Columns, boost.Column{Float64: values})
	}
	return data
}

// randomRows has weights, gaps, and columns that are mostly zeros. Its values are exact in float32.
func randomRows(l loss.Loss, rows, features int) boost.Dataset {
	random := rand.New(rand.NewPCG(uint64(rows), uint64(l.Kind)))
	data, signal := table(make([]float64, rows)), make([]float64, rows)
	for j := range features {
		values := make([]float64, rows)
		for row := range values {
			if random.IntN(50) == 0 {
				values[row] = math.NaN()
			} else if j < 3 || random.IntN(j) == 0 {
				values[row] = float64(float32(random.NormFloat64() + 0.5))
				signal[row] += values[row] * math.Cos(float64(j)) / 2
			}
		}
		data.Columns = append(data.Columns, boost.Column{Float64: values})
	}
	for row, z := range signal {
		y := z + random.NormFloat64()/2
		if l.Classifier() {
			y = min(max(math.Floor(y+0.7), 0), float64(max(1, l.Outputs()-1)))
		} else if l.Kind == loss.Poisson {
			y = math.Floor(math.Exp(y))
		}
		data.Labels[row], data.Weights = y, append(data.Weights, float64(random.IntN(4))*0.7)
	}
	return data
}

// sparsely moves some features of a float64 table into a sparse block, and the rest to float32.
func sparsely(data boost.Dataset, first, width int) boost.Dataset {
	block := boost.Sparse{First: first, Width: width, Starts: []int32{0}}
	for row := range data.Rows {
		for j, c := range data.Columns[first:][:width] {
			if x := c.Float64[row]; x != 0 {
				block.Indexes, block.Values = append(block.Indexes, int32(j)), append(block.Values, float32(x))
			}
		}
		block.Starts = append(block.Starts, int32(len(block.Values)))
	}
	var columns []boost.Column
	for j, c := range data.Columns {
		if j < first || j >= first+width {
			narrow := make([]float32, data.Rows)
			for row, x := range c.Float64 {
				narrow[row] = float32(x)
			}
			columns = append(columns, boost.Column{Float32: narrow})
		}
	}
	data.Columns, data.Sparse = columns, []boost.Sparse{block}
	return data
}

func randomWeights(n int) []float64 {
	random, w := rand.New(rand.NewPCG(7, 7)), make([]float64, n)
	for i := range w {
		w[i] = random.NormFloat64() / 3
	}
	return w
}

// configure changes the defaults by keys and values, in turn.
func configure(t testing.TB, solver Solver, settings ...string) Config {
	c := DefaultConfig()
	c.Solver = solver
	for i := 0; i < len(settings); i += 2 {
		require.NoError(t, c.Set(settings[i], settings[i+1]))
	}
	return c
}

func fit(t testing.TB, c Config, data boost.Dataset, o Options) *Result {
	t.Helper()
	result, err := Fit(t.Context(), c, data, o)
	require.NoError(t, err)
	return result
}

// vector is the model's weights and then its intercepts.
func vector(r *Result) []float64 {
	spec := r.Ensemble.Spec()
	return append(spec.Weights, spec.Base...)
}

// scoredLoss takes the loss through the ordinary scorer.
func scoredLoss(t *testing.T, l loss.Loss, e *boost.Ensemble, data boost.Dataset) float64 {
	margins := make([]float64, data.Rows*l.Outputs())
	require.NoError(t, e.Margins(margins, data.Batch))
	return loss.Mean(l, margins, data.Labels, data.Weights)
}
