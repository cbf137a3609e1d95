package column

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/render"
)

// Cast returns a function that appends a row of src to the column. Values convert by the same rules as their text
// would, so a schema means the same for every format. After an error, the caller truncates the column.
func (c *Column) Cast(src arrow.Array) func(row int) error {
	appendValue := c.castValue(src)
	return func(row int) error {
		if render.IsNull(src, row) {
			c.AppendNull()
			return nil
		}
		return appendValue(row)
	}
}

func (c *Column) castValue(src arrow.Array) func(row int) error {
	isFloat := c.Kind == Float64 || c.Kind == Float32
	switch src := src.(type) {
	case *array.Float64:
		if isFloat {
			return func(row int) error { return c.appendFloatInRange(src.Value(row)) }
		}
	case *array.Float32:
		if isFloat { // its shortest text would name another float64
			return func(row int) error { return c.appendFloatInRange(float64(src.Value(row))) }
		}
	case *array.Dictionary:
		appendValue := c.Cast(src.Dictionary())
		return func(row int) error { return appendValue(src.GetValueIndex(row)) }
	case array.ListLike:
		if c.Kind == List {
			return c.castList(src)
		}
	}
	text := render.Text(src)
	appendText := c.AppendText
	if c.Kind == Binary {
		appendText = c.AppendBytes
	}
	var scratch []byte
	return func(row int) error {
		scratch = text(scratch[:0], row)
		return appendText(scratch)
	}
}

func (c *Column) castList(src array.ListLike) func(row int) error {
	appendItem := c.Items.Cast(src.ListValues())
	return func(row int) error {
		for i, end := render.ListRange(src, row); i < end; i++ {
			if err := appendItem(i); err != nil {
				return err
			}
		}
		c.EndList()
		return nil
	}
}
