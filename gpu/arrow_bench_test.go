//go:build cuda

package gpu

import (
	"fmt"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/randmodel"
	"github.com/windrowml/windrow/model"
)

// BenchmarkArrow goes from float64 Arrow columns to an Arrow column of probabilities, as the score
// node does.
func BenchmarkArrow(b *testing.B) {
	const rows = 1 << 16
	spec := randmodel.Spec(randmodel.Source(1), speedShape)
	spec.Link.Kind = boost.Sigmoid
	e, err := boost.New(spec)
	require.NoError(b, err)
	scorer, err := New(e, Options{})
	require.NoError(b, err)
	defer scorer.Close()

	for _, workers := range []int{1, 2, 4, 8} {
		b.Run(fmt.Sprint(workers, "workers"), func(b *testing.B) {
			records := make([]arrow.Record, workers)
			for i := range records {
				records[i] = normalRecord(uint64(i), rows)
				defer records[i].Release()
			}
			binding, err := model.New(e).Bind(records[0].Schema(), model.Options{})
			require.NoError(b, err)
			b.ResetTimer()
			var group errgroup.Group
			for _, record := range records {
				group.Go(func() error {
					predictor := binding.NewPredictor(scorer, nil)
					for range b.N {
						results, err := predictor.Predict(record)
						if err != nil {
							return err
						}
						results[0].Release()
					}
					return nil
				})
			}
			require.NoError(b, group.Wait())
			b.ReportMetric(float64(b.N*workers*rows)/b.Elapsed().Seconds()/1e6, "Mrows/s")
		})
	}
}

func normalRecord(seed uint64, rows int) arrow.Record {
	batch := randmodel.NormalRows(randmodel.Source(seed), speedShape.Features, rows, boost.Float64)
	fields := make([]arrow.Field, len(batch.Columns))
	for i := range fields {
		fields[i] = arrow.Field{Name: fmt.Sprint("f", i), Type: arrow.PrimitiveTypes.Float64}
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	defer builder.Release()
	for i, column := range batch.Columns {
		builder.Field(i).(*array.Float64Builder).AppendValues(column.Float64, nil)
	}
	return builder.NewRecord()
}
