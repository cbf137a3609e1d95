package vocab

import "math/bits"

// Tally adds up counts by column for one row at a time.
//
// Three levels of bitmaps mark the columns in use, so they come out in order with no sort, in a time that hardly
// depends on the width.
type Tally struct {
	counts              []int32
	fine, middle, rough []uint64
	columns, totals     []int32
}

// NewTally returns an empty tally of the columns from 0 to width-1.
func NewTally(width int) *Tally {
	return &Tally{
		counts: make([]int32, width),
		fine:   make([]uint64, width>>6+1), middle: make([]uint64, width>>12+1), rough: make([]uint64, width>>18+1),
	}
}

// Add adds to a column's count.
func (t *Tally) Add(column, count int32) {
	c := uint32(column)
	t.counts[c] += count
	t.fine[c>>6] |= 1 << (c & 63)
	t.middle[c>>12] |= 1 << (c >> 6 & 63)
	t.rough[c>>18] |= 1 << (c >> 12 & 63)
}

// Drain empties the tally. It returns the columns that were added to, ascending, and their counts, which hold until
// the next call.
func (t *Tally) Drain() (columns, counts []int32) {
	columns, counts = t.columns[:0], t.totals[:0]
	for r := range t.rough {
		for rough := take(&t.rough[r]); rough != 0; rough &= rough - 1 {
			m := r<<6 | bits.TrailingZeros64(rough)
			for middle := take(&t.middle[m]); middle != 0; middle &= middle - 1 {
				f := m<<6 | bits.TrailingZeros64(middle)
				for fine := take(&t.fine[f]); fine != 0; fine &= fine - 1 {
					c := f<<6 | bits.TrailingZeros64(fine)
					columns, counts = append(columns, int32(c)), append(counts, take(&t.counts[c]))
				}
			}
		}
	}
	t.columns, t.totals = columns, counts
	return columns, counts
}

func take[T int32 | uint64](from *T) (value T) {
	value, *from = *from, 0
	return value
}
