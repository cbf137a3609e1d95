// Package cell reads single values of Arrow arrays as numbers, text and category codes, whatever type carries them.
//
// Models and transforms must agree on what a value means, so both read it here. The getters take an array of the type
// that they were made for, and an element that is not null.
package cell

import (
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
)

// ValueType looks through a dictionary.
func ValueType(t arrow.DataType) arrow.DataType {
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		return dictionary.ValueType
	}
	return t
}

// TypeName uses the job file's word for text.
func TypeName(t arrow.DataType) string {
	if t.ID() == arrow.STRING {
		return "string"
	}
	return t.String()
}

// Float returns nil unless the type holds numbers or booleans.
func Float(t arrow.DataType) func(arrow.Array, int) float64 {
	if integer := Int(t); integer != nil {
		return func(a arrow.Array, i int) float64 { return float64(integer(a, i)) }
	}
	switch t := t.(type) {
	case *arrow.Uint64Type:
		return func(a arrow.Array, i int) float64 { return float64(a.(*array.Uint64).Value(i)) }
	case *arrow.Float16Type:
		return func(a arrow.Array, i int) float64 { return widenHalf(a.(*array.Float16).Value(i).Uint16()) }
	case *arrow.Float32Type:
		return func(a arrow.Array, i int) float64 { return float64(a.(*array.Float32).Value(i)) }
	case *arrow.Float64Type:
		return func(a arrow.Array, i int) float64 { return a.(*array.Float64).Value(i) }
	case *arrow.Decimal128Type:
		return func(a arrow.Array, i int) float64 {
			n := a.(*array.Decimal128).Value(i)
			// Dividing gives the same float as parsing the digits would; ToFloat64 can be one step off.
			if low := int64(n.LowBits()); n.HighBits() == low>>63 && t.Scale >= 0 {
				return float64(low) / math.Pow10(int(t.Scale))
			}
			return n.ToFloat64(t.Scale)
		}
	}
	return nil
}

// widenHalf is here because Arrow's own conversion is wrong for subnormal numbers.
func widenHalf(bits uint16) float64 {
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	sign := 1 - 2*float64(bits>>15)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// Int returns nil unless every value of the type is an int64.
func Int(t arrow.DataType) func(arrow.Array, int) int64 {
	switch t.ID() {
	case arrow.BOOL:
		return func(a arrow.Array, i int) int64 {
			if a.(*array.Boolean).Value(i) {
				return 1
			}
			return 0
		}
	case arrow.INT8:
		return func(a arrow.Array, i int) int64 { return int64(a.(*array.Int8).Value(i)) }
	case arrow.INT16:
		return func(a arrow.Array, i int) int64 { return int64(a.(*array.Int16).Value(i)) }
	case arrow.INT32:
		return func(a arrow.Array, i int) int64 { return int64(a.(*array.Int32).Value(i)) }
	case arrow.INT64:
		return func(a arrow.Array, i int) int64 { return a.(*array.Int64).Value(i) }
	case arrow.UINT8:
		return func(a arrow.Array, i int) int64 { return int64(a.(*array.Uint8).Value(i)) }
	case arrow.UINT16:
		return func(a arrow.Array, i int) int64 { return int64(a.(*array.Uint16).Value(i)) }
	case arrow.UINT32:
		return func(a arrow.Array, i int) int64 { return int64(a.(*array.Uint32).Value(i)) }
	}
	return nil
}

// Text returns nil unless the type holds strings or bytes. The text is not copied.
func Text(t arrow.DataType) func(arrow.Array, int) string {
	switch t.ID() {
	case arrow.STRING:
		return func(a arrow.Array, i int) string { return a.(*array.String).Value(i) }
	case arrow.LARGE_STRING:
		return func(a arrow.Array, i int) string { return a.(*array.LargeString).Value(i) }
	case arrow.STRING_VIEW:
		return func(a arrow.Array, i int) string { return a.(*array.StringView).Value(i) }
	case arrow.BINARY:
		return func(a arrow.Array, i int) string { return a.(*array.Binary).ValueString(i) }
	case arrow.LARGE_BINARY:
		return func(a arrow.Array, i int) string { return a.(*array.LargeBinary).ValueString(i) }
	}
	return nil
}
