package boost_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/derived"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/internal/randmodel"
	"github.com/windrowml/windrow/internal/spread"
	"github.com/windrowml/windrow/internal/testenv"
)

// importedSpec has one of everything that format 2 added.
func importedSpec() boost.Spec {
	spec := boost.Spec{
		Features: []boost.Feature{{Name: "size"}, {Name: "town", Hashed: true}},
		Base:     []float64{0}, Inputs: boost.Float32,
		Classes:   boost.Classes{Names: []string{"no", "yes"}, Text: true, Cut: 0.5},
		Isolation: &boost.Isolation{Offset: 0.25},
		Trees: []boost.TreeSpec{{Nodes: []boost.NodeSpec{
			{Feature: 3, Left: 1, Right: 2},
			{Values: []float64{1}},
			{Values: []float64{2}, LeafID: 1, Linear: &boost.LinearLeaf{Constant: 1, Terms: []boost.Term{{Weight: 0.5}}}},
		}}},
	}
	private.Set(&spec, []derived.Table{{
		Parts:  []derived.Part{{Feature: 1}, {Feature: 0, Kind: derived.AboveOrNaNPart, Operand: 2}},
		Keys:   []uint64{derived.NextKey(derived.NextKey(0, 1<<24+1), 1)},
		Values: []float32{0, 1}, Absent: []float32{0, -1},
	}})
	return spec
}

func TestTablesLinearLeavesAndIsolationScore(t *testing.T) {
	e, err := boost.New(importedSpec())
	require.NoError(t, err)
	const hash = 1<<24 + 1 // no float32
	batch := boost.Batch{Rows: 5, Columns: []boost.Column{
		{Float64: []float64{4, math.NaN(), 2, 4, 4}}, {Float64: []float64{hash, hash, hash, hash - 1, math.NaN()}},
	}}
	margins, leaves := make([]float64, batch.Rows), make([]int32, batch.Rows)
	require.NoError(t, e.Margins(margins, batch))
	require.Equal(t, []float64{-7.75, -3.75, -1.75, -1.75, -1.75}, margins)
	require.NoError(t, e.Leaves(leaves, batch))
	require.Equal(t, []int32{1, 1, 0, 0, 0}, leaves)
	require.Equal(t, [][]int{{1}, {1}}, [][]int{e.Sources(1), e.Sources(3)})
}

func TestTableFindsEachOfManyKeys(t *testing.T) {
	const keys = 5000
	table := derived.Table{Parts: []derived.Part{{}}, Absent: []float32{-1}}
	var hashes []float64
	for hash := range keys {
		table.Keys, table.Values = append(table.Keys, derived.NextKey(0, uint64(2*hash))), append(table.Values, float32(hash))
		hashes = append(hashes, float64(2*hash), float64(2*hash+1))
	}
	spec := boost.Spec{Features: []boost.Feature{{Hashed: true}}, Base: []float64{0}}
	private.Set(&spec, []derived.Table{table})
	e, err := boost.New(spec)
	require.NoError(t, err)
	batch := private.Of(e).NewDeriver().Derive(boost.Batch{Rows: len(hashes), Columns: []boost.Column{{Float64: hashes}}}, 0, len(hashes))
	for hash := range keys {
		require.Equal(t, []float32{float32(hash), -1}, batch.Columns[1].Float32[2*hash:][:2])
	}
}

func TestImportedPartsAreChecked(t *testing.T) {
	for want, change := range map[string]func(*boost.Spec){
		"feature 1 is hashed":         func(s *boost.Spec) { s.Trees[0].Nodes[0].Feature = 1 },
		"splits on feature 4":         func(s *boost.Spec) { s.Trees[0].Nodes[0].Feature = 4 },
		"table 0: it reads feature 2": func(s *boost.Spec) { private.Of(s)[0].Parts[1].Feature = 2 },
		"cannot read feature 0":       func(s *boost.Spec) { private.Of(s)[0].Parts[0].Feature = 0 },
		"1 values for 1 keys of 2":    func(s *boost.Spec) { private.Of(s)[0].Values = []float32{1} },
		"it has a key twice": func(s *boost.Spec) {
			private.Of(s)[0].Keys, private.Of(s)[0].Values = []uint64{1, 1}, make([]float32, 4)
		},
		"linear leaf reads feature 2":  func(s *boost.Spec) { s.Trees[0].Nodes[2].Linear.Terms[0].Feature = 2 },
		"a weight that is not finite":  func(s *boost.Spec) { s.Trees[0].Nodes[2].Linear.Constant = math.Inf(1) },
		"names 1 classes":              func(s *boost.Spec) { s.Classes.Names = []string{"no"} },
		"offset is NaN":                func(s *boost.Spec) { s.Isolation.Offset = math.NaN() },
		"0 values and 0 covers for 2":  func(s *boost.Spec) { s.Trees[0].Oblivious = &boost.Oblivious{Levels: make([]boost.NodeSpec, 1)} },
		"nodes; the limit is 26843545": func(s *boost.Spec) { s.Trees[0].Oblivious = &boost.Oblivious{Levels: make([]boost.NodeSpec, 70)} },
	} {
		spec := importedSpec()
		change(&spec)
		_, err := boost.New(spec)
		require.ErrorContains(t, err, want)
	}
}

func TestTreeIsObliviousUntilOneSplitDiffers(t *testing.T) {
	shape := randmodel.Shape{Trees: 1, Depth: 3, Features: 4, Outputs: 1, Thresholds: 9, Categorical: 2, Codes: 9, Oblivious: true}
	e, err := boost.New(randmodel.Spec(randmodel.Source(1), shape))
	require.NoError(t, err)
	require.True(t, e.Tree(0).IsOblivious())
	for at := range e.Tree(0).NumNodes() {
		spec := e.Spec()
		n := &spec.Trees[0].Nodes[at]
		n.MissingLeft = !n.MissingLeft
		changed, err := boost.New(spec)
		require.NoError(t, err)
		require.Equal(t, at == 0 || len(n.Values) > 0, changed.Tree(0).IsOblivious(), "node %d", at)
	}
}

type walker struct{ *boost.Ensemble }

func (walker) Name() string { return "walk" }
func (walker) Close() error { return nil }

func TestImportedEnsembleSurvivesStoringAndScoresAlikeThroughItsCore(t *testing.T) {
	for seed := range uint64(25) {
		r := randmodel.Source(seed)
		e, err := boost.New(randmodel.Imported(r, randmodel.AnySmallShape(r)))
		require.NoError(t, err)
		loaded, err := boost.Unmarshal(marshal(t, e))
		require.NoError(t, err)
		require.Equal(t, marshal(t, e), marshal(t, loaded), "seed %d", seed)
		rebuilt, err := boost.New(loaded.Spec())
		require.NoError(t, err)
		scorer, err := spread.Compile(rebuilt, 1, func(core *boost.Ensemble) (boost.Scorer, error) {
			require.Same(t, core, private.Of(core).Core())
			return walker{core}, nil
		})
		require.NoError(t, err)

		batch := randmodel.EdgeRows(r, e, 600) // more than a block
		want, got := make([]float64, batch.Rows*e.NumOutputs()), make([]float64, batch.Rows*e.NumOutputs())
		require.NoError(t, e.Margins(want, batch))
		require.Zero(t, testenv.Allocations(func() { err = scorer.Margins(got, batch) }))
		require.NoError(t, err)
		require.Equal(t, bitsOf(want), bitsOf(got), "seed %d", seed)
	}
}

func TestTableReadsASparseFeature(t *testing.T) {
	spec := importedSpec()
	spec.Isolation = nil
	e, err := boost.New(spec)
	require.NoError(t, err)
	got := make([]float64, 2)
	require.NoError(t, e.Margins(got, boost.Batch{
		Rows: 2, Columns: []boost.Column{{Float64: []float64{1<<24 + 1, 1<<24 + 1}}},
		Sparse: []boost.Sparse{{Width: 1, Starts: []int32{0, 0, 1}, Indexes: []int32{0}, Values: []float32{6}}},
	}))
	require.Equal(t, []float64{1, 4}, got)
}
