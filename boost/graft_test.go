package boost_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/internal/randmodel"
)

func TestGraftBuildsWhatNewWould(t *testing.T) {
	for seed := range uint64(8) {
		r := randmodel.Source(seed)
		shape := randmodel.AnyShape(r)
		shape.Trees, shape.Depth = 6, 3
		e, err := boost.New(randmodel.Spec(r, shape))
		require.NoError(t, err)
		plain, outline := e.Spec(), private.Of(e).Outline()
		outline.Trees = e.Spec().Trees[:1]
		plain.Trees = plain.Trees[2:]
		for _, tree := range plain.Trees {
			for _, n := range tree.Nodes {
				for i := range n.Values {
					n.Values[i] *= 0.7
				}
			}
		}
		plain.Trees = append(plain.Trees, outline.Trees...)
		want, err := boost.New(plain)
		require.NoError(t, err)
		before := e.Spec()
		got, err := private.Of(e).Graft(outline, 2, 0.7)
		require.NoError(t, err)
		require.Equal(t, want.Spec(), got.Spec())
		require.Equal(t, before, e.Spec())
		for i := range e.NumFeatures() {
			require.Equal(t, want.Uses(i), got.Uses(i))
		}

		_, err = private.Of(e).Graft(outline, 0, math.Inf(1))
		require.ErrorContains(t, err, "not a finite")
		outline.Base = append(outline.Base, 0)
		_, err = private.Of(e).Graft(outline, 0, 1)
		require.ErrorContains(t, err, "not those of the trees")
	}
}
