package cell

import (
	"fmt"
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
)

// What stands for a code where a value has none.
const (
	Unseen  = -1
	Missing = -2 // empty text, or NaN
)

// Categories turns category names into codes, which are their places in a list.
//
// A name that is a number arrives in many types: an integer column with gaps becomes floats in
// pandas, and a CSV reader takes "007" for 7. So such names are also found by their value.
type Categories struct {
	byName, byValue map[string]int32
	// small holds the codes of the integers from 0, which then need no spelling.
	small     []int32
	shortcuts shortcuts
	first     string
	// allPlain is true if every name is a number or boolean in its plain spelling. Only then is
	// other text, such as "60.0", looked up by its value.
	allPlain bool
	// clash is set if two names have one value, so that a number cannot choose between them.
	clash error
}

// NewCategories indexes the names.
func NewCategories(names []string) *Categories {
	c := &Categories{byName: make(map[string]int32, len(names)), byValue: map[string]int32{}, allPlain: true}
	var s Spelling
	for code, name := range names {
		if code == 0 {
			c.first = name
		}
		c.byName[name] = int32(code)
		value := string(s.OfText(name))
		if value == "" {
			c.allPlain = false
			continue
		}
		c.allPlain = c.allPlain && (name == value || name == "true" || name == "false")
		if other, taken := c.byValue[value]; taken {
			c.clash = fmt.Errorf("the model needs a string to tell its categories %q and %q apart", names[other], name)
		}
		c.byValue[value] = int32(code)
	}
	c.shortcuts = newShortcuts(names)
	c.small = make([]int32, min(2*len(c.byValue), 1024))
	for n := range c.small {
		c.small[n] = c.ofValue(s.OfInt(int64(n)))
	}
	return c
}

// AllPlain reports whether every name is a number or a boolean in its plain spelling.
func (c *Categories) AllPlain() bool { return c.allPlain }

func (c *Categories) ofValue(value []byte) int32 {
	if code, ok := c.byValue[string(value)]; ok {
		return code
	}
	return Unseen
}

// OfName returns the code of a name, [Unseen] or [Missing].
func (c *Categories) OfName(name string) int32 {
	if code, ok := c.byName[name]; ok {
		return code
	}
	if name == "" {
		return Missing
	}
	if !c.allPlain || c.clash != nil {
		return Unseen
	}
	var s Spelling
	return c.ofValue(s.OfText(name))
}

// OfNames is [Categories.OfName] for each element of an array, null or not.
func (c *Categories) OfNames(dst []int32, names *array.String) {
	if len(dst) == 0 {
		return
	}
	var data []byte
	if buffer := names.Data().Buffers()[2]; buffer != nil && len(c.shortcuts.slots) > 0 {
		data = buffer.Bytes()
	}
	offsets := names.ValueOffsets()
	for i := 0; i < len(dst); i++ {
		if i += c.shortcuts.find(dst[i:], offsets[i:], data); i < len(dst) {
			dst[i] = c.OfName(names.Value(i))
		}
	}
}

func (c *Categories) ofInt(n int64) int32 {
	if uint64(n) < uint64(len(c.small)) {
		return c.small[n]
	}
	var s Spelling
	return c.ofValue(s.OfInt(n))
}

// OfNumber returns the code of the name that has the value x, [Unseen] or [Missing].
func (c *Categories) OfNumber(x float64) int32 {
	switch {
	case math.IsNaN(x):
		return Missing
	case x >= 0 && x < float64(len(c.small)) && x == math.Trunc(x):
		return c.small[int(x)]
	}
	var s Spelling
	return c.ofValue(s.OfFloat(x, 64))
}

// Reader returns the getter of codes for a type, or says why its values cannot name these categories.
func (c *Categories) Reader(t arrow.DataType) (func(arrow.Array, int) int32, error) {
	if t.ID() == arrow.NULL {
		return func(arrow.Array, int) int32 { return Missing }, nil
	}
	if text := Text(t); text != nil {
		return func(a arrow.Array, i int) int32 { return c.OfName(text(a, i)) }, nil
	}
	integer, number := Int(t), Float(t)
	switch {
	case number == nil || len(c.byValue) == 0 && len(c.byName) > 0:
		return nil, fmt.Errorf("the model needs category names, such as %.40q", c.first)
	case c.clash != nil:
		return nil, c.clash
	case integer != nil:
		return func(a arrow.Array, i int) int32 { return c.ofInt(integer(a, i)) }, nil
	case t.ID() == arrow.UINT64:
		return func(a arrow.Array, i int) int32 {
			var s Spelling
			return c.ofValue(s.OfUint(a.(*array.Uint64).Value(i)))
		}, nil
	}
	narrow := t.ID() == arrow.FLOAT32
	return func(a arrow.Array, i int) int32 {
		x := number(a, i)
		code := c.OfNumber(x)
		if code == Unseen && narrow { // the name 0.1 is no float32 exactly
			var s Spelling
			code = c.ofValue(s.OfFloat(x, 32))
		}
		return code
	}, nil
}
