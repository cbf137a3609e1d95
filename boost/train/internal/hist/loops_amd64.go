//go:build !noasm

package hist

import (
	"golang.org/x/sys/cpu"

	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/internal/trees/bins"
	"github.com/windrowml/windrow/internal/trees/grow"
)

//go:generate go run -C ../../_generate . -out ../internal/hist/loops_amd64.s

// vectors says that the CPU can run the assembly.
var vectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// addPass is told how many more codes a row has, so that it can fetch a cache line of them for later passes.
func addPass[C bins.Code](dst histogram, starts []int, codes []C, stride, reach int, entries []entry) {
	if !vectors {
		addPassGo(dst, starts, codes, stride, entries)
		return
	}
	switch codes := any(codes).(type) {
	case []uint8:
		addPass8(dst, starts, codes, stride, min(reach, 63), entries)
	case []uint16:
		addPass16(dst, starts, codes, stride, min(reach, 31), entries)
	}
}

func listEntries(dst []entry, rows []int32, pairs []loss.Pair, scale grow.Scale) {
	if vectors && len(rows) > 0 {
		fixEntries(dst[:len(rows)], rows, pairs, &scale)
	} else {
		listEntriesGo(dst, rows, pairs, scale)
	}
}

func sumRows(rows []int32, pairs []loss.Pair, scale grow.Scale) (sum grow.Sum) {
	if !vectors || len(rows) == 0 {
		return sumRowsGo(rows, pairs, scale)
	}
	addFixed(&sum, rows, pairs, &scale)
	return sum
}

func subtract(dst, src histogram) {
	pairs := 0
	if vectors && len(dst) >= 2 {
		pairs = len(dst) &^ 1
		subtractPairs(dst[:pairs], src[:pairs])
	}
	subtractGo(dst[pairs:], src[pairs:])
}

// separateMost begins the work of [separate], eight rows at a time.
func separateMost[C bins.Code](rows, spare []int32, codes []C, first int32, sides []uint8) (done, right int) {
	if done = len(rows) &^ 7; !vectors || done == 0 {
		return 0, 0
	}
	switch codes := any(codes).(type) {
	case []uint8:
		right = separate8(rows[:done], spare[:done], codes, int(first), sides, &packings)
	case []uint16:
		right = separate16(rows[:done], spare[:done], codes, int(first), sides, &packings)
	}
	return done, right
}

// packings lists for each mask of eight rows the places of its set bits.
var packings = func() (table [256][8]uint8) {
	for mask := range table {
		places := table[mask][:0]
		for bit := range uint8(8) {
			if mask>>bit&1 == 1 {
				places = append(places, bit)
			}
		}
	}
	return table
}()

// skip begins the work of [sieve.next]. It passes over fours of sums that give no split.
func (s *sieve) skip(sums []grow.Sum, i, step int, side *grow.Sum) int {
	left := len(sums) - i
	if step < 0 {
		left = i + 1
	}
	if !vectors || left < 4 {
		return i
	}
	return i + 4*step*skipFours(s, &sums[i], step, left/4, side)
}

// The assembly checks no bounds.

// addPass8 and addPass16 need 1 to passFeatures starts, and at least one entry. They prefetch
// the codes of a row at 0 and at reach.

//go:noescape
func addPass8(dst histogram, starts []int, codes []uint8, stride, reach int, entries []entry)

//go:noescape
func addPass16(dst histogram, starts []int, codes []uint16, stride, reach int, entries []entry)

// fixEntries and addFixed need at least one row.

//go:noescape
func fixEntries(dst []entry, rows []int32, pairs []loss.Pair, scale *grow.Scale)

//go:noescape
func addFixed(total *grow.Sum, rows []int32, pairs []loss.Pair, scale *grow.Scale)

// subtractPairs needs an even number of slots, and not none.
//
//go:noescape
func subtractPairs(dst, src histogram)

// separate8 and separate16 take eights of rows, and return the number that they put in spare.

//go:noescape
func separate8(rows, spare []int32, codes []uint8, first int, sides []uint8, packings *[256][8]uint8) int

//go:noescape
func separate16(rows, spare []int32, codes []uint16, first int, sides []uint8, packings *[256][8]uint8) int

// skipFours looks at one four or more, and returns the number that it added to side.
//
//go:noescape
func skipFours(s *sieve, from *grow.Sum, step, fours int, side *grow.Sum) int
