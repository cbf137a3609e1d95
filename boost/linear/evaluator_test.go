package linear

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/loss"
)

func evaluator(t testing.TB, l loss.Loss, data boost.Dataset, options EvaluatorOptions) *Evaluator {
	e, err := NewEvaluator(l, data, options)
	require.NoError(t, err)
	return e
}

func TestMeansByHand(t *testing.T) {
	must := func(mean float64, err error) float64 {
		require.NoError(t, err)
		return mean
	}
	// The residuals are 1, 2 and 4.
	data, w := table([]float64{1, 2, -2}, []float64{1, 1, math.NaN()}, []float64{math.Inf(1), 2, 1}), []float64{1, 1, 1}
	e, gradient := evaluator(t, loss.Loss{}, data, EvaluatorOptions{}), []float64{9, 9, 9}
	assert.Equal(t, 3.5, must(e.Loss(w)))
	assert.Equal(t, 3.5, must(e.Gradient(gradient, w)))
	assert.Equal(t, []float64{1, 8.0 / 3, 7.0 / 3}, gradient)
	assert.Equal(t, 5.5, must(e.SubsetLoss(w, []int{2, 0, 2})))
	assert.Equal(t, 2.0, must(e.SubsetGradient(gradient, w, []int{1})))
	assert.Equal(t, []float64{2, 4, 2}, gradient)
	assert.Equal(t, 1.25, must(e.ValidationLoss(w, table([]float64{0, 0}, []float64{0, 1}, []float64{0, 0}))))

	data.Weights = []float64{3, 0, 1}
	e = evaluator(t, loss.Loss{}, data, EvaluatorOptions{})
	assert.Equal(t, 9.5/4, must(e.Gradient(gradient, w)))
	assert.Equal(t, []float64{0.75, 1, 1.75}, gradient)
	assert.Equal(t, 8.0, must(e.SubsetLoss(w, []int{1, 2})))
}

func TestGradientsAgreeWithFiniteDifferences(t *testing.T) {
	for _, l := range everyLoss {
		e := evaluator(t, l, sparsely(randomRows(l, 61, 9), 5, 3), EvaluatorOptions{BlockRows: 16})
		w, gradient := randomWeights(e.Size()), make([]float64, e.Size())
		_, err := e.Gradient(gradient, w)
		require.NoError(t, err)
		for j := range w {
			const h = 1e-6
			moved := slices.Clone(w)
			moved[j] = w[j] + h
			above, _ := e.Loss(moved)
			moved[j] = w[j] - h
			below, _ := e.Loss(moved)
			assert.InDelta(t, (above-below)/(2*h), gradient[j], 1e-7, "%v, weight %d", l, j)
		}
	}
}

// plainGradient is the definition: the scorer's margins, each block summed in row order, the blocks
// added in order, and one division. It returns the gradient and then the loss.
func plainGradient(t *testing.T, l loss.Loss, data boost.Dataset, w []float64, blockRows int) []float64 {
	model, err := boost.New(specOf(w, 0, data, Options{Loss: l}))
	require.NoError(t, err)
	outputs := l.Outputs()
	margins, total, weight := make([]float64, data.Rows*outputs), make([]float64, len(w)+1), 0.0
	require.NoError(t, model.Margins(margins, data.Batch))
	for from := 0; from < data.Rows; from += blockRows {
		block, blockWeight := make([]float64, len(total)), 0.0
		for row := from; row < min(from+blockRows, data.Rows); row++ {
			z := margins[row*outputs:][:outputs]
			block[len(w)] += l.Derivatives(z, z, data.Labels[row:][:1], data.Weights[row:][:1])
			blockWeight += data.Weights[row]
			for j := range w {
				if feature := j / outputs; feature == len(data.Columns) {
					block[j] += z[j%outputs]
				} else if x := data.Columns[feature].Float64[row]; !math.IsNaN(x) {
					block[j] += float64(z[j%outputs] * x)
				}
			}
		}
		for j := range total {
			total[j] += block[j]
		}
		weight += blockWeight
	}
	for j := range total {
		total[j] /= weight
	}
	return total
}

func TestWorkersAndLayoutsGiveTheSameBits(t *testing.T) {
	for _, l := range []loss.Loss{logistic, {Kind: loss.Softmax, Classes: 3}} {
		// Blocks of one row are so sparse that they are added entry by entry.
		data := randomRows(l, 103, 301)
		layouts := []boost.Dataset{data, sparsely(data, 0, 301), sparsely(data, 6, 290)}
		w := randomWeights(302 * l.Outputs())
		for _, blockRows := range []int{1, 50, 1024} {
			want := plainGradient(t, l, data, w, blockRows)
			for layout, rows := range layouts {
				for _, workers := range []int{1, 2, 7} {
					e, got := evaluator(t, l, rows, EvaluatorOptions{blockRows, workers}), make([]float64, len(w))
					_, err := e.SubsetGradient(got, w, []int{5, 4, 5, 9}) // nothing of it may linger
					require.NoError(t, err)
					mean, err := e.Gradient(got, w)
					require.NoError(t, err)
					require.Equal(t, want, append(got, mean), "%v, blocks of %d, layout %d, %d workers", l, blockRows, layout, workers)
				}
			}
		}
	}
}

func TestBlocksThatNeedSeveralWavesGiveTheSameBits(t *testing.T) {
	data := randomRows(logistic, 100, 5)
	w := randomWeights(6)
	want := plainGradient(t, logistic, data, w, 7)
	// Empty features make each block's gradient so long that a wave has one block for each worker.
	data.Sparse = []boost.Sparse{{Width: waveValues, Starts: make([]int32, data.Rows+1)}}
	w = append(make([]float64, waveValues), w...)
	for _, workers := range []int{1, 4} {
		got := make([]float64, len(w))
		mean, err := evaluator(t, logistic, data, EvaluatorOptions{7, workers}).Gradient(got, w)
		require.NoError(t, err)
		assert.Equal(t, want, append(got[waveValues:], mean))
	}
}

func TestEvaluatorRefusals(t *testing.T) {
	data, w := table([]float64{1, 2}, []float64{3, 4}), []float64{0, 0}
	data.Weights = []float64{0, 1}
	e := evaluator(t, loss.Loss{}, data, EvaluatorOptions{})
	failure := func(_ any, err error) error { return err }
	wide := boost.Dataset{Labels: []float64{0}, Batch: boost.Batch{Rows: 1, Sparse: []boost.Sparse{{Width: 1 << 24, Starts: []int32{0, 0}}}}}
	for want, err := range map[string]error{
		"there are no rows":                              failure(e.SubsetLoss(w, nil)),
		"row index 2 is not among the 2 rows":            failure(e.SubsetLoss(w, []int{0, 2})),
		"row index -1":                                   failure(e.SubsetLoss(w, []int{-1})),
		"weights add up to 0":                            failure(e.SubsetLoss(w, []int{0})),
		"there are 1 weights, but the model has 2":       failure(e.Loss(w[:1])),
		"the destination holds 0 values":                 failure(e.Gradient(nil, w)),
		"the validation set has 0 features":              failure(e.ValidationLoss(w, table(w))),
		"the validation set: there are no rows":          failure(e.ValidationLoss(w, table(nil, nil))),
		"row 2: the label is 2, but the logistic loss":   failure(NewEvaluator(logistic, data, EvaluatorOptions{})),
		"cannot have -1 rows":                            failure(NewEvaluator(loss.Loss{}, data, EvaluatorOptions{BlockRows: -1})),
		"need over 33554432 weights, which is the limit": failure(NewEvaluator(loss.Loss{Kind: loss.Softmax, Classes: 3}, wide, EvaluatorOptions{})),
	} {
		assert.ErrorContains(t, err, want)
	}
}

func BenchmarkGradient(b *testing.B) {
	for _, l := range []loss.Loss{{}, logistic, {Kind: loss.Softmax, Classes: 10}} {
		for _, sparse := range []int{0, 50} {
			b.Run(fmt.Sprintf("%v/sparse=%d", l, sparse), func(b *testing.B) {
				e := evaluator(b, l, sparsely(randomRows(l, 50_000, 50), 0, sparse), EvaluatorOptions{})
				w, gradient := randomWeights(e.Size()), make([]float64, e.Size())
				for b.Loop() {
					e.sum(gradient, w, e.rows)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(e.rows)), "ns/row")
			})
		}
	}
}
