package scalar

import (
	"bytes"
	"strings"
)

// A spelling is the parts of a date and time as they were written. Each read method takes its part off the front of
// rest, and reports whether it was well formed.
type spelling struct {
	rest              []byte
	year, month, day  int
	clock             int // seconds since midnight
	nanos             int64
	offset            int
	zoneName          []byte // an abbreviation, where no offset is given
	needsOrder        bool   // day and month may be the other way round
	hasClock, hasZone bool
}

var (
	monthNames   = strings.Fields("january february march april may june july august september october november december")
	weekdayNames = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
)

// readISO is the short way for what machines write. Whatever it accepts, read would too.
func (s *spelling) readISO() bool {
	b := s.rest
	if len(b) < 10 || b[4] != '-' || b[7] != '-' {
		return false
	}
	century, year := pair(b, 0), pair(b, 2)
	s.year, s.month, s.day = century*100+year, pair(b, 5), pair(b, 8)
	if century|year|s.month|s.day > 127 {
		return false
	}
	if len(b) == 10 {
		return true
	}
	if len(b) < 19 || b[10] != 'T' && b[10] != ' ' || b[13] != ':' || b[16] != ':' {
		return false
	}
	hour, minute, second := pair(b, 11), pair(b, 14), pair(b, 17)
	s.rest, s.hasClock, s.clock = b[19:], true, hour*3600+minute*60+second
	s.readFraction()
	s.hasZone = s.take("Z") || s.readOffset()
	return hour < 24 && minute < 60 && second < 60 && len(s.rest) == 0
}

// pair returns the two digits at b[i:], or a number too large for any part of a time.
func pair(b []byte, i int) int {
	if b[i]-'0' > 9 || b[i+1]-'0' > 9 {
		return 255
	}
	return int(b[i]-'0')*10 + int(b[i+1]-'0')
}

func (s *spelling) read() bool {
	s.rest = bytes.TrimSpace(s.rest)
	if s.name(weekdayNames) > 0 {
		s.gap()
	}
	if !s.readDate() {
		return false
	}
	if len(s.rest) == 0 || s.hasClock {
		return len(s.rest) == 0
	}
	if !s.take("T") && !s.take("t") && !s.take(":") { // the colon is in web servers' logs
		if !s.gap() {
			return false
		}
		if s.takeWord("at") {
			s.spaces()
		}
	}
	return s.readClock() && (len(s.rest) == 0 || s.readZone() && len(s.rest) == 0)
}

func (s *spelling) readDate() bool {
	if s.month = s.name(monthNames); s.month > 0 {
		if s.gap(); !s.readDay() || !s.gap() {
			return false
		}
		if _, after := cutDigits(s.rest); len(after) > 0 && after[0] == ':' { // as Unix prints it, the year last
			if !s.readClock() || bytes.ContainsRune(bytes.TrimSpace(s.rest), ' ') && !s.readZone() || !s.spaces() {
				return false
			}
		}
		return s.readYear(true)
	}
	start := s.rest
	switch first, digits := s.number(); digits {
	case 8:
		s.year, s.month, s.day = first/10000, first/100%100, first%100
		return s.year >= 1900 && s.year < 2200 // other numbers of that length are seldom dates
	case 4:
		s.year = first
		return s.readAfterYear()
	case 1, 2:
		s.rest = start
		return s.readYearLast(digits)
	}
	return false
}

func (s *spelling) readAfterYear() bool {
	if s.take("年") {
		s.month = s.smallNumber()
		return s.take("月") && s.readDay() && s.take("日")
	}
	mark := s.mark()
	if s.spaces(); mark != "" && s.isAtDigit() {
		s.month = s.smallNumber()
		return s.take(mark) && s.readDay()
	}
	s.month = s.name(monthNames)
	return s.gap() && s.readDay()
}

func (s *spelling) readYearLast(firstDigits int) bool {
	s.readDay()
	mark := s.mark()
	if s.spaces(); mark == "" || !s.isAtDigit() {
		if s.takeWord("of") {
			s.spaces()
		}
		s.month = s.name(monthNames)
		s.gap()
		return s.readYear(true)
	}
	month, digits := s.number()
	s.month, s.needsOrder = month, true
	if digits > 2 || !s.take(mark) {
		return false
	}
	s.spaces()
	return s.readYear(mark == "/" || firstDigits+digits == 4) // 1.2.10 is more likely a version
}

func (s *spelling) readDay() bool {
	s.day = s.smallNumber()
	s.takeWord("st", "nd", "rd", "th")
	return s.day > 0
}

func (s *spelling) readYear(mayBeShort bool) bool {
	year, digits := s.number()
	if s.year = year; digits == 2 {
		s.year = 1969 + (year+31)%100
	}
	return digits == 4 || digits == 2 && mayBeShort && !bytes.HasPrefix(s.rest, []byte(":"))
}

func (s *spelling) readClock() bool {
	hour, digits := s.number()
	minute, second, hasMinute := 0, 0, true
	switch {
	case digits == 6:
		hour, minute, second = hour/10000, hour/100%100, hour%100
		s.readFraction()
	case digits == 0 || digits > 2:
		return false
	case s.take(":"):
		if minute = s.twoDigits(); s.take(":") {
			second = s.twoDigits()
			s.readFraction()
		}
	default:
		hasMinute = false
	}
	before := s.rest
	s.spaces()
	if isPM := s.takeHalfDay('p'); isPM || s.takeHalfDay('a') {
		if hour > 12 || hour == 0 && isPM {
			return false
		}
		if hour %= 12; isPM {
			hour += 12
		}
	} else if s.rest = before; !hasMinute {
		return false
	}
	s.clock, s.hasClock = hour*3600+minute*60+second, true
	return minute < 60 && second <= 60 && (hour < 24 || s.clock == SecondsPerDay && s.nanos == 0)
}

// takeHalfDay takes am, AM or a.m., or the same with p.
func (s *spelling) takeHalfDay(letter byte) bool {
	if b := s.rest; len(b) < 2 || b[0]|0x20 != letter {
		return false
	} else if len(b) >= 4 && isWord(b[1:4], ".m.") {
		s.rest = b[4:]
		return true
	}
	return s.takeWord("am", "pm")
}

func (s *spelling) readFraction() {
	if len(s.rest) < 2 || s.rest[0] != '.' && s.rest[0] != ',' || s.rest[1]-'0' > 9 {
		return
	}
	var digits []byte
	digits, s.rest = cutDigits(s.rest[1:])
	digits = digits[:min(len(digits), 9)]
	for _, c := range digits {
		s.nanos = s.nanos*10 + int64(c-'0')
	}
	s.nanos *= int64(powersOf10[9-len(digits)])
}

func (s *spelling) readZone() bool {
	s.spaces()
	s.hasZone = true
	isUTC := s.takeWord("z", "utc", "gmt", "ut")
	hasOffset := s.readOffset()
	if !isUTC && !hasOffset {
		s.zoneName = s.word()
		return len(s.zoneName) >= 3 && len(s.zoneName) <= 5
	}
	// Go, JavaScript and Java repeat the zone by name: +0200 CEST, GMT+0200 (Central ...), +02:00[Europe/Paris].
	before := s.rest
	s.spaces()
	if n := len(s.rest); n > 2 && (s.rest[0] == '(' && s.rest[n-1] == ')' || s.rest[0] == '[' && s.rest[n-1] == ']') {
		s.rest = nil
	} else if name := s.word(); !hasOffset || len(name) < 3 || len(name) > 5 {
		s.rest = before
	}
	return true
}

// readOffset takes +2, +02, +0200 or +02:00, or else nothing.
func (s *spelling) readOffset() bool {
	before := s.rest
	negative, rest := cutSign(before)
	if len(rest) == len(before) {
		return false
	}
	s.rest = rest
	hours, digits := s.number()
	minutes := 0
	if digits == 4 {
		hours, minutes = hours/100, hours%100
	} else if s.take(":") {
		minutes = s.twoDigits()
	}
	if digits == 0 || digits == 3 || digits > 4 || hours > 23 || minutes > 59 {
		s.rest = before
		return false
	}
	if s.offset = hours*3600 + minutes*60; negative {
		s.offset = -s.offset
	}
	return true
}
