package shap_test

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/conformance"
	"github.com/windrowml/windrow/internal/randmodel"
	"github.com/windrowml/windrow/internal/shap"
	"github.com/windrowml/windrow/internal/testenv"
)

func firstRows(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

func explain(t testing.TB, e *boost.Ensemble, batch boost.Batch, rows []int32) []float64 {
	x, err := shap.New(e)
	require.NoError(t, err)
	dst := slices.Repeat([]float64{math.NaN()}, len(rows)*e.NumOutputs()*(e.NumFeatures()+1))
	x.NewWorker().Explain(dst, batch, rows, shap.Columns{Count: e.NumFeatures()})
	return dst
}

// covered gives the leaves covers, a few of them 0, and values that leave room for rounding.
func covered(t testing.TB, seed uint64, spec boost.Spec) *boost.Ensemble {
	e, err := boost.New(spec)
	require.NoError(t, err)
	r, spec := randmodel.Source(seed), e.Spec()
	for _, tree := range spec.Trees {
		for i := range slices.Backward(tree.Nodes) {
			if n := &tree.Nodes[i]; len(n.Values) == 0 {
				n.Cover = tree.Nodes[n.Left].Cover + tree.Nodes[n.Right].Cover
			} else if n.Cover = float64(r.IntN(8)); i == len(tree.Nodes)-1 {
				n.Cover++
			}
			for k := range tree.Nodes[i].Values {
				tree.Nodes[i].Values[k] = r.NormFloat64()
			}
		}
	}
	spec.Sums, spec.Isolation = boost.Float64, nil
	e, err = boost.New(spec)
	require.NoError(t, err)
	return e
}

func TestLibrariesAgree(t *testing.T) {
	compared := 0
	conformance.Each(t, func(t *testing.T, c conformance.Case) {
		if c.Contributions != nil {
			rows := len(c.Contributions) / c.Ensemble.NumOutputs() / (c.Ensemble.NumFeatures() + 1)
			c.RequireClose(t, "contribution", c.Contributions, explain(t, c.Ensemble, c.Batch, firstRows(rows)))
			compared++
		}
	})
	require.Positive(t, compared)
}

// expected is the margin when only some features are known.
func expected(tree boost.Tree, at int, row []float64, known int) float64 {
	n := tree.Node(at)
	if n.IsLeaf() {
		return tree.Value(at, 0)
	}
	left, right := expected(tree, at+1, row, known), expected(tree, int(n.Right), row, known)
	switch {
	case known>>n.Feature&1 == 0 && n.Cover == 0:
		return (left + right) / 2
	case known>>n.Feature&1 == 0:
		return right + (left-right)*tree.Node(at+1).Cover/n.Cover
	case row[n.Feature] <= n.Threshold:
		return left
	}
	return right
}

func TestValuesAreShapleysByDefinition(t *testing.T) {
	const features, rows = 7, 3
	for seed := range uint64(12) {
		r := randmodel.Source(seed)
		e := covered(t, seed, randmodel.Spec(r, randmodel.Shape{Trees: 1, Depth: 1 + int(seed), Features: features, Outputs: 1, Thresholds: 9, EarlyLeaf: 0.2, MaxLeaves: 100}))
		batch := randmodel.NormalRows(r, features, rows, boost.Float64)
		want := make([]float64, rows*(features+1))
		for i := range rows {
			var row, worth []float64
			for _, column := range batch.Columns {
				row = append(row, column.Float64[i])
			}
			for known := range 1 << features {
				worth = append(worth, expected(e.Tree(0), 0, row, known))
			}
			for known := range worth {
				size := float64(bits.OnesCount(uint(known)))
				for f := range features {
					if known>>f&1 == 0 {
						want[i*(features+1)+f] += (worth[known|1<<f] - worth[known]) * math.Gamma(size+1) * math.Gamma(features-size) / math.Gamma(features+1)
					}
				}
			}
			want[i*(features+1)+features] = e.Base(0) + worth[0]
		}
		require.InDeltaSlice(t, want, explain(t, e, batch, firstRows(rows)), 1e-12, "seed %d", seed)
	}
}

func requireSumsToMargins(t *testing.T, e *boost.Ensemble, batch boost.Batch, values []float64, seed uint64) {
	margins := make([]float64, batch.Rows*e.NumOutputs())
	require.NoError(t, e.Margins(margins, batch))
	for i, margin := range margins {
		for _, value := range values[i*(e.NumFeatures()+1):][:e.NumFeatures()+1] {
			margin -= value
		}
		require.InDelta(t, 0, margin, 1e-9, "seed %d, margin %d", seed, i)
	}
}

func TestValuesSumToTheMarginInAnyBatch(t *testing.T) {
	for seed := range uint64(60) {
		r := randmodel.Source(seed)
		draw := randmodel.Spec
		if seed%3 == 0 {
			draw = randmodel.Imported
		}
		e := covered(t, seed, draw(r, randmodel.AnySmallShape(r)))
		if e.HasLinearLeaves() {
			require.ErrorContains(t, shap.Check(e), "linear")
			continue
		}
		sparse, dense := randmodel.SparseRows(r, e, 40)
		values := explain(t, e, dense, firstRows(40))
		requireSumsToMargins(t, e, dense, values, seed)
		width := len(values) / 40
		require.Equal(t, slices.Concat(values[5*width:][:width], values[38*width:][:width]), explain(t, e, sparse, []int32{5, 38}), "seed %d", seed)
	}
}

// chain has a split on each feature, one below the other.
func chain(depth int, cover float64) boost.Spec {
	var nodes []boost.NodeSpec
	for i := range depth {
		nodes = append(nodes, boost.NodeSpec{Feature: i, Threshold: -3, Left: 2*i + 1, Right: 2*i + 2, Cover: cover}, boost.NodeSpec{Values: []float64{1}, Cover: cover})
	}
	nodes = append(nodes, boost.NodeSpec{Values: []float64{2}, Cover: cover})
	return boost.Spec{Features: make([]boost.Feature, depth), Base: []float64{0}, Trees: []boost.TreeSpec{{Nodes: nodes}}}
}

func TestTheDeepestTreeKeepsItsPrecision(t *testing.T) {
	e := covered(t, 1, chain(shap.MaxDepth, 1))
	batch := randmodel.NormalRows(randmodel.Source(1), shap.MaxDepth, 2, boost.Float64)
	requireSumsToMargins(t, e, batch, explain(t, e, batch, firstRows(2)), 1)
}

func TestRefusals(t *testing.T) {
	isolation := chain(1, 1)
	isolation.Isolation = &boost.Isolation{}
	for want, spec := range map[string]boost.Spec{"the limit is 2048": chain(shap.MaxDepth+1, 1), "training rows": chain(2, 0), "not a sum": isolation} {
		e, err := boost.New(spec)
		require.NoError(t, err)
		_, err = shap.New(e)
		require.ErrorContains(t, err, want)
	}
}

func TestAWarmWorkerAllocatesNothing(t *testing.T) {
	r := randmodel.Source(1)
	x, err := shap.New(covered(t, 1, randmodel.Spec(r, randmodel.Shape{Trees: 5, Depth: 4, Features: 3, Outputs: 1, Thresholds: 9})))
	require.NoError(t, err)
	w, batch, rows, dst := x.NewWorker(), randmodel.NormalRows(r, 3, 70, boost.Float32), firstRows(70), make([]float64, 70*4)
	require.Zero(t, testenv.Allocations(func() { w.Explain(dst, batch, rows, shap.Columns{Count: 3}) }))
}

func BenchmarkExplain(b *testing.B) {
	const trees, features, count = 100, 10, 256
	r := randmodel.Source(1)
	x, err := shap.New(covered(b, 1, randmodel.Spec(r, randmodel.Shape{Trees: trees, Depth: 6, Features: features, Outputs: 1, Thresholds: 200})))
	require.NoError(b, err)
	w, batch, rows, dst := x.NewWorker(), randmodel.NormalRows(r, features, count, boost.Float32), firstRows(count), make([]float64, count*(features+1))
	for b.Loop() {
		w.Explain(dst, batch, rows, shap.Columns{Count: features})
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count*trees*63), "ns/split")
}
