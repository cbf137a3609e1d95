// Package render writes the cells of Arrow arrays as plain text, JSON or CSV.
//
// Each function looks at an array's type once and returns a Cell, so that the loop over rows has no type switch.
package render

import (
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/scalar"
)

// Cell appends one row of the array that it was made for.
type Cell func(dst []byte, row int) []byte

// IsNull reports whether a row is null, also in the types whose validity bitmap does not say.
func IsNull(a arrow.Array, row int) bool {
	switch a := a.(type) {
	case *array.Null:
		return true
	case *array.Dictionary:
		return a.IsNull(row) || IsNull(a.Dictionary(), a.GetValueIndex(row))
	}
	return a.IsNull(row)
}

// ListRange returns the rows of a.ListValues() that a list holds.
func ListRange(a array.ListLike, row int) (start, end int) {
	from, to := a.ValueOffsets(row)
	return int(from), int(to)
}

// orNull makes cell, which handles values only, write null for the rest.
func orNull(a arrow.Array, null string, cell Cell) Cell {
	if id := a.DataType().ID(); id != arrow.NULL && id != arrow.DICTIONARY && a.Data().NullN() == 0 {
		return cell
	}
	return func(dst []byte, row int) []byte {
		if IsNull(a, row) {
			return append(dst, null...)
		}
		return cell(dst, row)
	}
}

func throughDictionary(a *array.Dictionary, value Cell) Cell {
	return func(dst []byte, row int) []byte { return value(dst, a.GetValueIndex(row)) }
}

// Text returns the plain text of rows that are not null: strings and bytes as they are, nested values as JSON.
func Text(a arrow.Array) Cell {
	if cell := literal(a); cell != nil {
		return cell
	}
	switch a := a.(type) {
	case *array.Float64:
		return func(dst []byte, row int) []byte { return scalar.AppendFloat(dst, a.Value(row), 64) }
	case *array.Float32:
		return func(dst []byte, row int) []byte { return scalar.AppendFloat(dst, float64(a.Value(row)), 32) }
	case *array.Float16:
		return func(dst []byte, row int) []byte { return scalar.AppendFloat(dst, float64(a.Value(row).Float32()), 32) }
	case values[string]:
		return func(dst []byte, row int) []byte { return append(dst, a.Value(row)...) }
	case values[[]byte]:
		return func(dst []byte, row int) []byte { return append(dst, a.Value(row)...) }
	case *array.Timestamp:
		return timestamp(a)
	case *array.Date32:
		return func(dst []byte, row int) []byte { return a.Value(row).ToTime().AppendFormat(dst, time.DateOnly) }
	case *array.Dictionary:
		return throughDictionary(a, Text(a.Dictionary()))
	case array.ListLike, *array.Struct:
		return JSON(a)
	}
	return func(dst []byte, row int) []byte { return append(dst, a.ValueStr(row)...) }
}

type values[T any] interface {
	arrow.Array
	Value(row int) T
}

// literal returns the cell for types whose text is also their JSON, or nil.
func literal(a arrow.Array) Cell {
	switch a := a.(type) {
	case *array.Boolean:
		return func(dst []byte, row int) []byte { return strconv.AppendBool(dst, a.Value(row)) }
	case *array.Int64:
		return signed(a.Int64Values())
	case *array.Int32:
		return signed(a.Int32Values())
	case *array.Int16:
		return signed(a.Int16Values())
	case *array.Int8:
		return signed(a.Int8Values())
	case *array.Uint64:
		return unsigned(a.Uint64Values())
	case *array.Uint32:
		return unsigned(a.Uint32Values())
	case *array.Uint16:
		return unsigned(a.Uint16Values())
	case *array.Uint8:
		return unsigned(a.Uint8Values())
	case *array.Decimal128:
		scale := int(a.DataType().(arrow.DecimalType).GetScale())
		return func(dst []byte, row int) []byte { return AppendDecimal(dst, a.Value(row).BigInt().String(), scale) }
	case *array.Decimal256:
		scale := int(a.DataType().(arrow.DecimalType).GetScale())
		return func(dst []byte, row int) []byte { return AppendDecimal(dst, a.Value(row).BigInt().String(), scale) }
	}
	return nil
}

func signed[T int8 | int16 | int32 | int64](values []T) Cell {
	return func(dst []byte, row int) []byte { return strconv.AppendInt(dst, int64(values[row]), 10) }
}

func unsigned[T uint8 | uint16 | uint32 | uint64](values []T) Cell {
	return func(dst []byte, row int) []byte { return strconv.AppendUint(dst, uint64(values[row]), 10) }
}

// AppendDecimal places the point by hand, as Arrow's own conversion goes through a float and rounds.
func AppendDecimal(dst []byte, integer string, scale int) []byte {
	const maxDecimals = 76
	digits, negative := strings.CutPrefix(integer, "-")
	if negative {
		dst = append(dst, '-')
	}
	switch {
	case scale == 0:
		return append(dst, digits...)
	case scale < 0 || scale > maxDecimals:
		return strconv.AppendInt(append(append(dst, digits...), 'e'), -int64(scale), 10)
	}
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	point := len(digits) - scale
	return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
}

// timestamp writes RFC 3339 in UTC, without the Z if the type has no time zone.
func timestamp(a *array.Timestamp) Cell {
	dataType := a.DataType().(*arrow.TimestampType)
	tick := int64(dataType.Unit.Multiplier())
	perSecond := int64(time.Second) / tick
	return func(dst []byte, row int) []byte {
		ticks := int64(a.Value(row))
		dst = time.Unix(ticks/perSecond, ticks%perSecond*tick).UTC().AppendFormat(dst, time.RFC3339Nano)
		if dataType.TimeZone == "" {
			return dst[:len(dst)-1]
		}
		return dst
	}
}

// AppendText appends one row's Text, or nothing for null. For the usual types of a key it makes no Cell, which allocates.
func AppendText(dst []byte, a arrow.Array, row int) []byte {
	if IsNull(a, row) {
		return dst
	}
	switch a := a.(type) {
	case *array.String:
		return append(dst, a.Value(row)...)
	case *array.Binary:
		return append(dst, a.Value(row)...)
	case *array.Int64:
		return strconv.AppendInt(dst, a.Value(row), 10)
	case *array.Int32:
		return strconv.AppendInt(dst, int64(a.Value(row)), 10)
	case *array.Uint64:
		return strconv.AppendUint(dst, a.Value(row), 10)
	case *array.Float64:
		return scalar.AppendFloat(dst, a.Value(row), 64)
	case *array.Dictionary:
		return AppendText(dst, a.Dictionary(), a.GetValueIndex(row))
	}
	return Text(a)(dst, row)
}
