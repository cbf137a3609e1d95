// Package setting declares a trainer's settings once, for reading them from text, checking them
// and listing them.
package setting

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/internal/suggest"
)

// Key describes a setting.
type Key struct {
	Name    string
	Aliases []string
	// Default is written as Set reads it, and Doc is one line.
	Default, Doc string
}

// Table is the settings of one configuration, into which its values point.
type Table []Entry

// Entry is one setting. Names has its name and then its aliases, with spaces between.
type Entry struct {
	Names string
	Value Value
	Doc   string
}

// Value is the place of a setting, with its rules.
type Value struct {
	// Want completes "must be".
	Want string
	// Parse reports whether it could read the text. It may change the value either way.
	Parse func(text string) bool
	// Valid reports whether the value is in range.
	Valid  func() bool
	String func() string
}

// Normal respells a name, in which letter case is free and a hyphen may stand for an underscore.
func Normal(name string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_")
}

// Set changes a setting of c, whose table is made by a function. An error leaves c as it was.
func Set[C any](c *C, table func(*C) Table, key, text string) error {
	next, name := *c, Normal(key)
	var known []string
	for _, e := range table(&next) {
		if known = append(known, strings.Fields(e.Names)...); !slices.Contains(known, name) {
			continue
		}
		if !e.Value.Parse(strings.TrimSpace(text)) || !e.Value.Valid() {
			return fmt.Errorf("%s is %.60q, but must be %s", name, text, e.Value.Want)
		}
		*c = next
		return nil
	}
	return fmt.Errorf("unknown setting %.40q%s", key, suggest.Hint(key, known))
}

// Check reports the first value that is out of range.
func (t Table) Check() error {
	for _, e := range t {
		if !e.Value.Valid() {
			return fmt.Errorf("%s is %.60s, but must be %s", strings.Fields(e.Names)[0], e.Value.String(), e.Value.Want)
		}
	}
	return nil
}

// Keys lists the settings, with their present values for defaults.
func (t Table) Keys() []Key {
	keys := make([]Key, len(t))
	for i, e := range t {
		names := strings.Fields(e.Names)
		keys[i] = Key{names[0], names[1:], e.Value.String(), e.Doc}
	}
	return keys
}

// Parsed is a value that a function reads and fmt writes.
func Parsed[T any](p *T, want string, parse func(string) (T, error), valid func(T) bool) Value {
	return Value{
		Want: want,
		Parse: func(text string) bool {
			var err error
			*p, err = parse(text)
			return err == nil
		},
		Valid:  func() bool { return valid == nil || valid(*p) },
		String: func() string { return fmt.Sprint(*p) },
	}
}

// Int is a whole number from low to high.
func Int(p *int, low, high int) Value {
	want := fmt.Sprintf("a whole number from %d to %d", low, high)
	return Parsed(p, want, parseInt, func(n int) bool { return n >= low && n <= high })
}

// Seed is any whole number of 64 bits that is not negative.
func Seed(p *uint64) Value {
	return Parsed(p, "a whole number from 0 up", func(text string) (uint64, error) { return strconv.ParseUint(text, 10, 64) }, nil)
}

// Bool is true or false.
func Bool(p *bool) Value { return Parsed(p, "true or false", strconv.ParseBool, nil) }

// parseInt also takes 4.0 and 1e3, as tuning tools write whole numbers.
func parseInt(text string) (int, error) {
	if x, err := parseFloat(text); err == nil && math.Abs(x) <= math.MaxInt32 && x == math.Trunc(x) {
		return int(x), nil
	}
	return strconv.Atoi(text)
}

func parseFloat(text string) (float64, error) { return strconv.ParseFloat(text, 64) }

// Float is a number from 0 to high.
func Float(p *float64, high float64) Value {
	return Parsed(p, fmt.Sprintf("a number from 0 to %v", high), parseFloat, func(x float64) bool { return x >= 0 && x <= high })
}

// Positive is a number above 0, up to high.
func Positive(p *float64, high float64) Value {
	return Parsed(p, fmt.Sprintf("a number above 0 and at most %v", high), parseFloat, func(x float64) bool { return x > 0 && x <= high })
}

// Choice is one of some names, and holds its place among them.
func Choice[T ~uint8](p *T, names ...string) Value {
	valid := func() bool { return int(*p) < len(names) }
	return Value{
		Want: strings.Join(names, " or "),
		Parse: func(text string) bool {
			place := slices.Index(names, strings.ToLower(text))
			*p = T(place)
			return place >= 0
		},
		Valid: valid,
		String: func() string {
			if !valid() {
				return strconv.Itoa(int(*p))
			}
			return names[*p]
		},
	}
}

// OrAuto lets a value also be -1, which is written "auto".
func OrAuto[T int | float64](p *T, v Value) Value {
	return Value{
		Want: v.Want + ", or auto",
		Parse: func(text string) bool {
			*p = -1
			return strings.EqualFold(text, "auto") || v.Parse(text)
		},
		Valid: func() bool { return *p == -1 || v.Valid() },
		String: func() string {
			if *p == -1 {
				return "auto"
			}
			return v.String()
		},
	}
}

// Optional is a number of either sign up to a size, or nil, which is written "auto".
func Optional(p **float64, largest float64) Value {
	parse := func(text string) (*float64, error) {
		if strings.EqualFold(text, "auto") {
			return nil, nil
		}
		x, err := parseFloat(text)
		return &x, err
	}
	v := Parsed(p, fmt.Sprintf("a number within ±%v, or auto", largest), parse, func(x *float64) bool { return x == nil || math.Abs(*x) <= largest })
	v.String = func() string {
		if *p == nil {
			return "auto"
		}
		return fmt.Sprint(**p)
	}
	return v
}
