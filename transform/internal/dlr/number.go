package dlr

import (
	"math"
	"strconv"
	"unsafe"

	"github.com/windrowml/windrow/internal/scalar"
)

// parseNumber reads a string cell as the Float transform does. A number too large for a float64 is an infinity.
func parseNumber(cell []byte) (f float64, ok bool) {
	cell = trimSpace(cell)
	if f, end := scalar.FastFloat(cell, 0); end > 0 && end == len(cell) {
		return f, true
	}
	s := scanner{rest: cell}
	negative := s.sign()
	switch {
	case s.word("nan"):
		f = math.NaN()
	case s.word("infinity") || s.word("inf"):
		if f = math.Inf(1); negative {
			f = -f
		}
	case s.decimal() && s.done():
		f, _ = strconv.ParseFloat(unsafe.String(&cell[0], len(cell)), 64) // the only error left is that of range
	default:
		return 0, false
	}
	return f, s.done()
}

func (s *scanner) sign() (negative bool) { return !s.word("+") && s.word("-") }

func (s *scanner) decimal() bool {
	digits := s.skipDigits()
	if s.word(".") {
		digits += s.skipDigits()
	}
	if digits > 0 && s.word("e") {
		s.sign()
		return s.skipDigits() > 0
	}
	return digits > 0
}
