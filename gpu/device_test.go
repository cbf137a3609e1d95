//go:build cuda

package gpu

import (
	"bytes"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/gpu/internal/cuda"
	"github.com/windrowml/windrow/gpu/internal/layout"
	"github.com/windrowml/windrow/gpu/internal/standin"
	"github.com/windrowml/windrow/internal/conformance"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/internal/randmodel"
)

// These tests run on the stand-in driver and on real devices alike.

func TestMain(m *testing.M) {
	cuda.Linger = 0 // so that each test can count what it left
	if _, err := holdContext(Options{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
}

func openScorer(t *testing.T, e *boost.Ensemble, opts Options) boost.Scorer {
	t.Helper()
	scorer, err := New(e, opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, scorer.Close()) })
	return scorer
}

func TestConformance(t *testing.T) {
	standin.Watch(t)
	conformance.Run(t, func(e *boost.Ensemble) (boost.Scorer, error) { return New(e, Options{}) })
}

func TestRandomEnsemblesMatchTheWalk(t *testing.T) {
	standin.Watch(t)
	seeds := uint64(1000)
	if standin.Present() || testing.Short() {
		seeds = 80
	}
	for seed := range seeds {
		opts := Options{MaxRows: []int{0, 0, 100, 256}[seed%4]}
		if standin.Present() && seed%3 == 0 {
			opts.Device = standin.SmallDevice
		}
		require.NoError(t, checkSeed(1000+seed, opts), "seed %d", 1000+seed)
	}
}

func TestImportedEnsemblesMatchTheWalk(t *testing.T) {
	standin.Watch(t)
	for seed := range uint64(12) {
		r := randmodel.Source(seed)
		e, err := boost.New(randmodel.AnyImported(r))
		require.NoError(t, err)
		scorer := openScorer(t, e, Options{})
		require.Equal(t, private.Of(e).NeedsWalk(), scorer.Name() == "go", "seed %d", seed)
		require.NoError(t, randmodel.Compare(scorer, e, randmodel.EdgeRows(r, e, 70)), "seed %d", seed)
	}
}

func TestSparseRowsMatchTheWalk(t *testing.T) {
	standin.Watch(t)
	for _, features := range []int{20, 5000} {
		e := generate(t, randmodel.Shape{Trees: 9, Depth: 4, Features: features, Outputs: 2, Thresholds: 2})
		batch, _ := randmodel.SparseRows(randmodel.Source(1), e, 300)
		require.NotEmpty(t, batch.Sparse)
		require.NoError(t, randmodel.Compare(openScorer(t, e, Options{}), e, batch))
	}
}

func TestEveryKernelMatchesTheWalk(t *testing.T) {
	const sharedBytes = 227 << 10 // the kinds below hold from 64 KB up to this
	for name, c := range map[string]struct {
		shape            randmodel.Shape
		wide, sharedKeys bool
	}{
		"numeric":       {randmodel.Shape{Trees: 70, Depth: 5, Features: 9}, false, true},
		"categorical":   {randmodel.Shape{Trees: 70, Depth: 5, Features: 9, Categorical: 4, Codes: 300}, false, true},
		"over 48 KB":    {randmodel.Shape{Trees: 30, Depth: 6, Features: 24, Quirks: true}, false, true},
		"large trees":   {randmodel.Shape{Trees: 9, Depth: 11, Features: 9, Categorical: 2, Codes: 300}, true, true},
		"many features": {randmodel.Shape{Trees: 30, Depth: 6, Features: 900, Categorical: 99, Codes: 9}, true, false},
	} {
		for _, p := range []boost.Precision{boost.Float32, boost.Float64} {
			t.Run(fmt.Sprint(name, " ", p), func(t *testing.T) {
				standin.Watch(t)
				c.shape.Outputs, c.shape.Thresholds, c.shape.Inputs, c.shape.Sums = 2, 200, p, p
				e := generate(t, c.shape)
				model, err := layout.Compile(e, sharedBytes)
				require.NoError(t, err)
				require.Equal(t, []bool{c.wide, c.sharedKeys}, []bool{model.Wide, model.SharedSlots > 0})

				scorer := openScorer(t, e, Options{})
				for _, rows := range []int{0, 1, 255, 256, 257} {
					require.NoError(t, randmodel.Compare(scorer, e, edgeRows(e, rows)))
				}
			})
		}
	}
}

func TestConcurrentCallersGetTheirOwnRows(t *testing.T) {
	standin.Watch(t)
	e := generate(t, smallShape)
	scorer := openScorer(t, e, Options{MaxRows: 300})
	var callers errgroup.Group
	for caller := range uint64(8) {
		callers.Go(func() error {
			r := randmodel.Source(caller)
			for range 12 {
				if err := randmodel.Compare(scorer, e, randmodel.EdgeRows(r, e, r.IntN(1+700>>r.IntN(6)))); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, callers.Wait())
}

func TestSwapUnderLoad(t *testing.T) {
	standin.Watch(t)
	var callers errgroup.Group
	var old boost.Scorer
	for version := range 10 {
		shape := smallShape
		shape.Trees += version
		e := generate(t, shape)
		scorer, served := openScorer(t, e, Options{MaxRows: 64}), make(chan struct{})
		callers.Go(func() error {
			batch := edgeRows(e, 300)
			err := randmodel.Compare(scorer, e, batch)
			for close(served); err == nil; {
				err = randmodel.Compare(scorer, e, batch)
			}
			if err.Error() == "the GPU scorer is closed" {
				return nil
			}
			return err
		})
		if <-served; old != nil {
			require.NoError(t, old.Close())
		}
		old = scorer
	}
	require.NoError(t, old.Close())
	require.NoError(t, callers.Wait())
}

func TestRefusesBadArguments(t *testing.T) {
	standin.Watch(t)
	e := generate(t, smallShape)
	_, err := New(e, Options{Device: 99})
	require.ErrorContains(t, err, "there is no GPU 99")

	scorer := openScorer(t, e, Options{})
	require.ErrorContains(t, scorer.Margins(make([]float64, 3), edgeRows(e, 10)), "destination")
	require.NoError(t, randmodel.Compare(scorer, e, edgeRows(e, 10)), "a bad call does not spoil the scorer")
}

func TestChoiceScoresAlikeOnBothSides(t *testing.T) {
	standin.Watch(t)
	e := generate(t, smallShape)
	choice := Choose(e, &walkScorer{Ensemble: e, delay: 200 * time.Millisecond}, Options{})
	require.Regexp(t, `^go below \d+ rows, else cuda on GPU 0 \(.+\)$`, choice.String())

	choice.cpu = &walkScorer{Ensemble: e}
	log, logged := captureLog()
	scorer := choice.Open(log)
	require.Equal(t, "go+cuda", scorer.Name())
	for _, rows := range []int{choice.fromRows - 1, choice.fromRows} {
		require.NoError(t, randmodel.Compare(scorer, e, edgeRows(e, rows)))
	}
	require.NoError(t, scorer.Close())
	require.Empty(t, logged.String())
}

func TestCheckReports(t *testing.T) {
	standin.Watch(t)
	var out bytes.Buffer
	require.NoError(t, check(t.Context(), &out, Options{}, checkSize{
		models: 3, batches: []int{1, 64}, timePerFigure: time.Millisecond, fits: 2, rows: 200, features: 2, rounds: 2,
	}))
	require.Regexp(t, `(?s)^GPU 0 \(.*ok: 3 generated models.*ok: 2 generated fits.*GPU kernels only\n +1( +[\d.]+){4}\n +64( +[\d.]+){4}\n`+
		`\nTraining 2 trees .*\n1 core( +[\d.]+){3}\n.*\nGPU and all cores( +[\d.]+){3}\n$`, out.String())
}
