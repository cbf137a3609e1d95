package linear

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/loss"
)

func TestWorkersAndLayoutsGiveTheSameModel(t *testing.T) {
	data := randomRows(logistic, 200, 9)
	for _, solver := range everySolver {
		c := configure(t, solver, "l1", "0.001", "batch_size", "40", "mini_batch_size", "100", "max_epochs", "12", "nthread", "1")
		want := vector(fit(t, c, data, Options{Loss: logistic}))
		c.Workers = 3
		assert.Equal(t, want, vector(fit(t, c, sparsely(data, 2, 6), Options{Loss: logistic})), solver)
		c.Seed++
		assert.Equal(t, solver.isStochastic(), !slices.Equal(want, vector(fit(t, c, data, Options{Loss: logistic}))), solver)
	}
}

func TestTheModelScoresAsItWasTrained(t *testing.T) {
	for _, l := range everyLoss {
		data, held := randomRows(l, 200, 5), randomRows(l, 50, 5)
		r := fit(t, configure(t, LBFGS, "l2", "0"), data, Options{Loss: l, Validation: &held})
		assert.InEpsilon(t, scoredLoss(t, l, r.Ensemble, data), r.Objective, 1e-12, l)
		assert.InEpsilon(t, scoredLoss(t, l, r.Ensemble, held), r.ValidationLoss, 1e-12, l)
		found, err := loss.Of(r.Ensemble)
		require.NoError(t, err)
		assert.Equal(t, l, found)
		assert.Equal(t, l.Link(), r.Ensemble.Link())
		assert.Equal(t, l.Classifier(), r.Ensemble.Info().Classifier)
	}
}

// rawRows has a column of times beside 0/1 columns, and the same rows with the times from -1 to 1.
func rawRows(l loss.Loss, origin, span float64) (raw, clean boost.Dataset) {
	const rows = 150
	random := rand.New(rand.NewPCG(3, 3))
	var labels, times, scaled, flags, rare []float64
	for row := range rows {
		at, flag, isRare := 2*float64(row)/rows-1, float64(random.IntN(2)), float64(random.IntN(10)/9)
		y := 1.5*at + flag - isRare + random.NormFloat64()/2
		if l.Classifier() {
			y = min(max(math.Floor(y+0.5), 0), float64(max(1, l.Outputs()-1)))
		} else if l.Kind == loss.Poisson {
			y = math.Floor(math.Exp(y))
		}
		labels, times, scaled = append(labels, y), append(times, origin+at*span), append(scaled, at)
		flags, rare = append(flags, flag), append(rare, isRare)
	}
	return table(labels, flags, times, rare, slices.Repeat([]float64{origin}, rows)), table(labels, flags, scaled, rare)
}

func TestDefaultsLearnFromARawEpochColumn(t *testing.T) {
	for i, l := range everyLoss {
		perSecond := math.Pow(1000, float64(i%4)) // seconds to nanoseconds
		raw, clean := rawRows(l, 1.7e9*perSecond, 3600*perSecond)
		want := scoredLoss(t, l, fit(t, DefaultConfig(), clean, Options{Loss: l}).Ensemble, clean)
		for _, solver := range everySolver {
			if canFit(solver, l) {
				r := fit(t, configure(t, solver), raw, Options{Loss: l})
				assert.Less(t, scoredLoss(t, l, r.Ensemble, raw), want+0.005, "%v, %v", l, solver)
				assert.False(t, r.Ensemble.Uses(3), "the constant column")
			}
		}
	}
}

func TestAnOutlierGivesFiniteWeightsOrAMessage(t *testing.T) {
	for _, l := range everyLoss {
		for _, solver := range everySolver {
			if !canFit(solver, l) {
				continue
			}
			data, _ := rawRows(l, 1.7e9, 3600)
			data.Features = []boost.Feature{{Name: "flag"}, {Name: "at"}, {}, {}}
			c := configure(t, solver, "max_epochs", "20", "mini_batch_size", "32")
			data.Columns[1].Float64[6] = 1e308
			_, err := Fit(t.Context(), c, data, Options{Loss: l})
			require.EqualError(t, err, `row 7: feature "at": the value 1e+308 is too large to train on; the limit is ±3.4e38`)

			data.Columns[1].Float64[6], data.Columns[2].Float64[9] = 3e38, 1e-320
			start := loss.Mean(l, slices.Repeat(l.Start(data.Labels, nil), data.Rows), data.Labels, nil)
			assert.Less(t, scoredLoss(t, l, fit(t, c, data, Options{Loss: l}).Ensemble, data), start, "%v, %v", l, solver)
		}
	}
}

func TestTheLabelsUnitDoesNotMatter(t *testing.T) {
	for _, l := range []loss.Loss{{}, {Kind: loss.Quantile, Alpha: 0.8}} {
		for _, solver := range []Solver{LBFGS, AdaGrad} {
			c, data := configure(t, solver), randomRows(l, 100, 4)
			want, labels := vector(fit(t, c, data, Options{Loss: l})), slices.Clone(data.Labels)
			for _, unit := range []float64{0x1p-40, 0x1p40} {
				for row, y := range labels {
					data.Labels[row] = y * unit
				}
				for j, w := range vector(fit(t, c, data, Options{Loss: l})) {
					assert.InDelta(t, want[j], w/unit, 1e-4, "%v, %v, %v", l, solver, unit)
				}
			}
		}
	}
}

func TestTheInterceptIsNotPenalised(t *testing.T) {
	data := table([]float64{101, 102, 106}, []float64{7, 8, 9})
	for _, solver := range everySolver {
		r := fit(t, configure(t, solver, "l1", "1e3", "l2", "1e3"), data, Options{})
		assert.InDeltaSlice(t, []float64{0, 103}, vector(r), 1e-6, solver)
		assert.Equal(t, []float64{0}, r.Importance)
	}
	assert.InDeltaSlice(t, []float64{103}, vector(fit(t, DefaultConfig(), table(data.Labels), Options{})), 1e-9)
}

func TestImportanceIgnoresAColumnsUnit(t *testing.T) {
	data := table([]float64{0, 3, 1, 4}, []float64{0, 1000, 0, 1000}, []float64{5, 5, 6, 6})
	assert.InDeltaSlice(t, []float64{0.75, 0.25}, fit(t, configure(t, LBFGS, "l2", "0"), data, Options{}).Importance, 1e-5)
}

func TestWarmStart(t *testing.T) {
	l := loss.Loss{Kind: loss.Softmax, Classes: 3}
	data := randomRows(l, 200, 5)
	data.Features = []boost.Feature{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}, {Name: "e"}}
	solved := fit(t, configure(t, LBFGS, "tolerance", "1e-10"), data, Options{Loss: l})
	before := vector(solved)
	data.Features = nil
	for _, solver := range everySolver {
		r := fit(t, configure(t, solver), data, Options{Loss: l, From: solved.Ensemble})
		assert.LessOrEqual(t, r.Epochs, 2, solver)
		assert.InEpsilon(t, solved.Objective, r.Objective, 1e-6, solver)
		assert.Equal(t, "b", r.Ensemble.Feature(1).Name)
		assert.Equal(t, solved.Epochs+r.Epochs, r.Ensemble.Info().Rounds)
	}

	later := randomRows(l, 150, 5)
	cold := fit(t, DefaultConfig(), later, Options{Loss: l})
	assert.InEpsilon(t, cold.Objective, fit(t, DefaultConfig(), later, Options{Loss: l, From: solved.Ensemble}).Objective, 1e-4)
	clear(later.Columns[4].Float64)
	unseen := fit(t, DefaultConfig(), later, Options{Loss: l, From: solved.Ensemble})
	assert.Equal(t, before[12:15], vector(unseen)[12:15], "a feature that the new rows lack")
	assert.Equal(t, before, vector(solved))
}

func TestEarlyStoppingKeepsTheBestEpoch(t *testing.T) {
	data, held := randomRows(logistic, 60, 40), randomRows(logistic, 200, 40)
	var seen []Progress
	o := Options{Loss: logistic, Validation: &held, Progress: func(p Progress) { seen = append(seen, p) }}
	r := fit(t, configure(t, ParallelBoosting, "l2", "0", "early_stopping_rounds", "3"), data, o)
	require.Equal(t, EarlyStop, r.Stop)
	require.Len(t, seen, r.Epochs)
	assert.Equal(t, r.BestEpoch+3, r.Epochs)
	assert.Equal(t, Progress{r.BestEpoch, 1000, r.Objective, r.ValidationLoss}, seen[r.BestEpoch-1])
	for _, p := range seen {
		assert.GreaterOrEqual(t, p.ValidationLoss, r.ValidationLoss)
	}
	assert.InEpsilon(t, r.ValidationLoss, scoredLoss(t, logistic, r.Ensemble, held), 1e-12)
}

func TestCancelling(t *testing.T) {
	for _, solver := range everySolver {
		ctx, cancel := context.WithCancel(t.Context())
		epochs := 0
		_, err := Fit(ctx, configure(t, solver), randomRows(logistic, 100, 5), Options{Loss: logistic, Progress: func(Progress) {
			epochs++
			cancel()
		}})
		cancel()
		assert.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, 1, epochs)
	}
}

func TestFitRefusals(t *testing.T) {
	data, poisson := table([]float64{0, 1, 1}, []float64{1, 2, 3}), loss.Loss{Kind: loss.Poisson}
	data.Features = []boost.Feature{{Name: "x"}}
	categorical, negative := data, data
	categorical.Categorical, negative.Weights = []int{0}, []float64{1, -1, 1}
	from := func(l loss.Loss, change func(*boost.Spec)) Options {
		spec := boost.Spec{Features: data.Features, Base: []float64{0}, Weights: []float64{1000}, Link: l.Link()}
		change(&spec)
		e, err := boost.New(spec)
		require.NoError(t, err)
		return Options{Loss: l, From: e}
	}
	stump := []boost.TreeSpec{{Nodes: []boost.NodeSpec{{Values: []float64{1}}}}}
	plain := DefaultConfig()
	for _, c := range []struct {
		config  Config
		data    boost.Dataset
		options Options
		want    string
	}{
		{Config{}, data, Options{}, "max_epochs is 0"},
		{configure(t, 9), data, Options{}, "solver is 9"},
		{plain, negative, Options{}, "row 2: the weight is -1"},
		{plain, categorical, Options{}, `feature "x" holds category codes`},
		{configure(t, ParallelBoosting), data, Options{Loss: poisson}, "the poisson loss is not one; set solver=lbfgs"},
		{configure(t, LBFGS, "early_stopping_rounds", "5"), data, Options{}, "needs a validation set"},
		{plain, data, Options{Validation: &negative}, "the validation set: row 2"},
		{plain, data, from(logistic, func(s *boost.Spec) { s.Weights, s.Trees = nil, stump }), "start from has trees"},
		{plain, data, from(logistic, func(s *boost.Spec) { s.Weights, s.Features = nil, nil }), "has 0 features, but the rows have 1"},
		{plain, data, from(logistic, func(s *boost.Spec) { s.Weights, s.Base = nil, []float64{0, 0} }), "has 2 outputs"},
		{plain, data, from(logistic, func(s *boost.Spec) { s.Link = boost.Link{} }), "needs a plain sigmoid"},
		{plain, data, from(logistic, func(s *boost.Spec) { s.Features = []boost.Feature{{Name: "y"}} }), `has "y" as feature 0`},
		{plain, data, from(poisson, func(*boost.Spec) {}), "the starting model does not suit these rows"},
	} {
		_, err := Fit(t.Context(), c.config, c.data, c.options)
		assert.ErrorContains(t, err, c.want)
	}
}
