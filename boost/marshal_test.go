package boost_test

import (
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/testenv"
)

func bitsOf(values []float64) []uint64 {
	bits := make([]uint64, len(values))
	for i, x := range values {
		bits[i] = math.Float64bits(x)
	}
	return bits
}

func marshal(t testing.TB, e *boost.Ensemble) []byte {
	t.Helper()
	data, err := e.MarshalBinary()
	require.NoError(t, err)
	return data
}

func TestEnsembleSurvivesItsSpecAndItsStoredForm(t *testing.T) {
	for seed := range uint64(60) {
		e := anyEnsemble(t, seed)
		rebuilt, err := boost.New(e.Spec())
		require.NoError(t, err)
		require.Equal(t, e, rebuilt, "seed %d", seed)
		loaded, err := boost.Unmarshal(marshal(t, e))
		require.NoError(t, err)
		require.Equal(t, e, loaded, "seed %d", seed)
	}
}

// The specs of the files in testdata, which were written in the format that they name and must never be written again.
var storedSpecs = map[string]boost.Spec{
	"testdata/trees-v1.bin": {
		Info:     boost.Info{Library: "a", Version: "b", Objective: "c", Parameter: 0.9, Classifier: true, Rounds: 1, SavedRounds: 2},
		Features: []boost.Feature{{Name: "size"}, {Name: "colour", Categories: []string{"red", "grün", ""}}},
		Base:     []float64{0.5, -1, 2}, Link: boost.Link{Kind: boost.Softmax, Scale: 2}, Inputs: boost.Float32, TruncateNegativeCodes: true,
		Trees: []boost.TreeSpec{{Output: 1, Nodes: []boost.NodeSpec{
			{Left: 1, Right: 2, Threshold: 1.5, MissingLeft: true, ZeroMissing: true, Cover: 10},
			{Values: []float64{1, 2}, LeafID: 7, Cover: 4},
			{Feature: 1, Left: 3, Right: 4, Categorical: true, Categories: []int32{0, 2}, Cover: 6},
			{Values: []float64{3, 4}, LeafID: 300, Cover: 1},
			{Values: []float64{5, 6}, Cover: 5},
		}}},
	},
	"testdata/imported-v2.bin": importedSpec(),
	"testdata/linear-v1.bin":   {Features: make([]boost.Feature, 2), Base: []float64{1}, Weights: []float64{0.25, -3}, Sums: boost.Float32},
}

func TestEveryFormatStillOpens(t *testing.T) {
	for path, spec := range storedSpecs {
		want, err := boost.New(spec)
		require.NoError(t, err)
		data := testenv.Fixture(t, path, want.MarshalBinary)
		got, err := boost.Unmarshal(data)
		require.NoError(t, err)
		require.Equal(t, want, got)

		for size := range data {
			_, err := boost.Unmarshal(data[:size])
			require.Error(t, err, "%s cut to %d bytes", path, size)
		}
		_, err = boost.Unmarshal(append(data, 0))
		require.ErrorContains(t, err, "more after its end")
		data[4] = 3
		_, err = boost.Unmarshal(data)
		require.ErrorContains(t, err, "stored in format 3, but this release reads 2")
	}
}

func FuzzUnmarshal(f *testing.F) {
	for path := range storedSpecs {
		data, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if e, err := boost.Unmarshal(data); err == nil {
			again, err := boost.Unmarshal(marshal(t, e))
			require.NoError(t, err)
			require.Equal(t, marshal(t, e), marshal(t, again))
		}
	})
}
