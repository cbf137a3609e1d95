//go:build cuda

package gpu

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/randmodel"
)

// BenchmarkModels reports millions of rows a second for several kinds of model: in the kernels
// alone, and from columns in host memory to margins in host memory.
func BenchmarkModels(b *testing.B) {
	for _, model := range []struct {
		name   string
		change func(*randmodel.Shape)
	}{
		{"depth6", func(*randmodel.Shape) {}},
		{"depth8", func(s *randmodel.Shape) { s.Depth = 8 }},
		{"depth10", func(s *randmodel.Shape) { s.Depth = 10 }},
		{"float64", func(s *randmodel.Shape) { s.Inputs, s.Sums = boost.Float64, boost.Float64 }},
		{"255leaves", func(s *randmodel.Shape) { s.Depth, s.EarlyLeaf, s.MaxLeaves = 16, 0.1, 255 }},
		{"forest", func(s *randmodel.Shape) { s.Trees, s.Depth, s.EarlyLeaf, s.Thresholds = 100, 16, 0.1, 20000 }},
		{"26classes", func(s *randmodel.Shape) { s.Trees, s.Outputs, s.Features = 2600, 26, 16 }},
		{"100features", func(s *randmodel.Shape) { s.Features, s.Categorical, s.Codes = 100, 20, 40 }},
		{"1000features", func(s *randmodel.Shape) { s.Features = 1000 }},
	} {
		b.Run(model.name, func(b *testing.B) {
			shape, r := speedShape, randmodel.Source(1)
			model.change(&shape)
			e, err := boost.New(randmodel.Spec(r, shape))
			require.NoError(b, err)
			scorer, err := open(e, Options{})
			require.NoError(b, err)
			defer scorer.Close()
			batch := randmodel.NormalRows(r, shape.Features, min(1<<20, 1<<26/shape.Features), shape.Inputs)

			sample := batch
			sample.Rows = 2000
			require.NoError(b, randmodel.Compare(scorer, e, sample))
			kernels, err := scorer.TimeKernels(batch, 100*time.Millisecond)
			require.NoError(b, err)
			dst := make([]float64, batch.Rows*e.NumOutputs())
			for b.Loop() {
				require.NoError(b, scorer.Margins(dst, batch))
			}
			b.ReportMetric(float64(batch.Rows)/kernels.Seconds()/1e6, "kernel-Mrows/s")
			b.ReportMetric(float64(b.N*batch.Rows)/b.Elapsed().Seconds()/1e6, "Mrows/s")
		})
	}
}
