package bins

import (
	"math"
	"slices"

	"github.com/windrowml/windrow/internal/reuse"
)

const signBit = 1 << 31

// keyOf returns an integer that sorts as the number does. The two zeros have one key, and an
// infinity has that of the largest finite number.
func keyOf(value float32) uint32 {
	const largestFinite = 0x7f7fffff
	bits := math.Float32bits(value)
	size, sign := min(bits&^signBit, largestFinite), uint32(int32(bits)>>31)
	return signBit + (size ^ sign - sign)
}

// item is a value's key above its weight.
type item uint64

func newItem(key uint32, weight float32) item { return item(key)<<32 | item(math.Float32bits(weight)) }

func (i item) key() uint32     { return uint32(i >> 32) }
func (i item) weight() float32 { return math.Float32frombits(uint32(i)) }

func (i item) value() float32 {
	signed := int32(i.key() - signBit)
	sign := signed >> 31
	return math.Float32frombits(uint32(signed^sign-sign) | uint32(sign)&signBit)
}

// sortItems sorts by key with the help of a spare buffer, and may swap the two. A radix sort is
// several times faster here than comparing, and sorting is most of the work of finding cuts.
func sortItems(items, spare []item) (sorted, unused []item) {
	if len(items) < 128 {
		slices.Sort(items)
		return items, spare
	}
	var counts [4][256]int32
	for _, i := range items {
		counts[0][byte(i>>32)]++
		counts[1][byte(i>>40)]++
		counts[2][byte(i>>48)]++
		counts[3][byte(i>>56)]++
	}
	spare = reuse.Resize(spare, len(items))
	for digit := range counts {
		next, shift := &counts[digit], (32+8*digit)&63
		if int(next[byte(items[0]>>shift)]) == len(items) {
			continue
		}
		total := int32(0)
		for d, n := range next {
			next[d], total = total, total+n
		}
		for _, i := range items {
			d := byte(i >> shift)
			spare[next[d]] = i
			next[d]++
		}
		items, spare = spare, items
	}
	return items, spare
}
