package statefile

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
)

var sample = Checkpoint{Job: "fraud", Token: "7 fraud-windrow-host", Nodes: map[string]Node{
	"in": {Kind: "kafka_source", Positions: map[string]map[int32]int64{"payments": {3: 1<<53 + 1}}},
	"w":  {Kind: "window", State: []byte{0, 0xff}},
}}

const fixture = "testdata/checkpoint1.state"

func saved(t testing.TB) ([]byte, error) {
	path := filepath.Join(t.TempDir(), "checkpoint")
	require.NoError(t, Save(path, sample))
	return os.ReadFile(path)
}

func version1(t testing.TB) []byte {
	return testenv.Fixture(t, fixture, func() ([]byte, error) { return saved(t) })
}

func TestFormatIsPinned(t *testing.T) {
	data, err := saved(t)
	require.NoError(t, err)
	assert.Equal(t, string(version1(t)), string(data))

	loaded, err := Load(fixture)
	require.NoError(t, err)
	assert.Equal(t, sample, loaded)
}

func TestAnyDamageIsNoticed(t *testing.T) {
	whole := version1(t)
	for i := range whole {
		_, err := decode(whole[:i])
		assert.Error(t, err, "cut at %d", i)
		flipped := slices.Clone(whole)
		flipped[i] ^= 1
		_, err = decode(flipped)
		assert.Error(t, err, "bit flipped at %d", i)
	}
	whole[11] = 2
	_, err := decode(whole)
	assert.EqualError(t, err, "the checkpoint has format 2, and this version of Windrow reads format 1")
}

func FuzzDecode(f *testing.F) {
	f.Add(version1(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := decode(data)
		assert.Equal(t, err == nil, c.Nodes != nil)
	})
}
