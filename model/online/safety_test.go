package online_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/model/online"
)

func TestABurstOfFlippedLabelsLeavesTheModelInPlace(t *testing.T) {
	rare := func(r *row, random *rand.Rand) { r.y = chance(0.03*sigmoid(8*r.a-5), random) }
	for name, c := range map[string]struct {
		concept
		before, burst int
		share         float64
	}{"short": {byA, 2000, 150, 1}, "longest": {byA, 2000, 2000, 1}, "most rows": {byA, 2000, 1000, 0.95}, "rare class": {rare, 20_000, 600, 1}} {
		t.Run(name, func(t *testing.T) {
			s := newStream(t, "", "")
			s.feed(draw(1, c.before, c.concept))
			before, loss := s.serving, score(t, s.serving, "logloss", c.concept)
			for part := range slices.Chunk(draw(2, c.burst, func(r *row, random *rand.Rand) {
				c.concept(r, random)
				r.y = math.Abs(r.y - chance(c.share, random))
			}), 300) {
				s.RequestCheckpoint()
				s.feed(part)
			}
			assert.Same(t, before, s.serving)

			for _, m := range promoted(s.feed(draw(3, 3000, c.concept))) {
				assert.Less(t, score(t, m, "logloss", c.concept), 1.15*loss, "no later model has learnt from it")
			}
			assert.InDelta(t, c.burst, s.Stats().SetAside, 40)
		})
	}
}

func TestFlippedLabelsThatLastAreBelieved(t *testing.T) {
	s := newStream(t, "", "burst_rows=800")
	s.feed(draw(1, 2000, byA))
	s.feed(draw(2, 800, againstA))
	assert.Less(t, score(t, s.serving, "logloss", byA), 0.25)
	s.feed(draw(3, 400, againstA))
	assert.Less(t, score(t, s.serving, "logloss", againstA), 0.3)
}

func TestARunWithAPatternOfItsOwnIsDrift(t *testing.T) {
	s := newStream(t, "", "")
	sharp := func(r *row, _ *rand.Rand) { r.y = max(math.Copysign(1, r.a), 0) }
	mostlyAgainst := func(r *row, random *rand.Rand) {
		if sharp(r, random); r.b < 0.72 {
			r.y = 1 - r.y
		}
	}
	s.feed(draw(1, 2000, sharp))
	s.feed(draw(2, 1300, mostlyAgainst))
	assert.Greater(t, score(t, s.serving, "accuracy", mostlyAgainst), 0.9, "it has not waited for burst_rows")
}

func TestAWindowWithOneClassLeavesTheModelInPlace(t *testing.T) {
	zeros := draw(2, 3000, func(*row, *rand.Rand) {})
	s := newStream(t, "", "window_rows=1000 checkpoint_rows=500")
	assert.Contains(t, reasons(s.feed(zeros[:1000])), "all the same")
	assert.Nil(t, s.serving)

	s.feed(draw(1, 2000, byA))
	before, decisions := s.serving, s.feed(zeros)
	require.NotNil(t, before)
	assert.Same(t, before, s.serving)
	assert.Contains(t, reasons(decisions), "all the same")
}

func TestExtremeValuesNeverGiveANaNModel(t *testing.T) {
	for _, booster := range []string{"gbtree", "gblinear"} {
		for name, c := range map[string]concept{"classes": byA, "amounts": amount} {
			rows := draw(1, 3000, c)
			for i := range rows {
				rows[i].b = 1.7e9 + 60*float64(i) // a raw epoch
			}
			for i, x := range []float64{1e308, -3e38, math.Inf(1), math.NaN(), 1e30, 5e-324} {
				rows[700+300*i].a, rows[850+300*i].y = x, x
			}
			if name == "amounts" {
				rows[10].y = 1e30 // before there is a deviation to judge it by
			}
			s := newStream(t, "", "checkpoint_rows=500 booster="+booster)
			models := promoted(s.feed(rows))
			require.NotEmpty(t, models)
			for _, m := range models {
				s.serve(m)
				for _, p := range s.predict(draw(2, 50, c)) {
					require.False(t, math.IsNaN(p) || math.IsInf(p, 0), "%s, %s", booster, name)
				}
			}
			if name == "amounts" {
				assert.EqualValues(t, 3, s.Stats().SetAside, "the wild amounts that float32 holds")
				assert.Less(t, math.Abs(s.predict(rows[2900:2901])[0]-10*rows[2900].a), 5.0, booster)
			}
		}
	}
}

// The labels pull against the constraint, so each way of learning would break it if it could.
func TestEveryModelKeepsMonotoneConstraints(t *testing.T) {
	winners := map[string]bool{}
	for seed := range uint64(4) {
		constraint := []string{"a:1", "(1,0)"}[seed%2]
		s := newStream(t, "", fmt.Sprintf("monotone_constraints=%s checkpoint_rows=300 min_improvement=0 max_rounds=%d seed=%d", constraint, 8+10*seed, seed))
		phase := 0.0
		decisions := s.feed(draw(seed, 2400, func(r *row, random *rand.Rand) {
			phase += 0.001
			r.y = r.a + math.Sin(6*r.a+phase)*(1+r.b) + random.NormFloat64()/4
		}))
		for _, d := range decisions {
			if d.Model == nil {
				continue
			}
			winners[d.Best.Name] = true
			s.serve(d.Model)
			for _, r := range draw(seed, 8, byA) {
				sweep := slices.Repeat([]row{r}, 101)
				for i := range sweep {
					sweep[i].a = float64(i)/50 - 1
				}
				require.True(t, slices.IsSorted(s.predict(sweep)), "seed %d: %s", seed, d.Reason)
			}
		}
	}
	assert.Subset(t, winners, map[string]bool{online.CarryOn: true, online.Refit: true, online.Retrain: true})
}

func TestNoLabelInfluencesItsOwnValidation(t *testing.T) {
	const memorise = "checkpoint_rows=600 max_depth=12 min_child_weight=0 reg_lambda=0.1 learning_rate=0.5 metric=auc min_improvement=0"
	rows := draw(1, 1200, func(r *row, random *rand.Rand) { r.y = chance(0.5, random) })
	last := func(rows []row) *online.Decision {
		decisions := newStream(t, "", memorise).feed(rows)
		return decisions[len(decisions)-1]
	}
	honest := last(rows)
	require.Len(t, honest.Results, 4)
	count := honest.Best.Folds[1].ValidationRows

	// If no model has learnt from the last fold's labels, turning them over turns each AUC over exactly.
	turned := slices.Clone(rows)
	for i := len(rows) - count; i < len(rows); i++ {
		turned[i].y = 1 - turned[i].y
	}
	for i, r := range last(turned).Results {
		assert.InDelta(t, 0.5, honest.Results[i].Means[0], 0.2, r.Name)
		assert.Equal(t, honest.Results[i].Folds[0].Values, r.Folds[0].Values, r.Name)
		if require.Equal(t, honest.Results[i].Dropped, r.Dropped); !r.Dropped {
			assert.InDelta(t, 1-honest.Results[i].Folds[1].Values[0], r.Folds[1].Values[0], 1e-12, r.Name)
		}
	}

	// A leak would show: here the folds repeat rows that were trained on.
	copy(turned[len(rows)-2*count:], rows[500:])
	assert.Greater(t, last(turned).Results[3].Folds[0].Values[0], 0.9)
}
