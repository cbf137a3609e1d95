package scalar

import (
	"bytes"
	"errors"
	"time"
)

// ErrNotTime is returned for any spelling but ISO 8601's: 03/04/2020 has two readings, and we do not pick one.
var ErrNotTime = errors.New("not a date or time with the year first, like 2024-01-31 or 2024-01-31T09:30:00Z")

// Time is an instant, with what its text said.
type Time struct {
	Seconds, Nanos    int64 // since 1970 in UTC
	HasClock, HasZone bool
}

// ParseTime reads an ISO 8601 date with an optional time and offset. With no offset, the time is UTC.
func ParseTime(b []byte) (t Time, err error) {
	if len(b) < 10 || b[4] != b[7] || b[4] != '-' && b[4] != '/' {
		return t, ErrNotTime
	}
	century, year, month, day := pair(b, 0), pair(b, 2), pair(b, 5), pair(b, 8)
	date := time.Date(century*100+year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if century|year|month|day > 127 || month < 1 || month > 12 || date.Day() != day {
		return t, ErrNotTime
	}
	t.Seconds = date.Unix()
	if len(b) == 10 {
		return t, nil
	}
	b, ok := t.addClock(b[10:])
	if !ok || !t.addZone(bytes.TrimPrefix(b, []byte(" "))) {
		return t, ErrNotTime
	}
	return t, nil
}

// pair returns the two digits at b[i:], or a number too large for any part of a time.
func pair(b []byte, i int) int {
	if i+2 > len(b) || b[i]-'0' > 9 || b[i+1]-'0' > 9 {
		return 255
	}
	return int(b[i]-'0')*10 + int(b[i+1]-'0')
}

func (t *Time) addClock(b []byte) (rest []byte, ok bool) {
	hour, minute, second := pair(b, 1), pair(b, 4), 0
	if hour > 23 || minute > 59 || b[3] != ':' || b[0] != ' ' && b[0]|0x20 != 't' {
		return nil, false
	}
	if b = b[6:]; len(b) > 0 && b[0] == ':' {
		if second = pair(b, 1); second > 60 {
			return nil, false
		}
		if b = b[3:]; len(b) > 0 && (b[0] == '.' || b[0] == ',') {
			var digits []byte
			if digits, b = cutDigits(b[1:]); len(digits) == 0 {
				return nil, false
			}
			nanos, _, _ := Decimal{fraction: digits}.Scaled(9)
			t.Nanos = int64(nanos)
		}
	}
	t.Seconds += int64(hour*3600 + minute*60 + second)
	t.HasClock = true
	return b, true
}

func (t *Time) addZone(b []byte) bool {
	t.HasZone = len(b) > 0
	if len(b) == 0 || isWord(b, "z", "utc", "gmt") {
		return true
	}
	hours, minutes := pair(b, 1), 0
	switch {
	case len(b) == 5 || len(b) == 6 && b[3] == ':':
		minutes = pair(b, len(b)-2)
	case len(b) != 3:
		return false
	}
	offset := int64(hours*3600 + minutes*60)
	if b[0] == '-' {
		offset = -offset
	}
	t.Seconds -= offset
	return hours <= 23 && minutes <= 59 && (b[0] == '+' || b[0] == '-')
}
