package testtable

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCompareAllowsOneRoundingAndNoMore(t *testing.T) {
	nan := float32(math.NaN())
	peer, err := binary.Append(nil, binary.LittleEndian, []float32{1, nan})
	require.NoError(t, err)
	compare := func(row ...float32) error {
		_, err := Compare(peer, 1, func([]float32, int) []float32 { return row })
		return err
	}
	assert.NoError(t, compare(1+0x1p-23, nan))
	assert.Error(t, compare(1+0x1p-22, nan))
	assert.Error(t, compare(float32(math.Inf(1)), nan))
	assert.Error(t, compare(nan, nan))
	assert.Error(t, compare(1, 0))
	assert.Error(t, compare(1, nan, 0))
}
