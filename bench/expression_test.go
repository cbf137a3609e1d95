//go:build linux

package main

import (
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExpressionsAreCheckedAgainstTheLibrary(t *testing.T) {
	batches := orderBatches()
	node, err := openDerive(t.Context(), batches[0].Schema(), "amount + fee")
	require.NoError(t, err)
	var results []arrow.Array
	for _, batch := range batches {
		out, err := node.Process(t.Context(), batch)
		require.NoError(t, err)
		results = append(results, out.Column(int(out.NumCols())-1))
	}
	_, err = timeLibrary("amount - fee", environments["struct"], results)
	assert.ErrorContains(t, err, "row 0 is")
}
