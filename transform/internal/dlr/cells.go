package dlr

import (
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/transform/internal/step"
)

// A form is what the transforms take an Arrow value for.
type form uint8

const (
	otherForm form = iota // such as a boolean or a list
	nullForm
	numberForm
	textForm
	dateForm  // a date or a timestamp
	clockForm // a time of day
	mixedForm // a union, whose rows each have their own
)

// reader reads the arrays of one type. Only the getter for its form is set.
type reader struct {
	form     form
	number   func(arrow.Array, int) float64
	text     func(arrow.Array, int) string
	time     func(arrow.Array, int) time.Time
	children []reader
}

func newReader(t arrow.DataType) reader {
	switch t := t.(type) {
	case *arrow.NullType:
		return reader{form: nullForm}
	case *arrow.BooleanType:
		return reader{}
	case arrow.UnionType:
		r := reader{form: mixedForm}
		for _, field := range t.Fields() {
			r.children = append(r.children, newReader(field.Type))
		}
		return r
	case *arrow.Date32Type:
		return reader{form: dateForm, time: func(a arrow.Array, i int) time.Time { return a.(*array.Date32).Value(i).ToTime() }}
	case *arrow.Date64Type:
		return reader{form: dateForm, time: func(a arrow.Array, i int) time.Time { return time.UnixMilli(int64(a.(*array.Date64).Value(i))).UTC() }}
	case *arrow.Time32Type:
		return reader{form: clockForm, time: func(a arrow.Array, i int) time.Time { return a.(*array.Time32).Value(i).ToTime(t.Unit) }}
	case *arrow.Time64Type:
		return reader{form: clockForm, time: func(a arrow.Array, i int) time.Time { return a.(*array.Time64).Value(i).ToTime(t.Unit) }}
	case *arrow.TimestampType:
		if toTime, err := t.GetToTimeFunc(); err == nil {
			return reader{form: dateForm, time: func(a arrow.Array, i int) time.Time { return toTime(a.(*array.Timestamp).Value(i)) }}
		}
	}
	if text := cell.Text(t); text != nil {
		return reader{form: textForm, text: text}
	}
	if number := cell.Float(t); number != nil {
		return reader{form: numberForm, number: number}
	}
	return reader{}
}

// A datum is one cell of a column.
type datum struct {
	*reader
	values arrow.Array
	at     int
}

func (d datum) bytes() []byte { return step.Bytes(d.text(d.values, d.at)) }

var nullReader = &reader{form: nullForm}

// cells reads the one column that a worker's step is bound to.
type cells struct{ reader *reader }

// of returns a row's cell, and marks it if it is null.
func (c *cells) of(in *step.Column, row int) datum {
	if c.reader == nil {
		c.reader = new(newReader(in.Values().DataType()))
	}
	d := datum{c.reader, in.Values(), in.Index(row)}
	if d.at < 0 {
		return datum{reader: nullReader}
	}
	for d.form == mixedForm {
		union := d.values.(array.Union)
		child := union.ChildID(d.at)
		if dense, ok := union.(*array.DenseUnion); ok {
			d.at = int(dense.ValueOffset(d.at))
		}
		if d.reader, d.values = &d.children[child], union.Field(child); d.form == nullForm || d.values.IsNull(d.at) {
			in.Mark(row, step.Null)
			return datum{reader: nullReader}
		}
	}
	return d
}

// markBad counts a cell that gave its transform's fallback, under the given cause unless it is null or blank.
func markBad(in *step.Column, row int, d datum, cause step.Cause) {
	switch {
	case d.form == nullForm:
	case d.form == textForm && len(trimSpace(d.bytes())) == 0:
		in.Mark(row, step.Empty)
	default:
		in.Mark(row, cause)
	}
}
