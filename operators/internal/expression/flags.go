package expression

import (
	"encoding/binary"
	"unsafe"
)

// Booleans and nulls are a byte a row, 0 or 1, which lets logic work on eight rows at once.

const eightTrue = 0x0101010101010101

func bytesOf(flags []bool) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(flags))), len(flags))
}

func and(out, a, b []bool)    { andFlipped(out, a, b, 0, 0, 0) }
func andNot(out, a, b []bool) { andFlipped(out, a, b, 0, eightTrue, 0) }
func or(out, a, b []bool)     { andFlipped(out, a, b, eightTrue, eightTrue, eightTrue) }
func not(out, a []bool)       { andFlipped(out, a, a, 0, 0, eightTrue) }

// andFlipped may write over either input.
func andFlipped(out, a, b []bool, flipA, flipB, flipOut uint64) {
	z, x, y := bytesOf(out), bytesOf(a[:len(out)]), bytesOf(b[:len(out)])
	i := 0
	for ; i+8 <= len(z); i += 8 {
		both := (binary.LittleEndian.Uint64(x[i:i+8]) ^ flipA) & (binary.LittleEndian.Uint64(y[i:i+8]) ^ flipB)
		binary.LittleEndian.PutUint64(z[i:i+8], both^flipOut)
	}
	for ; i < len(z); i++ {
		z[i] = (x[i]^byte(flipA))&(y[i]^byte(flipB)) ^ byte(flipOut)
	}
}

// unpackBits reads Arrow's bits from bit first on.
func unpackBits(out []bool, bits []byte, first int) {
	z, i := bytesOf(out), 0
	for ; first%8 == 0 && i+8 <= len(z); i += 8 {
		eachInItsByte := uint64(bits[(first+i)/8]) * eightTrue & 0x8040201008040201
		binary.LittleEndian.PutUint64(z[i:i+8], (eachInItsByte+0x7f*eightTrue)>>7&eightTrue)
	}
	for ; i < len(z); i++ {
		at := uint(first + i)
		z[i] = bits[at/8] >> (at % 8) & 1
	}
}

func packBits(bits []byte, flags []bool) {
	from := bytesOf(flags)
	for i := range bits {
		var eight [8]byte
		if rest := from[i*8:]; len(rest) >= 8 {
			eight = [8]byte(rest)
		} else {
			copy(eight[:], rest)
		}
		bits[i] = byte(binary.LittleEndian.Uint64(eight[:]) * 0x0102040810204080 >> 56)
	}
}
