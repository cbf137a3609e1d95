package kernel_test

import (
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/internal/conformance"
	"github.com/windrowml/windrow/internal/randmodel"
	"github.com/windrowml/windrow/internal/testenv"
)

var mixed = randmodel.Shape{Trees: 30, Depth: 6, Features: 5, Outputs: 2, Thresholds: 200, Categorical: 1, Codes: 9, Quirks: true}

// unanimous gives the walk's margins, if every strategy of every kernel agrees with them.
type unanimous struct {
	boost.Scorer
	ensemble *boost.Ensemble
	others   []boost.Scorer
}

func (u unanimous) Margins(dst []float64, batch boost.Batch) error {
	return errors.Join(u.Scorer.Margins(dst, batch), randmodel.CompareAll(u.others, u.ensemble, batch))
}

func TestConformance(t *testing.T) {
	conformance.Run(t, func(e *boost.Ensemble) (boost.Scorer, error) {
		return unanimous{compile(t, "go", e), e, compileAll(t, e)}, nil
	})
}

func TestChoosingAKernel(t *testing.T) {
	e, available := build(t, randmodel.Spec(randmodel.Source(1), mixed)), kernel.Available()
	require.Equal(t, "go", available[0])
	require.Equal(t, available[len(available)-1], compile(t, "auto", e).Name())
	for _, name := range []string{"go", "portable", "avx2", "avx512", "neon"} {
		if slices.Contains(available, name) {
			require.Equal(t, name, compile(t, name, e).Name())
			continue
		}
		_, err := kernel.New(name, e)
		require.ErrorContains(t, err, `kernel "`+name+`" is not available: this `)
	}
	for _, name := range []string{"", "sse9"} {
		_, err := kernel.New(name, e)
		require.ErrorContains(t, err, `unknown kernel "`+name+`"; choose from auto, go`)
	}
	_, err := kernel.New("auto", nil)
	require.ErrorContains(t, err, "no ensemble")
}

func TestWrongShapesAreErrors(t *testing.T) {
	r := randmodel.Source(1)
	e := build(t, randmodel.Spec(r, mixed))
	batch := randmodel.EdgeRows(r, e, 100)
	short := cut(batch, 0, 99)
	short.Rows++
	for _, name := range names() {
		scorer := compile(t, name, e)
		require.ErrorContains(t, scorer.Margins(make([]float64, 198), batch), "the destination holds 198 margins")
		require.ErrorContains(t, scorer.Margins(make([]float64, 200), short), "column 0 has 99 values")
		require.ErrorContains(t, scorer.Margins(make([]float64, 200), boost.Batch{Rows: 100}), "has 0 columns")
	}
}

func TestBatchesAllocateNothing(t *testing.T) {
	eachPrecision(t, mixed, func(t *testing.T, shape randmodel.Shape) {
		r := randmodel.Source(1)
		e := build(t, randmodel.Spec(r, shape))
		for _, name := range append(names(), "go") {
			scorer := compile(t, name, e)
			for _, rows := range []int{1, 600} {
				batch, dst := randmodel.EdgeRows(r, e, rows), make([]float64, rows*e.NumOutputs())
				var err error
				allocations := testenv.Allocations(func() {
					if name == "auto" && rows == 1 && shape.Inputs == boost.Float32 && shape.Sums == boost.Float32 {
						runtime.GC() // two collections would empty a sync.Pool
						runtime.GC()
					}
					err = scorer.Margins(dst, batch)
				})
				require.NoError(t, err)
				require.Zero(t, allocations, "%s, %d rows", name, rows)
			}
		}
	})
}

func TestConcurrentCallsAndClose(t *testing.T) {
	e := build(t, randmodel.Spec(randmodel.Source(1), mixed))
	lazy, err := kernel.ForRows(100_000, e)
	require.NoError(t, err)
	for _, scorer := range []boost.Scorer{compile(t, "auto", e), lazy} {
		var callers errgroup.Group
		for caller := range uint64(8) {
			callers.Go(func() error {
				r := randmodel.Source(caller)
				for range 1 + seeds(6) {
					if err := randmodel.Compare(scorer, e, randmodel.EdgeRows(r, e, r.IntN(1+r.IntN(1500)))); err != nil {
						return err
					}
				}
				return scorer.Close()
			})
		}
		require.NoError(t, callers.Wait())
	}
}
