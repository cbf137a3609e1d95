package model

import (
	"fmt"
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/featurecolumn"
	"github.com/windrowml/windrow/internal/reuse"
	"github.com/windrowml/windrow/transform"
)

// columnFeeder reads features straight from columns.
type columnFeeder struct {
	ensemble   *boost.Ensemble
	converters []converter
	tallies    []transform.Counts
	// feedsUnused is for training; a scorer never reads a feature that the ensemble does not use.
	feedsUnused bool
}

// converter turns one source's arrays into a feature column.
type converter struct {
	*source
	buffer boost.Column
	// copies is true if the column will be written to, and so must not be the record's own memory.
	copies bool
	// codes holds the code of each entry in a dictionary.
	codes []float64
	tally *transform.Counts
}

func newColumnFeeder(e *boost.Ensemble, sources []source, copies bool) *columnFeeder {
	f := &columnFeeder{ensemble: e, tallies: make([]transform.Counts, len(sources))}
	for i := range sources {
		f.converters = append(f.converters, converter{source: &sources[i], copies: copies, tally: &f.tallies[i]})
	}
	return f
}

func (f *columnFeeder) counts() []transform.Counts { return f.tallies }

func (f *columnFeeder) feed(dst *boost.Batch, record arrow.Record) error {
	*dst = boost.Batch{Rows: int(record.NumRows()), Columns: dst.Columns[:0], Sparse: dst.Sparse[:0]}
	for i := range f.converters {
		c := &f.converters[i]
		values := record.Column(c.index)
		*c.tally = transform.Counts{Null: values.NullN()}
		var err error
		switch {
		case c.width > 0:
			block := boost.Sparse{First: c.feature, Width: c.width}
			block.Starts, block.Indexes, block.Values, err = featurecolumn.SparseRows(values)
			dst.Sparse = append(dst.Sparse, block)
		case f.feedsUnused || f.ensemble.Uses(c.feature):
			var column boost.Column
			column, err = c.convert(values, f.ensemble.Inputs())
			dst.Columns = append(dst.Columns, column)
		default:
			dst.Columns = append(dst.Columns, boost.Column{})
		}
		if err != nil {
			return fmt.Errorf("column %q: %w", c.name, err)
		}
	}
	return nil
}

// convert returns a column that is valid until the next call, or until values is released.
func (c *converter) convert(values arrow.Array, precision boost.Precision) (boost.Column, error) {
	if !c.named && !c.hashed && !c.copies && values.NullN() == 0 {
		switch values := values.(type) {
		case *array.Float32:
			return boost.Column{Float32: values.Float32Values()}, nil
		case *array.Float64:
			return boost.Column{Float64: values.Float64Values()}, nil
		}
	}
	if precision == boost.Float32 && !c.hashed {
		c.buffer.Float32 = reuse.Resize(c.buffer.Float32, values.Len())
		return c.buffer, fill(c.buffer.Float32, c, values)
	}
	c.buffer.Float64 = reuse.Resize(c.buffer.Float64, values.Len())
	return c.buffer, fill(c.buffer.Float64, c, values)
}

func fill[T float32 | float64](dst []T, c *converter, values arrow.Array) error {
	if dictionary, ok := values.(*array.Dictionary); ok {
		return fillFromDictionary(dst, c, dictionary)
	}
	if !c.named && !c.hashed && cell.CastAll(dst, values) {
		cell.BlankNulls(dst, values)
		return nil
	}
	for row := range dst {
		dst[row] = T(c.known(c.valueAt(values, row)))
	}
	return nil
}

func (c *converter) valueAt(values arrow.Array, i int) float64 {
	if values.IsNull(i) {
		return math.NaN()
	}
	return c.read(values, i)
}

// known turns a category without a code into a missing value, and counts it.
func (c *converter) known(x float64) float64 {
	switch {
	case !c.named || !(x < 0):
		return x
	case x == cell.Unseen:
		c.tally.Unseen++
	default:
		c.tally.Null++
	}
	return math.NaN()
}

func fillFromDictionary[T float32 | float64](dst []T, c *converter, values *array.Dictionary) error {
	entries := values.Dictionary()
	// Looking each name up once pays only if the rows outnumber the names.
	lookedUp := (c.named || c.hashed) && entries.Len() <= len(dst)
	if lookedUp {
		c.codes = reuse.Resize(c.codes, entries.Len())
		for i := range c.codes {
			c.codes[i] = c.valueAt(entries, i)
		}
	}
	for row := range dst {
		if values.IsNull(row) {
			dst[row] = T(math.NaN())
			continue
		}
		switch i := values.GetValueIndex(row); {
		case i < 0 || i >= entries.Len():
			return fmt.Errorf("an index is outside its dictionary of %d entries", entries.Len())
		case lookedUp:
			dst[row] = T(c.known(c.codes[i]))
		default:
			dst[row] = T(c.known(c.valueAt(entries, i)))
		}
	}
	return nil
}
