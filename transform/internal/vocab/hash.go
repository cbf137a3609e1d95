package vocab

import (
	"encoding/binary"
	"math/bits"
)

// Bucket returns the column and the sign, 1 or -1, that scikit-learn's FeatureHasher gives a term.
func Bucket(term []byte, buckets int) (column, sign int32) {
	hash := int32(murmur3(term))
	sign = hash>>31 | 1
	return int32(uint32(hash*sign) % uint32(buckets)), sign
}

// murmur3 is the 32-bit MurmurHash3 with seed 0.
func murmur3(data []byte) uint32 {
	scramble := func(k uint32) uint32 { return bits.RotateLeft32(k*0xcc9e2d51, 15) * 0x1b873593 }
	var h uint32
	length := uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		h = bits.RotateLeft32(h^scramble(binary.LittleEndian.Uint32(data)), 13)*5 + 0xe6546b64
	}
	h ^= scramble(uint32(head(data))) ^ length
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return h ^ h>>16
}
