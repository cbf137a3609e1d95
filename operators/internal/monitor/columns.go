package monitor

import (
	"math"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/scalar"
)

// column reads the cells of one array. Of text and number, one is nil.
type column struct {
	array, values arrow.Array
	dictionary    *array.Dictionary
	hasNulls      bool
	text          func(arrow.Array, int) string
	number        func(arrow.Array, int) float64
}

// newColumn returns nil for the index -1.
func newColumn(in arrow.Record, index int) *column {
	if index < 0 {
		return nil
	}
	return readerOf(in.Column(index))
}

func readerOf(values arrow.Array) *column {
	t := cell.ValueType(values.DataType())
	c := &column{array: values, values: values, hasNulls: values.NullN() > 0, text: cell.Text(t), number: cell.Float(t)}
	if c.dictionary, _ = values.(*array.Dictionary); c.dictionary != nil {
		c.values = c.dictionary.Dictionary()
	}
	return c
}

// place returns where a row's value is in values, or -1 for a null.
func (c *column) place(row int) int {
	if c.hasNulls && c.array.IsNull(row) || c.text == nil && c.number == nil {
		return -1
	}
	if c.dictionary != nil {
		if row = c.dictionary.GetValueIndex(row); row < 0 || row >= c.values.Len() || c.values.IsNull(row) {
			return -1
		}
	}
	return row
}

// textAt returns "" for a null.
func (c *column) textAt(row int) string {
	if at := c.place(row); at >= 0 && c.text != nil {
		return strings.TrimSpace(c.text(c.values, at))
	}
	return ""
}

// numberAt returns NaN for what is no number.
func (c *column) numberAt(row int) float64 {
	if c.text != nil {
		if x, err := scalar.ParseFloat([]byte(c.textAt(row))); err == nil {
			return x
		}
	} else if at := c.place(row); at >= 0 {
		return c.number(c.values, at)
	}
	return math.NaN()
}

func (c *column) isMissing(row int) bool {
	if c.text != nil {
		return c.textAt(row) == ""
	}
	return math.IsNaN(c.numberAt(row))
}

// classAt returns a negative number for what names no class.
func (c *column) classAt(row int, classes *cell.Categories) int {
	if c.text != nil {
		return int(classes.OfName(c.textAt(row)))
	}
	return int(classes.OfNumber(c.numberAt(row)))
}

// predictions reads a column of numbers, or of lists of them.
type predictions struct {
	*column
	lists  array.ListLike
	buffer []float64
}

// newPredictions returns nil for the index -1.
func newPredictions(in arrow.Record, index int) *predictions {
	if index < 0 {
		return nil
	}
	if lists, ok := in.Column(index).(array.ListLike); ok {
		return &predictions{column: readerOf(lists.ListValues()), lists: lists}
	}
	return &predictions{column: newColumn(in, index)}
}

func (p *predictions) isNull(row int) bool {
	switch {
	case p == nil:
		return false
	case p.lists != nil:
		return p.lists.IsNull(row)
	}
	return p.place(row) < 0
}

// at returns a row's numbers, which are valid until the next call.
func (p *predictions) at(row int) []float64 {
	start, end := int64(row), int64(row+1)
	if p.lists != nil {
		start, end = p.lists.ValueOffsets(row)
	}
	p.buffer = p.buffer[:0]
	for i := start; i < end; i++ {
		p.buffer = append(p.buffer, p.numberAt(int(i)))
	}
	return p.buffer
}

func isList(t arrow.DataType) bool {
	_, ok := t.(arrow.ListLikeType)
	return ok
}

// HoldsPredictions reports whether a type is one of numbers, or of lists of them.
func HoldsPredictions(t arrow.DataType) bool {
	if isList(t) {
		t = t.(arrow.ListLikeType).Elem()
	}
	return cell.Float(cell.ValueType(t)) != nil || t.ID() == arrow.NULL
}
