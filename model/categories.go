package model

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
)

// unseen stands for the code of a name that the model does not know.
const unseen = -1

// categories turns one feature's category names into codes.
//
// A name that is a number arrives in many types: an integer column with gaps becomes floats in
// pandas, and a CSV reader takes "007" for 7. So such names are also found by their value, which
// is written in one plain spelling.
type categories struct {
	byName, byValue map[string]int
	first           string
	// allPlain is true if every name is a number or boolean in its plain spelling. Only then is
	// other text, such as "60.0", looked up by its value.
	allPlain bool
	// clash is set if two names have one value, so that a number cannot choose between them.
	clash error
}

// spelling has room for any number's plain spelling, so that a look-up allocates nothing.
type spelling [32]byte

func (s *spelling) ofInt(n int64) []byte   { return strconv.AppendInt(s[:0], n, 10) }
func (s *spelling) ofUint(n uint64) []byte { return strconv.AppendUint(s[:0], n, 10) }

func (s *spelling) ofFloat(x float64, bits int) []byte {
	if x == math.Trunc(x) && math.Abs(x) < 1<<63 {
		return s.ofInt(int64(x))
	}
	return strconv.AppendFloat(s[:0], x, 'g', -1, bits)
}

// ofText returns nil unless the text is a decimal number or a boolean.
func (s *spelling) ofText(text string) []byte {
	if x, ok := parseBool(text); ok {
		return s.ofFloat(x, 64)
	}
	switch {
	case text == "" || strings.Trim(text, "0123456789+-.eE") != "":
	case strings.Trim(text, "0123456789") == "":
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return s.ofUint(n)
		}
	case !strings.ContainsAny(text, ".eE"):
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return s.ofInt(n)
		}
	default:
		if x, err := strconv.ParseFloat(text, 64); err == nil {
			return s.ofFloat(x, 64)
		}
	}
	return nil
}

func newCategories(names []string) *categories {
	if len(names) == 0 {
		return nil
	}
	c := &categories{byName: make(map[string]int, len(names)), byValue: map[string]int{}, first: names[0], allPlain: true}
	for code, name := range names {
		c.byName[name] = code
		var s spelling
		value := string(s.ofText(name))
		if value == "" {
			c.allPlain = false
			continue
		}
		c.allPlain = c.allPlain && (name == value || name == "true" || name == "false")
		if other, taken := c.byValue[value]; taken {
			c.clash = fmt.Errorf("the model needs a string to tell its categories %q and %q apart", names[other], name)
		}
		c.byValue[value] = code
	}
	return c
}

func (c *categories) codeOfValue(value []byte) float64 {
	if code, ok := c.byValue[string(value)]; ok {
		return float64(code)
	}
	return unseen
}

func (c *categories) codeOfName(name string) float64 {
	if code, ok := c.byName[name]; ok {
		return float64(code)
	}
	if name == "" { // missing, not unknown
		return math.NaN()
	}
	if !c.allPlain || c.clash != nil {
		return unseen
	}
	var s spelling
	return c.codeOfValue(s.ofText(name))
}

func (c *categories) reader(t arrow.DataType) (valueReader, error) {
	if t.ID() == arrow.NULL {
		return readMissing, nil
	}
	if text := textGetter(t); text != nil {
		return func(a arrow.Array, i int) float64 { return c.codeOfName(text(a, i)) }, nil
	}
	integer, number := intGetter(t), floatGetter(t)
	switch {
	case number == nil || len(c.byValue) == 0:
		return nil, fmt.Errorf("the model needs category names, such as %.40q", c.first)
	case c.clash != nil:
		return nil, c.clash
	}
	id := t.ID()
	return func(a arrow.Array, i int) float64 {
		var s spelling
		switch {
		case integer != nil:
			return c.codeOfValue(s.ofInt(integer(a, i)))
		case id == arrow.UINT64:
			return c.codeOfValue(s.ofUint(a.(*array.Uint64).Value(i)))
		}
		x := number(a, i)
		if math.IsNaN(x) {
			return x
		}
		code := c.codeOfValue(s.ofFloat(x, 64))
		if code == unseen && id == arrow.FLOAT32 { // the name 0.1 is no float32 exactly
			code = c.codeOfValue(s.ofFloat(x, 32))
		}
		return code
	}, nil
}
