package portable

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/windrowml/windrow/boost/kernel/internal/masks"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

func joinPairs(dst, all []plan.Mask, pairs []plan.Pair) {
	for i, pair := range pairs {
		unite(wordsOf(&dst[i]), at(all, pair[0]), at(all, pair[1]))
	}
}

func findLeaves(numbers []masks.LeafNumbers, all []plan.Mask, ruleOuts []plan.Pair, windows []plan.Window, rows int) {
	for i, window := range windows {
		pairs := int(window.Strides) * plan.Stride
		var planes [8]words
		open := *at(all, window.Open)
		for word := range open {
			planes[7][word] = ^open[word] // the Gray code of 255
		}
		for first := 0; first*wordRows < rows; first += 4 {
			count(&planes, (*[4]uint64)(open[first:]), &wordsOf(&all[0])[first], ruleOuts[:min(pairs, 255)], first)
		}
		*at(all, plan.Carry), ruleOuts = open, ruleOuts[pairs:]
		for word := 0; word*wordRows < rows; word++ {
			var w words
			for bit, higher := 7, uint64(0); bit >= 0; bit-- {
				higher ^= planes[bit][word]
				w[bit] = higher
			}
			putNumbers(&numbers[i], word, &w)
		}
	}
}

// count counts in Gray code the leading leaves that are ruled out, for as many words of rows as fit in registers.
func count(planes *[8]words, open *[4]uint64, all *uint64, ruleOuts []plan.Pair, first int) {
	o0, o1, o2, o3, lowest := open[0], open[1], open[2], open[3], &planes[0][first]
	for i, pair := range ruleOuts {
		a, b := four(all, uint32(pair[0])), four(all, uint32(pair[1]))
		plane := four(lowest, uint32(bits.TrailingZeros(uint(i+1)|1<<7)*len(words{})))
		o0, o1, o2, o3 = o0&(a[0]|b[0]), o1&(a[1]|b[1]), o2&(a[2]|b[2]), o3&(a[3]|b[3])
		plane[0] ^= o0
		plane[1] ^= o1
		plane[2] ^= o2
		plane[3] ^= o3
	}
	*open = [4]uint64{o0, o1, o2, o3}
}

func four(first *uint64, i uint32) *[4]uint64 {
	return (*[4]uint64)(unsafe.Pointer(stage.At(first, i)))
}

func readLevels(numbers []masks.LeafNumbers, all []plan.Mask, levels []plan.Levels, rows int) {
	for i := range levels {
		for word := 0; word*wordRows < rows; word++ {
			var w words
			for bit, split := range &levels[i] {
				w[bit] = at(all, split)[word]
			}
			putNumbers(&numbers[i], word, &w)
		}
	}
}

// putNumbers turns a word for each bit into a byte for each row.
func putNumbers(numbers *masks.LeafNumbers, word int, planes *words) {
	transpose(planes)
	dst := (*[wordRows]byte)(numbers[word*wordRows:])
	for i, eight := range planes {
		binary.LittleEndian.PutUint64(dst[8*i:], eight)
	}
}

func appendTable[T masks.Float](tables []byte, values []T) ([]byte, int) {
	return append(tables, masks.Bytes(values)...), 0
}

func addLeaves[T masks.Float](sums []T, numbers []masks.LeafNumbers, lookups []masks.Lookup, tables []byte, rows int) {
	for _, l := range lookups {
		table, own, leaves := (*T)(unsafe.Pointer(&tables[0])), &sums[int(l.Sums)/masks.SizeOf[T]()], &numbers[l.Numbers/plan.BlockRows][0]
		for row := uint32(0); row < uint32(rows); row += 8 {
			s, n := (*[8]T)(unsafe.Pointer(stage.At(own, row))), (*[8]byte)(unsafe.Pointer(stage.At(leaves, row)))
			s[0] += *stage.At(table, uint32(n[0]))
			s[1] += *stage.At(table, uint32(n[1]))
			s[2] += *stage.At(table, uint32(n[2]))
			s[3] += *stage.At(table, uint32(n[3]))
			s[4] += *stage.At(table, uint32(n[4]))
			s[5] += *stage.At(table, uint32(n[5]))
			s[6] += *stage.At(table, uint32(n[6]))
			s[7] += *stage.At(table, uint32(n[7]))
		}
		tables = tables[l.Size:]
	}
}
