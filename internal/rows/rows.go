// Package rows copies chosen rows out of a record, to pass on only some of them or to put them in another order.
//
// It goes by a type's layout rather than its meaning, so a few loops serve every Arrow type. Dictionaries and the
// storage behind views are shared with the input, not copied.
package rows

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/encoded"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// Take returns a record of the chosen rows, which may be in any order but must not repeat. The caller releases it.
// As a processor does, it returns nil for no rows. Choosing all of them in order copies nothing.
func Take(mem memory.Allocator, rec arrow.Record, chosen []int32) arrow.Record {
	switch {
	case len(chosen) == 0:
		return nil
	case int64(len(chosen)) == rec.NumRows() && slices.IsSorted(chosen):
		rec.Retain()
		return rec
	}
	return Gather(mem, rec, chosen)
}

// Gather returns a copy of the chosen rows, which may be in any order. The caller releases it.
func Gather(mem memory.Allocator, rec arrow.Record, chosen []int32) arrow.Record {
	columns, unbroken := make([]arrow.Array, rec.NumCols()), isUnbroken(chosen)
	for i, column := range rec.Columns() {
		t := taking{mem: mem, from: column.Data(), chosen: chosen, unbroken: unbroken, first: column.Data().Offset()}
		data := t.finish()
		columns[i] = array.MakeFromData(data)
		defer columns[i].Release()
		data.Release()
	}
	return array.NewRecord(rec.Schema(), columns, int64(len(chosen)))
}

func isUnbroken(chosen []int32) bool {
	for i, row := range chosen {
		if row != chosen[0]+int32(i) {
			return false
		}
	}
	return len(chosen) > 0
}

// taking is one array under construction.
type taking struct {
	mem    memory.Allocator
	from   arrow.ArrayData
	chosen []int32
	first  int // the element of from's buffers that row 0 means
	// unbroken says that each chosen row follows the last, so that they can be moved at once.
	unbroken bool

	buffers  []*memory.Buffer
	children []arrow.ArrayData
	nulls    int
}

// take chooses among the rows of from that follow the first skip, which is how a parent's offset reaches its children.
func take(mem memory.Allocator, from arrow.ArrayData, chosen []int32, skip int) *array.Data {
	t := taking{mem: mem, from: from, chosen: chosen, first: from.Offset() + skip}
	return t.finish()
}

func (t *taking) finish() *array.Data {
	from := t.from
	t.buffers = make([]*memory.Buffer, max(1, len(from.Buffers())))
	defer t.release()
	t.takeValidity()
	storage := from.DataType()
	if extension, ok := storage.(arrow.ExtensionType); ok {
		storage = extension.StorageType()
	}
	t.takeValues(storage)
	data := array.NewData(from.DataType(), len(t.chosen), t.buffers, t.children, t.nulls, 0)
	if storage.ID() == arrow.DICTIONARY {
		data.SetDictionary(from.Dictionary())
	}
	return data
}

func (t *taking) takeValues(storage arrow.DataType) {
	switch storage := storage.(type) {
	case *arrow.NullType:
		t.nulls = len(t.chosen)
	case *arrow.BooleanType:
		t.buffers[1] = t.takeBits(1)
	case *arrow.StringType, *arrow.BinaryType:
		takeBytes[int32](t)
	case *arrow.LargeStringType, *arrow.LargeBinaryType:
		takeBytes[int64](t)
	case *arrow.ListType, *arrow.MapType:
		takeLists[int32](t)
	case *arrow.LargeListType:
		takeLists[int64](t)
	case *arrow.FixedSizeListType:
		t.takeFixedLists(storage.Len())
	case *arrow.StructType:
		t.takeChildren()
	case *arrow.SparseUnionType:
		t.takeFixed(1)
		t.takeChildren()
	case *arrow.DenseUnionType:
		t.takeFixed(1, 4)
		t.shareRest()
	case *arrow.ListViewType:
		t.takeFixed(4, 4)
		t.shareRest()
	case *arrow.LargeListViewType:
		t.takeFixed(8, 8)
		t.shareRest()
	case *arrow.StringViewType, *arrow.BinaryViewType:
		t.takeFixed(arrow.ViewHeaderSizeBytes)
		t.shareRest()
	case *arrow.RunEndEncodedType:
		t.takeRuns(storage.RunEnds())
	default:
		t.takeFixed(storage.(arrow.FixedWidthDataType).BitWidth() / 8)
	}
}

func (t *taking) takeChildren() {
	for _, child := range t.from.Children() {
		t.children = append(t.children, take(t.mem, child, t.chosen, t.first))
	}
}

func (t *taking) takeFixedLists(size int32) {
	items := make([]int32, 0, len(t.chosen)*int(size))
	for _, row := range t.chosen {
		for i := range size {
			items = append(items, row*size+i)
		}
	}
	t.children = append(t.children, take(t.mem, t.from.Children()[0], items, t.first*int(size)))
}

func takeLists[Offset int32 | int64](t *taking) {
	offsets, total := takeOffsets[Offset](t)
	items := make([]int32, 0, total)
	for _, row := range t.chosen {
		for item := offsets[row]; item < offsets[row+1]; item++ {
			items = append(items, int32(item))
		}
	}
	t.children = append(t.children, take(t.mem, t.from.Children()[0], items, 0))
}

// takeRuns makes each row a run of its own.
func (t *taking) takeRuns(endType arrow.DataType) {
	width := endType.(arrow.FixedWidthDataType).BitWidth() / 8
	ends, runs := t.allocate(len(t.chosen)*width), make([]int32, len(t.chosen))
	defer ends.Release()
	for i, row := range t.chosen {
		runs[i] = int32(encoded.FindPhysicalIndex(t.from, t.first+int(row)))
		copy(ends.Bytes()[i*width:], arrow.GetBytes([]int64{int64(i + 1)})[:width])
	}
	t.children = append(t.children,
		array.NewData(endType, len(runs), []*memory.Buffer{nil, ends}, nil, 0, 0), take(t.mem, t.from.Children()[1], runs, 0))
}

// shareRest keeps the children and the buffers that have not been taken, into which those that were point.
func (t *taking) shareRest() {
	for i, buffer := range t.from.Buffers() {
		if i > 0 && t.buffers[i] == nil && buffer != nil {
			buffer.Retain()
			t.buffers[i] = buffer
		}
	}
	for _, child := range t.from.Children() {
		child.Retain()
		t.children = append(t.children, child)
	}
}

func (t *taking) release() {
	for _, buffer := range t.buffers {
		if buffer != nil {
			buffer.Release()
		}
	}
	for _, child := range t.children {
		child.Release()
	}
}
