//go:build cuda

package cuda

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/gpu/internal/standin"
	"github.com/windrowml/windrow/internal/trainset"
	"github.com/windrowml/windrow/internal/trees/offload"
)

// With small pieces, a small table is copied as a large one is: in many, and through staging several times.
func TestRowsArriveWholeInPieces(t *testing.T) {
	standin.Watch(t)
	defer func(usual int) { pieceBytes = usual }(pieceBytes)
	pieceBytes = 100
	device := offload.Required(func(w offload.Work) (offload.Builder, error) { return OpenBuilder(w, 0, 1<<20) })
	fits := []trainset.Fit{{Set: trainset.Generate(300, 30), Config: train.DefaultConfig()}}
	for seed := uint64(0); len(fits) < 4; seed++ {
		if fit := trainset.RandomFit(seed, 300); len(fit.Sparse) > 0 {
			fits = append(fits, fit)
		}
	}
	for _, fit := range fits {
		fit.Config.Rounds, fit.Config.MaxDepth = 2, 3
		want, err := fit.Run(t.Context(), train.Device{})
		require.NoError(t, err)
		got, err := fit.Run(t.Context(), device)
		require.NoError(t, err)
		require.Equal(t, want.Ensemble.Spec(), got.Ensemble.Spec())
	}
}
