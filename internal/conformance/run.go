package conformance

import (
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
)

// Run checks a kernel's margins, and the outputs and leaves that go with them, on every case.
func Run(t *testing.T, compile func(*boost.Ensemble) (boost.Scorer, error)) {
	t.Helper()
	Each(t, func(t *testing.T, c Case) {
		scorer, err := compile(c.Ensemble)
		require.NoError(t, err)
		defer func() { require.NoError(t, scorer.Close()) }()

		// NaN shows a margin that was never written, or was added to.
		got := slices.Repeat([]float64{math.NaN()}, c.Batch.Rows*c.Ensemble.NumOutputs())
		require.NoError(t, scorer.Margins(got, c.Batch))
		c.RequireClose(t, "margin", c.Margins, got)
		require.NoError(t, c.Ensemble.Predictions(got, got))
		c.RequireClose(t, "output", c.Outputs, got)
		if c.Leaves != nil {
			leaves := make([]int32, c.Batch.Rows*c.Ensemble.NumTrees())
			require.NoError(t, c.Ensemble.Leaves(leaves, c.Batch))
			require.Equal(t, c.Leaves, leaves, "leaves")
		}
	})
}

// readBefore holds the cases of [Each] by the name of their group.
var readBefore sync.Map

// Each calls check in a subtest for every case: fixtures/NAME, then shared/NAME if the corpus is there.
// The cases are read once for all tests, so check must not change them.
func Each(t *testing.T, check func(*testing.T, Case)) {
	t.Helper()
	run := func(name string, read func(testing.TB) []Case) {
		t.Run(name, func(t *testing.T) {
			cases, found := readBefore.Load(name)
			if !found {
				cases, _ = readBefore.LoadOrStore(name, read(t))
			}
			for _, c := range cases.([]Case) {
				t.Run(c.Name, func(t *testing.T) { check(t, c) })
			}
		})
	}
	run("fixtures", Fixtures)
	run("shared", Cases)
}

// RequireClose fails the test unless every value is within the case's tolerance.
func (c *Case) RequireClose(t testing.TB, what string, want, got []float64) {
	t.Helper()
	require.Equal(t, len(want), len(got), "the number of %s values", what)
	outputs := c.Ensemble.NumOutputs()
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= c.Atol+c.Rtol*math.Abs(want[i])) {
			t.Fatalf("%s: row %d, %s %d is %v, but the library gives %v", c.Name, i/outputs, what, i%outputs, got[i], want[i])
		}
	}
}
