package format_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/conformance"
)

type walk struct{ *boost.Ensemble }

func (walk) Name() string { return "walk" }
func (walk) Close() error { return nil }

func TestConformance(t *testing.T) {
	conformance.Run(t, func(e *boost.Ensemble) (boost.Scorer, error) { return walk{e}, nil })
}

func TestMarginsHaveTheLibrarysBits(t *testing.T) {
	conformance.Each(t, func(t *testing.T, c conformance.Case) {
		if library := c.Ensemble.Info().Library; library != "xgboost" && library != "lightgbm" {
			return // the others add the base last
		}
		got := make([]float64, len(c.Margins))
		require.NoError(t, c.Ensemble.Margins(got, c.Batch))
		for i, want := range c.Margins {
			if c.Ensemble.Sums() == boost.Float32 {
				want = float64(float32(want))
			}
			require.Equal(t, want, got[i], "margin %d", i)
		}
	})
}
