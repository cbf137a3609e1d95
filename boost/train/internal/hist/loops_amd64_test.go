//go:build !noasm

package hist

import "testing"

func TestACPUWithoutVectorsGrowsTheSameTrees(t *testing.T) {
	defer func(had bool) { vectors = had }(vectors)
	vectors = false
	TestTreesAreThoseOfAPlainSearch(t)
}
