package column

import (
	"math"

	"github.com/windrowml/windrow/internal/scalar"
)

// The methods here take values that a binary format has already typed. On error they append nothing.

// AppendInt appends to an integer column.
func (c *Column) AppendInt(v int64) error {
	if v >= 0 && uint64(v) > c.Max || v < 0 && (c.Kind == Uint || uint64(^v) > c.Max) {
		return scalar.ErrRange
	}
	c.AppendWord(uint64(v))
	return nil
}

// AppendNumber appends to a float column.
func (c *Column) AppendNumber(f float64) error { return c.appendFloatInRange(f) }

// AppendInstant appends to a timestamp column. nanos is from 0 to 999,999,999.
func (c *Column) AppendInstant(seconds, nanos int64) error {
	if seconds == math.MinInt64 {
		return errYear
	}
	return c.appendTime(seconds, nanos)
}
