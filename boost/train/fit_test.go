package train_test

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/boost/train"
)

// variants are settings that between them take every path.
var variants = []string{
	"",
	"subsample=0.7 colsample_bytree=0.8 colsample_bylevel=0.8 colsample_bynode=0.8 seed=3",
	"grow_policy=lossguide max_leaves=20 max_depth=0 monotone_constraints=smooth:1,count:-1",
	"acceleration=nesterov restart_rounds=4 eta=0.1 max_bin=300",
	"acceleration=nesterov line_search=true eta=0.1 max_depth=3",
	"line_search=true max_depth=2 reg_alpha=1",
}

func TestThreadsNeverChangeTheModel(t *testing.T) {
	for i, l := range allLosses {
		data, held := sparsely(mixed(1, 4500, l), 4, 3, i%2 == 0), mixed(2, 2100, l)
		var first *train.Result
		for _, threads := range []int{1, 2 + i%4} {
			settings := fmt.Sprint(variants[i%len(variants)], " n_estimators=3 nthread=", threads)
			result := fit(t, settings, data, train.Options{Loss: l, Validation: &held})
			if first == nil {
				first = result
			}
			require.True(t, assert.ObjectsAreEqual(first, result), "%v: %s", l, settings)
		}
		assert.Equal(t, 3*l.Outputs(), first.Ensemble.NumTrees())
	}
}

func TestEachKindOfSamplingFollowsTheSeed(t *testing.T) {
	data := mixed(1, 300, loss.Loss{})
	run := func(settings string) []float64 {
		return margins(t, fit(t, "n_estimators=3 "+settings, data, train.Options{}).Ensemble, data.Batch)
	}
	assert.Equal(t, run("seed=1"), run("seed=2"))
	for _, key := range []string{"subsample", "colsample_bytree", "colsample_bylevel", "colsample_bynode"} {
		assert.Equal(t, run(key+"=0.5 seed=1"), run(key+"=0.5 seed=1"), key)
		assert.NotEqual(t, run(key+"=0.5 seed=1"), run(key+"=0.5 seed=2"), key)
	}
	root := fit(t, "n_estimators=1 subsample=0.5", data, train.Options{}).Ensemble.Tree(0).Node(0)
	assert.InDelta(t, 150, root.Cover, 30)
}

// The scores come from margins that the trainer keeps up itself, by way of multipliers and its own routing.
func TestTheReportedScoreIsThatOfTheEnsemble(t *testing.T) {
	for i, l := range allLosses {
		data, held := mixed(1, 500, l), sparsely(mixed(2, 300, l), 4, 3, i%2 == 0)
		held.Columns[2].Float32[0], held.Columns[2].Float32[1], held.Columns[0].Float32[2] = 77, -3, 1e30
		held.Weights = slices.Repeat([]float64{0, 1, 3}, 100)
		for _, settings := range variants {
			result := fit(t, settings+" n_estimators=10", data, train.Options{Loss: l, Validation: &held})
			assert.InEpsilon(t, meanLoss(t, l, result.Ensemble, held), result.ValidationScore, 1e-5, "%v: %s", l, settings)
			assert.Greater(t, result.BestRound, 4)
		}
	}
}

func TestSparseRowsGiveTheModelOfDenseOnes(t *testing.T) {
	for _, settings := range append(variants, "min_child_weight=0 lambda=0", "max_bin=4 min_child_weight=9") {
		dense := mixed(1, 500, logistic)
		dense.Weights = slices.Repeat([]float64{1, 0.5, 0, 2, 1}, 100)
		dense.Columns[3].Float32 = make([]float32, dense.Rows)
		if settings == "max_bin=4 min_child_weight=9" {
			// A sketch this coarse depends on the order of its values, unless they are few.
			dense.Columns[0], dense.Columns[1], dense.Columns[6] = dense.Columns[4], dense.Columns[3], dense.Columns[5]
		}
		run := func(data boost.Dataset) *train.Result {
			return fit(t, settings+" n_estimators=6 nthread=2", data, train.Options{Loss: logistic, Validation: &data})
		}
		want := run(dense)
		for i, data := range []boost.Dataset{
			sparsely(dense, 0, 7, false), sparsely(dense, 0, 7, true), sparsely(sparsely(dense, 5, 2, false), 1, 2, true),
		} {
			assert.True(t, assert.ObjectsAreEqual(want, run(data)), "layout %d: %s", i, settings)
		}
	}
}

func TestWideSparseRowsCostWhatTheirEntriesDo(t *testing.T) {
	const width = 1 << 18
	data, telling := hashed(2000, width)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result := fit(t, "n_estimators=10", data, train.Options{Loss: logistic})
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(100*width+400*len(data.Sparse[0].Values)))
	share := 0.0
	for _, feature := range telling {
		share += result.Importance[feature]
	}
	assert.Greater(t, share, 0.99)
	assert.Less(t, meanLoss(t, logistic, result.Ensemble, data), 0.05)
}

func TestAWeightCountsAsThatManyRows(t *testing.T) {
	x, y := []float32{1, 2, 3, 4, 5, 6}, []float64{1, 3, 2, 7, 100, 9}
	weighted := table(y, x)
	weighted.Weights = []float64{2, 1, 3, 1, 0, 1}
	repeated := table([]float64{1, 1, 3, 2, 2, 2, 7, 9}, []float32{1, 1, 2, 3, 3, 3, 4, 6})
	assert.InDeltaSlice(t, margins(t, fit(t, "n_estimators=5", repeated, train.Options{}).Ensemble, weighted.Batch),
		margins(t, fit(t, "n_estimators=5", weighted, train.Options{}).Ensemble, weighted.Batch), 1e-5)
}

func TestOddValuesGoInScoringWhereTheyWentInTraining(t *testing.T) {
	inf := float32(math.Inf(1))
	for name, c := range map[string]struct {
		values      []float32
		categorical []int
	}{
		"infinities":          {values: []float32{-inf, -1, 0, 1e-45, 1, inf, nan}},
		"infinity or a gap":   {values: []float32{inf, nan}},
		"largest":             {values: []float32{-math.MaxFloat32, 3e38, nan}},
		"a category or a gap": {[]float32{9, nan}, []int{0}},
		"far categories":      {[]float32{0, 70_000, boost.MaxCode, nan}, []int{0}},
	} {
		labels := []float64{5, 1, 7, 2, 9, 3, 8}[:len(c.values)]
		data := table(labels, c.values)
		data.Categorical = c.categorical
		e := fit(t, "n_estimators=1 eta=1 lambda=0", data, train.Options{}).Ensemble
		assert.InDeltaSlice(t, labels, margins(t, e, data.Batch), 1e-5, name)
	}
	zeros := fit(t, "", table([]float64{0, 1}, []float32{0, float32(math.Copysign(0, -1))}), train.Options{})
	assert.False(t, zeros.Ensemble.Uses(0))
}

func TestFloat64ColumnsAreReadAsFloat32(t *testing.T) {
	narrow, wide := mixed(1, 2500, logistic), mixed(1, 2500, logistic)
	for i, c := range narrow.Columns {
		wide.Columns[i] = boost.Column{}
		for _, x := range c.Float32 {
			wide.Columns[i].Float64 = append(wide.Columns[i].Float64, float64(x)*(1+1e-12))
		}
	}
	want := fit(t, "n_estimators=3", narrow, train.Options{Loss: logistic, Validation: &narrow})
	assert.True(t, assert.ObjectsAreEqual(want, fit(t, "n_estimators=3", wide, train.Options{Loss: logistic, Validation: &wide})))
}

func TestEarlyStoppingKeepsTheBestRound(t *testing.T) {
	data, held := mixed(1, 300, logistic), mixed(2, 300, logistic)
	for _, settings := range []string{"", "eval_metric=auc", "acceleration=nesterov eta=0.05 restart_rounds=6"} {
		var scores []float64
		result := fit(t, settings+" early_stopping_rounds=8", data, train.Options{Loss: logistic, Validation: &held, Progress: func(p train.Progress) {
			scores = append(scores, p.ValidationScore)
			assert.Equal(t, []int{len(scores), 100}, []int{p.Round, p.MaxRounds})
		}})
		best := slices.Min(scores)
		if settings == "eval_metric=auc" {
			best = slices.Max(scores)
			auc, err := metric.Parse("auc")
			require.NoError(t, err)
			want, err := auc.Score(metric.Sample{Predictions: margins(t, result.Ensemble, held.Batch), Labels: held.Labels})
			require.NoError(t, err)
			assert.InDelta(t, want, best, 1e-9)
		}
		rounds := slices.Index(scores, best) + 1
		assert.Equal(t, train.EarlyStop, result.Stop)
		assert.Equal(t, best, result.ValidationScore)
		assert.Equal(t, []int{rounds, rounds, rounds + 8}, []int{result.BestRound, result.Ensemble.Info().Rounds, result.Rounds})
		shorter := fit(t, fmt.Sprint(settings, " n_estimators=", rounds), data, train.Options{Loss: logistic, Validation: &held})
		assert.Equal(t, shorter.Importance, result.Importance)
		assert.True(t, assert.ObjectsAreEqual(shorter.Ensemble, result.Ensemble), settings)
	}
}

func TestTheLineSearchMakesUpForShortSteps(t *testing.T) {
	data := table([]float64{0, 0, 10, 10}, []float32{0, 0, 1, 1})
	// The penalty cuts the leaves to a quarter, the search restores them, and the rate halves them.
	e := fit(t, "n_estimators=1 lambda=6 eta=0.5 line_search=true", data, train.Options{}).Ensemble
	assert.InDeltaSlice(t, []float64{2.5, 2.5, 7.5, 7.5}, margins(t, e, data.Batch), 0.03)
}

func TestARunEndsWhenNoTreeCanBeGrown(t *testing.T) {
	data := table([]float64{0, 0, 10, 10}, []float32{0, 0, 1, 1})
	for _, settings := range []string{"", "acceleration=nesterov"} {
		result := fit(t, settings+" eta=1 lambda=0", data, train.Options{Validation: &data})
		assert.Equal(t, train.NoSplit, result.Stop)
		assert.Equal(t, 1, result.Ensemble.NumTrees())
		assert.Empty(t, result.Warnings)
	}
	assert.Contains(t, fit(t, "min_child_weight=3", data, train.Options{}).Warnings[0], "min_child_weight")
	assert.Contains(t, fit(t, "subsample=0.5 colsample_bynode=0.5", table(data.Labels, []float32{nan, nan, nan, nan}), train.Options{}).Warnings[0], "no feature varies")

	// A sample with only the useless feature says nothing of the next.
	data = table(data.Labels, []float32{0, 1, 0, 1}, data.Columns[0].Float32)
	result := fit(t, "acceleration=nesterov colsample_bytree=0.5 n_estimators=20 eta=0.01", data, train.Options{Validation: &data})
	assert.InDelta(t, 10, result.Rounds, 6)
	assert.InEpsilon(t, meanLoss(t, loss.Loss{}, result.Ensemble, data), result.ValidationScore, 1e-5)
}

func TestImportanceIsTheShareOfGain(t *testing.T) {
	data := table([]float64{0, 1, 3, 4}, []float32{7, 7, 7, 7}, []float32{0, 1, 0, 1}, []float32{0, 0, 1, 1})
	assert.InDeltaSlice(t, []float64{0, 0.1, 0.9}, fit(t, "eta=1 lambda=0", data, train.Options{}).Importance, 1e-6)
}

func TestCancellingEndsARunAndItsThreads(t *testing.T) {
	before, data, rounds := runtime.NumGoroutine(), mixed(1, 200, loss.Loss{}), 0
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options := train.Options{Progress: func(train.Progress) {
		if rounds++; rounds == 3 {
			cancel()
		}
	}}
	for range 2 {
		_, err := train.Fit(ctx, configure(t, "nthread=8"), data, options)
		require.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, 3, rounds)
	}
	assert.Eventually(t, func() bool { return runtime.NumGoroutine() <= before+2 }, time.Minute, time.Millisecond)
}
