package loss

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
)

func everyLoss() (losses []Loss) {
	for kind := range kinds {
		losses = append(losses, Loss{Kind: Kind(kind), Classes: 4, Slope: 1.5, Alpha: 0.8})
	}
	return losses
}

func randomRows(l Loss, rows int) (margins, labels, weights []float64) {
	random := rand.New(rand.NewPCG(1, uint64(l.Kind)))
	for range rows {
		for range l.Outputs() {
			margins = append(margins, 2*random.NormFloat64())
		}
		label := 3 * random.Float64()
		if l.Classifier() {
			label = float64(random.IntN(max(2, l.Outputs())))
		}
		labels, weights = append(labels, label), append(weights, 0.1+random.Float64())
	}
	return margins, labels, weights
}

func TestValuesByHand(t *testing.T) {
	for _, c := range []struct {
		loss        Loss
		margins     []float64
		label, want float64
	}{
		{Loss{}, []float64{5}, 2, 4.5},
		{Loss{Kind: Absolute}, []float64{-1}, 2, 3},
		{Loss{Kind: Huber, Slope: 4}, []float64{5}, 2, 4},
		{Loss{Kind: Huber}, []float64{1e200}, 0, 1e200},
		{Loss{Kind: Quantile, Alpha: 0.9}, []float64{0}, 2, 1.8},
		{Loss{Kind: Quantile, Alpha: 0.9}, []float64{4}, 2, 0.2},
		{Loss{Kind: Poisson}, []float64{1}, 2, math.E - 2},
		{Loss{Kind: Logistic}, []float64{math.Log(3)}, 0, math.Log(4)},
		{Loss{Kind: Logistic}, []float64{-1000}, 1, 1000},
		{Loss{Kind: Logistic}, []float64{50}, 1, math.Exp(-50)},
		{Loss{Kind: Softmax, Classes: 3}, []float64{1000, 1000, -1000}, 2, 2000 + math.Ln2},
		{Loss{Kind: SmoothHinge}, []float64{2}, 0, 2.5},
		{Loss{Kind: SmoothHinge}, []float64{0.5}, 1, 0.125},
		{Loss{Kind: SmoothHinge}, []float64{-1.5}, 0, 0},
	} {
		assert.InDelta(t, c.want, Mean(c.loss, c.margins, []float64{c.label}, nil), 1e-12*math.Abs(c.want), "%+v", c)
	}
}

func TestDerivativesAgreeWithFiniteDifferences(t *testing.T) {
	for _, l := range everyLoss() {
		t.Run(l.String(), func(t *testing.T) {
			margins, labels, weights := randomRows(l, 60)
			derivatives := slices.Clone(margins)
			total := l.Derivatives(derivatives, derivatives, labels, weights)
			assert.InEpsilon(t, Mean(l, margins, labels, weights), total/totalWeight(weights, 0), 1e-14)
			const h = 1e-4
			for i, z := range margins {
				margins[i] = z + h
				above := l.Derivatives(nil, margins, labels, weights)
				margins[i] = z - h
				below := l.Derivatives(nil, margins, labels, weights)
				margins[i] = z
				assert.InDelta(t, (above-below)/(2*h), derivatives[i], 1e-6)
				assert.LessOrEqual(t, (above+below-2*total)/(h*h)/weights[i/l.Outputs()], l.Curvature()+1e-3)
			}
		})
	}
}

// The absolute and quantile losses are left out, as trees see their stand-ins.
func TestTreesSeeTheDerivative(t *testing.T) {
	for _, l := range everyLoss() {
		if l.Kind == Absolute || l.Kind == Quantile {
			continue
		}
		margins, labels, weights := randomRows(l, stripRows+30)
		derivatives, pairs := make([]float64, len(margins)), make([]Pair, len(margins))
		l.Derivatives(derivatives, margins, labels, weights)
		NewRound(l, margins, labels, weights, 0).Pairs(pairs, 0, len(labels))
		for i, want := range derivatives {
			p := pairs[i%l.Outputs()*len(labels)+i/l.Outputs()]
			assert.InDelta(t, want, p.Grad, 1e-5*max(1, math.Abs(want)), "%v", l)
			assert.Positive(t, p.Hess, "%v", l)
		}
	}
}

func TestARowOfNoWeightDoesNotCount(t *testing.T) {
	for _, l := range everyLoss() {
		margins, labels, weights := randomRows(l, 3)
		want := Mean(l, margins[l.Outputs():], labels[1:], weights[1:])
		margins[0], weights[0] = math.Inf(1), 0
		assert.Equal(t, want, Mean(l, margins, labels, weights), "%v", l)
		l.Derivatives(margins, margins, labels, weights)
		assert.Equal(t, make([]float64, l.Outputs()), margins[:l.Outputs()], "%v", l)
	}
}

func TestANaNMarginShowsInTheMean(t *testing.T) {
	for _, l := range everyLoss() {
		margins, labels, _ := randomRows(l, 3)
		margins[1] = math.NaN()
		assert.True(t, math.IsNaN(Mean(l, margins, labels, nil)), "%v", l)
	}
}

func TestAnExactFitHasNoGradient(t *testing.T) {
	for _, kind := range []Kind{Squared, Absolute, Huber, Quantile} {
		labels, pairs := []float64{2, 3}, make([]Pair, 2)
		NewRound(Loss{Kind: kind}, []float32{2, 3}, labels, nil, 0).Pairs(pairs, 0, 2)
		assert.Zero(t, pairs[0].Grad, "%v", kind)
		assert.GreaterOrEqual(t, pairs[0].Hess, float32(0), "%v", kind)
	}
}

func TestUnfitLabelsAreRefusedByRow(t *testing.T) {
	for _, c := range []struct {
		loss  Loss
		label float64
		want  string
	}{
		{Loss{}, math.NaN(), "row 3: the label is NaN, but the squared loss needs a number within ±3.4e38"},
		{Loss{Kind: Huber}, 1e308, "row 3: the label is 1e+308"},
		{Loss{Kind: Poisson}, -1, "row 3: the label is -1, but the poisson loss needs a number from 0"},
		{Loss{Kind: Logistic}, 2, "row 3: the label is 2, but the logistic loss needs 0, 1"},
		{Loss{Kind: SmoothHinge}, 0.5, "row 3: the label is 0.5, but the smooth_hinge loss needs 0 or 1"},
		{Loss{Kind: Softmax, Classes: 3}, 3, "row 3: the label is 3, but the softmax loss needs a class from 0 to 2"},
		{Loss{Kind: Softmax, Classes: 3}, 1.5, "row 3: the label is 1.5"},
		{Loss{Kind: Softmax}, 0, "at least 2 classes"},
		{Loss{Kind: Quantile, Alpha: 1}, 0, "quantile_alpha is 1"},
		{Loss{Kind: 99}, 0, "unknown loss Kind(99)"},
	} {
		assert.ErrorContains(t, c.loss.Check([]float64{0, 1, c.label}), c.want)
	}
}

func TestALossIsFoundByEitherNameAndFromItsModel(t *testing.T) {
	for _, l := range everyLoss() {
		for _, name := range []string{l.String(), l.Objective()} {
			parsed, err := Parse(name)
			require.NoError(t, err)
			assert.Equal(t, l.Kind, parsed.Kind)
		}
		e, err := boost.New(boost.Spec{
			Info: boost.Info{Objective: l.Objective(), Parameter: l.Parameter()}, Base: make([]float64, l.Outputs()), Link: l.Link(),
		})
		require.NoError(t, err)
		found, err := Of(e)
		require.NoError(t, err)
		margins, labels, _ := randomRows(l, 5)
		assert.Equal(t, Mean(l, margins, labels, nil), Mean(found, margins, labels, nil))
	}
}

func TestABadSettingChangesNothing(t *testing.T) {
	for _, c := range [][3]string{
		{"objective", "hubber", `unknown loss "hubber"; did you mean "huber"?`},
		{"objective", "rank:ndcg", "the losses are squared, absolute"},
		{"huber_slop", "1", `did you mean "huber_slope"?`},
		{"huber_slope", "0", "above 0"},
		{"huber_slope", "Inf", "huber_slope is +Inf"},
		{"quantile_alpha", "90", "below 1"},
		{"quantile_alpha", "[0.1, 0.9]", "one number"},
		{"num_class", "1", "from 2 up"},
		{"num_class", "70000", "from 2 to 65536"},
	} {
		l := Loss{Kind: Poisson}
		assert.ErrorContains(t, l.Set(c[0], c[1]), c[2])
		assert.Equal(t, Loss{Kind: Poisson}, l)
	}
}

func BenchmarkPairs(b *testing.B) {
	for _, l := range everyLoss() {
		b.Run(l.String(), func(b *testing.B) {
			margins, labels, _ := randomRows(l, 1<<14)
			pairs := make([]Pair, len(margins))
			for b.Loop() {
				NewRound(l, margins, labels, nil, 0).Pairs(pairs, 0, len(labels))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(pairs)), "ns/pair")
		})
	}
}
