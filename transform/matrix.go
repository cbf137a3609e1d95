package transform

import "slices"

// Matrix holds the features of a batch.
type Matrix struct {
	Rows int
	// Blocks are in the order of the features. None spans two [Group]s.
	Blocks []Block
}

// Block holds a run of features, dense or sparse.
type Block struct {
	Width int
	// Dense holds one feature's rows after another's. A missing value is NaN.
	Dense []float32
	// Starts is nil unless the block is sparse. Row r has the entries from Starts[r] up to Starts[r+1]. Their Indexes
	// count from the block's first feature, and ascend. Any other value is 0.
	Starts, Indexes []int32
	Values          []float32
}

// AppendRow appends the value of every feature in a row.
func (m *Matrix) AppendRow(dst []float32, row int) []float32 {
	for i := range m.Blocks {
		b, first := &m.Blocks[i], len(dst)
		dst = slices.Grow(dst, b.Width)[:first+b.Width]
		if b.Starts == nil {
			for j := range b.Width {
				dst[first+j] = b.Dense[j*m.Rows+row]
			}
			continue
		}
		clear(dst[first:])
		for at := b.Starts[row]; at < b.Starts[row+1]; at++ {
			dst[first+int(b.Indexes[at])] = b.Values[at]
		}
	}
	return dst
}
