package scalar

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// AppendFloat appends the shortest text that reads back as f, at 32 or 64 bits, or NaN, Inf or -Inf.
func AppendFloat(dst []byte, f float64, size int) []byte {
	switch abs := math.Abs(f); {
	case abs >= 1e-6 && abs < 1<<24 && (abs >= 1 || math.Float64bits(f)<<12 != 0):
		return appendOrdinary(dst, f, size)
	case abs >= 1e-6 && abs < 1e21 || abs == 0:
		return strconv.AppendFloat(dst, f, 'f', -1, size)
	case math.IsInf(f, 1):
		return append(dst, "Inf"...)
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, size)
	if n := len(dst); dst[n-3] == '-' && dst[n-2] == '0' { // e-08 to e-8
		dst = append(dst[:n-2], dst[n-1])
	}
	return dst
}

// appendOrdinary writes what strconv would, but sooner, for the magnitudes that predictions have.
func appendOrdinary(dst []byte, f float64, size int) []byte {
	if f < 0 {
		dst, f = append(dst, '-'), -f
	}
	whole := int64(f)
	if whole < 10 {
		dst = append(dst, '0'+byte(whole))
	} else {
		dst = strconv.AppendInt(dst, whole, 10)
	}
	if float64(whole) == f {
		return dst
	}
	digits, decimals := shortest(f, size)
	var text [24]byte
	binary.LittleEndian.PutUint64(text[:], 0x3030303030303030|digits/1e16<<56)
	binary.LittleEndian.PutUint64(text[8:], eightDigits(digits/1e8%1e8))
	binary.LittleEndian.PutUint64(text[16:], eightDigits(digits%1e8))
	end := len(text)
	for text[end-1] == '0' {
		end--
	}
	point := len(text) - decimals - 1
	text[point] = '.'
	return append(dst, text[point:end]...)
}

// eightDigits returns the text of n, padded with zeros, with its first byte in the lowest bits.
func eightDigits(n uint64) uint64 {
	w := n/10000 | n%10000<<32
	high := w * 10486 >> 20 & 0x0000007f0000007f // each half divided by 100
	w = high | (w-100*high)<<16
	high = w * 103 >> 10 & 0x000f000f000f000f // each quarter divided by 10
	return high | (w-10*high)<<8 | 0x3030303030303030
}

var powersOf5 = func() (powers [24]uint64) {
	for i, p := 0, uint64(1); i < len(powers); i, p = i+1, p*5 {
		powers[i] = p
	}
	return powers
}()

// shortest returns the decimal with the fewest digits, digits/10^decimals, that rounds to f, and of those the
// nearest. This is Giulietti's Schubfach method: scale f so that the interval which rounds to it is 1 to 10 wide, and
// the answer is a multiple of 10 if the interval holds one, or else an integer next to f. For a fraction between 1e-6
// and 2^24 the scale fits 64 bits, so the arithmetic is exact and needs no table of approximations.
// F must not be a power of two, whose interval is lopsided.
func shortest(f float64, size int) (digits uint64, decimals int) {
	raw := math.Float64bits(f)
	mantissa, exponent := raw&(1<<52-1)|1<<52, int(raw>>52)-1075
	if size == 32 {
		mantissa, exponent = mantissa>>29, exponent+29
	}
	decimals = -(exponent * 1262611 >> 22) // log10(2) times 2^22
	shift := uint(-exponent-decimals) & 63
	scale := func(quarters uint64) uint64 { // of f's last bit; the result is odd if anything is cut off
		high, low := bits.Mul64(quarters, powersOf5[decimals])
		return high<<1<<(63-shift) | low>>shift | min(low&(1<<shift-1), 1)
	}
	odd := mantissa & 1 // ties round to even, so an odd float's interval lacks its ends
	lower, value, upper := scale(4*mantissa-2)+odd, scale(4*mantissa), scale(4*mantissa+2)-odd
	if tens := upper / 40; 40*tens >= lower {
		return tens, decimals - 1
	}
	return (value + 1 + value>>2&1) / 4, decimals // to nearest, ties to even
}
