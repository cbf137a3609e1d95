// Package column collects decoded values and hands them out as Arrow arrays.
//
// Every type is kept alike, as one 64-bit word a value: the value's bits, or where it ends in the column's bytes or
// in its list items. Appending and taking back a row are then a slice operation each. The slices are reused for
// every batch and stay in cache; a finished batch is copied once, into buffers of its exact size.
package column

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/scalar"
)

// Limits that all decoders share.
const (
	MaxRecordBytes = 64 << 20
	MaxDepth       = 64
	MaxColumns     = 20_000
)

// Keys of field metadata that steer decoding.
const (
	// EpochUnitKey holds the unit of epoch numbers, where that differs from the timestamp's own.
	EpochUnitKey = "windrow.epoch_unit"
	// WholeKey marks a column that was inferred from integers. They may be ids, so it must not alter one.
	WholeKey = "windrow.inferred_from_integers"
	// InferredKey marks a float column that nobody declared. It must not alter a 64-bit integer either.
	InferredKey = "windrow.inferred"
	// NumberTextKey marks a string column whose user reads numbers from it, and counts the rest. A CSV file's numbers
	// are stored in it as a plain file would have them, so that 12,5 becomes 12.5.
	NumberTextKey = "windrow.number_text"
)

// Kind is how a column reads its values.
type Kind uint8

// The kinds of column.
const (
	Float64 Kind = iota
	Float32
	Int
	Uint
	Bool
	Timestamp
	Date
	String
	Binary
	List
)

var errBatchFull = errors.New("the batch holds over 2 GiB in this column; use smaller batches")

// Dates says what the text of a date or time leaves open. With the zero value, times with no offset are UTC.
type Dates struct {
	Order scalar.Order
	Zone  *time.Location
}

// Column is one growing column.
type Column struct {
	Name         string
	Kind         Kind
	Max          uint64  // of an integer column
	Items        *Column // of a list column
	IsNumberText bool

	dataType     arrow.DataType
	words        []uint64
	data         []byte
	nulls        []int // rows, ascending
	unit, epoch  arrow.TimeUnit
	dates        Dates
	fromIntegers bool
	inferred     bool
	dressed      scalar.Dressed // only to explain errors
}

// New returns an empty column for the field, or an error if text cannot be read as its type.
func New(field arrow.Field, dates Dates) (*Column, error) {
	c := &Column{Name: field.Name, dataType: field.Type, dates: dates, fromIntegers: field.Metadata.FindKey(WholeKey) >= 0}
	c.inferred = field.Metadata.FindKey(InferredKey) >= 0
	c.IsNumberText = field.Metadata.FindKey(NumberTextKey) >= 0
	switch id := field.Type.ID(); {
	case id == arrow.FLOAT64:
		c.Kind = Float64
	case id == arrow.FLOAT32:
		c.Kind = Float32
	case arrow.IsSignedInteger(id):
		c.Kind, c.Max = Int, math.MaxInt64>>(64-c.bitWidth())
	case arrow.IsUnsignedInteger(id):
		c.Kind, c.Max = Uint, math.MaxUint64>>(64-c.bitWidth())
	case id == arrow.BOOL:
		c.Kind = Bool
	case id == arrow.TIMESTAMP:
		c.Kind, c.unit = Timestamp, field.Type.(*arrow.TimestampType).Unit
		c.epoch = EpochUnit(field.Metadata, c.unit)
	case id == arrow.DATE32:
		c.Kind = Date
	case id == arrow.STRING:
		c.Kind = String
	case id == arrow.BINARY:
		c.Kind = Binary
	case id == arrow.LIST:
		items, err := New(arrow.Field{Name: field.Name, Type: field.Type.(*arrow.ListType).Elem(), Metadata: field.Metadata}, dates)
		if err != nil {
			return nil, err
		}
		c.Kind, c.Items = List, items
	default:
		return nil, fmt.Errorf("column %q: values cannot be converted to %s", field.Name, field.Type)
	}
	return c, nil
}

// EpochUnit returns the unit of epoch numbers that a field's metadata declares, or else own.
func EpochUnit(metadata arrow.Metadata, own arrow.TimeUnit) arrow.TimeUnit {
	if i := metadata.FindKey(EpochUnitKey); i >= 0 {
		for _, unit := range arrow.TimeUnitValues {
			if unit.String() == metadata.Values()[i] {
				return unit
			}
		}
	}
	return own
}

func (c *Column) bitWidth() int { return c.dataType.(arrow.FixedWidthDataType).BitWidth() }

// Len returns the number of values.
func (c *Column) Len() int { return len(c.words) }

// AppendWord appends an integer that is in range, or a boolean as 0 or 1.
func (c *Column) AppendWord(w uint64) { c.words = append(c.words, w) }

// AppendFloat appends to a float column. For float32, the caller has checked the range.
func (c *Column) AppendFloat(f float64) { c.words = append(c.words, math.Float64bits(f)) }

// AppendBytes appends to a string or binary column. For strings, the caller has checked that b is UTF-8.
func (c *Column) AppendBytes(b []byte) error {
	if len(b) > math.MaxInt32-len(c.data) {
		return errBatchFull
	}
	c.data = append(c.data, b...)
	c.AppendWord(uint64(len(c.data)))
	return nil
}

// EndList appends a list of the items that were added since the last one.
func (c *Column) EndList() { c.AppendWord(uint64(c.Items.Len())) }

// AppendNull appends a missing value.
func (c *Column) AppendNull() {
	c.nulls = append(c.nulls, len(c.words))
	if c.Kind >= String {
		c.AppendWord(c.end())
	} else {
		c.AppendWord(0)
	}
}

// end returns where the last value of a string, binary or list column ends.
func (c *Column) end() uint64 {
	if len(c.words) == 0 {
		return 0
	}
	return c.words[len(c.words)-1]
}

// Truncate takes back all but the first n values, and the items of an unfinished list.
func (c *Column) Truncate(n int) {
	c.words = c.words[:n]
	for len(c.nulls) > 0 && c.nulls[len(c.nulls)-1] >= n {
		c.nulls = c.nulls[:len(c.nulls)-1]
	}
	switch c.Kind {
	case String, Binary:
		c.data = c.data[:c.end()]
	case List:
		c.Items.Truncate(int(c.end()))
	}
}
