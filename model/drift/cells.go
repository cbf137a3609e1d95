package drift

import (
	"bytes"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/scalar"
)

const (
	// mostNameBytes of a category's name tell it from the others.
	mostNameBytes = 100
)

// What a measure is for a cell that has none.
var (
	missing    = float32(math.NaN())
	unreadable = float32(math.Inf(1))
)

// cells reads one array, so that a value gives the same result whatever type carries it.
type cells struct {
	values     arrow.Array
	dictionary *array.Dictionary
	hasNulls   bool
	// Those that do not suit the type are nil.
	text         func(arrow.Array, int) string
	integer      func(arrow.Array, int) int64
	number, days func(arrow.Array, int) float64

	spelling cell.Spelling
	buffer   []byte
}

func newCells(values arrow.Array) *cells {
	t := cell.ValueType(values.DataType())
	c := &cells{values: values, text: cell.Text(t), integer: cell.Int(t), number: cell.Float(t), days: daysGetter(t)}
	if dictionary, ok := values.(*array.Dictionary); ok {
		c.dictionary, c.values = dictionary, dictionary.Dictionary()
	}
	c.hasNulls = c.values.NullN() > 0
	return c
}

func daysGetter(t arrow.DataType) func(arrow.Array, int) float64 {
	switch t := t.(type) {
	case *arrow.Date32Type:
		return func(a arrow.Array, i int) float64 { return float64(a.(*array.Date32).Value(i)) }
	case *arrow.Date64Type:
		return func(a arrow.Array, i int) float64 {
			return float64(a.(*array.Date64).Value(i)) / (1000 * scalar.SecondsPerDay)
		}
	case *arrow.TimestampType:
		perDay := float64(24 * time.Hour / t.Unit.Multiplier())
		return func(a arrow.Array, i int) float64 { return float64(a.(*array.Timestamp).Value(i)) / perDay }
	}
	return nil
}

// place returns where a row's value is, or -1 for a null.
func (c *cells) place(row int) int {
	if c.dictionary != nil {
		if c.dictionary.IsNull(row) {
			return -1
		}
		if row = c.dictionary.GetValueIndex(row); row < 0 || row >= c.values.Len() {
			return -1
		}
	}
	if c.hasNulls && (c.values.IsNull(row) || c.values.DataType().ID() == arrow.NULL) {
		return -1
	}
	return row
}

// measure returns a row's number, its date in days since 1970, or the length of its text. Features are float32, so
// this is too.
func (c *cells) measure(kind Kind, row int) float32 {
	x := math.Inf(1)
	switch at := c.place(row); {
	case at < 0:
		return missing
	case c.text != nil:
		x = c.measureText(kind, c.text(c.values, at))
	case kind == Text:
		return lengthOf(string(c.name(row)))
	case c.days != nil:
		x = c.days(c.values, at)
	case c.number != nil:
		if x = c.number(c.values, at); kind == Dates {
			x = daysOfNumber(x)
		}
	}
	return narrow(x)
}

func narrow(x float64) float32 {
	if math.Abs(x) > math.MaxFloat32 {
		return unreadable
	}
	return float32(x)
}

func lengthOf(text string) float32 {
	if text == "" {
		return missing
	}
	return float32(utf8.RuneCountInString(text))
}

func (c *cells) measureText(kind Kind, text string) float64 {
	if kind == Text {
		return float64(lengthOf(text))
	}
	if c.buffer = append(c.buffer[:0], strings.TrimSpace(text)...); scalar.IsMissing(c.buffer) {
		return math.NaN()
	}
	x, err := scalar.ParseFloat(c.buffer)
	switch truth, isBool := scalar.ParseBoolWord(c.buffer); {
	case err == nil && kind == Dates:
		return daysOfNumber(x)
	case err == nil:
		return x
	case kind == Dates: // a date's bins are years wide, so either order will do
		for _, order := range [...]scalar.Order{scalar.DayFirst, scalar.MonthFirst} {
			if t, err := scalar.ParseTime(c.buffer, order, nil); err == nil {
				return float64(t.Seconds) / scalar.SecondsPerDay
			}
		}
	case truth:
		return 1
	case isBool:
		return 0
	}
	return math.Inf(1)
}

// daysOfNumber reads a date like 20200403, or else an epoch time in the unit that its size suggests.
func daysOfNumber(x float64) float64 {
	if n := int(x); x >= 1e7 && x < 1e8 {
		return float64(time.Date(n/10000, time.Month(n/100%100), n%100, 0, 0, 0, 0, time.UTC).Unix()) / scalar.SecondsPerDay
	}
	for range 3 {
		if math.Abs(x) >= 1e11 {
			x /= 1000
		}
	}
	return x / scalar.SecondsPerDay
}

// mayBeValue quickly rules out most text that is neither a number nor a boolean.
func mayBeValue(text string) bool {
	return text != "" && (text[0] <= '9' || len(text) <= len("false") && (text[0]|' ' == 't' || text[0]|' ' == 'f'))
}

// name returns a row's category as UTF-8, with a number in its plain spelling, or nothing if it is missing.
// The result is valid until the next call.
func (c *cells) name(row int) []byte {
	switch at := c.place(row); {
	case at < 0:
	case c.text != nil:
		text := c.text(c.values, at)
		if mayBeValue(text) {
			if plain := c.spelling.OfText(text); plain != nil {
				return plain
			}
		}
		if c.buffer = append(c.buffer[:0], text[:min(len(text), mostNameBytes)]...); !utf8.Valid(c.buffer) {
			return bytes.ToValidUTF8(c.buffer, []byte("?"))
		}
		return c.buffer
	case c.integer != nil:
		return c.spelling.OfInt(c.integer(c.values, at))
	case c.days != nil:
		return c.spelling.OfFloat(c.days(c.values, at), 64)
	case c.values.DataType().ID() == arrow.UINT64:
		return c.spelling.OfUint(c.values.(*array.Uint64).Value(at))
	case c.number != nil:
		bits := 64
		if c.values.DataType().ID() == arrow.FLOAT32 {
			bits = 32
		}
		if x := c.number(c.values, at); !math.IsNaN(x) {
			return c.spelling.OfFloat(x, bits)
		}
	}
	return nil
}
