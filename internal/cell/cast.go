package cell

import (
	"math"
	"math/bits"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
)

type float interface{ float32 | float64 }

type number interface {
	float | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// CastAll is the quick way for plain numbers. It reports whether values is such an array.
func CastAll[T float](dst []T, values arrow.Array) bool {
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

// BlankNulls writes NaN where values is null.
func BlankNulls[T float](dst []T, values arrow.Array) {
	eachNull(values, func(row int) { dst[row] = T(math.NaN()) })
}

// AppendNulls appends the rows at which values is null.
func AppendNulls(dst []int32, values arrow.Array) []int32 {
	eachNull(values, func(row int) { dst = append(dst, int32(row)) })
	return dst
}

func eachNull(values arrow.Array, visit func(row int)) {
	first, rows, valid := values.Data().Offset(), values.Len(), values.NullBitmapBytes()
	if values.DataType().ID() == arrow.NULL {
		for row := range rows {
			visit(row)
		}
		return
	}
	if values.NullN() == 0 {
		return
	}
	for at := first / 8; at*8 < first+rows; at++ {
		for nulls := ^valid[at]; nulls != 0; nulls &= nulls - 1 {
			if row := at*8 + bits.TrailingZeros8(nulls) - first; row >= 0 && row < rows {
				visit(row)
			}
		}
	}
}
