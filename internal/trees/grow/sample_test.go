package grow

import (
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSamplesHaveTheirShareAndDifferBySeed(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	a, b, picked, both := Sample{r.Uint64(), 0.3}, Sample{r.Uint64(), 0.3}, 0, 0
	for row := range 100_000 {
		if a.Has(row) {
			if picked++; b.Has(row) {
				both++
			}
		}
	}
	assert.InEpsilon(t, 30_000, picked, 0.02)
	assert.InEpsilon(t, 9_000, both, 0.04)
}

func TestNodesDrawFromLevelsAndLevelsFromTrees(t *testing.T) {
	c, r := columns{Shares: Shares{Tree: 0.5, Level: 0.5, Node: 0.25}}, rand.New(rand.NewPCG(1, 2))
	var all uint64
	for range 20 {
		c.begin(64, r)
		var tree uint64
		for depth := range 20 {
			var level uint64
			for range 60 {
				node := c.forNode(depth)[0]
				require.Equal(t, 4, bits.OnesCount64(node))
				level |= node
			}
			require.Equal(t, 16, bits.OnesCount64(level))
			tree |= level
		}
		require.Equal(t, 32, bits.OnesCount64(tree))
		all |= tree
	}
	assert.Equal(t, 64, bits.OnesCount64(all))
	assert.Len(t, c.draw(make([]int32, 3), 0.01), 1)
	assert.Len(t, c.draw(make([]int32, 100), 0.29), 29)
}
