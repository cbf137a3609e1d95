package step

import (
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/scalar"
)

// timeGetter returns nil unless the type holds dates or timestamps.
func timeGetter(t arrow.DataType) func(arrow.Array, int) scalar.Time {
	switch t := t.(type) {
	case *arrow.Date32Type:
		return func(a arrow.Array, i int) scalar.Time {
			return scalar.Time{Seconds: int64(a.(*array.Date32).Value(i)) * scalar.SecondsPerDay}
		}
	case *arrow.Date64Type:
		return func(a arrow.Array, i int) scalar.Time {
			return scalar.Time{Seconds: split(int64(a.(*array.Date64).Value(i)), 1000).Seconds}
		}
	case *arrow.TimestampType:
		perSecond, zoned := int64(time.Second/t.Unit.Multiplier()), t.TimeZone != ""
		return func(a arrow.Array, i int) scalar.Time {
			at := split(int64(a.(*array.Timestamp).Value(i)), perSecond)
			at.HasZone = zoned
			return at
		}
	}
	return nil
}

// Time returns a row's value if the column has a type for dates or timestamps, and the row is not null.
func (c *Column) Time(row int) (t scalar.Time, ok bool) {
	if c.time == nil || c.Index(row) < 0 {
		return t, false
	}
	return c.time(c.values, c.Index(row)), true
}

// split turns ticks since 1970 into a time.
func split(ticks, perSecond int64) scalar.Time {
	seconds, rest := ticks/perSecond, ticks%perSecond
	if rest < 0 {
		seconds, rest = seconds-1, rest+perSecond
	}
	return scalar.Time{Seconds: seconds, Nanos: rest * (1e9 / perSecond), HasClock: true}
}

func appendTime(dst []byte, t scalar.Time) []byte {
	layout := time.DateOnly
	if t.HasClock { // with or without a zone, as a job that declares a timestamp takes it for UTC
		layout = time.RFC3339Nano
	}
	return time.Unix(t.Seconds, t.Nanos).UTC().AppendFormat(dst, layout)
}
