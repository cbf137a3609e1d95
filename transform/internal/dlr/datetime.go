package dlr

import (
	"math"
	"time"
)

// parts are the features of one date, in the order of partNames.
type parts [7]float64

var partNames = [len(parts{})]string{"weekday", "year", "hour", "minute", "second", "month", "week"}

var (
	nan = math.NaN()
	// invalidParts is what DLR makes of a zeroed C time record, and so what its models were tested with.
	invalidParts = parts{7, 1900, 0, 0, 0, 1, 52}
	missingParts = parts{nan, nan, nan, nan, nan, nan, nan}
)

var monthNames = [...]string{
	"january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december",
}

// partsOf returns the features of a time on its own wall clock.
func partsOf(t time.Time) parts {
	year, month, _ := t.Date()
	hour, minute, second := t.Clock()
	_, week := t.ISOWeek()
	return parts{float64((t.Weekday()+6)%7 + 1), float64(year), float64(hour), float64(minute), float64(second), float64(month), float64(week)}
}

// clockParts returns the features of a time of day that has no date.
func clockParts(hour, minute, second int) parts {
	return parts{nan, nan, float64(hour), float64(minute), float64(second), nan, nan}
}

// parseDateTime reads a string cell as the DateTime transform does.
func parseDateTime(cell []byte) (parts, bool) {
	s := scanner{rest: trimSpace(cell)}
	var year, month, day, hour, minute, second int
	var ok, timed bool
	if year = s.digits(4, 4); year >= 0 {
		month, day = s.monthAndDay()
		timed = s.word(" ") || s.word("t")
	} else if month = s.monthName(); month > 0 {
		day, year = s.dayAndYear()
		timed = s.word(", ")
	} else {
		hour, minute, second, ok = s.clock()
		return clockParts(hour, minute, second), ok && s.done()
	}
	if ok = true; timed {
		hour, minute, second, ok = s.clock()
	}
	if !ok || !s.done() || year < 1 || month < 1 || month > 12 {
		return parts{}, false
	}
	t := time.Date(year, time.Month(month), day, hour, minute, second, 0, time.UTC)
	return partsOf(t), t.Day() == day // time.Date carries an impossible day into another month
}

// monthAndDay reads "-M-D". Like dayAndYear, it returns a part below 0 if the text has another form.
func (s *scanner) monthAndDay() (month, day int) {
	if s.word("-") {
		if month = s.digits(1, 2); s.word("-") {
			return month, s.digits(1, 2)
		}
	}
	return -1, -1
}

func (s *scanner) monthName() int {
	for i, name := range monthNames {
		if s.word(name[:3]) {
			s.word(name[3:])
			return i + 1
		}
	}
	return 0
}

// dayAndYear reads " D, YYYY".
func (s *scanner) dayAndYear() (day, year int) {
	if s.word(" ") {
		day = s.digits(1, 2)
		_ = s.word("st") || s.word("nd") || s.word("rd") || s.word("th")
		if s.word(", ") {
			return day, s.digits(4, 4)
		}
	}
	return -1, -1
}

// clock reads a time of day, and passes over its zone.
func (s *scanner) clock() (hour, minute, second int, ok bool) {
	hour = s.digits(1, 2)
	if ok = s.word(":"); ok {
		if minute = s.digits(1, 2); s.word(":") {
			if second = s.digits(1, 2); s.word(".") && s.skipDigits() == 0 {
				return 0, 0, 0, false
			}
		}
	}
	if pm := s.word("pm") || s.word(" pm"); pm || s.word("am") || s.word(" am") {
		ok = hour >= 1 && hour <= 12
		if hour %= 12; pm {
			hour += 12
		}
	}
	return hour, minute, second, ok && uint(hour) < 24 && uint(minute) < 60 && uint(second) < 60 && s.zone()
}

// zone reports false only for a zone that starts and does not end.
func (s *scanner) zone() bool {
	if s.word("z") || !s.word("+") && !s.word("-") {
		return true
	}
	return s.digits(4, 4) >= 0 || s.digits(2, 2) >= 0 && (!s.word(":") || s.digits(2, 2) >= 0)
}
