package expression

import (
	"time"

	"github.com/apache/arrow/go/v15/arrow"
)

// kind is what a value is to the language. Arrow's many widths and encodings come down to these.
type kind uint8

const (
	nullKind kind = iota // nil, which suits any type
	boolKind
	intKind
	uintKind // uint64 alone, as the narrower ones fit an int64
	floatKind
	textKind
	bytesKind
	timeKind
	durationKind
	zoneKind
	listKind
	otherKind // can only be compared with nil
)

var kindNames = [...]string{"nil", "bool", "int", "uint64", "float", "string", "binary", "time", "duration", "time zone", "list", "object"}

// form is what a value remembers of its column, so that it is compared and written alike.
type form uint8

const (
	plainForm form = iota
	float32Form
	nanosForm
	dateForm
)

type valueType struct {
	kind kind
	form form
	item *valueType // of a list
}

// The Go types of the kinds that have no obvious one.
type (
	rawBytes string
	// span is a list: a range of its vector's items.
	span struct{ start, end int32 }
)

func (l span) length() int { return int(l.end - l.start) }

func typeOf[T any]() valueType {
	var k kind
	switch any((*T)(nil)).(type) {
	case *bool:
		k = boolKind
	case *int64:
		k = intKind
	case *uint64:
		k = uintKind
	case *float64:
		k = floatKind
	case *string:
		k = textKind
	case *rawBytes:
		k = bytesKind
	case *time.Time:
		k = timeKind
	case *time.Duration:
		k = durationKind
	case **time.Location:
		k = zoneKind
	case *span:
		k = listKind // with no item type, as a parameter that takes any list
	default:
		panic("expression: no kind for this Go type")
	}
	return valueType{kind: k}
}

func listOf(item valueType) valueType { return valueType{kind: listKind, item: &item} }

func (t valueType) isNumber() bool {
	return t.kind == intKind || t.kind == uintKind || t.kind == floatKind
}

// element is the type itself, or that of the innermost items of a list.
func (t valueType) element() valueType {
	for t.item != nil {
		t = *t.item
	}
	return t
}

func (t valueType) String() string {
	if t.item != nil {
		return "list<" + t.item.String() + ">"
	}
	return kindNames[t.kind]
}

// arrowType returns nil for a type that no column of ours can hold.
func (t valueType) arrowType() arrow.DataType {
	switch t.form {
	case float32Form:
		return arrow.PrimitiveTypes.Float32
	case dateForm:
		return arrow.FixedWidthTypes.Date32
	case nanosForm:
		if t.kind == timeKind {
			return arrow.FixedWidthTypes.Timestamp_ns
		}
	}
	if t.kind == listKind {
		if item := t.item.arrowType(); item != nil {
			return arrow.ListOf(item)
		}
	}
	return arrowTypes[t.kind]
}

var arrowTypes = map[kind]arrow.DataType{
	boolKind: arrow.FixedWidthTypes.Boolean, intKind: arrow.PrimitiveTypes.Int64, uintKind: arrow.PrimitiveTypes.Uint64,
	floatKind: arrow.PrimitiveTypes.Float64, textKind: arrow.BinaryTypes.String, bytesKind: arrow.BinaryTypes.Binary,
	timeKind: arrow.FixedWidthTypes.Timestamp_us,
}
