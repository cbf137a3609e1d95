package featurecolumn

import (
	"errors"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// NewDense copies one feature's values to an array that the caller releases.
func NewDense(mem memory.Allocator, values []float32) arrow.Array {
	data := newData(mem, arrow.PrimitiveTypes.Float32, len(values), values)
	defer data.Release()
	return array.MakeFromData(data)
}

// NewSparse copies compressed sparse rows, of which the first starts at 0, to an array that the caller releases.
func NewSparse(mem memory.Allocator, starts, indexes []int32, values []float32) arrow.Array {
	rows := len(starts) - 1
	indexLists := newLists(mem, sparseType.Field(0).Type, starts, indexes[:starts[rows]])
	defer indexLists.Release()
	valueLists := newLists(mem, sparseType.Field(1).Type, starts, values[:starts[rows]])
	defer valueLists.Release()
	data := array.NewData(sparseType, rows, []*memory.Buffer{nil}, []arrow.ArrayData{indexLists, valueLists}, 0, 0)
	defer data.Release()
	return array.MakeFromData(data)
}

func newLists[T int32 | float32](mem memory.Allocator, t arrow.DataType, starts []int32, items []T) *array.Data {
	flat := newData(mem, t.(*arrow.ListType).Elem(), len(items), items)
	defer flat.Release()
	return newData(mem, t, len(starts)-1, starts, flat)
}

func newData[T int32 | float32](mem memory.Allocator, t arrow.DataType, length int, values []T, children ...arrow.ArrayData) *array.Data {
	content, buffer := arrow.GetBytes(values), memory.NewResizableBuffer(mem)
	defer buffer.Release()
	buffer.Resize(len(content))
	copy(buffer.Bytes(), content)
	return array.NewData(t, length, []*memory.Buffer{nil, buffer}, children, 0, 0)
}

// SparseRows returns the compressed sparse rows of a sparse column, without a copy.
func SparseRows(column arrow.Array) (starts, indexes []int32, values []float32, err error) {
	if column.Len() == 0 {
		return nil, nil, nil, nil
	}
	pairs := column.(*array.Struct)
	indexLists, valueLists := pairs.Field(0).(*array.List), pairs.Field(1).(*array.List)
	if starts = startsOf(indexLists); !slices.Equal(starts, startsOf(valueLists)) {
		return nil, nil, nil, errors.New("its indexes and values do not pair up")
	}
	return starts, indexLists.ListValues().(*array.Int32).Int32Values(), valueLists.ListValues().(*array.Float32).Float32Values(), nil
}

func startsOf(lists *array.List) []int32 {
	return lists.Offsets()[lists.Data().Offset():][:lists.Len()+1]
}
