//go:build cuda

package gpu

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"gorgonia.org/cu"

	"github.com/windrowml/windrow/gpu/internal/standin"
	"github.com/windrowml/windrow/internal/randmodel"
)

// These tests need the stand-in driver, which fails on request.

func TestEveryDriverFailureReachesTheCallerAndLeaksNothing(t *testing.T) {
	standin.Require(t)
	e := generate(t, smallShape)
	batch := edgeRows(e, 20)
	live := standin.Read().Live
	for name, fail := range map[string]func(int){
		"once":     func(after int) { standin.FailOnce(after, cu.LaunchFailed) },
		"for good": func(after int) { standin.FailForGood(after, cu.LaunchFailed) },
	} {
		for after := 0; ; after++ {
			standin.Reset()
			fail(after)
			scorer, err := New(e, Options{MaxRows: 64})
			if err == nil {
				err = randmodel.Compare(scorer, e, batch)
				err = cmp.Or(err, scorer.Close())
			}
			report := standin.Read()
			require.Equal(t, live, report.Live, "%s, after %d calls", name, after)
			require.Empty(t, report.Complaint, "%s, after %d calls", name, after)
			if !report.Injected {
				require.NoError(t, err)
				require.Greater(t, after, 50, "the sweep covers opening, scoring and closing")
				break
			}
			require.ErrorIs(t, err, cu.LaunchFailed, "%s, after %d calls", name, after)
			require.ErrorContains(t, err, "GPU 0 (large stand-in): ")
		}
	}
	standin.Reset()
}

func TestShortMemoryShrinksLaunches(t *testing.T) {
	standin.Require(t)
	e := generate(t, smallShape)
	standin.LimitMemory(64 << 10)
	scorer := openScorer(t, e, Options{})
	require.NoError(t, randmodel.Compare(scorer, e, edgeRows(e, 1000)))
	require.Greater(t, standin.Read().Launches, 2, "one batch took several pairs of launches")
}

func TestNoMemoryIsAClearError(t *testing.T) {
	standin.Require(t)
	e := generate(t, smallShape)
	for bytes, want := range map[int]string{
		100:      "GPU 0 (large stand-in): allocating device memory: out of memory",
		12 << 10: "no room for batches of even 64 rows",
	} {
		standin.LimitMemory(bytes)
		_, err := New(e, Options{})
		require.ErrorContains(t, err, want)
	}
}

func TestSmallBatchesShareALaunch(t *testing.T) {
	standin.Require(t)
	e := generate(t, smallShape)
	scorer := openScorer(t, e, Options{MaxRows: 80, MergeWait: time.Hour})
	var callers errgroup.Group
	for caller := range uint64(8) {
		callers.Go(func() error { return randmodel.Compare(scorer, e, randmodel.EdgeRows(randmodel.Source(caller), e, 10)) })
	}
	require.NoError(t, callers.Wait())
	require.Equal(t, 2, standin.Read().Launches, "one to rank and one to walk")
}

func TestOldDeviceIsRefusedByName(t *testing.T) {
	standin.Require(t)
	e := generate(t, smallShape)
	const want = "GPU 2 (old stand-in) has compute capability 6.1; Windrow needs 7.5 or later"
	_, err := New(e, Options{Device: standin.OldDevice})
	require.EqualError(t, err, want)
	choice := Choose(e, &walkScorer{Ensemble: e}, Options{Device: standin.OldDevice})
	require.Equal(t, "go, as the GPU cannot be used: "+want, choice.String())
}

func TestLostDeviceFallsBackToTheCPU(t *testing.T) {
	standin.Require(t)
	t.Cleanup(standin.Reset)
	e := generate(t, smallShape)
	log, logged := captureLog()
	live := standin.Read().Live
	scorer := Choice{ensemble: e, cpu: &walkScorer{Ensemble: e}, fromRows: 1}.Open(log)

	standin.FailForGood(2, cu.IllegalAddress)
	require.NoError(t, randmodel.Compare(scorer, e, edgeRows(e, 100)))
	require.Contains(t, logged.String(), "IllegalAddress")
	require.Equal(t, live, standin.Read().Live)
	require.NoError(t, scorer.Close())
}
