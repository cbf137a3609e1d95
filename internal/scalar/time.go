package scalar

import (
	"errors"
	"time"
)

// Why a text is not a date or time.
var (
	ErrNotTime    = errors.New("not a date or time like 2024-01-31, 31 Jan 2024 or 2024-01-31T09:30:00Z")
	ErrNeedsOrder = errors.New("a date like 03/04/2020 can be read day first or month first; set date_order to dmy or mdy")
	ErrOtherOrder = errors.New("a date with its day and month the other way round than date_order says")
	ErrZoneName   = errors.New("a time zone abbreviation that is unknown or has several meanings; set time_zone, or write an offset like +01:00")
)

// SecondsPerDay is exact, as Unix time has no leap seconds.
const SecondsPerDay = 24 * 60 * 60

// Time is an instant, with what its text said.
type Time struct {
	Seconds, Nanos    int64 // since 1970 in UTC
	Offset            int   // seconds east of UTC: the text's own, or else the zone's
	HasClock, HasZone bool
}

// ParseTime reads a date with an optional time of day and offset, and allocates nothing. Month and weekday names are
// English, in any letter case:
//
//	2020-04-03   2020/4/3   20200403   2020年4月3日   03/04/2020   3.4.2020   03/Apr/2020   3-Apr-20
//	Friday, April 3rd, 2020 at 9:30 pm   3 Apr 2020 21:30:00.5 +0200   Fri Apr 3 21:30:00 UTC 2020
//
// A date in digits with the year last needs an order, even if only one reading is possible: otherwise a stream would
// work until the month's end and then fail. Years 69 to 99 are 1969 to 1999, and 00 to 68 are 2000 to 2068.
//
// A text with no offset is in zone, or in UTC if that is nil. Where clocks change, a time that comes twice is the
// first, and one that is skipped keeps the offset from before, as in Python and Java.
func ParseTime(b []byte, order Order, zone *time.Location) (Time, error) {
	s := spelling{rest: b}
	if !s.readISO() {
		if s = (spelling{rest: b}); !s.read() {
			return Time{}, ErrNotTime
		}
	}
	if err := s.settleDate(order); err != nil {
		return Time{}, err
	}
	wall := daysSince1970(s.year, s.month, s.day)*SecondsPerDay + int64(s.clock)
	switch {
	case s.zoneName != nil:
		var known bool
		if s.offset, known = namedOffset(s.zoneName, wall, zone); !known {
			return Time{}, ErrZoneName
		}
	case !s.hasZone && zone != nil && zone != time.UTC:
		s.offset = WallOffset(wall, zone)
	}
	return Time{wall - int64(s.offset), s.nanos, s.offset, s.hasClock, s.hasZone}, nil
}

// settleDate puts day and month in their places, and checks that the calendar has such a date.
func (s *spelling) settleDate(order Order) error {
	if s.needsOrder && order == MonthFirst {
		s.day, s.month = s.month, s.day
	}
	switch fits := isDate(s.year, s.month, s.day); {
	case !fits && (!s.needsOrder || !isDate(s.year, s.day, s.month)):
		return ErrNotTime
	case s.needsOrder && order == Unstated:
		return ErrNeedsOrder
	case !fits:
		return ErrOtherOrder
	}
	return nil
}

func isDate(year, month, day int) bool {
	if month < 1 || month > 12 || day < 1 {
		return false
	}
	return day <= 28 || daysSince1970(year, month, day) < daysSince1970(year+month/12, month%12+1, 1)
}

// daysSince1970 counts years from March, which puts the leap day last, and from 400 years early, to stay above zero.
func daysSince1970(year, month, day int) int64 {
	months := uint((year+400)*12 + month - 3)
	y, m := months/12, months%12
	return int64(y*365+y/4-y/100+y/400+(153*m+2)/5) + int64(day) - 865566
}
