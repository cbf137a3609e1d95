package drift_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/model/drift"
)

// feed returns the changes, and the number of values that it took to find the first.
func feed(a *drift.ADWIN, count int, next func() float64) (changes []drift.Change, delay int) {
	for i := range count {
		if change := a.Add(next()); change.Direction != drift.Steady {
			if changes = append(changes, change); delay == 0 {
				delay = i + 1
			}
		}
	}
	return changes, delay
}

func errorsOf(seed uint64, scale float64) func() float64 {
	r := rand.New(rand.NewPCG(seed, 1))
	return func() float64 { return scale * math.Abs(r.NormFloat64()) }
}

func TestAStepIsReportedOnceWithItsDirectionAndSize(t *testing.T) {
	const meanError = 0.798 // of a standard normal
	for seed := range uint64(5) {
		var a drift.ADWIN
		changes, _ := feed(&a, 5000, errorsOf(seed, 100))
		require.Empty(t, changes)
		require.Equal(t, 5000, a.Width())
		for _, step := range []struct {
			from, to  float64
			direction drift.Direction
		}{{100, 200, drift.Rose}, {200, 100, drift.Fell}} {
			changes, delay := feed(&a, 5000, errorsOf(seed+uint64(step.to), step.to))
			require.Len(t, changes, 1)
			assert.Equal(t, step.direction, changes[0].Direction)
			assert.InEpsilon(t, meanError*step.from, changes[0].Before, 0.05)
			assert.InEpsilon(t, meanError*step.to, changes[0].After, 0.3)
			assert.Less(t, delay, 400)
			assert.InDelta(t, delay, changes[0].Since, 64)
			assert.InEpsilon(t, meanError*step.to, a.Mean(), 0.05)
		}
	}
}

func TestUnitAndOffsetDoNotMatter(t *testing.T) {
	delays := map[int]bool{}
	for _, unit := range [][2]float64{{1, 0}, {1e-30, 0}, {1e30, 0}, {1, -1e6}} {
		var a drift.ADWIN
		next := errorsOf(1, unit[0])
		feed(&a, 3000, func() float64 { return next() + unit[1] })
		_, delay := feed(&a, 3000, func() float64 { return 1.5*next() + unit[1] })
		require.Positive(t, delay)
		delays[delay] = true
	}
	assert.Len(t, delays, 1)
}

func TestHeavyTailsRaiseNoAlarm(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for name, next := range map[string]func() float64{
		"log-normal": func() float64 { return math.Exp(2 * r.NormFloat64()) },
		"Pareto":     func() float64 { return math.Pow(1-r.Float64(), -1/1.5) },
		"constant":   func() float64 { return 0.1 },
		"rare class": func() float64 {
			if p := 0.002 * r.Float64(); r.Float64() >= p {
				return -math.Log(1 - p)
			}
			return 7
		},
	} {
		changes, _ := feed(&drift.ADWIN{}, 100_000, next)
		assert.Empty(t, changes, name)
	}
}

func TestAWildValueNeitherAlarmsNorBlinds(t *testing.T) {
	for _, wild := range []float64{1e9, 1e308, math.Inf(1), math.Inf(-1), math.NaN()} {
		for _, at := range []int{0, 1, 2000} {
			var a drift.ADWIN
			next, row := errorsOf(1, 1), -1
			changes, _ := feed(&a, 4000, func() float64 {
				if row++; row == at {
					return wild
				}
				return next()
			})
			assert.Empty(t, changes, "%v at %d", wild, at)
			changes, _ = feed(&a, 1000, errorsOf(2, 2))
			require.NotEmpty(t, changes, "%v at %d", wild, at)
			assert.Equal(t, drift.Rose, changes[0].Direction)
		}
	}
}

func TestAJumpOfManyOrdersIsFoundEitherWay(t *testing.T) {
	for _, scale := range []float64{1e9, 1e-9} {
		var a drift.ADWIN
		feed(&a, 1000, errorsOf(1, 1))
		changes, delay := feed(&a, 1000, errorsOf(2, scale))
		require.NotEmpty(t, changes)
		assert.Equal(t, scale > 1, changes[0].Direction == drift.Rose)
		assert.Less(t, delay, 200)
	}
}

func TestALowerDeltaWaitsLonger(t *testing.T) {
	var delays []int
	for _, delta := range []float64{0.1, 1e-9} {
		a := drift.ADWIN{Delta: delta}
		feed(&a, 3000, errorsOf(1, 1))
		_, delay := feed(&a, 3000, errorsOf(2, 1.5))
		delays = append(delays, delay)
	}
	assert.Positive(t, delays[0])
	assert.Less(t, delays[0], delays[1])
}

func TestRestoredAndClonedDetectorsGoOnExactly(t *testing.T) {
	var whole, restored drift.ADWIN
	next, found := errorsOf(1, 1), 0
	for row := range 6000 {
		if row%77 == 0 {
			state, err := restored.MarshalBinary()
			require.NoError(t, err)
			restored = drift.ADWIN{}
			require.NoError(t, restored.UnmarshalBinary(state))
			feed(whole.Clone(), 100, errorsOf(2, 50))
		}
		x := next() * float64(1+row/2000)
		change := whole.Add(x)
		require.Equal(t, change, restored.Add(x))
		found += int(change.Direction)
	}
	assert.Equal(t, 2, found)
}

func BenchmarkADWIN(b *testing.B) {
	var a drift.ADWIN
	for r := rand.New(rand.NewPCG(1, 1)); b.Loop(); {
		a.Add(r.Float64())
	}
}
