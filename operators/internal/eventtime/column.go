package eventtime

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/operators/internal/cast"
)

// Earliest and Latest bound the years 1 to 9999.
const Earliest, Latest int64 = -62135596800e6, 253402300800e6 - 1

// Column reads times from a column of timestamps, dates or text. Each worker needs its own.
type Column struct {
	parser *cast.Cast // for text, which is read as a source reads a timestamp
}

// NewColumn returns nil for a type that holds no time.
func NewColumn(f arrow.Field) *Column {
	if microsOf(f.Type) != nil {
		return &Column{}
	}
	if cell.Text(f.Type) == nil {
		return nil
	}
	timestamp, _ := column.ParseField(f.Name, "timestamp")
	parser, _ := cast.New(f, timestamp, cast.Options{}) // any text can be tried
	return &Column{parser: parser}
}

// Read gives [pipeline.NoTime] for a null, and for text that is no time.
func (c *Column) Read(values arrow.Array) func(row int) int64 {
	if c.parser != nil {
		values, _ = c.parser.Apply(values, memory.NewGoAllocator()) // which needs no Release
	}
	micros := microsOf(values.DataType())
	return func(row int) int64 {
		if values.IsNull(row) {
			return none
		}
		switch values := values.(type) {
		case *array.Date32:
			return micros(int64(values.Value(row)))
		case *array.Date64:
			return micros(int64(values.Value(row)))
		}
		return micros(int64(values.(*array.Timestamp).Value(row)))
	}
}

// microsOf returns how to turn a stored time into microseconds, or nil for a type that holds no time.
func microsOf(t arrow.DataType) func(int64) int64 {
	var per int64
	switch t := t.(type) {
	case *arrow.Date32Type:
		per = scalar.SecondsPerDay * 1e6
	case *arrow.Date64Type:
		per = 1e3
	case *arrow.TimestampType:
		if t.Unit == arrow.Nanosecond {
			return func(nanos int64) int64 { return nanos / 1e3 }
		}
		per = t.Unit.Multiplier().Microseconds()
	default:
		return nil
	}
	limit := 1 << 62 / per
	return func(value int64) int64 { return min(max(value, -limit), limit) * per }
}
