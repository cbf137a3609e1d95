package linear

import (
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/loss"
)

var threeRows = table([]float64{1, 3, -1}, []float64{1, 1, 0}, []float64{0, 2, 1})

// asWritten has a solver work on threeRows as they are, with no intercept.
func asWritten(t *testing.T, solver Solver, settings ...string) Config {
	return configure(t, solver, append([]string{"l1", "0.1", "l2", "0", "fit_intercept", "false", "rescale", "false"}, settings...)...)
}

func TestParallelBoostingByHand(t *testing.T) {
	for i, want := range [][]float64{{0.925, 0.47, 0}, {1.26625, 0.545, 0}, {1.337595, 0.477246, 0}} {
		r := fit(t, asWritten(t, ParallelBoosting, "max_epochs", strconv.Itoa(i+1)), threeRows, Options{})
		assert.InDeltaSlice(t, want, vector(r), 1e-6)
		assert.Equal(t, i+1, r.Epochs)
		assert.Equal(t, MaxEpochs, r.Stop)
	}
	for _, solver := range []Solver{ParallelBoosting, LBFGS} {
		r := fit(t, asWritten(t, solver, "tolerance", "1e-13"), threeRows, Options{})
		assert.InDeltaSlice(t, []float64{91.0 / 60, 1.0 / 3, 0}, vector(r), 1e-6)
	}
}

func TestStochasticStepsByHand(t *testing.T) {
	// The gradient is (2a + 2b - 4, 2a + 5b - 5)/3 at the weights (a, b).
	after := func(solver Solver, epochs string) []float64 {
		return vector(fit(t, asWritten(t, solver, "learning_rate", "0.3", "max_epochs", epochs), threeRows, Options{}))[:2]
	}
	rate := 0.3 / math.Sqrt2
	assert.InDeltaSlice(t, []float64{0.37, 0.47}, after(SGD, "1"), 1e-12)
	assert.InDeltaSlice(t, []float64{0.37 + rate*(2.32/3-0.1), 0.47 + rate*(1.91/3-0.1)}, after(SGD, "2"), 1e-12)

	a, b := 0.3-0.03*3/4, 0.3-0.03*3/5
	ga, gb := (2*a+2*b-4)/3, (2*a+5*b-5)/3
	assert.InDeltaSlice(t, []float64{a, b}, after(AdaGrad, "1"), 1e-7)
	assert.InDeltaSlice(t, []float64{a - 0.3*(ga+0.1)/math.Hypot(4.0/3, ga), b - 0.3*(gb+0.1)/math.Hypot(5.0/3, gb)}, after(AdaGrad, "2"), 1e-7)
}

func TestSolversAgreeOnEveryLoss(t *testing.T) {
	for _, l := range everyLoss {
		data := randomRows(l, 300, 6)
		best := fit(t, configure(t, LBFGS, "l1", "0.003", "tolerance", "1e-9"), data, Options{Loss: l}).Objective
		for _, solver := range everySolver {
			if canFit(solver, l) {
				r := fit(t, configure(t, solver, "l1", "0.003", "mini_batch_size", "64"), data, Options{Loss: l})
				assert.InDelta(t, best, r.Objective, 2e-3, "%v, %v", l, solver)
			}
		}
	}
}

func TestStoppingRules(t *testing.T) {
	run, err := newRun(asWritten(t, LBFGS), threeRows, Options{})
	require.NoError(t, err)
	minimum := []float64{91.0 / 60, 1.0 / 3}
	for _, c := range []struct {
		name        string
		u, recorded []float64
		want        Stop
	}{
		{"no slope", minimum, nil, Solved},
		{"a slope of 1.9e-5 over two weights", []float64{minimum[0] + 2e-5, minimum[1]}, nil, Solved},
		{"a slope of 2.8e-5", []float64{minimum[0] + 3e-5, minimum[1]}, nil, MaxEpochs},
		{"no objective", []float64{0, 0}, []float64{1, -1e-13}, Solved},
		{"a negative objective", []float64{0, 0}, []float64{-1}, MaxEpochs},
		{"four small changes", []float64{0, 0}, []float64{2, 1, 1, 1, 1, 1}, MaxEpochs},
		{"five small changes", []float64{0, 0}, []float64{-1, -1, -1.000009, -1, -1, -1}, Stalled},
		{"five rises", []float64{0, 0}, []float64{1, 2, 3, 4, 5, 6}, MaxEpochs},
	} {
		converged := convergence{tolerance: 1e-5, recorded: c.recorded}
		assert.Equal(t, c.want, converged.test(run.problem, newPoint(c.u)), c.name)
	}
}

func TestWhenConvergenceIsTested(t *testing.T) {
	// One step of this rate solves it.
	data := table([]float64{1, 3}, []float64{1, 1})
	for every, want := range map[string]int{"1": 2, "4": 5} {
		r := fit(t, asWritten(t, SGD, "learning_rate", "1", "convergence_epochs", every), data, Options{})
		assert.Equal(t, []any{Solved, want}, []any{r.Stop, r.Epochs})
	}
	// This rate goes nowhere, so the run stalls with the sixth record.
	for every, want := range map[string]int{"1": 6, "3": 16} {
		r := fit(t, asWritten(t, SGD, "learning_rate", "1e-9", "loss_epochs", every), data, Options{})
		assert.Equal(t, []any{Stalled, want}, []any{r.Stop, r.Epochs})
	}
	r := fit(t, DefaultConfig(), table([]float64{0.1, 0.1, 0.1}, []float64{1, 2, 3}), Options{})
	assert.Equal(t, []any{Solved, 0}, []any{r.Stop, r.Epochs})
	assert.InDeltaSlice(t, []float64{0, 0.1}, vector(r), 1e-15)
}

func TestAWideModelIsNotSolvedByItsWidth(t *testing.T) {
	// Each row has one common word, which gives its label, and ten of its own.
	const rows, own = 2000, 10
	data, block := table(make([]float64, rows)), boost.Sparse{Width: 1 << 18, Starts: []int32{0}}
	for row := range rows {
		data.Labels[row] = float64(row % 2)
		block.Indexes, block.Values = append(block.Indexes, int32(row%40)), append(block.Values, 1)
		for i := range own {
			block.Indexes, block.Values = append(block.Indexes, int32(40+row*own+i)), append(block.Values, 0.1)
		}
		block.Starts = append(block.Starts, int32(len(block.Values)))
	}
	data.Sparse = []boost.Sparse{block}
	best := fit(t, configure(t, LBFGS, "tolerance", "1e-10"), data, Options{Loss: logistic})
	assert.InEpsilon(t, best.Objective, fit(t, DefaultConfig(), data, Options{Loss: logistic}).Objective, 1e-4)
}

func TestDivergenceIsAnError(t *testing.T) {
	for _, c := range []struct {
		loss   loss.Loss
		solver Solver
		rate   string
	}{
		{loss.Loss{}, SGD, "1e6"},
		{loss.Loss{}, SGD, "20"},
		{loss.Loss{Kind: loss.Poisson}, AdaGrad, "1e3"},
		{logistic, SGD, "1e6"},
	} {
		_, err := Fit(t.Context(), configure(t, c.solver, "learning_rate", c.rate, "l2", "0"), randomRows(c.loss, 100, 5), Options{Loss: c.loss})
		assert.ErrorIs(t, err, ErrDiverged, "%v", c)
		assert.ErrorContains(t, err, "lower learning_rate")
	}
}

// Beside such labels Huber's bend is a corner, and the run starts with half the rows right on it.
func TestHuberOnLargeTiedLabels(t *testing.T) {
	data, huber := randomRows(loss.Loss{}, 60, 12), Options{Loss: loss.Loss{Kind: loss.Huber}}
	for row, y := range data.Labels {
		data.Labels[row] = 1e6 * max(0, math.Round(y))
	}
	least := fit(t, configure(t, LBFGS, "l2", "0", "tolerance", "1e-9"), data, Options{Loss: loss.Loss{Kind: loss.Absolute}})
	for _, solver := range []Solver{LBFGS, ParallelBoosting} {
		assert.InEpsilon(t, least.Objective, fit(t, configure(t, solver, "l2", "0"), data, huber).Objective, 5e-3, solver)
	}
}

func TestSeparableClassesWithNoPenalty(t *testing.T) {
	data := table([]float64{0, 0, 1, 1}, []float64{1, 2, 3, 4})
	for _, solver := range everySolver {
		r := fit(t, configure(t, solver, "l2", "0"), data, Options{Loss: logistic})
		assert.Less(t, scoredLoss(t, logistic, r.Ensemble, data), 1e-3, solver)
	}
}
