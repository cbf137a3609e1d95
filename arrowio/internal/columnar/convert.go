package columnar

import (
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/render"
)

// Conversion gives stored records the wanted columns and types. Any number of goroutines may use it.
type Conversion struct {
	wanted  *arrow.Schema
	paths   [][]int
	changed []int // the wanted columns whose type is not the stored one
	casts   *arrow.Schema
	dates   column.Dates
}

// NewConversion needs Find to succeed for every wanted column.
func NewConversion(stored, wanted *arrow.Schema, dates column.Dates) (*Conversion, error) {
	if stored.NumFields() > column.MaxColumns {
		return nil, fmt.Errorf("%d columns, over the limit of %d", stored.NumFields(), column.MaxColumns)
	}
	c := &Conversion{wanted: wanted, dates: dates}
	var casts []arrow.Field
	for i, field := range wanted.Fields() {
		if len(stored.FieldIndices(field.Name)) > 1 {
			return nil, fmt.Errorf("the input has two columns called %q", field.Name)
		}
		path, dataType := Find(stored, field.Name)
		if c.paths = append(c.paths, path); !arrow.TypeEqual(dataType, field.Type) {
			c.changed, casts = append(c.changed, i), append(casts, field)
		}
	}
	for i := 0; len(casts) > 0 && i < wanted.NumFields(); i++ {
		if field := wanted.Field(i); !canConcatenate(field.Type) {
			return nil, fmt.Errorf("column %q of type %s cannot be read while others are converted; leave it out", field.Name, field.Type)
		}
	}
	c.casts = arrow.NewSchema(casts, nil)
	_, err := column.NewTable(c.casts, c.dates)
	return c, err
}

func canConcatenate(t arrow.DataType) bool {
	nested, ok := t.(arrow.NestedType)
	if !ok {
		return t.ID() != arrow.EXTENSION
	}
	return !arrow.IsUnion(t.ID()) && t.ID() != arrow.RUN_END_ENCODED &&
		!slices.ContainsFunc(nested.Fields(), func(f arrow.Field) bool { return !canConcatenate(f.Type) })
}

// Reject receives a row that cannot be converted, as JSON.
type Reject func(row int, text []byte, column string, cause error)

// Apply returns the rows of rec that convert. Columns that need no conversion are not copied, unless a row is rejected.
func (c *Conversion) Apply(rec arrow.Record, mem memory.Allocator, reject Reject) arrow.Record {
	columns := make([]arrow.Array, len(c.paths))
	for i, path := range c.paths {
		columns[i] = Extract(rec, path)
	}
	if len(c.changed) == 0 {
		return array.NewRecord(c.wanted, columns, rec.NumRows())
	}
	table, runs := c.cast(rec, columns, reject)
	converted := table.NewRecord(mem)
	defer converted.Release()
	next := 0
	for i := range columns {
		switch {
		case next < len(c.changed) && c.changed[next] == i:
			columns[i] = converted.Column(next)
			next++
		case converted.NumRows() < rec.NumRows():
			columns[i] = keep(columns[i], runs)
		}
	}
	return array.NewRecord(c.wanted, columns, converted.NumRows())
}

// cast converts the changed columns, and returns the runs of rows that it could convert.
func (c *Conversion) cast(rec arrow.Record, columns []arrow.Array, reject Reject) (table *column.Table, runs [][2]int64) {
	table, _ = column.NewTable(c.casts, c.dates) // checked in NewConversion
	appenders := make([]func(int) error, len(c.changed))
	for i, index := range c.changed {
		appenders[i] = table.Columns[i].Cast(columns[index])
	}
	asJSON := render.Object(render.Keys(rec.Schema().Fields()), rec.Columns())
	start := int64(0)
rows:
	for row := range rec.NumRows() {
		for i, appendRow := range appenders {
			if err := appendRow(int(row)); err != nil {
				table.Truncate(table.Rows)
				reject(int(row), asJSON(nil, int(row)), table.Columns[i].Name, err)
				runs, start = append(runs, [2]int64{start, row}), row+1
				continue rows
			}
		}
		table.Rows++
	}
	return table, append(runs, [2]int64{start, rec.NumRows()})
}

// keep returns the given runs of a's rows, in the garbage collector's memory.
func keep(a arrow.Array, runs [][2]int64) arrow.Array {
	if dictionary, ok := a.(*array.Dictionary); ok {
		return array.NewDictionaryArray(a.DataType(), keep(dictionary.Indices(), runs), dictionary.Dictionary())
	}
	var parts []arrow.Array
	for _, run := range runs {
		if run[0] < run[1] {
			parts = append(parts, array.NewSlice(a, run[0], run[1]))
		}
	}
	if len(parts) == 0 {
		return array.NewSlice(a, 0, 0)
	}
	kept, err := array.Concatenate(parts, memory.NewGoAllocator())
	if err != nil {
		panic(err) // checked in NewConversion
	}
	return kept
}
