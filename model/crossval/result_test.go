package crossval_test

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/model/crossval"
)

var nan = math.NaN()

// failed stands for a fold with an error.
const failed = -1

// resultOf marks each fold's confusion matrix with the fold's number.
func resultOf(t *testing.T, metric string, scores ...float64) crossval.Result {
	r := crossval.Result{Metrics: metricsOf(t, metric)}
	for i, score := range scores {
		f := crossval.FoldResult{Fold: i + 1, Score: score}
		if f.Values, f.Confusion = []float64{score}, [][]float64{{float64(f.Fold)}}; score == failed {
			f = crossval.FoldResult{Fold: i + 1, Score: nan, Err: errors.New("no luck")}
		}
		r.Folds = append(r.Folds, f)
	}
	return r
}

func TestSummary(t *testing.T) {
	for _, c := range []struct {
		metric        string
		scores        []float64
		mean          float64
		best, typical int
	}{
		{"auc", []float64{0.80, nan, 0.90, 0.82}, 0.84, 3, 4},
		{"auc", []float64{nan, 0.75, 0.25, 0.75, 0.25}, 0.5, 2, 2},
		{"logloss", []float64{0.80, nan, 0.90, 0.82}, 0.84, 1, 4},
		{"auc", []float64{nan, nan}, nan, 1, 1},
	} {
		r := resultOf(t, c.metric, c.scores...)
		s, err := r.Summary()
		require.NoError(t, err)
		require.InDelta(t, c.mean, s.Score, 1e-12)
		require.InDelta(t, c.mean, s.Values[0], 1e-12)
		require.Equal(t, c.best, s.Best.Fold)
		require.Equal(t, [][]float64{{float64(c.typical)}}, s.Confusion)
		require.Equal(t, !math.IsNaN(c.mean), r.Qualifies())
	}
}

func TestFailedRunHasAScoreButNoSummary(t *testing.T) {
	r := resultOf(t, "auc", 0.80, failed, 0.90)
	require.InDelta(t, 0.85, r.Score(), 1e-12)
	s, err := r.Summary()
	require.EqualError(t, err, "fold 2: no luck")
	require.True(t, math.IsNaN(s.Score))
	require.Zero(t, s.Best)
}

func TestBestTakesOnlyWholeRunsWithFiniteScores(t *testing.T) {
	infinite := resultOf(t, "auc", 0.5, math.Inf(1))
	require.Equal(t, math.Inf(1), infinite.Score())
	results := []crossval.Result{infinite, resultOf(t, "auc", 0.99, failed), resultOf(t, "auc", nan), resultOf(t, "auc", 0.6, nan), resultOf(t, "auc", 0.9, 0.2)}
	require.Equal(t, 3, crossval.Best(results))
	require.Equal(t, -1, crossval.Best(results[:3]))
}
