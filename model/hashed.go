package model

import (
	"errors"
	"math"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/cell"
)

// hashReader returns the getter of a category's hash. As in CatBoost, an integer is first spelt in
// decimal, and a boolean as 0 or 1.
func hashReader(t arrow.DataType) (func(arrow.Array, int) float64, error) {
	switch text, integer, number := cell.Text(t), cell.Int(t), cell.Float(t); {
	case t.ID() == arrow.NULL:
		return func(arrow.Array, int) float64 { return math.NaN() }, nil
	case text != nil:
		return func(a arrow.Array, i int) float64 { return hashText(text(a, i)) }, nil
	case t.ID() == arrow.UINT64:
		return func(a arrow.Array, i int) float64 {
			var s cell.Spelling
			return boost.HashCategory(s.OfUint(a.(*array.Uint64).Value(i)))
		}, nil
	case integer != nil:
		return func(a arrow.Array, i int) float64 {
			var s cell.Spelling
			return boost.HashCategory(s.OfInt(integer(a, i)))
		}, nil
	case number != nil:
		return func(a arrow.Array, i int) float64 {
			var s cell.Spelling
			if x := number(a, i); !math.IsNaN(x) {
				return boost.HashCategory(s.OfFloat(x, 64))
			}
			return math.NaN()
		}, nil
	}
	return nil, errors.New("the model needs category names")
}

func hashText(name string) float64 {
	return boost.HashCategory(unsafe.Slice(unsafe.StringData(name), len(name)))
}

// firstHashed returns the first feature that takes the hash of a name, or -1.
func firstHashed(e *boost.Ensemble) int {
	for i := range e.NumFeatures() {
		if e.Feature(i).Hashed {
			return i
		}
	}
	return -1
}
