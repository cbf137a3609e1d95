package model

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// newArray makes an array of rows × width values of type T, which write fills in. The type t is
// T's own if width is 1, or a list of it.
func newArray[T float64 | int32](mem memory.Allocator, t arrow.DataType, rows, width int, write func([]T) error) (arrow.Array, error) {
	if width > 0 && rows > math.MaxInt32/width {
		return nil, fmt.Errorf("%d rows of %d values are too many for one column: use smaller batches", rows, width)
	}
	values := newBuffer(mem, rows*width*int(unsafe.Sizeof(T(0))))
	defer values.Release()
	if err := write(arrow.GetData[T](values.Bytes())); err != nil {
		return nil, err
	}
	list, isList := t.(*arrow.ListType)
	if isList {
		t = list.Elem()
	}
	flat := array.NewData(t, rows*width, []*memory.Buffer{nil, values}, nil, 0, 0)
	defer flat.Release()
	if !isList {
		return array.MakeFromData(flat), nil
	}
	offsets := newBuffer(mem, (rows+1)*arrow.Int32SizeBytes)
	defer offsets.Release()
	starts := arrow.GetData[int32](offsets.Bytes())
	for row := range starts {
		starts[row] = int32(row * width)
	}
	lists := array.NewData(list, rows, []*memory.Buffer{nil, offsets}, []arrow.ArrayData{flat}, 0, 0)
	defer lists.Release()
	return array.MakeFromData(lists), nil
}

func newBuffer(mem memory.Allocator, size int) *memory.Buffer {
	buffer := memory.NewResizableBuffer(mem)
	buffer.Resize(size)
	return buffer
}

// newLists takes over items, and divides them among the chosen rows, of which number i ends at end(i). The other rows are null.
func newLists(mem memory.Allocator, items arrow.Array, rows int, chosen []int32, end func(i int) int32) arrow.Array {
	defer items.Release()
	valid, offsets := newBuffer(mem, int(bitutil.BytesForBits(int64(rows)))), newBuffer(mem, (rows+1)*arrow.Int32SizeBytes)
	defer valid.Release()
	defer offsets.Release()
	clear(valid.Bytes())
	starts, done := arrow.GetData[int32](offsets.Bytes()), 0
	starts[0] = 0
	for row := range rows {
		if starts[row+1] = starts[row]; done < len(chosen) && int(chosen[done]) == row {
			bitutil.SetBit(valid.Bytes(), row)
			starts[row+1], done = end(done), done+1
		}
	}
	lists := array.NewData(arrow.ListOf(items.DataType()), rows, []*memory.Buffer{valid, offsets}, []arrow.ArrayData{items.Data()}, rows-done, 0)
	defer lists.Release()
	return array.MakeFromData(lists)
}
