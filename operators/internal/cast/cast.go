// Package cast converts a column to another type, for select and for expressions.
//
// A value converts as its text would when a source reads it, so that a type's name means the same everywhere in a job.
// One thing is allowed besides: a time becomes a date by losing its clock.
package cast

import (
	"bytes"
	"fmt"
	"math"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/render"
	"github.com/windrowml/windrow/internal/scalar"
)

// Options says what the text of a date or time leaves open.
type Options struct {
	DateOrder scalar.Order
	// Zone is that of times with no offset, and the one in which a time falls on a day. Nil means UTC.
	Zone *time.Location
}

// Cast converts arrays of one type to another. It reuses its buffers, so each worker needs its own.
type Cast struct {
	options Options
	to      *column.Column
	same    bool
}

// Losses counts the nulls in a result by their origin.
type Losses struct {
	// Null were null already, and Empty were empty text or a word like NA.
	Null, Empty int
	// Count could not be converted. Row and Cause tell of the first of those, and Cause never quotes it.
	Count, Row int
	Cause      error
}

// New returns an error if no value of the one type could become one of the other.
func New(from, to arrow.Field, options Options) (*Cast, error) {
	if !possible(from.Type, to.Type) {
		return nil, fmt.Errorf("%s cannot be cast to %s", column.TypeName(from), column.TypeName(to))
	}
	target, err := column.New(to, column.Dates{Order: options.DateOrder, Zone: options.Zone})
	if err != nil {
		return nil, err
	}
	if options.Zone == nil {
		options.Zone = time.UTC
	}
	return &Cast{options: options, to: target, same: arrow.TypeEqual(from.Type, to.Type)}, nil
}

func possible(from, to arrow.DataType) bool {
	from = cell.ValueType(from)
	id, toTime := from.ID(), to.ID() == arrow.TIMESTAMP || to.ID() == arrow.DATE32
	switch {
	case id == arrow.NULL || to.ID() == arrow.STRING:
		return true
	case to.ID() == arrow.LIST:
		list, ok := from.(arrow.ListLikeType)
		return ok && id != arrow.MAP && possible(list.Elem(), to.(*arrow.ListType).Elem())
	case cell.Text(from) != nil:
		return true
	case to.ID() == arrow.BINARY:
		return id == arrow.FIXED_SIZE_BINARY
	case id == arrow.TIMESTAMP || id == arrow.DATE32 || id == arrow.DATE64:
		return toTime
	case id == arrow.BOOL:
		return !toTime
	}
	return arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id)
}

// Apply returns the converted values, with null for those that do not convert. The caller releases the result.
func (c *Cast) Apply(values arrow.Array, mem memory.Allocator) (arrow.Array, Losses) {
	if c.same {
		values.Retain()
		return values, Losses{Null: values.NullN()}
	}
	var lost Losses
	defer c.to.Truncate(0)
	appendValue := c.appender(values)
	mayBeNull := values.NullN() > 0 || values.DataType().ID() == arrow.DICTIONARY
	for row := range values.Len() {
		if mayBeNull && render.IsNull(values, row) {
			lost.Null++
			c.to.AppendNull()
		} else if err := appendValue(row); err != nil {
			if lost.Count++; lost.Cause == nil {
				lost.Row, lost.Cause = row, err
			}
			c.to.Truncate(row)
			c.to.AppendNull()
		}
	}
	out := c.to.NewArray(mem)
	lost.Empty = out.NullN() - lost.Null - lost.Count
	return out, lost
}

// appender spares numbers the way through text, which still judges those that do not fit.
func (c *Cast) appender(values arrow.Array) func(row int) error {
	to, byText := c.to, c.to.Cast(values)
	from := values.DataType()
	integer, float := cell.Int(from), cell.Float(from)
	switch toInteger := to.Kind == column.Int || to.Kind == column.Uint; {
	case to.Kind == column.Date:
		return c.dayAppender(values)
	case integer != nil && (to.Kind == column.Float64 || to.Kind == column.Float32):
		return func(row int) error {
			to.AppendFloat(float64(integer(values, row)))
			return nil
		}
	case integer != nil && toInteger:
		return func(row int) error {
			if !c.appendInteger(integer(values, row)) {
				return byText(row)
			}
			return nil
		}
	case arrow.IsFloating(from.ID()) && toInteger:
		return func(row int) error {
			if f := float(values, row); f != math.Trunc(f) || !c.appendWhole(f) {
				return byText(row)
			}
			return nil
		}
	}
	return byText
}

func (c *Cast) appendInteger(v int64) bool {
	fits := v >= 0 && uint64(v) <= c.to.Max || v < 0 && c.to.Kind == column.Int && uint64(^v) <= c.to.Max
	if fits {
		c.to.AppendWord(uint64(v))
	}
	return fits
}

func (c *Cast) appendWhole(f float64) bool {
	if f >= 1<<63 && f < 1<<64 && c.to.Max == math.MaxUint64 {
		c.to.AppendWord(uint64(f))
		return true
	}
	return f >= math.MinInt64 && f < 1<<63 && c.appendInteger(int64(f))
}

func (c *Cast) dayAppender(values arrow.Array) func(row int) error {
	text := render.Text(values)
	var scratch []byte
	return func(row int) error {
		scratch = text(scratch[:0], row)
		t, err := scalar.ParseTime(bytes.TrimSpace(scratch), c.options.DateOrder, c.options.Zone)
		if err != nil || !t.HasClock {
			return c.to.AppendText(scratch)
		}
		year, month, day := time.Unix(t.Seconds, 0).In(c.options.Zone).Date()
		c.to.AppendWord(uint64(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / scalar.SecondsPerDay))
		return nil
	}
}
