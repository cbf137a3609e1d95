//go:build cuda

package cuda

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/gpu/internal/standin"
	"github.com/windrowml/windrow/internal/randmodel"
	"github.com/windrowml/windrow/internal/trainset"
	"github.com/windrowml/windrow/internal/trees/offload"
)

// The stand-in is done by the second poll, so other tests seldom sleep. Large launches on a card always do.
func TestSleepingGivesTheSameResults(t *testing.T) {
	standin.Watch(t)
	defer func(usual time.Duration) { spin = usual }(spin)
	spin = 0

	r := randmodel.Source(1)
	e, err := boost.New(randmodel.Spec(r, randmodel.Shape{Trees: 2, Depth: 2, Features: 2, Outputs: 1, Thresholds: 5}))
	require.NoError(t, err)
	scorer, err := Open(e, 0, 64, 0)
	require.NoError(t, err)
	require.NoError(t, randmodel.Compare(scorer, e, randmodel.EdgeRows(r, e, 300)))
	require.NoError(t, scorer.Close())

	fit := trainset.Fit{Set: trainset.Generate(50, 2), Config: train.DefaultConfig()}
	fit.Config.Rounds = 2
	want, err := fit.Run(t.Context(), train.Device{})
	require.NoError(t, err)
	got, err := fit.Run(t.Context(), offload.Required(func(w offload.Work) (offload.Builder, error) { return OpenBuilder(w, 0, 1<<20) }))
	require.NoError(t, err)
	require.Equal(t, want.Ensemble.Spec(), got.Ensemble.Spec())
}

// expectHang is not standin.Require, as what a hung device holds is never freed.
func expectHang(t *testing.T) {
	if !standin.Present() {
		t.Skip("needs the stand-in driver: run gpu/scripts/test")
	}
	usual := patience
	patience = 2 * time.Second // which the waits before the hang must keep to as well
	t.Cleanup(func() {
		require.Empty(t, standin.Read().Complaint, "no call that would block is made")
		patience = usual
		hungContexts.Clear()
		standin.Reset()
	})
}

const hungMessage = "the device has not answered for 2s"

func TestAHungDeviceFailsABatchAndIsNotUsedAgain(t *testing.T) {
	expectHang(t)
	r := randmodel.Source(1)
	e, err := boost.New(randmodel.Spec(r, randmodel.Shape{Trees: 2, Depth: 2, Features: 2, Outputs: 1, Thresholds: 5}))
	require.NoError(t, err)
	scorer, err := Open(e, 0, 64, 0)
	require.NoError(t, err)

	standin.Hang()
	require.ErrorContains(t, scorer.Margins(make([]float64, 10), randmodel.EdgeRows(r, e, 10)), "GPU 0 (large stand-in): scoring: "+hungMessage)
	require.ErrorContains(t, scorer.Close(), hungMessage)
	_, err = Open(e, 0, 64, 0)
	require.ErrorContains(t, err, hungMessage)
}

func TestAFitLeavesAHungDeviceForTheCPU(t *testing.T) {
	expectHang(t)
	fit := trainset.Fit{Set: trainset.Generate(50, 2), Config: train.DefaultConfig()}
	result, err := fit.Run(t.Context(), offload.Optional(func(w offload.Work) (offload.Builder, error) {
		defer standin.Hang()
		return OpenBuilder(w, 0, 1<<20)
	}, 0))
	require.NoError(t, err)
	require.Equal(t, "cpu", result.Device)
	require.Contains(t, result.Warnings[0], "beginning a tree: "+hungMessage)
}
