package observe

import "math"

// sortKey is a score as a float32, with its bits changed so that keys are in the order of their scores.
type sortKey uint32

const signBit = 1 << 31

func keyOf(score float64) sortKey {
	bits := math.Float32bits(float32(score))
	return sortKey(bits ^ (uint32(int32(bits)>>31) | signBit))
}

func (k sortKey) score() float64 {
	return float64(math.Float32frombits(uint32(k) ^ (uint32(int32(^k)>>31) | signBit)))
}

// radixSort is here because slices.Sort would take most of the time of a snapshot.
func radixSort(keys []sortKey) {
	spare := make([]sortKey, len(keys))
	for shift := 0; shift < 32; shift += 8 { // an even number of passes ends in the caller's slice
		var starts [257]int
		for _, k := range keys {
			starts[k>>shift&0xff+1]++
		}
		for digit := range 256 {
			starts[digit+1] += starts[digit]
		}
		for _, k := range keys {
			spare[starts[k>>shift&0xff]] = k
			starts[k>>shift&0xff]++
		}
		keys, spare = spare, keys
	}
}
