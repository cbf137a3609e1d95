package scalar

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxDressedBytes = 96

// A Dressed is a number as it is printed for people: 1,234.5, 1.234,5, $12, 3 kg, (0.25), 0.25- or in full-width
// digits. Whether a unit may be dropped, and which mark is the decimal one, is for the caller to know.
// The zero value is ready to use, and its slices are valid until the next Parse.
type Dressed struct {
	Plain []byte // as ParseFloat reads it
	Unit  []byte
	// Ambiguous is set for the likes of 1,234, which is another number under the other decimal mark.
	Ambiguous bool

	narrow []byte
}

// Parse reads b, whose decimal mark is a point or a comma, and reports whether it is such a number or a plain one.
func (d *Dressed) Parse(b []byte, mark byte) bool {
	if len(b) > maxDressedBytes {
		return false
	}
	d.narrow, d.Plain, d.Unit = d.narrow[:0], d.Plain[:0], nil
	for _, r := range string(b) {
		if r >= '！' && r <= '～' {
			r += '!' - '！'
		}
		d.narrow = utf8.AppendRune(d.narrow, r)
	}
	b, minuses := bytes.TrimSpace(d.narrow), 0
	note := func(negative bool, rest []byte) {
		if b = bytes.TrimSpace(rest); negative {
			minuses++
		}
	}
	note(cutSign(b))
	b = d.cutCurrency(b)
	if n := len(b); n > 2 && b[0] == '(' && b[n-1] == ')' {
		note(true, b[1:n-1])
		b = d.cutCurrency(b)
	} else if d.Unit != nil {
		note(cutSign(b))
	}
	rest, isNegative := bytes.CutSuffix(b, []byte("-"))
	if note(isNegative, rest); minuses == 1 {
		d.Plain = append(d.Plain, '-')
	}
	rest, ok := d.cutNumber(b, mark)
	if rest = bytes.TrimSpace(rest); len(rest) > 0 {
		ok, d.Unit = ok && d.Unit == nil && IsUnit(rest), rest
	}
	return ok && minuses <= 1
}

// ParseEither is Parse where the decimal mark is not known, to tell what kind of text b is.
func (d *Dressed) ParseEither(b []byte) bool { return d.Parse(b, '.') || d.Parse(b, ',') }

func (d *Dressed) cutCurrency(b []byte) []byte {
	if r, size := utf8.DecodeRune(b); d.Unit == nil && unicode.Is(unicode.Sc, r) {
		d.Unit, b = b[:size], bytes.TrimSpace(b[size:])
	}
	return b
}

// cutNumber moves the digits to Plain. Groups have three digits, or before the last, as in India, two.
func (d *Dressed) cutNumber(b []byte, mark byte) (rest []byte, ok bool) {
	first, b := cutDigits(b)
	d.Plain = append(d.Plain, first...)
	couldLead := len(first) >= 1 && len(first) <= 3 && first[0] != '0'
	separator, size := utf8.DecodeRune(b)
	last, marks := first, 0
	if couldLead && separator != rune(mark) && strings.ContainsRune(",.'’\u00a0\u2009\u202f", separator) {
		for prefix := b[:size]; bytes.HasPrefix(b, prefix); marks++ {
			group, after := cutDigits(b[size:])
			if len(group) != 3 && (len(group) != 2 || separator != ',' || len(first) == 3) {
				break
			}
			d.Plain, last, b = append(d.Plain, group...), group, after
		}
	}
	ok = len(first) > 0 && (marks == 0 || len(last) == 3)
	if len(b) > 1 && b[0] == mark && b[1]-'0' <= 9 {
		last, b = cutDigits(b[1:])
		d.Plain, ok = append(append(d.Plain, '.'), last...), ok || marks == 0
		marks++
	}
	d.Ambiguous = couldLead && marks == 1 && len(last) == 3 && (separator == ',' || separator == '.')
	return b, ok
}

var units = strings.Fields(`% ° °c °f mg g kg t lb lbs oz mm cm m km in ft mi m² m³ ml l ms s sec min h hr km/h m/s mph
	hz v w kw kwh pa hpa bar ppm kb mb gb tb usd eur gbp jpy cny chf inr`)

// IsUnit reports whether b is a currency sign, a percent sign or one of the everyday units of measure.
func IsUnit(b []byte) bool { return IsCurrency(b) || len(b) <= 4 && isWord(b, units...) }

// IsCurrency reports whether b is a currency sign.
func IsCurrency(b []byte) bool {
	r, size := utf8.DecodeRune(b)
	return size == len(b) && unicode.Is(unicode.Sc, r)
}
