package transform

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/internal/testtable"
)

// BenchmarkAdult is for profiling. The comparison with scikit-learn is bench/run's.
func BenchmarkAdult(b *testing.B) {
	table, err := testtable.Read(b.Context(), testenv.Shared(b, "data", "adult.csv.gz"))
	require.NoError(b, err)
	options := FitOptions{Labels: numbersOf(table.Column(14)), Classes: 2}
	for _, steps := range [][2]string{{"impute, scale", "one_hot"}, {"number", "ordinal"}, {"bins", "target"}} {
		yaml := "columns:\n"
		for _, field := range table.Schema().Fields()[:14] {
			if field.Type == stringType {
				yaml += "  " + field.Name + ": [" + steps[1] + "]\n"
			} else {
				yaml += "  " + field.Name + ": [" + steps[0] + "]\n"
			}
		}
		fitted, _ := mustFit(b, yaml, table, options)
		binding, err := fitted.Bind(table.Schema(), nil)
		require.NoError(b, err)
		b.Run(steps[1], func(b *testing.B) {
			const rows = 4096
			applier, first := binding.NewApplier(), int64(0)
			for b.Loop() {
				first = (first + rows) % (table.NumRows() - rows)
				_, err = applier.Apply(table.NewSlice(first, first+rows))
			}
			require.NoError(b, err)
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}
