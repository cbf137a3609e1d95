//go:build cuda

package cuda

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/gpu/internal/standin"
	"github.com/windrowml/windrow/internal/trainset"
	"github.com/windrowml/windrow/internal/trees/offload"
)

func TestMain(m *testing.M) {
	Linger = 0 // so that each test can count what it left
	m.Run()
}

func TestOnlyASoundFitLeavesTheContextForTheNext(t *testing.T) {
	standin.Require(t)
	Linger = time.Minute
	defer func() { Linger = 0 }()
	before := standin.Read().Live
	fit := trainset.Fit{Set: trainset.Generate(50, 2), Config: train.DefaultConfig()}
	fit.Config.Rounds = 1
	_, err := fit.Run(t.Context(), offload.Required(func(w offload.Work) (offload.Builder, error) {
		builder, err := OpenBuilder(w, 0, 1<<20)
		require.NoError(t, err)
		synctest.Test(t, func(t *testing.T) {
			require.NoError(t, builder.Close())
			time.Sleep(Linger - time.Second)
			require.Equal(t, before+1, standin.Read().Live, "the context alone is kept")
			time.Sleep(2 * time.Second)
			require.Equal(t, before, standin.Read().Live)
		})
		standin.LimitMemory(1)
		return OpenBuilder(w, 0, 1<<20)
	}))
	require.ErrorContains(t, err, "out of memory")
	require.Equal(t, before, standin.Read().Live)
}
