package portable

import (
	"math"
	"math/bits"

	"github.com/windrowml/windrow/boost/kernel/internal/masks"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

// layOut pads the thresholds to a full binary search with NaN, which no row passes.
func layOut[T masks.Float](thresholds []T) ([]T, []int) { //nolint:unparam // the signature is that of masks.Inputs
	for size := 1<<bits.Len(uint(len(thresholds))) - 1; len(thresholds) < size; {
		thresholds = append(thresholds, T(math.NaN()))
	}
	return thresholds, nil
}

// fill takes all rows through one step of the search at a time, so that no load waits for another.
func fill[T masks.Float](rungs []plan.Mask, values, keys []T, _ []int, room *masks.Ranks) {
	ranks := room[:len(values)]
	clear(ranks)
	for step := (len(keys) + 1) / 2; step > 0; step /= 2 {
		middle := &keys[step-1]
		for row, x := range values {
			rank := ranks[row]
			if x <= *stage.At(middle, uint32(rank)) {
				rank += plan.Ref(step)
			}
			ranks[row] = rank
		}
	}
	withSpare := rungs[:len(rungs)+1]
	clear(withSpare)
	for row, rank := range ranks {
		wordsOf(&withSpare[rank])[uint(row)/wordRows] |= 1 << (uint(row)%8*8 + uint(row)/8%8)
	}
	for i := 1; i < len(rungs); i++ {
		rung := wordsOf(&rungs[i])
		unite(rung, rung, wordsOf(&rungs[i-1]))
	}
}

func unite(dst, a, b *words) {
	dst[0], dst[1], dst[2], dst[3] = a[0]|b[0], a[1]|b[1], a[2]|b[2], a[3]|b[3]
	dst[4], dst[5], dst[6], dst[7] = a[4]|b[4], a[5]|b[5], a[6]|b[6], a[7]|b[7]
}

func joinRanges(all []plan.Mask, ranges []plan.Range) {
	for _, r := range ranges {
		from, to, into, keep := at(all, r.From), at(all, r.To), at(all, r.Into), uint64(int32(r.Keep))
		for i := range into {
			into[i] = into[i]&keep | from[i]&^to[i]
		}
	}
}

func matchSets(dst []plan.Mask, classes *masks.Classes, tables []byte, pages, rows int) {
	for ; len(dst) > 0; dst, tables = dst[plan.Octet:], tables[pages*plan.PageClasses:] {
		var table [plan.MaxClasses]byte
		copy(table[:], tables[:pages*plan.PageClasses])
		for word := 0; word*wordRows < rows; word++ {
			var w words
			for i := range w {
				c := (*[8]byte)(classes.Rows[word*wordRows+8*i:])
				w[i] = uint64(table[c[0]]) | uint64(table[c[1]])<<8 | uint64(table[c[2]])<<16 | uint64(table[c[3]])<<24 |
					uint64(table[c[4]])<<32 | uint64(table[c[5]])<<40 | uint64(table[c[6]])<<48 | uint64(table[c[7]])<<56
			}
			transpose(&w)
			for split, bits := range &w {
				wordsOf(&dst[split])[word] = bits
			}
		}
	}
}
