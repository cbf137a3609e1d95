package loss

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPairsAndStartsAreXGBoosts(t *testing.T) {
	var file struct {
		Cases []struct {
			Settings                                             map[string]string
			Labels, Weights, Margins, Start, Gradients, Hessians []float64
		}
	}
	text, err := os.ReadFile("testdata/xgboost.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &file))
	require.NotEmpty(t, file.Cases)
	for _, c := range file.Cases {
		t.Run(fmt.Sprint(c.Settings, " weighted=", c.Weights != nil), func(t *testing.T) {
			var l Loss
			for _, key := range Keys() {
				if value, ok := c.Settings[key]; ok {
					require.NoError(t, l.Set(key, value))
				}
			}
			require.NoError(t, l.Check(c.Labels))
			assert.Equal(t, c.Settings["objective"], l.Objective())
			assert.InDeltaSlice(t, c.Start, l.Start(c.Labels, c.Weights), 2e-6)

			step := l.MaxDeltaStep()
			if text, ok := c.Settings["max_delta_step"]; ok {
				step, err = strconv.ParseFloat(text, 64)
				require.NoError(t, err)
			}
			pairs, round := make([]Pair, len(c.Gradients)), NewRound(l, c.Margins, c.Labels, c.Weights, step)
			round.Pairs(pairs, 5, len(c.Labels))
			round.Pairs(pairs, 0, 5)
			for i, p := range pairs {
				assert.InDelta(t, c.Gradients[i], p.Grad, 1e-6*math.Abs(c.Gradients[i])+1e-30, "gradient %d", i)
				assert.InEpsilon(t, c.Hessians[i], p.Hess, 1e-6, "hessian %d", i)
			}
		})
	}
}

func TestStartIsUsableWhereXGBoostsIsNot(t *testing.T) {
	assert.Equal(t, []float64{1001}, Loss{Kind: Huber}.Start([]float64{1000, 1001, 1500}, nil))
	assert.InDeltaSlice(t, []float64{math.Log(1e-6)}, Loss{Kind: Poisson}.Start([]float64{0, 0}, nil), 1e-12)
	assert.Equal(t, []float64{0, 0, 0}, Loss{Kind: Softmax, Classes: 3}.Start(nil, nil))
}

func TestExponentiateRoundsAsTheExactValueDoes(t *testing.T) {
	inputs := []float32{float32(math.Inf(1)), float32(math.Inf(-1))}
	for bits := uint64(0); bits < 1<<32; bits += 9973 {
		inputs = append(inputs, math.Float32frombits(uint32(bits)))
	}
	results := slices.Clone(inputs)
	exponentiate(results)
	for i, x := range inputs {
		if want := float32(math.Exp(float64(x))); cmp.Compare(results[i], want) != 0 {
			t.Fatalf("the exponential of %v is %v, not %v", x, results[i], want)
		}
	}
}
