// Package mapping holds what Avro, Protobuf and JSON Schema share: how their values map to columns and back.
//
// A [Leaf] describes a single value apart from its encoding. Going in, it gives a function that stores such values in
// one column; going out, one that reads them from one array. [Want] and [Source] arrange columns with dotted names
// into the tree that a nested schema has.
package mapping

import (
	"encoding/hex"
	"errors"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/render"
)

// Kind is the meaning of a single value.
type Kind uint8

// The kinds. Those up to Enum are carried as an integer, and those from String on as bytes.
const (
	Bool Kind = iota
	Int32
	Int64
	Uint32
	Uint64
	Date
	Timestamp
	LocalTimestamp
	TimeOfDay
	Enum
	Float32
	Float64
	String
	Bytes
	Decimal // a big-endian two's complement integer, to be divided by 10^Scale
	UUID    // 16 bytes
)

var kinds = [...]struct{ name, column string }{
	Bool: {"a boolean", "bool"}, Int32: {"a 32-bit integer", "int32"}, Int64: {"a 64-bit integer", "int64"},
	Uint32: {"an unsigned 32-bit integer", "uint32"}, Uint64: {"an unsigned 64-bit integer", "uint64"},
	Date: {"a date", "date"}, Timestamp: {"a timestamp", "timestamp"}, LocalTimestamp: {"a timestamp", "timestamp"},
	TimeOfDay: {"a time of day", "string"}, Enum: {"an enum", "string"},
	Float32: {"a float", "float32"}, Float64: {"a double", "float64"}, String: {"a string", "string"}, Bytes: {"bytes", "binary"},
	Decimal: {"a decimal", "float64"}, UUID: {"a UUID", "string"},
}

func (k Kind) String() string { return kinds[k].name }

// IsInteger reports whether the kind is a plain integer.
func (k Kind) IsInteger() bool { return k >= Int32 && k <= Uint64 }

// Leaf is the type of a single value.
type Leaf struct {
	Kind Kind
	// Tick is the unit of a time.
	Tick time.Duration
	// Precision and Scale are a decimal's.
	Precision, Scale int
	// Symbols and Numbers are an enum's, and each other's inverse. An Open one may hold numbers that have no symbol.
	Symbols map[int64]string
	Numbers map[string]int64
	Open    bool
}

// ColumnType returns the type, as a job names it, of the column that suits the value best.
func (l *Leaf) ColumnType() string {
	if name := kinds[l.Kind].column; name != "timestamp" || l.Tick == time.Millisecond {
		return name
	}
	if l.Tick == time.Nanosecond {
		return "timestamp[ns]"
	}
	return "timestamp[us]"
}

// maxDecimalBytes bounds the time that a decimal takes, which grows faster than its length. It holds 308 digits.
const maxDecimalBytes = 128

var (
	errSymbol      = errors.New("a number that the enum has no symbol for")
	errTimeOfDay   = errors.New("a time of day that is not within a day")
	errYear        = errors.New("a time outside the years 0 to 9999")
	errLongDecimal = errors.New("a decimal of over 128 bytes")
)

// Split returns a count of ticks as whole seconds and the nanoseconds that follow.
func Split(ticks int64, tick time.Duration) (seconds, nanos int64) {
	perSecond := int64(time.Second / tick)
	seconds, rest := ticks/perSecond, ticks%perSecond
	if rest < 0 {
		seconds, rest = seconds-1, rest+perSecond
	}
	return seconds, rest * int64(tick)
}

const secondsPerDay = 24 * 60 * 60

// AppendInstant appends the text of a time.
func AppendInstant(dst []byte, seconds, nanos int64, layout string) ([]byte, error) {
	const year0, year10000 = -62167219200, 253402300800
	if seconds < year0 || seconds >= year10000 {
		return dst, errYear
	}
	return time.Unix(seconds, nanos).UTC().AppendFormat(dst, layout), nil
}

// AppendIntText appends the text of a value that is carried as an integer.
func (l *Leaf) AppendIntText(dst []byte, v int64) ([]byte, error) {
	switch l.Kind {
	case Bool:
		return strconv.AppendBool(dst, v != 0), nil
	case Uint64:
		return strconv.AppendUint(dst, uint64(v), 10), nil
	case Date:
		return AppendInstant(dst, v*secondsPerDay, 0, time.DateOnly)
	case Timestamp:
		seconds, nanos := Split(v, l.Tick)
		return AppendInstant(dst, seconds, nanos, time.RFC3339Nano)
	case LocalTimestamp:
		seconds, nanos := Split(v, l.Tick)
		return AppendInstant(dst, seconds, nanos, "2006-01-02T15:04:05.999999999")
	case TimeOfDay:
		seconds, nanos := Split(v, l.Tick)
		if seconds < 0 || seconds >= secondsPerDay {
			return dst, errTimeOfDay
		}
		return AppendInstant(dst, seconds, nanos, "15:04:05.999999999")
	case Enum:
		if symbol, ok := l.Symbols[v]; ok {
			return append(dst, symbol...), nil
		} else if !l.Open {
			return dst, errSymbol
		}
	}
	return strconv.AppendInt(dst, v, 10), nil
}

// AppendBytesText appends the text of a value that is carried as bytes.
func (l *Leaf) AppendBytesText(dst, b []byte) ([]byte, error) {
	switch l.Kind {
	case Decimal:
		return AppendDecimal(dst, b, l.Scale)
	case UUID:
		for _, part := range [][]byte{b[:4], b[4:6], b[6:8], b[8:10]} {
			dst = append(hex.AppendEncode(dst, part), '-')
		}
		return hex.AppendEncode(dst, b[10:]), nil
	}
	if !utf8.Valid(b) {
		return dst, column.ErrNotUTF8
	}
	return append(dst, b...), nil
}

// AppendDecimal appends the exact text of a [Decimal].
func AppendDecimal(dst, unscaled []byte, scale int) ([]byte, error) {
	if v, ok := smallInteger(unscaled); ok {
		return render.AppendDecimal(dst, strconv.FormatInt(v, 10), scale), nil
	}
	if len(unscaled) > maxDecimalBytes {
		return dst, errLongDecimal
	}
	v := new(big.Int).SetBytes(unscaled)
	if int8(unscaled[0]) < 0 {
		v.Sub(v, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
	}
	return render.AppendDecimal(dst, v.String(), scale), nil
}

// smallInteger reads a big-endian two's complement integer, if it fits.
func smallInteger(b []byte) (v int64, ok bool) {
	if len(b) > 0 && int8(b[0]) < 0 {
		v = -1
	}
	for _, c := range b {
		if v<<8>>8 != v {
			return 0, false
		}
		v = v<<8 | int64(c)
	}
	return v, true
}
