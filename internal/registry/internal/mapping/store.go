package mapping

import (
	"errors"
	"fmt"
	"math"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/scalar"
)

// The functions here append to one column, and so are for one goroutine. Where no shorter way is known they go
// through the value's text, so that a declared type means what it does for JSON.

// ErrNested is the fault of a nested value whose column cannot hold one.
var ErrNested = errors.New("a record, list or map where a single value was expected")

func isFloat(c *column.Column) bool { return c.Kind == column.Float64 || c.Kind == column.Float32 }

func isInt(c *column.Column) bool { return c.Kind == column.Int || c.Kind == column.Uint }

// StoreText returns the function that converts a value's text to the column's type.
func StoreText(c *column.Column) func([]byte) error {
	if c.Kind == column.Binary {
		return c.AppendBytes
	}
	return c.AppendText
}

// ThroughText returns a function that stores the text that appendText gives.
func ThroughText[T any](c *column.Column, appendText func([]byte, T) ([]byte, error)) func(T) error {
	store := StoreText(c)
	var text []byte
	return func(v T) (err error) {
		if text, err = appendText(text[:0], v); err != nil {
			return err
		}
		return store(text)
	}
}

// StoreInt is for the kinds that are carried as an integer. A time or an enum in an integer column is that integer.
func (l *Leaf) StoreInt(c *column.Column) func(int64) error {
	switch {
	case l.Kind == Uint64:
	case isInt(c):
		return c.AppendInt
	case isFloat(c) && l.Kind <= Uint32:
		return func(v int64) error { return c.AppendNumber(float64(v)) }
	case l.Kind == Bool && c.Kind == column.Bool, l.Kind == Date && c.Kind == column.Date:
		return func(v int64) error { c.AppendWord(uint64(v)); return nil }
	case l.Kind == Timestamp && c.Kind == column.Timestamp:
		return func(v int64) error { return c.AppendInstant(Split(v, l.Tick)) }
	}
	return ThroughText(c, l.AppendIntText)
}

// Bits returns the width of a float.
func (l *Leaf) Bits() int {
	if l.Kind == Float32 {
		return 32
	}
	return 64
}

// StoreFloat is for [Float32] and [Float64].
func (l *Leaf) StoreFloat(c *column.Column) func(float64) error {
	if isFloat(c) {
		return c.AppendNumber
	}
	return ThroughText(c, func(dst []byte, f float64) ([]byte, error) { return scalar.AppendFloat(dst, f, l.Bits()), nil })
}

// StoreBytes is for the kinds that are carried as bytes. A binary column takes those bytes.
func (l *Leaf) StoreBytes(c *column.Column) func([]byte) error {
	if l.Kind <= Bytes || c.Kind == column.Binary {
		return StoreText(c)
	}
	slow := ThroughText(c, l.AppendBytesText)
	const exactPowers = 22
	if l.Kind != Decimal || !isFloat(c) || l.Scale < 0 || l.Scale > exactPowers {
		return slow
	}
	divisor := math.Pow10(l.Scale)
	return func(b []byte) error {
		// Both sides of the division are exact, so it rounds as reading the text would.
		if v, ok := smallInteger(b); ok && -1<<53 < v && v < 1<<53 {
			return c.AppendNumber(float64(v) / divisor)
		}
		return slow(b)
	}
}

// CheckJSON bounds a nested value's JSON, which names can make far longer than its message.
func CheckJSON(text []byte) error {
	if len(text) > column.MaxRecordBytes {
		return errLongJSON
	}
	return nil
}

var errLongJSON = fmt.Errorf("over %d MiB as JSON", column.MaxRecordBytes>>20)

// ErrDepth is the fault of a value that is nested too deep.
var ErrDepth = fmt.Errorf("nested over %d levels deep", column.MaxDepth)
