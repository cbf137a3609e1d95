package step

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/internal/suggest"
)

// Type is the type of a setting's value.
type Type int

// The types of a [Setting].
const (
	String Type = iota
	Bool
	Int
	Float
)

// Setting declares one setting of a kind.
type Setting struct {
	Name, Doc string
	Type      Type
	// List allows several values.
	List bool
	// Default is as a recipe would write it, with spaces between the values of a list. If empty, there is none.
	Default string
	// Choices, if any, are the values that a String may have.
	Choices []string
	// Min and Max bound a number, unless both are 0.
	Min, Max float64
}

// Read checks one value, and returns its usual spelling.
func (s Setting) Read(text string) (string, error) {
	switch s.Type {
	case Bool:
		switch strings.ToLower(text) {
		case "true", "yes", "on":
			return "true", nil
		case "false", "no", "off":
			return "false", nil
		}
		return "", fmt.Errorf("%.40q is not true or false", text)
	case Int, Float:
		x, err := scalar.ParseFloat([]byte(strings.ReplaceAll(text, "_", "")))
		switch {
		case err != nil || math.IsNaN(x) || math.Abs(x) > math.MaxFloat32:
			return "", fmt.Errorf("%.40q is not a number", text)
		case s.Type == Int && (x != math.Trunc(x) || math.Abs(x) > math.MaxInt32):
			return "", fmt.Errorf("%.40q is not a whole number of up to 9 digits", text)
		case (s.Min != 0 || s.Max != 0) && (x < s.Min || x > s.Max):
			return "", fmt.Errorf("%.40s is not between %s and %s", text, plain(s.Min), plain(s.Max))
		}
		return plain(x), nil
	}
	if len(s.Choices) == 0 {
		return text, nil
	}
	if choice := Fold(text); slices.Contains(s.Choices, choice) {
		return choice, nil
	}
	return "", fmt.Errorf("%.40q is not one of %s%s", text, strings.Join(s.Choices, ", "), suggest.Hint(text, s.Choices))
}

func plain(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

var separators = strings.NewReplacer("-", "_", " ", "_")

// Fold spells a recipe's word as it is declared: One-Hot is one_hot.
func Fold(word string) string { return separators.Replace(strings.ToLower(word)) }

// Settings holds the values of a kind's settings. Its getters give the zero value where there is no value or default.
type Settings struct {
	Declared []Setting
	// Given holds what the recipe says, as [Setting.Read] returned it.
	Given map[string][]string
}

// Has reports whether the recipe gives the setting.
func (s Settings) Has(name string) bool { return s.Given[name] != nil }

// Strings returns the values of a list.
func (s Settings) Strings(name string) []string {
	if given, ok := s.Given[name]; ok {
		return slices.Clone(given)
	}
	return strings.Fields(s.Declared[slices.IndexFunc(s.Declared, func(d Setting) bool { return d.Name == name })].Default)
}

// String returns a setting's one value.
func (s Settings) String(name string) string {
	if values := s.Strings(name); len(values) > 0 {
		return values[0]
	}
	return ""
}

// Bool returns a setting's one value.
func (s Settings) Bool(name string) bool { return s.String(name) == "true" }

// Int returns a setting's one value.
func (s Settings) Int(name string) int { return int(s.Float(name)) }

// Float returns a setting's one value.
func (s Settings) Float(name string) float64 {
	x, _ := strconv.ParseFloat(s.String(name), 64)
	return x
}

// Floats returns the values of a list of numbers.
func (s Settings) Floats(name string) (values []float64) {
	for _, text := range s.Strings(name) {
		x, _ := strconv.ParseFloat(text, 64)
		values = append(values, x)
	}
	return values
}
