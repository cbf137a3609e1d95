package kernel_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/internal/randmodel"
)

func TestAScorerForFewRowsMatchesTheWalk(t *testing.T) {
	for seed := range uint64(120) {
		r := randmodel.Source(seed)
		e := build(t, randmodel.Spec(r, randmodel.AnyShape(r)))
		scorer, err := kernel.ForRows(1, e)
		require.NoError(t, err)
		require.NoError(t, randmodel.Compare(scorer, e, randmodel.EdgeRows(r, e, r.IntN(300))), "seed %d", seed)
	}
}
