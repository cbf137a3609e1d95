//go:build cuda

package gpu

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/cu"

	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/gpu/internal/standin"
	"github.com/windrowml/windrow/internal/trainset"
	"github.com/windrowml/windrow/internal/trees/offload"
)

// These tests need the stand-in driver, which fails on request.

func tinyFit(t *testing.T, rounds string) trainset.Fit {
	return configured(t, trainset.Generate(40, 2), map[string]string{"n_estimators": rounds, "max_depth": "2", "max_bin": "4", "subsample": "0.9"})
}

// sweepFailures fails each driver call of a run in turn, once and for good.
func sweepFailures(t *testing.T, run func() (*train.Result, error), check func(*train.Result, error)) {
	standin.Require(t)
	t.Cleanup(standin.Reset)
	live := standin.Read().Live
	for _, forGood := range []bool{false, true} {
		for after := 0; ; after++ {
			standin.Reset()
			if standin.FailOnce(after, cu.LaunchFailed); forGood {
				standin.FailForGood(after, cu.LaunchFailed)
			}
			result, err := run()
			report := standin.Read()
			require.Equal(t, live, report.Live, "after %d calls", after)
			require.Empty(t, report.Complaint, "after %d calls", after)
			if !report.Injected {
				require.NoError(t, err)
				require.Empty(t, result.Warnings)
				require.Greater(t, after, 70, "the sweep covers opening, a tree and closing")
				break
			}
			check(result, err)
		}
	}
}

func TestEveryDriverFailureEndsAFitAndLeaksNothing(t *testing.T) {
	fit := tinyFit(t, "1")
	sweepFailures(t, func() (*train.Result, error) { return fit.Run(t.Context(), Trainer(0)) }, func(_ *train.Result, err error) {
		require.ErrorIs(t, err, cu.LaunchFailed)
		require.ErrorAs(t, err, &offload.Failure{})
		require.ErrorContains(t, err, "GPU 0 (large stand-in): ")
	})
}

func TestAutoSurvivesEveryDriverFailureWithTheSameModel(t *testing.T) {
	fit := tinyFit(t, "3")
	sweepFailures(t, func() (*train.Result, error) { return compareFit(t.Context(), fit, eager(0)) }, func(result *train.Result, err error) {
		require.NoError(t, err)
		require.Len(t, result.Warnings, 1)
		require.Regexp(t, `^the GPU failed.*GPU 0 \(large stand-in\): .*LaunchFailed`, result.Warnings[0])
	})
}

func TestTooLittleMemoryForAFit(t *testing.T) {
	standin.Require(t)
	const want = "GPU 0 (large stand-in): training on 40 rows of 2 features needs 1 MiB: allocating device memory: out of memory"
	fit := tinyFit(t, "2")
	standin.LimitMemory(1000)
	_, err := fit.Run(t.Context(), Trainer(0))
	require.ErrorContains(t, err, want)

	result := requireSameFit(t, fit, eager(0))
	require.Equal(t, "cpu", result.Device)
	require.Contains(t, result.Warnings[0], want)
}

func TestUnusableCardsAreRefusedForAFit(t *testing.T) {
	standin.Require(t)
	for index, want := range map[int]string{standin.OldDevice: "has compute capability 6.1", 3: "there is no GPU 3"} {
		_, err := tinyFit(t, "1").Run(t.Context(), Trainer(index))
		require.ErrorContains(t, err, want)
	}
}

func TestASmallFitUnderAutoMakesNoDriverCall(t *testing.T) {
	standin.Require(t)
	standin.FailOnce(0, cu.LaunchFailed)
	require.Equal(t, "cpu", requireSameFit(t, tinyFit(t, "20"), AutoTrainer(0)).Device)
	require.False(t, standin.Read().Injected)
	standin.Reset()
}

func TestACancelledFitFreesTheDevice(t *testing.T) {
	standin.Require(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	fit := tinyFit(t, "5")
	_, err := train.Fit(ctx, fit.Config, fit.Dataset, train.Options{Loss: fit.Loss, Device: Trainer(0), Progress: func(train.Progress) { cancel() }})
	require.ErrorIs(t, err, context.Canceled)
}

func TestALevelTakesFiveLaunches(t *testing.T) {
	standin.Require(t)
	requireSameFit(t, configured(t, trainset.Generate(1000, 2), map[string]string{"n_estimators": "1", "max_depth": "4"}), Trainer(0))
	require.Equal(t, 1+4*5, standin.Read().Launches, "the root is not divided, and a tree begins and ends with one more")
}
