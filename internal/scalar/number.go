package scalar

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"unsafe"
)

// Why a text is not the number or boolean that was asked for.
var (
	ErrNotNumber = errors.New("not a number")
	ErrRange     = errors.New("number out of range for the column's type")
	ErrNotBool   = errors.New("not true, false, 1 or 0")
)

// Decimal is a number split into its parts, none of which is rounded yet.
type Decimal struct {
	Negative        bool
	whole, fraction []byte
	exponent        int
}

// ParseDecimal splits a number in plain or exponent notation. It accepts +1, 01, 1. and .5, which JSON does not.
func ParseDecimal(b []byte) (d Decimal, ok bool) {
	d.Negative, b = cutSign(b)
	d.whole, b = cutDigits(b)
	if len(b) > 0 && b[0] == '.' {
		d.fraction, b = cutDigits(b[1:])
	}
	if len(b) > 0 && b[0]|0x20 == 'e' {
		negative, rest := cutSign(b[1:])
		var digits []byte
		if digits, b = cutDigits(rest); len(digits) == 0 {
			return d, false
		}
		for _, c := range digits {
			d.exponent = min(d.exponent*10+int(c-'0'), 1<<27) // more than any record has digits
		}
		if negative {
			d.exponent = -d.exponent
		}
	}
	return d, len(b) == 0 && len(d.whole)+len(d.fraction) > 0
}

func cutSign(b []byte) (negative bool, rest []byte) {
	if len(b) > 0 && (b[0] == '-' || b[0] == '+') {
		return b[0] == '-', b[1:]
	}
	rest, negative = bytes.CutPrefix(b, []byte("\u2212")) // the minus sign of word processors
	return negative, rest
}

func cutDigits(b []byte) (digits, rest []byte) {
	i := 0
	for i < len(b) && b[i]-'0' <= 9 {
		i++
	}
	return b[:i], b[i:]
}

// IsDigits reports whether the number is written with neither decimals nor an exponent.
func (d Decimal) IsDigits() bool { return len(d.fraction) == 0 && d.exponent == 0 }

// IsPadded reports whether the number is written like 007.
func (d Decimal) IsPadded() bool { return d.IsDigits() && len(d.whole) > 1 && d.whole[0] == '0' }

// LosesDigits reports whether the number is written as an integer and is too large for a float64 to tell from the next.
func (d Decimal) LosesDigits() bool {
	magnitude, _, fits := d.Scaled(0)
	return d.IsDigits() && (!fits || magnitude > maxExact)
}

// AltersInteger reports whether b is a 64-bit integer that would be written with other digits once read as f.
func AltersInteger(b []byte, f float64) bool {
	if abs := math.Abs(f); !(abs >= maxExact && abs <= 1<<64) {
		return false
	}
	d, _ := ParseDecimal(b)
	var written [24]byte
	return d.IsDigits() && !bytes.Equal(bytes.TrimLeft(d.whole, "0"), strconv.AppendFloat(written[:0], math.Abs(f), 'f', -1, 64))
}

// Scaled returns the whole part of the magnitude times 10^shift, whether that is all of it, and whether it fits.
func (d Decimal) Scaled(shift int) (magnitude uint64, exact, fits bool) {
	left := len(d.whole) + d.exponent + shift // digits before the point
	exact = true
	for _, part := range [2][]byte{d.whole, d.fraction} {
		for _, c := range part {
			if left <= 0 {
				exact = exact && c == '0'
				continue
			}
			if magnitude, fits = pushDigit(magnitude, c-'0'); !fits {
				return 0, false, false
			}
			left--
		}
	}
	for ; left > 0 && magnitude != 0; left-- {
		if magnitude, fits = pushDigit(magnitude, 0); !fits {
			return 0, false, false
		}
	}
	return magnitude, exact, true
}

func pushDigit(value uint64, digit byte) (uint64, bool) {
	high, low := bits.Mul64(value, 10)
	low, carry := bits.Add64(low, uint64(digit), 0)
	return low, high|carry == 0
}

// ParseFloat reads a decimal number, or NaN, Inf or Infinity in any letter case.
func ParseFloat(b []byte) (f float64, err error) {
	negative, rest := cutSign(b)
	switch _, isDecimal := ParseDecimal(b); {
	case isDecimal:
		if f, err = strconv.ParseFloat(unsafe.String(&rest[0], len(rest)), 64); err != nil {
			return 0, ErrRange
		}
	case isWord(rest, "nan"):
		return math.NaN(), nil
	case isWord(rest, "inf", "infinity"):
		f = math.Inf(1)
	default:
		return 0, ErrNotNumber
	}
	if negative {
		f = -f
	}
	return f, nil
}

// ParseBoolWord reads true or false in any letter case.
func ParseBoolWord(b []byte) (value, ok bool) {
	value = isWord(b, "true")
	return value, value || isWord(b, "false")
}

// IsMissing reports whether b is empty or one of the words that tools write in place of a missing number.
func IsMissing(b []byte) bool {
	return len(b) == 0 || len(b) <= 4 && isWord(b, "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", `\n`, "?")
}

func isWord(b []byte, words ...string) bool {
	for _, word := range words {
		if len(b) == len(word) && bytes.EqualFold(b, []byte(word)) {
			return true
		}
	}
	return false
}
