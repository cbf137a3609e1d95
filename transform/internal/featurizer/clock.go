package featurizer

import (
	"errors"
	"time"

	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/transform/internal/step"
)

// The times from year 1 to year 9999, in seconds since 1970.
const earliest, latest = -62135596800, 253402300799

// EpochUnits lists the units of epoch numbers. Each is a thousandth of the one before.
var EpochUnits = []string{"s", "ms", "us", "ns"}

// nearEpoch is how close to 1970 an epoch number lands when its unit is a thousand times too fine.
const nearEpoch = 60 * scalar.SecondsPerDay

// ErrNoValue is what [Clock.Read] returns for a null or empty cell.
var ErrNoValue = errors.New("no value")

var errImplausible = errors.New("an implausible date")

// LacksOrder reports whether an error is about the order of a date's day and month.
func LacksOrder(err error) bool {
	return errors.Is(err, scalar.ErrNeedsOrder) || errors.Is(err, scalar.ErrOtherOrder)
}

// Clock reads cells as what the clocks of one zone showed.
type Clock struct {
	Order scalar.Order
	Zone  *time.Location
	// Unit is an index in [EpochUnits], or -1 if numbers are dates like 20200403.
	Unit int
}

// Read returns a time whose fields in UTC are the zone's. A value with no zone of its own is in that zone already.
func (c Clock) Read(in *step.Column, row int) (time.Time, error) {
	t, ok := in.Time(row)
	if !ok {
		var err error
		if t, err = c.parse(step.Bytes(in.Numeral(row))); err != nil {
			return time.Time{}, err
		}
	}
	if t.Seconds < earliest || t.Seconds > latest {
		return time.Time{}, errImplausible
	}
	if t.HasZone {
		_, t.Offset = time.Unix(t.Seconds, 0).In(c.Zone).Zone()
	}
	return time.Unix(t.Seconds+int64(t.Offset), 0).UTC(), nil
}

func (c Clock) parse(text []byte) (scalar.Time, error) {
	if len(text) == 0 {
		return scalar.Time{}, ErrNoValue
	}
	if c.Unit >= 0 {
		if number, ok := scalar.ParseDecimal(text); ok {
			return c.sinceEpoch(number)
		}
	}
	return scalar.ParseTime(text, c.Order, c.Zone)
}

func (c Clock) sinceEpoch(number scalar.Decimal) (scalar.Time, error) {
	magnitude, exact, fits := number.Scaled(-3 * c.Unit)
	if !fits || magnitude > latest || c.Unit > 0 && magnitude < nearEpoch && (magnitude > 0 || !exact) {
		return scalar.Time{}, errImplausible
	}
	t := scalar.Time{Seconds: int64(magnitude), HasClock: true, HasZone: true}
	if number.Negative {
		if t.Seconds = -t.Seconds; !exact {
			t.Seconds--
		}
	}
	return t, nil
}
