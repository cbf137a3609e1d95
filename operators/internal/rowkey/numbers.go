package rowkey

import (
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/cell"
)

// Numbers reads a column of numbers, booleans or nulls. It gives NaN for a null, and for a number that is not finite.
func Numbers(values arrow.Array) func(row int) float64 {
	if dictionary, ok := values.(*array.Dictionary); ok {
		entry := Numbers(dictionary.Dictionary())
		return func(row int) float64 {
			if dictionary.IsNull(row) {
				return math.NaN()
			}
			return entry(dictionary.GetValueIndex(row))
		}
	}
	float, mayBeNull := cell.Float(values.DataType()), values.NullN() > 0
	return func(row int) float64 {
		if float == nil || mayBeNull && values.IsNull(row) {
			return math.NaN()
		}
		if x := float(values, row); !math.IsInf(x, 0) {
			return x
		}
		return math.NaN()
	}
}
