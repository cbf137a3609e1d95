package loss

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLogisticPairsAreThoseOfThePlainLoop(t *testing.T) {
	const rows = 20_003
	random := rand.New(rand.NewPCG(1, 1))
	margins, labels, weights := make([]float64, rows), make([]float64, rows), make([]float64, rows)
	for i := range rows {
		margins[i], labels[i], weights[i] = math.Ldexp(random.NormFloat64(), random.IntN(16)-8), float64(i%3)/2, 3*random.Float64()
	}
	copy(margins[1:], []float64{0, math.Inf(1), math.Inf(-1), 1e300, -88.7, 110, 1e-300, math.NaN()})
	for _, weights := range [][]float64{nil, weights} {
		r, got, want := NewRound(Loss{Kind: Logistic}, margins, labels, weights, 0), make([]Pair, rows), make([]Pair, rows)
		r.Pairs(got, 1, rows-1)
		for row := 1; row < rows-1; row++ {
			r.strip(want, row, row+1)
		}
		require.True(t, math.IsNaN(float64(got[8].Grad)) && math.IsNaN(float64(got[8].Hess)))
		got[8], want[8] = Pair{}, Pair{}
		require.Equal(t, want, got)
	}
}
