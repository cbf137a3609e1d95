package layout

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/randmodel"
)

// What the arrays mean is tested in package gpu, by running the kernels on them.

func TestWordsOfOneSplit(t *testing.T) {
	e, err := boost.New(boost.Spec{Features: make([]boost.Feature, 3), Base: []float64{0.5}, Trees: []boost.TreeSpec{{
		Nodes: []boost.NodeSpec{
			{Feature: 2, Threshold: 7, MissingLeft: true, Left: 1, Right: 2}, {Values: []float64{1}}, {Values: []float64{2}},
		},
	}}})
	require.NoError(t, err)
	m, err := Compile(e, 64<<10)
	require.NoError(t, err)

	const split, leaf = 1<<31 | 4<<9, 1<<31 | 1<<30
	require.Equal(t, []uint64{split, leaf, leaf, leaf, leaf, leaf, 0, 0}, m.Nodes)
	require.Equal(t, []float64{1, 2}, m.Values[4:6])
	require.Equal(t, []int{2}, m.Features)
	require.Equal(t, []Output{{Base: 0.5, EndTile: 1}}, m.Outputs)
}

func TestBlocksFitSharedMemory(t *testing.T) {
	seeds := uint64(100)
	if testing.Short() {
		seeds = 9
	}
	for seed := range seeds {
		r := randmodel.Source(seed)
		e, err := boost.New(randmodel.Spec(r, randmodel.AnyShape(r)))
		require.NoError(t, err)
		sharedBytes := []int{64 << 10, 99 << 10, 227 << 10}[seed%3]
		m, err := Compile(e, sharedBytes)
		require.NoError(t, err)
		require.LessOrEqual(t, m.SharedBytes, sharedBytes, "seed %d", seed)
		for i, next := range m.Tiles[1:] {
			require.Zero(t, next.FirstNode%4, "seed %d", seed)
			if !m.Wide {
				require.LessOrEqual(t, int(next.FirstNode-m.Tiles[i].FirstNode), m.TileWords, "seed %d", seed)
			}
		}
	}
}

func TestHugeCategorySetsAreRefusedBeforeTheyAreBuilt(t *testing.T) {
	spec := boost.Spec{Features: make([]boost.Feature, 1), Base: []float64{0}}
	for tree := range int32(40_000) {
		codes := make([]int32, 12)
		for i := range codes {
			codes[i] = tree*12 + int32(i)
		}
		spec.Trees = append(spec.Trees, boost.TreeSpec{Nodes: []boost.NodeSpec{
			{Categorical: true, Categories: codes, Left: 1, Right: 2}, {Values: []float64{1}}, {Values: []float64{2}},
		}})
	}
	e, err := boost.New(spec)
	require.NoError(t, err)
	_, err = Compile(e, 64<<10)
	require.ErrorContains(t, err, "the GPU limit is 268435456")
}
