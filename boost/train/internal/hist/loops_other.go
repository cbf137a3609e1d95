//go:build !amd64 || noasm

package hist

import (
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/internal/trees/bins"
	"github.com/windrowml/windrow/internal/trees/grow"
)

func addPass[C bins.Code](dst histogram, starts []int, codes []C, stride, _ int, entries []entry) {
	addPassGo(dst, starts, codes, stride, entries)
}

func listEntries(dst []entry, rows []int32, pairs []loss.Pair, scale grow.Scale) {
	listEntriesGo(dst, rows, pairs, scale)
}

func sumRows(rows []int32, pairs []loss.Pair, scale grow.Scale) grow.Sum {
	return sumRowsGo(rows, pairs, scale)
}

func subtract(dst, src histogram) { subtractGo(dst, src) }

func separateMost[C bins.Code](_, _ []int32, _ []C, _ int32, _ []uint8) (done, right int) {
	return 0, 0
}

func (*sieve) skip(_ []grow.Sum, i, _ int, _ *grow.Sum) int { return i }
