package train_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/internal/trainset"
)

var (
	nan       = float32(math.NaN())
	logistic  = loss.Loss{Kind: loss.Logistic}
	allLosses = []loss.Loss{
		{}, {Kind: loss.Absolute}, {Kind: loss.Huber}, {Kind: loss.Quantile, Alpha: 0.8}, {Kind: loss.Poisson}, logistic,
		{Kind: loss.Softmax, Classes: 3},
	}
)

// configure reads settings such as "max_depth=3 eta=0.1".
func configure(t testing.TB, settings string) train.Config {
	t.Helper()
	c := train.DefaultConfig()
	for _, setting := range strings.Fields(settings) {
		key, value, _ := strings.Cut(setting, "=")
		require.NoError(t, c.Set(key, value))
	}
	return c
}

func fit(t testing.TB, settings string, data boost.Dataset, o train.Options) *train.Result {
	t.Helper()
	result, err := train.Fit(t.Context(), configure(t, settings), data, o)
	require.NoError(t, err, settings)
	return result
}

func margins(t testing.TB, e *boost.Ensemble, batch boost.Batch) []float64 {
	t.Helper()
	dst := make([]float64, batch.Rows*e.NumOutputs())
	require.NoError(t, e.Margins(dst, batch))
	return dst
}

func meanLoss(t testing.TB, l loss.Loss, e *boost.Ensemble, data boost.Dataset) float64 {
	t.Helper()
	return loss.Mean(l, margins(t, e, data.Batch), data.Labels, data.Weights)
}

// table makes a data set of dense columns.
func table(labels []float64, columns ...[]float32) boost.Dataset {
	data := boost.Dataset{Batch: boost.Batch{Rows: len(labels)}, Labels: labels}
	for _, c := range columns {
		data.Columns = append(data.Columns, boost.Column{Float32: c})
	}
	return data
}

// mixedNames are the features of mixed. The last three are mostly zero.
var mixedNames = []string{"smooth", "gappy", "kind", "few", "rare", "count", "signed"}

// mixed returns rows of every kind of feature, with labels that suit a loss and follow no feature monotonely.
func mixed(seed uint64, rows int, l loss.Loss) boost.Dataset {
	r, columns, labels := rand.New(rand.NewPCG(seed, 0)), make([][]float32, len(mixedNames)), make([]float64, rows)
	sometimes := func(chance, value, otherwise float64) float64 {
		if r.Float64() < chance {
			return value
		}
		return otherwise
	}
	for row := range rows {
		x := []float64{
			r.NormFloat64(), r.NormFloat64(), float64(r.IntN(9)), float64(r.IntN(5)),
			sometimes(0.05, 1, 0), sometimes(0.3, float64(1+r.IntN(6)), 0), sometimes(0.3, math.Round(8*r.NormFloat64()), 0),
		}
		y := x[0] + math.Sin(3*x[0]) - x[1]*math.Cos(x[3]) + math.Cos(2*x[2]) + 2*x[4] + math.Sin(x[5]) + x[6]/8 + r.NormFloat64()/2
		for _, gappy := range []int{1, 2, 6} {
			x[gappy] = sometimes(0.1, math.NaN(), x[gappy])
		}
		for i := range columns {
			columns[i] = append(columns[i], float32(x[i]))
		}
		switch l.Kind {
		case loss.Logistic:
			y = min(max(math.Ceil(y), 0), 1)
		case loss.Softmax:
			y = min(max(math.Ceil(y), 0), float64(l.Classes-1))
		case loss.Poisson:
			y = math.Floor(math.Exp(y / 2))
		}
		labels[row] = y
	}
	data := table(labels, columns...)
	data.Categorical = []int{2}
	for _, name := range mixedNames {
		data.Features = append(data.Features, boost.Feature{Name: name})
	}
	return data
}

// sparsely stores a run of dense features as a block, which leaves out NaN if missing, or else 0.
func sparsely(data boost.Dataset, first, width int, missing bool) boost.Dataset {
	s := boost.Sparse{First: first, Width: width, Starts: []int32{0}, Missing: missing}
	for row := range data.Rows {
		for i, c := range data.Columns[first : first+width] {
			if x := c.Float32[row]; missing && x == x || !missing && x != 0 {
				s.Indexes, s.Values = append(s.Indexes, int32(i)), append(s.Values, x)
			}
		}
		s.Starts = append(s.Starts, int32(len(s.Values)))
	}
	data.Columns = slices.Delete(slices.Clone(data.Columns), first, first+width)
	data.Sparse = append([]boost.Sparse{s}, data.Sparse...)
	return data
}

// hashed returns rows of some thirty words among 2^18 or more features. Five words decide the class.
func hashed(rows, width int) (data boost.Dataset, telling []int) {
	r := rand.New(rand.NewPCG(5, 6))
	words, place := rand.NewZipf(r, 1.1, 5, 50_000), func(word int) int32 { return int32(uint64(word) * 2654435761 % uint64(width)) }
	s := boost.Sparse{Width: width, Starts: []int32{0}}
	for range rows {
		var indexes []int32
		label := 0.0
		for range 30 {
			word := int(words.Uint64())
			if indexes = append(indexes, place(word)); word >= 20 && word < 25 {
				label = 1
			}
		}
		slices.Sort(indexes)
		for _, index := range slices.Compact(indexes) {
			s.Indexes, s.Values = append(s.Indexes, index), append(s.Values, float32(1+r.IntN(3)))
		}
		s.Starts, data.Labels = append(s.Starts, int32(len(s.Values))), append(data.Labels, label)
	}
	for word := 20; word < 25; word++ {
		telling = append(telling, int(place(word)))
	}
	data.Rows, data.Sparse = rows, []boost.Sparse{s}
	return data, telling
}

func readPublic(t testing.TB, name string) trainset.Set {
	set, err := trainset.Read(testenv.Shared(t, "data", name+".csv.gz"))
	require.NoError(t, err)
	return set
}
