package train

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/windrowml/windrow/internal/trees/team"
)

// One row has the label 1 under squared loss, and each tree is half of what the look-ahead lacks.
func TestWorkedTableOfAcceleration(t *testing.T) {
	s := schedule{Acceleration: Nesterov}
	m := newTracked(team.New(1), &problem{Config: Config{Acceleration: Nesterov}}, []float64{0}, []float64{1}, nil)
	for round, want := range []struct {
		momentum, tree, model, ahead float64
		multipliers                  []float64
	}{
		{0, 0.5, 0.5, 0.5, []float64{1}},
		{1.0 / 4, 0.25, 0.75, 0.8125, []float64{1, 1}},
		{2.0 / 5, 0.09375, 0.90625, 0.96875, []float64{1, 1.25, 1}},
		{1.0 / 2, 0.015625, 0.984375, 1.0234375, []float64{1, 1.35, 1.4, 1}},
		{4.0 / 7, -0.01171875, 1.01171875, 1.02734375, []float64{1, 1.4, 1.6, 1.5, 1}},
	} {
		tree := (1 - m.ahead[0]) / 2
		m.target(0).Add([]int32{0}, tree)
		m.advance(1, s.momentum(round))
		assert.InDeltaSlice(t, []float64{want.momentum, want.tree, want.model, want.ahead}, []float64{s.momentum(round), tree, m.model[0], m.ahead[0]}, 1e-15)
		for i, multiplier := range want.multipliers {
			assert.InDelta(t, multiplier, s.multiplier(i, round+1), 1e-15)
		}
	}
}

func TestMultipliersUnrollTheRecurrence(t *testing.T) {
	for _, restart := range []int{0, 1, 2, 7, 20} {
		s := schedule{Nesterov, restart}
		for tree := range 45 {
			model, ahead := 1.0, 1+s.momentum(tree)
			for round := tree + 1; round < 80; round++ {
				assert.InEpsilon(t, model, s.multiplier(tree, round), 1e-12)
				model, ahead = ahead, ahead+s.momentum(round)*(ahead-model)
			}
		}
	}
	for rounds, want := range map[int]float64{20: 4.5, 100: 19.8, 500: 96.8} {
		largest := 0.0
		for tree := range rounds {
			largest = max(largest, schedule{Acceleration: Nesterov}.multiplier(tree, rounds))
		}
		assert.InDelta(t, want, largest, 0.05)
	}
}

func TestMinimiseFindsTheLowestPoint(t *testing.T) {
	for _, want := range []float64{0, 0.3, 1, 1.7, 12} {
		assert.InDelta(t, want, minimise(func(x float64) float64 { return math.Abs(x - want) }), 0.015*max(want, 1))
	}
	overflowing := func(x float64) float64 { return math.Exp(2000*x) - 1e50*x }
	assert.InDelta(t, 0.054, minimise(overflowing), 0.015)
}
