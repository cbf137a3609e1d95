package column

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"time"
	"unicode/utf8"

	"github.com/windrowml/windrow/internal/scalar"
)

// ErrNotUTF8 is returned for text in another encoding.
var ErrNotUTF8 = errors.New("text is not valid UTF-8; save the data as UTF-8")

var (
	errFraction = errors.New("not a whole number; declare the column as float64")
	errRounds   = errors.New("integer too large for the float64 inferred from other rows; declare the column as int64, uint64 or string, or as float64 to round it")
	errPadded   = errors.New("a leading zero, where earlier rows had plain numbers; declare the column as string or as a number")
	errBase64   = errors.New("not base64")
	errNotList  = errors.New("not a list")
	errClock    = errors.New("a date column cannot hold a time of day; declare the column as timestamp")
	errYear     = errors.New("time out of range for the column's unit")
)

// An epoch number is plausible between these many seconds from 1970. The range spans less than the factor of 1,000
// between units, so no number is plausible in two.
const minEpochSeconds, maxEpochSeconds = 1e8, 1e10

// AppendText converts a value's text to the column's type. On error it appends nothing.
func (c *Column) AppendText(b []byte) error {
	switch c.Kind {
	case String:
		if !utf8.Valid(b) {
			return ErrNotUTF8
		}
		return c.AppendBytes(b)
	case Binary:
		return c.appendBase64(b)
	}
	b = bytes.TrimSpace(b)
	if err := c.appendParsed(b); err != nil {
		if !scalar.IsMissing(b) {
			return c.explain(b, err)
		}
		c.AppendNull()
	}
	return nil
}

func (c *Column) appendParsed(b []byte) error {
	switch c.Kind {
	case Float64, Float32:
		return c.appendFloatText(b)
	case Int, Uint:
		return c.appendIntText(b)
	case Bool:
		return c.appendBoolText(b)
	case Timestamp:
		return c.appendTimeText(b)
	case Date:
		return c.appendDateText(b)
	}
	return errNotList
}

func (c *Column) appendFloatText(b []byte) error {
	if f, end := scalar.FastFloat(b, 0); end > 0 && end == len(b) {
		c.AppendFloat(f)
		return nil
	}
	f, err := scalar.ParseFloat(b)
	if err != nil {
		return c.appendBoolAsNumber(b, err)
	}
	if c.fromIntegers {
		if d, _ := scalar.ParseDecimal(b); d.IsPadded() {
			return errPadded
		} else if d.LosesDigits() {
			return errRounds
		}
	}
	if c.inferred && scalar.AltersInteger(b, f) {
		return errRounds
	}
	return c.appendFloatInRange(f)
}

func (c *Column) appendFloatInRange(f float64) error {
	if c.Kind == Float32 && math.IsInf(float64(float32(f)), 0) && !math.IsInf(f, 0) {
		return scalar.ErrRange
	}
	c.AppendFloat(f)
	return nil
}

func (c *Column) appendIntText(b []byte) error {
	d, ok := scalar.ParseDecimal(b)
	if !ok {
		if f, _ := scalar.ParseFloat(b); math.IsInf(f, 0) {
			return scalar.ErrRange
		}
		return c.appendBoolAsNumber(b, scalar.ErrNotNumber)
	}
	magnitude, exact, fits := d.Scaled(0)
	limit := c.Max
	if d.Negative {
		if limit++; c.Kind == Uint {
			limit = 0
		}
	}
	switch {
	case !fits || magnitude > limit:
		return scalar.ErrRange
	case !exact:
		return errFraction
	case c.fromIntegers && d.IsPadded():
		return errPadded
	case d.Negative:
		magnitude = -magnitude
	}
	c.AppendWord(magnitude)
	return nil
}

// appendBoolAsNumber appends true as 1 and false as 0, which is how training libraries see them.
func (c *Column) appendBoolAsNumber(b []byte, otherwise error) error {
	value, ok := scalar.ParseBoolWord(b)
	switch {
	case !ok:
		return otherwise
	case !value:
		c.AppendWord(0)
	case c.Kind == Float64 || c.Kind == Float32:
		c.AppendFloat(1)
	default:
		c.AppendWord(1)
	}
	return nil
}

func (c *Column) appendBoolText(b []byte) error {
	if d, ok := scalar.ParseDecimal(b); ok {
		if value, exact, _ := d.Scaled(0); exact && value <= 1 && !d.Negative {
			c.AppendWord(value)
			return nil
		}
	}
	return c.appendBoolAsNumber(b, scalar.ErrNotBool)
}

func (c *Column) appendTimeText(b []byte) error {
	t, err := scalar.ParseTime(b, c.dates.Order, c.dates.Zone)
	if err == nil {
		return c.appendTime(t.Seconds, t.Nanos)
	}
	d, ok := scalar.ParseDecimal(b)
	if !ok {
		return err
	}
	seconds, exact, fits := d.Scaled(-3 * int(c.epoch))
	if zero := exact && seconds == 0; !zero && (!fits || seconds < minEpochSeconds || seconds >= maxEpochSeconds) {
		return fmt.Errorf("implausible as an epoch time in %s; declare its unit as timestamp[s], [ms], [us] or [ns]", c.epoch)
	}
	ticks, _, fits := d.Scaled(3 * int(c.unit-c.epoch))
	if !fits || ticks > math.MaxInt64 {
		return errYear
	}
	if d.Negative {
		ticks = -ticks
	}
	c.AppendWord(ticks)
	return nil
}

func (c *Column) appendTime(seconds, nanos int64) error {
	tick := int64(c.unit.Multiplier())
	perSecond := int64(time.Second) / tick
	if high, low := bits.Mul64(uint64(max(seconds, -seconds))+1, uint64(perSecond)); high != 0 || low > math.MaxInt64 {
		return errYear
	}
	c.AppendWord(uint64(seconds*perSecond + nanos/tick))
	return nil
}

func (c *Column) appendDateText(b []byte) error {
	t, err := scalar.ParseTime(b, c.dates.Order, nil)
	if err != nil {
		return err
	}
	if t.Seconds%scalar.SecondsPerDay != 0 { // midnight at its own offset names a day too
		t.Seconds += int64(t.Offset)
	}
	if t.Seconds%scalar.SecondsPerDay != 0 || t.Nanos != 0 {
		return errClock
	}
	c.AppendWord(uint64(t.Seconds / scalar.SecondsPerDay))
	return nil
}

func (c *Column) appendBase64(b []byte) error {
	if len(b) > math.MaxInt32-len(c.data) {
		return errBatchFull
	}
	encoding := base64.RawStdEncoding
	if bytes.ContainsAny(b, "-_") {
		encoding = base64.RawURLEncoding
	}
	data, err := encoding.AppendDecode(c.data, bytes.TrimRight(b, "="))
	if err != nil {
		return errBase64
	}
	c.data = data
	c.AppendWord(uint64(len(data)))
	return nil
}
