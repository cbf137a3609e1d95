package kernel_test

import (
	"math"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/internal/randmodel"
)

// The portable kernel is in every build, so these choices are the same on every machine.
func TestStrategiesFollowTheTreesAndTheBatch(t *testing.T) {
	trees := func(n, depth int, oblivious bool) boost.Spec {
		return randmodel.Spec(randmodel.Source(1), randmodel.Shape{Trees: n, Depth: depth, Features: 5, Outputs: 1, Thresholds: 30, Oblivious: oblivious})
	}
	both := trees(100, 4, false)
	both.Trees = append(both.Trees, trees(1, 14, false).Trees...)
	for want, spec := range map[string]boost.Spec{
		`lanes below \d\d rows, else masks`: trees(100, 6, false),
		`scan below \d+ rows, else masks`:   trees(100, 6, true),
		`lanes`:                             trees(1, 14, false),
		`lanes below \d+ rows, else masks \(100 of 101 trees\) \+ lanes \(1 of 101 trees\)`: both,
	} {
		e := build(t, spec)
		scorer := compile(t, "portable", e)
		require.Regexp(t, `^portable \(`+want+`\)$`, kernel.Describe(scorer))
		require.NoError(t, randmodel.Compare(scorer, e, randmodel.EdgeRows(randmodel.Source(2), e, 513)))
		require.Equal(t, "go", kernel.Describe(compile(t, "go", e)))
	}
}

func TestOneRowTakesLanesHoweverManyCategorySetsThereAre(t *testing.T) {
	e := build(t, randmodel.Spec(randmodel.Source(1), randmodel.Shape{Trees: 100, Depth: 6, Features: 5, Outputs: 1, Categorical: 5, Codes: 100}))
	require.Regexp(t, `\(lanes( below|\))`, kernel.Describe(compile(t, "auto", e)))
}

func TestFewRowsRepayLessCompiling(t *testing.T) {
	e := build(t, randmodel.Spec(randmodel.Source(1), randmodel.Shape{Trees: 50, Depth: 5, Features: 200, Outputs: 1, Thresholds: 9}))
	// Which strategy is best in the long run depends on the CPU.
	lasting := regexp.QuoteMeta(kernel.Describe(compile(t, "auto", e)))
	for rows, want := range map[int]string{1: `^go$`, 200: `\(lanes\)$`, math.MaxInt32: lasting} {
		scorer, err := kernel.ForRows(rows, e)
		require.NoError(t, err)
		require.Regexp(t, want, kernel.Describe(scorer), "%d rows", rows)
	}
}

func TestAScorerForSomeRowsMatchesTheWalk(t *testing.T) {
	for seed := range seeds(36) {
		r := randmodel.Source(seed)
		e := build(t, anySpec(r, seed))
		scorer, err := kernel.ForRows(1<<r.IntN(16), e)
		require.NoError(t, err)
		for _, rows := range []int{r.IntN(600), 1} {
			require.NoError(t, randmodel.Compare(scorer, e, randmodel.EdgeRows(r, e, rows)), "seed %d", seed)
		}
	}
}
