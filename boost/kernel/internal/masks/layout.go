package masks

import (
	"math"
	"slices"
	"unsafe"
)

// NodeKeys is the number of thresholds in a node of a [SearchTree].
const NodeKeys = 16

// SearchTree lays sorted keys out level by level, root first, and gives the size in bytes of each
// level but the last. A row that passes c keys of node n goes on to node 17n+c of the next level.
// NaN pads the nodes, as no row passes it.
func SearchTree[T Float](sorted []T) (keys []T, levels []int) {
	var level, above []T
	for i, key := range sorted {
		if i%(NodeKeys+1) == NodeKeys {
			above = append(above, key)
		} else {
			level = append(level, key)
		}
	}
	for len(level) < (len(above)+1)*NodeKeys {
		level = append(level, T(math.NaN()))
	}
	if len(above) == 0 {
		return level, nil
	}
	keys, levels = SearchTree(above)
	lastLevel := len(keys) * SizeOf[T]()
	for _, size := range levels {
		lastLevel -= size
	}
	return slices.Concat(keys, level), append(levels, lastLevel)
}

// Bytes returns the memory of some numbers. Every CPU that has routines is little-endian.
func Bytes[T Float](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*SizeOf[T]())
}

// AppendPages stores values for byte shuffles: the first bytes of a page of values, then their second
// bytes, and so on, page after page. Zeros pad the last.
func AppendPages[T Float](tables []byte, values []T, pageLeaves int) (_ []byte, pages int) {
	size := SizeOf[T]()
	for page := range slices.Chunk(values, pageLeaves) {
		at := len(tables)
		tables = append(tables, make([]byte, pageLeaves*size)...)
		for i, b := range Bytes(page) {
			tables[at+i%size*pageLeaves+i/size] = b
		}
		pages++
	}
	return tables, pages
}
