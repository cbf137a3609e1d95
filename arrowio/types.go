package arrowio

import (
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/scalar"
)

// ParseField returns the nullable field for one entry of a job's schema. In JSON, a name with dots is also a path.
//
// The types are string, binary, bool, int8 to int64, uint8 to uint64, float32, float64, date, timestamp and
// list<TYPE>. Epoch numbers in a timestamp are milliseconds, or as declared by timestamp[s], [ms], [us] or [ns]. That
// unit is kept in the field's metadata: the values are microseconds (nanoseconds for [ns]), so fractions survive.
func ParseField(name, typeName string) (arrow.Field, error) { return column.ParseField(name, typeName) }

// TypeName returns the field's type as ParseField reads it, or Arrow's own name for a type that a job cannot declare.
func TypeName(field arrow.Field) string { return column.TypeName(field) }

// DateOrder says how to read a date like 03/04/2020.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// DateOptions says what the text of a date or time leaves open.
type DateOptions struct {
	// Order is needed for dates in digits with the year last. Without it, they are not read as dates.
	Order DateOrder
	// Zone is that of times with no offset. The default is UTC.
	Zone *time.Location
}

func (o DateOptions) parse() (column.Dates, error) {
	order, err := scalar.ParseOrder(string(o.Order))
	return column.Dates{Order: order, Zone: o.Zone}, err
}
