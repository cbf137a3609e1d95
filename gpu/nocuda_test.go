//go:build !cuda

package gpu

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/randmodel"
)

func TestDefaultBuildSaysHowToGetCUDA(t *testing.T) {
	scorer, err := New(generate(t, smallShape), Options{})
	require.ErrorContains(t, err, "gpu/scripts/build")
	require.True(t, scorer == nil)
	require.ErrorIs(t, Check(t.Context(), io.Discard, Options{}), ErrNotBuilt)
}

func TestDefaultBuildChoosesTheCPUQuietly(t *testing.T) {
	e := generate(t, smallShape)
	choice := Choose(e, &walkScorer{Ensemble: e}, Options{})
	require.Equal(t, "go", choice.String())

	log, logged := captureLog()
	scorer := choice.Open(log)
	require.NoError(t, randmodel.Compare(scorer, e, edgeRows(e, 100)))
	require.NoError(t, scorer.Close())
	require.Empty(t, logged.String())
}
