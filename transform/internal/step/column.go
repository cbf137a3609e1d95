package step

import (
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/reuse"
)

// Cause is why a cell gave no ordinary value.
type Cause uint8

// The causes that are counted.
const (
	Null Cause = iota
	Unseen
	Unparsable
	Empty
	NeedsOrder
	causes
)

// Column is one batch of a step's input: a raw Arrow column, or the numbers from an earlier step.
type Column struct {
	rows int
	// values is the raw array, or the entries of its dictionary. It is nil for an earlier step's numbers.
	values  arrow.Array
	numbers []float64
	// indexes holds each row's place in values, or -1 for null. It is empty if there is no null and no dictionary.
	indexes []int32
	// nulls lists the rows that the raw array says are null.
	nulls   []int32
	encoded bool
	// fill is the name that stands for a missing category.
	fill  string
	marks *marks

	getters
	buffer []byte
}

// marks holds a bit for each cause and row, so that a cell counts once however many steps read it.
type marks struct {
	rows   []uint8
	counts [causes]int
}

// NewColumn returns a column for arrays of one type.
func NewColumn(t arrow.DataType) *Column {
	return &Column{marks: &marks{}, getters: newGetters(cell.ValueType(t))}
}

// Reset moves on to the next batch, and marks its nulls.
func (c *Column) Reset(values arrow.Array) error {
	c.rows, c.values, c.indexes, c.nulls = values.Len(), values, c.indexes[:0], cell.AppendNulls(c.nulls[:0], values)
	*c.marks = marks{rows: c.marks.rows[:0]}
	dictionary, encoded := values.(*array.Dictionary)
	if c.encoded = encoded; !encoded && len(c.nulls) == 0 {
		return nil
	}
	c.indexes = reuse.Resize(c.indexes, c.rows)
	for row := range c.indexes {
		c.indexes[row] = int32(row)
	}
	for _, row := range c.nulls {
		c.indexes[row] = -1
		c.Mark(int(row), Null)
	}
	if encoded {
		return c.decode(dictionary)
	}
	return nil
}

func (c *Column) decode(dictionary *array.Dictionary) error {
	c.values = dictionary.Dictionary()
	entries, nullEntries, allNull := c.values.Len(), c.values.NullN() > 0, c.valueType.ID() == arrow.NULL
	for row, at := range c.indexes {
		if at < 0 {
			continue
		}
		switch at := dictionary.GetValueIndex(row); {
		case at < 0 || at >= entries:
			return fmt.Errorf("an index outside its dictionary of %d entries", entries)
		case allNull || nullEntries && c.values.IsNull(at):
			c.indexes[row] = -1
			c.Mark(row, Null)
		default:
			c.indexes[row] = int32(at)
		}
	}
	return nil
}

// Follow makes c the input of the step after the one that read from, and wrote out's dense feature i.
func (c *Column) Follow(from *Column, out *Output, i int) {
	if out.Fill != "" {
		buffer := c.buffer
		*c = *from
		c.fill, c.buffer = out.Fill, buffer
		return
	}
	*c = Column{rows: from.rows, numbers: out.Dense[i], marks: from.marks, buffer: c.buffer}
}

// Rows returns the size of the batch.
func (c *Column) Rows() int { return c.rows }

// Fill returns the name that an earlier step gave to missing categories, or "".
func (c *Column) Fill() string { return c.fill }

// Values returns the raw array, or the entries of its dictionary. See [Column.Index].
func (c *Column) Values() arrow.Array { return c.values }

// Index returns the place of a row's value in [Column.Values], or -1 for a null, which is marked already.
func (c *Column) Index(row int) int {
	if len(c.indexes) == 0 {
		return row
	}
	return int(c.indexes[row])
}

// Mark counts a row's cell under a cause, once.
func (c *Column) Mark(row int, cause Cause) {
	m := c.marks
	if len(m.rows) == 0 {
		m.rows = reuse.Resize(m.rows, c.rows)
		clear(m.rows)
	}
	if bit := uint8(1) << cause; m.rows[row]&bit == 0 {
		m.rows[row] |= bit
		m.counts[cause]++
	}
}

// Count returns how many rows are marked with a cause.
func (c *Column) Count(cause Cause) int { return c.marks.counts[cause] }
