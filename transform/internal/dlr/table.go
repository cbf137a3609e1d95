package dlr

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/phrase"
)

var errTooWide = fmt.Errorf("the table is over the limit of %d columns", MaxColumns)

// The children of cellType.
const (
	numberChild arrow.UnionTypeCode = iota
	textChild
	otherChild
)

// cellType keeps each cell's own type, since 12 and "12" differ to a transform. No transform looks into a boolean,
// an array or an object, so a boolean stands for all three.
var cellType = arrow.DenseUnionOf([]arrow.Field{
	{Name: "number", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
	{Name: "text", Type: arrow.BinaryTypes.LargeBinary},
	{Name: "other", Type: arrow.FixedWidthTypes.Boolean},
}, []arrow.UnionTypeCode{numberChild, textChild, otherChild})

// ReadTable reads DLR's input, a JSON array of rows, each an array of cells. The columns are f0, f1, ...
func ReadTable(mem memory.Allocator, data []byte) (arrow.Record, error) {
	root, err := parse(data)
	if err == nil {
		err = root.need(list, "the table")
	}
	if err != nil {
		return nil, err
	}
	rows, width, err := shapeOf(root)
	switch {
	case err != nil:
		return nil, err
	case rows == 0:
		return nil, errors.New("the table has no rows")
	case width > MaxColumns:
		return nil, errTooWide
	}
	builders := make([]*array.DenseUnionBuilder, width)
	for i := range builders {
		builders[i] = array.NewDenseUnionBuilder(mem, cellType)
	}
	for _, row := range root.items() {
		for i, cell := range row.items() {
			appendCell(builders[i], cell)
		}
	}
	fields, columns := make([]arrow.Field, width), make([]arrow.Array, width)
	for i, b := range builders {
		fields[i], columns[i] = arrow.Field{Name: "f" + strconv.Itoa(i), Type: cellType, Nullable: true}, b.NewArray()
		b.Release()
		defer columns[i].Release()
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), columns, int64(rows)), nil
}

func appendCell(b *array.DenseUnionBuilder, cell value) {
	switch cell.kind() {
	case number:
		b.Append(numberChild)
		b.Child(int(numberChild)).(*array.Float64Builder).Append(cell.float())
	case null:
		b.Append(numberChild)
		b.Child(int(numberChild)).AppendNull()
	case text:
		b.Append(textChild)
		b.Child(int(textChild)).(*array.BinaryBuilder).Append(cell.unquote())
	default:
		b.Append(otherChild)
		b.Child(int(otherChild)).(*array.BooleanBuilder).Append(false)
	}
}

// shapeOf measures an array of arrays of one length.
func shapeOf(root value) (rows, columns int, err error) {
	for row, cells := range root.items() {
		if cells.kind() != list {
			return 0, 0, cells.need(list, fmt.Sprintf("row [%d]", row))
		}
		n := 0
		for range cells.items() {
			n++
		}
		if row > 0 && n != columns {
			return 0, 0, fmt.Errorf("row [%d] has %s, but row [0] has %d", row, phrase.Counted(n, "cell"), columns)
		}
		rows, columns = row+1, n
	}
	return rows, columns, nil
}
