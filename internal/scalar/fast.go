// Package scalar turns the text of one value into a number, a boolean or a time, and a float back into text.
//
// FastFloat and FastUint read the usual spellings eight digits at a time and decline the rest, which the Parse
// functions handle. Errors are constants: they never hold the text, so they are safe to log.
package scalar

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// maxExact is the bound up to which every integer is a float64.
const maxExact = 1 << 53

// maxDigits is the number of decimal digits that always fit a uint64.
const maxDigits = 19

var powersOf10, floatPowersOf10 = func() (ints [32]uint64, floats [32]float64) {
	for i, p := 0, uint64(1); i <= maxDigits; i, p = i+1, p*10 {
		ints[i], floats[i] = p, float64(p)
	}
	return ints, floats
}()

// Load8 returns the eight bytes at b[i:], the first in the lowest bits, with zeros for those past the end.
func Load8(b []byte, i int) (w uint64) {
	if len(b) >= 8 {
		from := min(i, len(b)-8)
		return binary.LittleEndian.Uint64(b[from:]) >> (8 * uint(i-from))
	}
	for j := len(b) - 1; j >= i; j-- {
		w = w<<8 | uint64(b[j])
	}
	return w
}

// nonDigits sets the top bit of the first byte of w that is not a digit, and of none before it.
func nonDigits(w uint64) uint64 {
	return (w + 0x4646464646464646 | (w - 0x3030303030303030)) & 0x8080808080808080
}

// leadingDigits counts and converts the digits that w starts with. It has no branch, as lengths vary unpredictably.
func leadingDigits(w uint64) (count int, value uint64) {
	count = bits.TrailingZeros64(nonDigits(w)) >> 3
	return count, eightValues(w & 0x0f0f0f0f0f0f0f0f << (64 - 8*uint(count)))
}

// eightValues converts eight bytes of 0 to 9, the first in the lowest bits.
func eightValues(w uint64) uint64 {
	w = w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	return (w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff) * (10000<<32 + 1) >> 32
}

// moreDigits continues value with the digits at b[i:]. The value is meaningless past maxDigits.
func moreDigits(b []byte, i int, value uint64) (uint64, int) {
	for {
		n, v := leadingDigits(Load8(b, i))
		value, i = value*powersOf10[n&15]+v, i+n
		if n < 8 {
			return value, i
		}
	}
}

// FastFloat reads the JSON number at b[i:], correctly rounded, and returns where it ends. It returns end 0 for
// anything else, and for numbers with an exponent, of over 19 digits, or whole and beyond 2^53.
func FastFloat(b []byte, i int) (f float64, end int) {
	// The commonest kind has up to eight characters after its sign. Its end is found first and by itself,
	// so that the CPU can start on the next number while it checks and converts this one.
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	if i < 0 || i >= len(b)-9 {
		return anyFloat(b, i)
	}
	window := (*[10]byte)(b[i : i+10])
	if window[1] < '.' && window[0]-'0' <= 9 {
		return float64(window[0] - '0'), i + 1
	}
	rest := binary.LittleEndian.Uint64(window[2:])
	stops := (rest + ones*(0x7f-'9') | (rest - ones*'.')) & highs
	if stops == 0 {
		return anyFloat(b, i)
	}
	stop := uint(bits.TrailingZeros64(stops))
	negative := uint(0)
	if window[0] == '-' {
		negative = 1
	}
	length := 2 + stop>>3 - negative
	text := binary.LittleEndian.Uint64(window[negative:]) ^ ones*'0'
	aligned := text << ((64 - 8*length) & 63)
	point := (aligned + ones*(0x7f-9) | aligned) & highs >> 7
	if end = i + 2 + int(stop>>3); length > 8 || byte(text) > 9 || text&0x10ff == 0 || byte(rest>>(stop&56))|0x20 == 'e' {
		return anyFloat(b, i)
	}
	if point == 0 {
		return float64(int64(eightValues(aligned))) * byPoint[negative][7], end
	}
	if point&(point-1) != 0 || point<<8 == 0 || aligned&(point*0xff) != point*('.'^'0') {
		return anyFloat(b, i)
	}
	mantissa := eightValues(aligned&(point-1)<<8 | aligned&-(point<<8))
	return float64(int64(mantissa)) / byPoint[negative][bits.TrailingZeros64(point)>>3&7], end
}

// byPoint is what to divide eight characters by, for each sign and place of the point.
var byPoint = [2][8]float64{{1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1}, {-1e7, -1e6, -1e5, -1e4, -1e3, -1e2, -1e1, -1}}

// anyFloat is FastFloat for every length and place.
func anyFloat(b []byte, i int) (f float64, end int) {
	if i >= len(b) {
		return 0, 0
	} else if i == len(b)-1 && b[i]-'0' <= 9 { // such as a label in a CSV file
		return float64(b[i] - '0'), i + 1
	}
	negative := 0
	if b[i] == '-' {
		negative = 1
	}
	start := i + negative
	var w, shifted uint64
	if start+9 <= len(b) {
		window := b[start : start+9]
		w, shifted = binary.LittleEndian.Uint64(window), binary.LittleEndian.Uint64(window[1:])
	} else {
		w = Load8(b, start)
		shifted = w >> 8
	}
	stops := nonDigits(w)
	whole := bits.TrailingZeros64(stops) >> 3
	if whole == 0 || byte(w) == '0' && whole > 1 {
		return 0, 0
	}
	var mantissa uint64
	decimals := 0
	if end = start + whole; whole == 8 {
		if mantissa, end = moreDigits(b, start, 0); end < len(b) && b[end] == '.' {
			point := end
			mantissa, end = moreDigits(b, point+1, mantissa)
			if whole, decimals = point-start, end-point-1; decimals == 0 {
				return 0, 0
			}
		} else {
			whole = end - start
		}
	} else if end < len(b) && b[end] == '.' {
		// Close the gap of the point, and convert the digits of both sides at once.
		before := (stops - 1) &^ stops >> 7
		var n int
		n, mantissa = leadingDigits(w&before | shifted&^before)
		if end = start + n + 1; n == 8 {
			mantissa, end = moreDigits(b, end, mantissa)
		}
		if decimals = end - start - whole - 1; decimals == 0 {
			return 0, 0
		}
	} else {
		_, mantissa = leadingDigits(w)
	}
	if whole+decimals > maxDigits || end < len(b) && b[end]|0x20 == 'e' {
		return 0, 0
	}
	switch {
	case whole+decimals < 15 || mantissa == 0: // both operands are exact, so the division rounds once
		f = float64(int64(mantissa)) / floatPowersOf10[decimals&31]
	case decimals == 0 && mantissa > maxExact:
		return 0, 0
	default:
		f = divide(mantissa, &divisors[decimals&31])
	}
	return math.Float64frombits(math.Float64bits(f) | uint64(negative)<<63), end
}

// A divisor is a power of 10, shifted left until its top bit is set, and 2^127 divided by that.
type divisor struct {
	value, reciprocal uint64
	shift             int
}

var divisors = func() (d [32]divisor) {
	for i, power := range powersOf10[:maxDigits+1] {
		d[i].shift = bits.LeadingZeros64(power)
		d[i].value = power << d[i].shift
		d[i].reciprocal, _ = bits.Div64(1<<63-1, math.MaxUint64, d[i].value)
	}
	return d
}()

// divide returns the float64 nearest to a/by, for an a above 0. The quotient is taken to 62 bits or more, and its
// last bit records whether anything remained, so that the conversion rounds as the exact quotient would.
func divide(a uint64, by *divisor) float64 {
	shift := bits.LeadingZeros64(a)
	a <<= shift & 63
	// The product is short of the quotient by less than 2. That matters only beside a point where rounding turns,
	// and those are multiples of 512.
	quotient, _ := bits.Mul64(a, by.reciprocal)
	rest := uint64(1)
	if (quotient+2)%512 <= 2 {
		quotient, rest = bits.Div64(a>>1, a<<63, by.value)
	}
	half := quotient>>1 | quotient&1 | min(rest, 1)
	return float64(int64(half)) * math.Float64frombits(uint64(1023+by.shift-shift-62)<<52)
}

// FastUint reads the whole JSON number without a sign at b[i:], and returns where it ends, or end 0 as FastFloat does.
func FastUint(b []byte, i int) (value uint64, end int) {
	value, end = moreDigits(b, i, 0)
	if n := end - i; n == 0 || n > maxDigits || n > 1 && b[i] == '0' {
		return 0, 0
	}
	if end < len(b) && (b[end] == '.' || b[end]|0x20 == 'e') {
		return 0, 0
	}
	return value, end
}
