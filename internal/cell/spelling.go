package cell

import (
	"math"
	"strconv"
	"strings"
)

// Spelling writes each number in one plain way: 7.0 and 07 are both 7. It has room for any, so it allocates nothing.
// A result is valid until the next call.
type Spelling [32]byte

// OfInt spells an integer.
func (s *Spelling) OfInt(n int64) []byte { return strconv.AppendInt(s[:0], n, 10) }

// OfUint spells an unsigned integer.
func (s *Spelling) OfUint(n uint64) []byte { return strconv.AppendUint(s[:0], n, 10) }

// OfFloat spells a float of 32 or 64 bits.
func (s *Spelling) OfFloat(x float64, bits int) []byte {
	if x == math.Trunc(x) && math.Abs(x) < 1<<63 {
		return s.OfInt(int64(x))
	}
	return strconv.AppendFloat(s[:0], x, 'g', -1, bits)
}

// OfText returns nil unless the text is a decimal number or a boolean, which is 1 or 0.
func (s *Spelling) OfText(text string) []byte {
	switch {
	case strings.EqualFold(text, "true"):
		return s.OfInt(1)
	case strings.EqualFold(text, "false"):
		return s.OfInt(0)
	case text == "" || strings.Trim(text, "0123456789+-.eE") != "":
	case strings.Trim(text, "0123456789") == "":
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return s.OfUint(n)
		}
	case !strings.ContainsAny(text, ".eE"):
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return s.OfInt(n)
		}
	default:
		if x, err := strconv.ParseFloat(text, 64); err == nil {
			return s.OfFloat(x, 64)
		}
	}
	return nil
}
