package history

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/operators/internal/spillmap"
)

// BenchmarkAdd takes six aggregates over all of a key's rows, and lists the changes every 250,000 rows.
// Give it a count, as in -benchtime 3000000x.
func BenchmarkAdd(b *testing.B) {
	spec := Spec{Numbers: 1}
	for _, f := range []Function{Rows, Sum, Mean, Min, Max, Deviation} {
		spec.Features = append(spec.Features, Feature{Function: f, Span: 1e6})
	}
	for _, c := range []struct {
		name         string
		keys, memory int
	}{{"hot", 1, 256 << 20}, {"million", 1e6, 256 << 20}, {"spilled", 1e6, 48 << 20}} {
		b.Run(c.name, func(b *testing.B) {
			budget := spillmap.NewBudget(c.memory)
			defer budget.Close()
			entries := budget.Open(b.TempDir(), true)
			defer entries.Close()
			h, err := Open(spec, entries)
			require.NoError(b, err)
			h.Enter("only")
			random, row, values := rand.New(rand.NewPCG(1, 1)), Row{Numbers: []float64{0}}, make([]float64, len(spec.Features))
			for i := 1; b.Loop() && err == nil; i++ {
				row.Key, row.Time, row.Numbers[0] = strconv.AppendInt(row.Key[:0], int64(random.IntN(c.keys)), 10), int64(i/2), random.Float64()
				h.Add(&row, values)
				if err = entries.Settle(); i%250_000 == 0 {
					err = entries.Changes(false, func(_, _ []byte) error { return nil })
				}
			}
			require.NoError(b, err)
		})
	}
}
