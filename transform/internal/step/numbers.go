package step

import (
	"math"
	"unsafe"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/scalar"
)

// Bytes views text as bytes, which must not be changed.
func Bytes(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// Numbers writes each row's number, or NaN if it has none. Booleans are 0 and 1, and text is parsed. Features are
// float32, so what is infinite as one is unparsable.
func (c *Column) Numbers(dst []float64) {
	switch {
	case c.values == nil:
		copy(dst, c.numbers)
		return
	case !c.encoded && cell.CastAll(dst, c.values):
		cell.BlankNulls(dst, c.values)
	default:
		for row := range dst {
			dst[row] = c.numberAt(row)
		}
	}
	if c.integer != nil {
		return
	}
	for row := firstUnfit(dst); row < len(dst); row += 1 + firstUnfit(dst[row+1:]) {
		switch x := dst[row]; {
		case !math.IsNaN(x):
			dst[row] = math.NaN()
			c.Mark(row, Unparsable)
		case c.text == nil:
			c.Mark(row, Null)
		}
	}
}

// firstUnfit returns the place of the first value that is no finite float32, or else their number.
func firstUnfit(values []float64) int {
	for i, x := range values {
		if math.Float64bits(x)<<1 > math.Float64bits(math.MaxFloat32)<<1 {
			return i
		}
	}
	return len(values)
}

func (c *Column) numberAt(row int) float64 {
	at := c.Index(row)
	switch {
	case at < 0:
		return math.NaN()
	case c.text == nil:
		return c.number(c.values, at)
	}
	text := c.Numeral(row)
	if text == "" {
		return math.NaN()
	}
	x, ok := ParseNumber(Bytes(text))
	if !ok {
		c.Mark(row, Unparsable)
	} else if math.IsNaN(x) {
		c.Mark(row, Null)
	}
	return x
}

// ParseNumber reads trimmed text as a number or a boolean. If it is neither, the result is NaN.
func ParseNumber(text []byte) (x float64, ok bool) {
	if x, err := scalar.ParseFloat(text); err == nil {
		return x, true
	}
	switch value, ok := scalar.ParseBoolWord(text); {
	case !ok:
		return math.NaN(), false
	case value:
		return 1, true
	}
	return 0, true
}
