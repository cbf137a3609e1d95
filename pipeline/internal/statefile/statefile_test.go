package statefile

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// version1 must stay readable for ever.
const version1 = "WINDROWC\x00\x00\x00\x01\x9a\x80\x81\x4f" +
	`{"job":"fraud","nodes":{"in":{"kind":"kafka_source","positions":{"payments":{"3":9007199254740993}}},` +
	`"w":{"kind":"window","state":"AP8="}}}`

var sample = Checkpoint{Job: "fraud", Nodes: map[string]Node{
	"in": {Kind: "kafka_source", Positions: map[string]map[int32]int64{"payments": {3: 1<<53 + 1}}},
	"w":  {Kind: "window", State: []byte{0, 0xff}},
}}

func TestFormatIsPinned(t *testing.T) {
	path := filepath.Join(t.TempDir(), "checkpoint")
	require.NoError(t, Save(path, sample))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, version1, string(data))

	loaded, err := Load(path)
	require.NoError(t, err)
	assert.Equal(t, sample, loaded)
}

func TestAnyDamageIsNoticed(t *testing.T) {
	whole := []byte(version1)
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
	f.Add([]byte(version1))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := decode(data)
		assert.Equal(t, err == nil, c.Nodes != nil)
	})
}
