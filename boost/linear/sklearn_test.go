package linear

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/internal/testenv"
)

func TestFitsAreScikitLearns(t *testing.T) {
	var file struct {
		Columns [][]float64
		Labels  map[string][]float64
		Weights []float64
		Cases   []struct {
			Name, Objective, Labels string
			L1, L2                  float64
			Weighted                bool
			Fit                     []float64
		}
	}
	text, err := os.ReadFile("testdata/sklearn.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &file))
	require.NotEmpty(t, file.Cases)
	for _, c := range testenv.Thinned(file.Cases) {
		l, data := loss.Loss{Classes: 3, Alpha: 0.8}, table(file.Labels[c.Labels], file.Columns...)
		require.NoError(t, l.Set("objective", c.Objective))
		if c.Weighted {
			data.Weights = file.Weights
		}
		best, err := evaluator(t, l, data, EvaluatorOptions{}).Loss(c.Fit)
		require.NoError(t, err)
		weights := len(c.Fit) - l.Outputs()
		for _, w := range c.Fit[:weights] {
			best += c.L1*math.Abs(w) + c.L2*w*w/2
		}
		for _, solver := range everySolver {
			if !canFit(solver, l) {
				continue
			}
			t.Run(fmt.Sprintf("%s/weighted=%v/%v", c.Name, c.Weighted, solver), func(t *testing.T) {
				config := configure(t, solver, "l1", fmt.Sprint(c.L1), "l2", fmt.Sprint(c.L2), "mini_batch_size", "32")
				share := 1e-3
				if solver.isStochastic() {
					share = 1e-2
				}
				assert.InEpsilon(t, best, fit(t, config, data, Options{Loss: l}).Objective, share, "at the default tolerance")
				if solver.isStochastic() {
					return
				}
				config.Tolerance, config.MaxEpochs = 1e-13, 5000
				exact := fit(t, config, data, Options{Loss: l})
				assert.InEpsilon(t, best, exact.Objective, 1e-6)
				got := vector(exact)
				if l.Kind == loss.Absolute || l.Kind == loss.Quantile { // these have a rounded corner
					assert.InDeltaSlice(t, c.Fit, got, 1e-3)
					return
				}
				assert.InDeltaSlice(t, c.Fit[:weights], got[:weights], 1e-5)
				for j, want := range c.Fit[:weights] {
					assert.Equal(t, want == 0, got[j] == 0, "whether weight %d is 0", j)
				}
				// Softmax is the same for any amount added to all its intercepts.
				shift := 0.0
				if l.Kind == loss.Softmax {
					shift = got[weights] - c.Fit[weights]
				}
				for j := weights; j < len(got); j++ {
					assert.InDelta(t, c.Fit[j], got[j]-shift, 1e-5)
				}
			})
		}
	}
}
