// Package infer chooses column types from a sample of values.
//
// A schema is fixed before the first row flows, so each choice must also hold for rows that nobody has seen. Whole
// numbers therefore become float64, unless they look like ids, and whatever is in doubt becomes a string.
package infer

import (
	"errors"
	"math"
	"regexp"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/scalar"
)

// minLongID is where integers are taken for ids whatever their name, as the next may be past what a float64 holds.
const minLongID = 1e15

var idName = regexp.MustCompile(`(^|[^a-zA-Z])(?i:id|ids|uid|key|offset)$|[a-z0-9](Id|ID|Ids|IDs)$|^(?i:id)[_ ]`)

// Evidence is what the sampled values of one column have shown.
type Evidence struct {
	table *Table
	isID  bool // by its name

	numbers, bools, times, texts, lists, objects int

	formatted int // texts, from the first on, that are numbers dressed for print
	unordered int // texts that are dates, but for the order of day and month or a zone's name
	serials   int // numbers that could be a spreadsheet's dates

	bare         bool // some value was not a JSON string
	nan          bool
	fraction     bool
	point        bool // some whole number is written like 1.0
	negative     bool
	keepsDigits  bool // some number has a leading zero, or too many digits for an integer type
	largest      uint64
	clock, nanos bool
	zone         bool
	hasChildren  bool
	items        *Evidence
	textLine     int64
	dateFault    error // why the first text is no date
}

// IsID reports whether the column is named like an id.
func (e *Evidence) IsID() bool { return e.isID }

// IsText reports whether some value was text.
func (e *Evidence) IsText() bool { return e.texts > 0 }

// AddNumber notes a CSV field or a JSON token if it is a number, and reports whether it was.
func (e *Evidence) AddNumber(b []byte) bool {
	f, end := scalar.FastFloat(b, 0)
	if end == 0 || end < len(b) {
		var err error
		if f, err = scalar.ParseFloat(b); err != nil {
			return false
		}
	}
	e.bare = e.bare || !math.IsNaN(f)
	e.addNumber(b, f, end == len(b))
	return true
}

// AddBare notes a CSV field or a JSON token.
func (e *Evidence) AddBare(b []byte, line int64) {
	if !e.AddNumber(b) && !scalar.IsMissing(b) {
		e.bare = true
		e.addOther(b, line)
	}
}

// AddString notes a JSON string. Strings alone make a string column, whatever they look like, unless they are dates
// and the caller has said how to read those.
func (e *Evidence) AddString(b []byte, line int64) {
	if f, err := scalar.ParseFloat(b); err == nil {
		e.addNumber(b, f, false)
	} else if !scalar.IsMissing(b) {
		e.addOther(b, line)
	}
}

func (e *Evidence) addOther(b []byte, line int64) {
	if _, ok := scalar.ParseBoolWord(b); ok {
		e.bools++
		return
	}
	t, err := scalar.ParseTime(b, e.table.Dates.Order, e.table.Dates.Zone)
	if err == nil {
		e.times++
		e.clock, e.zone, e.nanos = e.clock || t.HasClock, e.zone || t.HasZone, e.nanos || t.Nanos%1000 != 0
		return
	}
	if e.texts++; e.texts == 1 {
		e.textLine, e.dateFault = line, err
	}
	if !errors.Is(err, scalar.ErrNotTime) {
		e.unordered++
	} else if e.formatted == e.texts-1 && e.table.dressed.ParseEither(b) {
		e.formatted++
	}
}

// addNumber needs no second look at the text of most numbers that are written as JSON writes them.
func (e *Evidence) addNumber(b []byte, f float64, isJSON bool) {
	if math.IsNaN(f) {
		e.nan = true
		return
	}
	if e.numbers++; column.IsSerialDate(f) {
		e.serials++
	}
	if isJSON && f != math.Trunc(f) {
		e.fraction = true
		return
	}
	d, isFinite := scalar.ParseDecimal(b)
	magnitude, exact, fits := d.Scaled(0)
	switch {
	case !isFinite || !d.IsDigits() && (!exact || magnitude >= minLongID):
		e.fraction = true
	case !fits || d.IsPadded() || d.Negative && magnitude > 1<<63 || b[0] == '+' && magnitude > 1e7: // a phone number
		e.keepsDigits = true
	default:
		e.largest, e.negative, e.point = max(e.largest, magnitude), e.negative || d.Negative, e.point || !d.IsDigits()
	}
}

// AddList notes a list, and returns the evidence for its items.
func (e *Evidence) AddList() *Evidence {
	if e.lists++; e.items == nil {
		e.items = &Evidence{table: e.table, isID: e.isID}
	}
	return e.items
}

// AddObject notes an object. If its members are noted as columns of their own, the object need not be one.
func (e *Evidence) AddObject(flattened bool) {
	e.objects++
	e.hasChildren = e.hasChildren || flattened
}

func (e *Evidence) values() int { return e.numbers + e.bools + e.times + e.texts + e.lists + e.objects }

// field returns the column for the evidence.
func (e *Evidence) field(name string) arrow.Field {
	field := arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
	switch all := e.values(); {
	case all == 0 && e.nan:
		field.Type = arrow.PrimitiveTypes.Float64
	case all == 0:
	case all == e.lists:
		field = e.items.field(name)
		field.Type = arrow.ListOf(field.Type)
	case !e.bare && (all > e.times || e.table.Dates == column.Dates{}):
	case all == e.numbers:
		if field.Type = e.numberType(); !e.fraction && field.Type.ID() != arrow.STRING {
			field.Metadata = arrow.NewMetadata([]string{column.WholeKey}, []string{"true"})
		}
	case all == e.bools:
		field.Type = arrow.FixedWidthTypes.Boolean
	case all == e.times:
		field.Type = e.timeType()
	}
	return field
}

func (e *Evidence) numberType() arrow.DataType {
	switch {
	case e.keepsDigits && !e.fraction:
		return arrow.BinaryTypes.String
	case e.fraction || e.largest < minLongID && !e.isID && (!e.table.Whole || e.point || e.nan):
		return arrow.PrimitiveTypes.Float64
	case e.largest <= math.MaxInt64 || e.largest == 1<<63 && e.negative:
		return arrow.PrimitiveTypes.Int64
	case !e.negative:
		return arrow.PrimitiveTypes.Uint64
	}
	return arrow.BinaryTypes.String
}

func (e *Evidence) timeType() arrow.DataType {
	if !e.clock {
		return arrow.FixedWidthTypes.Date32
	}
	t := &arrow.TimestampType{Unit: arrow.Microsecond}
	if e.nanos {
		t.Unit = arrow.Nanosecond
	}
	if e.zone || e.table.Dates.Zone != nil {
		t.TimeZone = "UTC"
	}
	return t
}

// yieldsTo reports whether a hint should settle the type: there are no values, numbers or dates were taken for
// text, or text is wanted, where a category called NA or 007 must stay as it is.
func (e *Evidence) yieldsTo(hint, inferred arrow.DataType) bool {
	return e.values() == 0 ||
		inferred.ID() == arrow.STRING && e.numbers+e.bools+e.formatted > 0 ||
		inferred.ID() == arrow.STRING && e.times == e.values() && hint.ID() == e.timeType().ID() ||
		hint.ID() == arrow.STRING && e.lists+e.objects == 0
}
