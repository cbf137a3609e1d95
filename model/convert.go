package model

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/boost"
)

type float interface{ float32 | float64 }

type number interface {
	float | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// converter turns one source's arrays into feature columns, for one worker.
type converter struct {
	*source
	buffer boost.Column
	// codes holds the code of each entry in a dictionary.
	codes []float64
	// unseen counts the unknown category names in the last array.
	unseen int
}

// resize reuses a buffer, and does not keep its content.
func resize[T any](buffer []T, n int) []T { return slices.Grow(buffer[:0], n)[:n] }

// convert returns a column that is valid until the next call, or until values is released.
func (c *converter) convert(values arrow.Array, precision boost.Precision) (boost.Column, error) {
	c.unseen = 0
	if !c.named && values.NullN() == 0 {
		switch values := values.(type) {
		case *array.Float32:
			return boost.Column{Float32: values.Float32Values()}, nil
		case *array.Float64:
			return boost.Column{Float64: values.Float64Values()}, nil
		}
	}
	if precision == boost.Float32 {
		c.buffer.Float32 = resize(c.buffer.Float32, values.Len())
		return c.buffer, fill(c.buffer.Float32, c, values)
	}
	c.buffer.Float64 = resize(c.buffer.Float64, values.Len())
	return c.buffer, fill(c.buffer.Float64, c, values)
}

func fill[T float](dst []T, c *converter, values arrow.Array) error {
	if dictionary, ok := values.(*array.Dictionary); ok {
		return fillFromDictionary(dst, c, dictionary)
	}
	if !c.named && castAll(dst, values) {
		blankNulls(dst, values)
		return nil
	}
	for row := range dst {
		dst[row] = T(c.known(c.valueAt(values, row)))
	}
	return nil
}

func (c *converter) valueAt(values arrow.Array, i int) float64 {
	if values.IsNull(i) {
		return math.NaN()
	}
	return c.read(values, i)
}

// known turns an unseen category into a missing value, and counts it.
func (c *converter) known(x float64) float64 {
	if c.named && x == unseen {
		c.unseen++
		return math.NaN()
	}
	return x
}

func fillFromDictionary[T float](dst []T, c *converter, values *array.Dictionary) error {
	entries := values.Dictionary()
	// Looking each name up once pays only if the rows outnumber the names.
	lookedUp := c.named && entries.Len() <= len(dst)
	if lookedUp {
		c.codes = resize(c.codes, entries.Len())
		for i := range c.codes {
			c.codes[i] = c.valueAt(entries, i)
		}
	}
	for row := range dst {
		if values.IsNull(row) {
			dst[row] = T(math.NaN())
			continue
		}
		switch i := values.GetValueIndex(row); {
		case i < 0 || i >= entries.Len():
			return fmt.Errorf("column %q has an index outside its dictionary of %d entries", c.field.Name, entries.Len())
		case lookedUp:
			dst[row] = T(c.known(c.codes[i]))
		default:
			dst[row] = T(c.known(c.valueAt(entries, i)))
		}
	}
	return nil
}

// castAll is the quick way for plain numbers. It reports whether values is such an array.
func castAll[T float](dst []T, values arrow.Array) bool {
	switch values := values.(type) {
	case *array.Float64:
		cast(dst, values.Float64Values())
	case *array.Float32:
		cast(dst, values.Float32Values())
	case *array.Int64:
		cast(dst, values.Int64Values())
	case *array.Int32:
		cast(dst, values.Int32Values())
	case *array.Int16:
		cast(dst, values.Int16Values())
	case *array.Int8:
		cast(dst, values.Int8Values())
	case *array.Uint64:
		cast(dst, values.Uint64Values())
	case *array.Uint32:
		cast(dst, values.Uint32Values())
	case *array.Uint16:
		cast(dst, values.Uint16Values())
	case *array.Uint8:
		cast(dst, values.Uint8Values())
	default:
		return false
	}
	return true
}

func cast[T float, S number](dst []T, src []S) {
	for i, x := range src {
		dst[i] = T(x)
	}
}

func blankNulls[T float](dst []T, values arrow.Array) {
	if values.NullN() == 0 {
		return
	}
	first, valid := values.Data().Offset(), values.NullBitmapBytes()
	for at := first / 8; at*8 < first+len(dst); at++ {
		for nulls := ^valid[at]; nulls != 0; nulls &= nulls - 1 {
			if row := at*8 + bits.TrailingZeros8(nulls) - first; row >= 0 && row < len(dst) {
				dst[row] = T(math.NaN())
			}
		}
	}
}
