package train_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/train"
)

// reversals counts the steps against a direction, as some rows pass all of a feature's thresholds.
func reversals(t *testing.T, e *boost.Ensemble, rows boost.Dataset, feature, direction int) (count int) {
	values := []float32{-1e30, 1e30}
	for _, tree := range e.Spec().Trees {
		for _, n := range tree.Nodes {
			if len(n.Values) == 0 && n.Feature == feature {
				values = append(values, float32(min(n.Threshold, 1e30)))
			}
		}
	}
	slices.Sort(values)
	var last []float64
	rows.Columns = slices.Clone(rows.Columns)
	for _, value := range slices.Compact(values) {
		rows.Columns[feature].Float32 = slices.Repeat([]float32{value}, rows.Rows)
		next := margins(t, e, rows.Batch)
		for i := range last {
			if float64(direction)*(next[i]-last[i]) < 0 {
				count++
			}
		}
		last = next
	}
	return count
}

func TestMonotoneConstraintsHold(t *testing.T) {
	used := 0
	for seed := range uint64(28) {
		r, l := rand.New(rand.NewPCG(seed, 1)), allLosses[seed%7]
		directions := []int{1, r.IntN(3) - 1, 0, r.IntN(3) - 1, r.IntN(3) - 1, r.IntN(3) - 1, r.IntN(3) - 1}
		settings := variants[seed%6] + fmt.Sprintf(" n_estimators=7 max_delta_step=%d reg_alpha=%d monotone_constraints=", r.IntN(2), r.IntN(2))
		for _, d := range directions {
			settings += fmt.Sprint(d, ",")
		}
		probes := mixed(seed+1000, 15, l)
		check := func(stage string, e *boost.Ensemble) {
			for feature, direction := range directions {
				if direction != 0 && e.Uses(feature) {
					require.Zero(t, reversals(t, e, probes, feature, direction), "seed %d, %s, feature %d: %s", seed, stage, feature, settings)
					used++
				}
			}
		}
		data := mixed(seed, 200, l)
		first := fit(t, settings, data, train.Options{Loss: l, Validation: &data})
		check("first", first.Ensemble)
		data = sparsely(mixed(seed+100, 200, l), 4, 3, r.IntN(2) == 0)
		second := fit(t, settings, data, train.Options{Loss: l, Validation: &data, From: first.Ensemble})
		require.Positive(t, second.BestRound)
		assert.Empty(t, second.Warnings)
		check("continued", second.Ensemble)

		exported, err := format.ExportXGBoost(second.Ensemble)
		require.NoError(t, err)
		again, err := format.Parse(exported, format.Options{})
		require.NoError(t, err)
		check("exported", again)
		if l.Link().Kind == boost.Identity { // other bases are stored through the link
			assert.Equal(t, margins(t, second.Ensemble, probes.Batch), margins(t, again, probes.Batch))
		}
	}
	assert.Greater(t, used, 200)
}

func TestContinuingAFreeModelUnderAConstraintWarns(t *testing.T) {
	data := mixed(1, 300, loss.Loss{})
	free := fit(t, "n_estimators=5", data, train.Options{}).Ensemble
	require.Positive(t, reversals(t, free, mixed(2, 15, loss.Loss{}), 0, 1))
	result := fit(t, "n_estimators=1 monotone_constraints=smooth:1", data, train.Options{From: free})
	assert.Equal(t, []string{`the new trees are monotone in feature "smooth", but the earlier ones may not be`}, result.Warnings)
}
