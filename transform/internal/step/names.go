package step

import (
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/scalar"
)

// Text returns a row's value as text, which is valid until the next call. Numbers are in their plain spelling, and
// dates as in ISO 8601. A null or empty value is marked, and gives "".
func (c *Column) Text(row int) string {
	if c.values == nil {
		return c.spell(c.numbers[row], 64)
	}
	at := c.Index(row)
	switch {
	case at < 0:
		return c.fill
	case c.text != nil:
		if text := c.text(c.values, at); text != "" {
			return text
		}
		c.Mark(row, Empty)
		return c.fill
	case c.time != nil:
		return c.keep(appendTime(c.buffer[:0], c.time(c.values, at)))
	case c.valueType.ID() == arrow.BOOL:
		return strconv.FormatBool(c.integer(c.values, at) == 1)
	case c.integer != nil:
		return c.keep(strconv.AppendInt(c.buffer[:0], c.integer(c.values, at), 10))
	case c.valueType.ID() == arrow.UINT64:
		return c.keep(strconv.AppendUint(c.buffer[:0], c.values.(*array.Uint64).Value(at), 10))
	}
	x, bits := c.number(c.values, at), 64
	if c.valueType.ID() == arrow.FLOAT32 {
		bits = 32
	}
	if math.IsNaN(x) {
		c.Mark(row, Null)
	}
	return c.spell(x, bits)
}

// Trimmed is [Column.Text] without the white space around it.
func (c *Column) Trimmed(row int) string {
	if c.text == nil || c.Index(row) < 0 {
		return c.Text(row)
	}
	if text := strings.TrimSpace(c.text(c.values, c.Index(row))); text != "" {
		return text
	}
	c.Mark(row, Empty)
	return c.fill
}

// Numeral is [Column.Text] for what should be a number or a date: it is trimmed, and a word such as NA is a null.
func (c *Column) Numeral(row int) string {
	if c.text == nil || c.Index(row) < 0 {
		return c.Text(row)
	}
	switch text := strings.TrimSpace(c.text(c.values, c.Index(row))); {
	case text == "":
		c.Mark(row, Empty)
	case scalar.IsMissing(Bytes(text)):
		c.Mark(row, Null)
	default:
		return text
	}
	return c.fill
}

func (c *Column) spell(x float64, bits int) string {
	if math.IsNaN(x) {
		return c.fill
	}
	var s cell.Spelling
	return c.keep(append(c.buffer[:0], s.OfFloat(x, bits)...))
}

func (c *Column) keep(text []byte) string {
	c.buffer = text
	return unsafe.String(unsafe.SliceData(text), len(text))
}
