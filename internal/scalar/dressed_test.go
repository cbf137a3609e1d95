package scalar

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each reading is the plain number, its unit, and a question mark if it is ambiguous.
var dressings = []struct{ text, point, comma string }{
	{"12", "12", "12"}, {".5", ".5", ""}, {"12,5", "", "12.5"}, {"0.123", "0.123", ""}, {"1234,567", "", "1234.567"},
	{"1,234", "1234?", "1.234?"}, {"-1.234", "-1.234?", "-1234?"}, {"1,234.567", "1234.567", ""}, {"1.234,5", "", "1234.5"},
	{"1,234,567", "1234567", ""}, {"12,34,567", "1234567", ""}, {"1\u00a0234", "1234", "1234"}, {"1'234.5", "1234.5", ""},
	{"(0.25)", "-0.25", ""}, {"0.25-", "-0.25", ""}, {"１２．５", "12.5", ""}, {"\u22123 kg", "-3kg", "-3kg"}, {"12%", "12%", "12%"},
	{"-$3", "-3$", "-3$"}, {"$-3", "-3$", "-3$"}, {"($3)", "-3$", "-3$"}, {"$ (3)", "-3$", "-3$"}, {"3,5 €", "", "3.5€"},
	{"", "", ""}, {"-", "", ""}, {"$", "", ""}, {"(-3)", "", ""}, {"-3-", "", ""}, {"$3 kg", "", ""}, {"3rd", "", ""},
	{"1,23,4", "", ""}, {"1,234,56", "", ""}, {"1.2.3", "", ""}, {"555 123 456", "", ""}, {"3-4", "", ""},
}

func TestDressedNumbers(t *testing.T) {
	var d Dressed
	for _, c := range dressings {
		for mark, want := range map[byte]string{'.': c.point, ',': c.comma} {
			got := ""
			if d.Parse([]byte(c.text), mark) {
				if got = string(d.Plain) + string(d.Unit); d.Ambiguous {
					got += "?"
				}
			}
			assert.Equal(t, want, got, "%s with %c", c.text, mark)
		}
	}
}

func FuzzDressed(f *testing.F) {
	for _, c := range dressings {
		f.Add(c.text)
	}
	digits := func(r rune) rune {
		if r >= '０' && r <= '９' {
			return r - '０' + '0'
		} else if r < '0' || r > '9' {
			return -1
		}
		return r
	}
	f.Fuzz(func(t *testing.T, text string) {
		var point, comma Dressed
		withPoint, withComma := point.Parse([]byte(text), '.'), comma.Parse([]byte(text), ',')
		if !withPoint {
			return
		}
		got, err := ParseFloat(point.Plain)
		require.NoError(t, err)
		require.Equal(t, strings.Map(digits, text), strings.Map(digits, string(point.Plain)))
		require.Equal(t, withComma && string(point.Plain) != string(comma.Plain), point.Ambiguous)
		if want, err := ParseFloat([]byte(text)); err == nil {
			require.Equal(t, want, got)
		}
	})
}
