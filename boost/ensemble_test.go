package boost_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/randmodel"
)

const left, right = 1.0, 2.0

var nan, inf = math.NaN(), math.Inf(1)

// stump is one split of one feature, whose margin says which way a value went.
func stump(split boost.NodeSpec) boost.Spec {
	split.Left, split.Right = 1, 2
	return boost.Spec{Features: make([]boost.Feature, 1), Base: []float64{0}, Trees: []boost.TreeSpec{{
		Nodes: []boost.NodeSpec{split, {Values: []float64{left}, LeafID: 7}, {Values: []float64{right}, LeafID: 9}},
	}}}
}

func margins(t *testing.T, spec boost.Spec, values ...float64) []float64 {
	t.Helper()
	e, err := boost.New(spec)
	require.NoError(t, err)
	dst := make([]float64, len(values)*e.NumOutputs())
	require.NoError(t, e.Margins(dst, boost.Batch{Rows: len(values), Columns: []boost.Column{{Float64: values}}}))
	return dst
}

func TestValuesAreRoundedBeforeTheyAreCompared(t *testing.T) {
	threshold := float32(0.671)
	spec := stump(boost.NodeSpec{Threshold: float64(threshold)})
	spec.StrictLess, spec.Inputs = true, boost.Float32
	below, above := float64(math.Nextafter32(threshold, 0)), float64(math.Nextafter32(threshold, 1))
	require.Equal(t, []float64{left, right, right}, margins(t, spec, below, 0.671, above))
}

func TestNothingIsBelowMinusInfinity(t *testing.T) {
	spec := stump(boost.NodeSpec{Threshold: -inf, MissingLeft: true})
	spec.StrictLess = true
	require.Equal(t, []float64{right, right, right, left}, margins(t, spec, -inf, 0, inf, nan))
}

func TestZeroMissing(t *testing.T) {
	spec := stump(boost.NodeSpec{Threshold: 5, ZeroMissing: true})
	require.Equal(t, []float64{right, right, right, left, left}, margins(t, spec, nan, 0, -boost.ZeroBand, 1e-34, 5))
}

func TestCategoryCodes(t *testing.T) {
	spec := stump(boost.NodeSpec{Categorical: true, Categories: []int32{3, 0, 3}})
	values := []float64{0, 3.9, 2, -0.5, -1, 1<<32 + 3, nan}
	require.Equal(t, []float64{left, left, right, right, right, right, right}, margins(t, spec, values...))
	spec.TruncateNegativeCodes = true
	require.Equal(t, []float64{left, left, right, left, right, right, right}, margins(t, spec, values...))
	spec.TruncateNegativeCodes, spec.MembersRight = false, true
	require.Equal(t, []float64{right, right, left, left, left, left, right}, margins(t, spec, values...))
}

func TestSumsAreRoundedAtEachTree(t *testing.T) {
	spec := stump(boost.NodeSpec{Threshold: 5})
	spec.Base, spec.Trees = []float64{1 << 24}, append(spec.Trees, spec.Trees[0])
	require.Equal(t, []float64{1<<24 + 2}, margins(t, spec, 0))
	spec.Sums = boost.Float32
	require.Equal(t, []float64{1 << 24}, margins(t, spec, 0))
}

// leafOf follows a Spec as its fields describe, with none of the rewriting that New does.
func leafOf(spec *boost.Spec, nodes []boost.NodeSpec, batch boost.Batch, row int) int32 {
	n := nodes[0]
	for len(n.Values) == 0 {
		var x float64
		if c := batch.Columns[n.Feature]; c.Float32 != nil {
			x = float64(c.Float32[row])
		} else if x = c.Float64[row]; spec.Inputs == boost.Float32 {
			x = float64(float32(x))
		}
		goesLeft := x < n.Threshold || x == n.Threshold && !spec.StrictLess
		if n.Categorical {
			member := false
			for _, code := range n.Categories {
				member = member || math.Trunc(x) == float64(code) && (x >= 0 || spec.TruncateNegativeCodes)
			}
			goesLeft = member != spec.MembersRight
		}
		if math.IsNaN(x) || n.ZeroMissing && math.Abs(x) <= boost.ZeroBand {
			goesLeft = n.MissingLeft
		}
		if goesLeft {
			n = nodes[n.Left]
		} else {
			n = nodes[n.Right]
		}
	}
	return int32(n.LeafID)
}

func TestTheOneFormMeansWhatTheSpecSays(t *testing.T) {
	for seed := range uint64(100) {
		r := randmodel.Source(seed)
		spec := randmodel.Spec(r, randmodel.AnySmallShape(r))
		e, err := boost.New(spec)
		require.NoError(t, err)
		batch := randmodel.EdgeRows(r, e, 100)
		got, want := make([]int32, batch.Rows*e.NumTrees()), []int32{}
		require.NoError(t, e.Leaves(got, batch))
		for row := range batch.Rows {
			for _, tree := range spec.Trees {
				want = append(want, leafOf(&spec, tree.Nodes, batch, row))
			}
		}
		require.Equal(t, want, got, "seed %d", seed)
	}
}

func TestBadSpecsAreRefusedByPlace(t *testing.T) {
	root := func(s *boost.Spec) *boost.NodeSpec { return &s.Trees[0].Nodes[0] }
	for want, spoil := range map[string]func(*boost.Spec){
		"no outputs":                      func(s *boost.Spec) { s.Base = nil },
		"65537 outputs; the limit":        func(s *boost.Spec) { s.Base = make([]float64, boost.MaxOutputs+1) },
		"base margin of output 0 is NaN":  func(s *boost.Spec) { s.Base[0] = nan },
		"unknown link":                    func(s *boost.Spec) { s.Link.Kind = 99 },
		"tree 0: it has no nodes":         func(s *boost.Spec) { s.Trees[0].Nodes = nil },
		"tree 0: its leaves add 1 values": func(s *boost.Spec) { s.Trees[0].Output = 1 },
		"node 0 is reached twice":         func(s *boost.Spec) { root(s).Right = 0 },
		"node 1 is reached twice":         func(s *boost.Spec) { root(s).Right = 1 },
		"node 0: its child 3":             func(s *boost.Spec) { root(s).Right = 3 },
		"node 0: it splits on feature 1":  func(s *boost.Spec) { root(s).Feature = 1 },
		"node 0: its threshold is NaN":    func(s *boost.Spec) { root(s).Threshold = nan },
		"node 0: category code -1":        func(s *boost.Spec) { root(s).Categorical, root(s).Categories = true, []int32{-1} },
		"node 2: the leaf has 2 values":   func(s *boost.Spec) { s.Trees[0].Nodes[2].Values = []float64{1, 2} },
		"not a finite float32":            func(s *boost.Spec) { s.Sums, s.Trees[0].Nodes[2].Values[0] = boost.Float32, 1e300 },
	} {
		spec := stump(boost.NodeSpec{})
		spoil(&spec)
		_, err := boost.New(spec)
		require.ErrorContains(t, err, want)
	}
}

func TestBadShapesAreErrors(t *testing.T) {
	e, err := boost.New(stump(boost.NodeSpec{}))
	require.NoError(t, err)
	two, dst := []boost.Column{{Float32: []float32{0, 1}}}, make([]float64, 3)
	require.ErrorContains(t, e.Margins(dst, boost.Batch{Rows: 3}), "0 columns")
	require.ErrorContains(t, e.Margins(dst, boost.Batch{Rows: 3, Columns: two}), "column 0 has 2 values")
	require.ErrorContains(t, e.Margins(dst, boost.Batch{Rows: 2, Columns: two}), "holds 3 margins")
	require.ErrorContains(t, e.Leaves(nil, boost.Batch{Rows: 2, Columns: two}), "holds 0 leaves")
	require.ErrorContains(t, e.Predictions(dst, nil), "3 predictions and 0 margins")
}

func TestEnsembleSharesNoMemory(t *testing.T) {
	spec := stump(boost.NodeSpec{Categorical: true, Categories: []int32{0}})
	spec.Features[0].Categories = []string{"a"}
	e, err := boost.New(spec)
	require.NoError(t, err)
	nodes := spec.Trees[0].Nodes
	spec.Base[0], spec.Features[0].Categories[0], nodes[0].Categories[0], nodes[1].Values[0] = 9, "b", 9, 9
	e.Feature(0).Categories[0], e.Tree(0).Categories(0)[0] = "c", 8

	require.Equal(t, []any{0.0, []string{"a"}, []int32{0}, left},
		[]any{e.Base(0), e.Feature(0).Categories, e.Tree(0).Categories(0), e.Tree(0).Value(1, 0)})
}

func TestLinks(t *testing.T) {
	for _, c := range []struct {
		link          boost.Link
		margins, want []float64
	}{
		{boost.Link{}, []float64{-2, 3}, []float64{-2, 3}},
		{boost.Link{Kind: boost.Sigmoid}, []float64{-17.31, 1000}, []float64{3.0364e-8, 1}},
		{boost.Link{Kind: boost.Sigmoid, Scale: 0.5}, []float64{2 * math.Log(3), 1e-9}, []float64{0.75, 0.5}},
		{boost.Link{Kind: boost.Softmax}, []float64{1000, 1000 + math.Log(3)}, []float64{0.25, 0.75}},
		{boost.Link{Kind: boost.Exp}, []float64{0, 1}, []float64{1, math.E}},
		{boost.Link{Kind: boost.Softplus}, []float64{0, 1000}, []float64{math.Ln2, 1000}},
		{boost.Link{Kind: boost.SignedSquare}, []float64{-2, 3}, []float64{-4, 9}},
		{boost.Link{Kind: boost.Hinge}, []float64{0, 1e-9}, []float64{0, 1}},
		{boost.Link{Kind: boost.Sorted}, []float64{4, 3, 2, 1}, []float64{3, 4, 1, 2}},
		{boost.Link{Kind: boost.Expectiles}, []float64{1, 0, 0, -1000}, []float64{1, 1 + math.Ln2, 0, 1e-6}},
	} {
		e, err := boost.New(boost.Spec{Base: []float64{0, 0}, Link: c.link})
		require.NoError(t, err)
		require.NoError(t, e.Predictions(c.margins, c.margins))
		for i, want := range c.want {
			require.InDelta(t, want, c.margins[i], 1e-4*math.Abs(want), "%v", c.link)
		}
	}
}
