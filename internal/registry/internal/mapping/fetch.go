package mapping

import (
	"encoding/hex"
	"errors"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/render"
	"github.com/windrowml/windrow/internal/scalar"
)

// The functions here read the rows of one source that are not null. They return nil if its type does not suit.

var (
	errNoSymbol  = errors.New("not one of the enum's symbols")
	errNotUUID   = errors.New("not a UUID")
	errPrecision = errors.New("more digits than the decimal's precision")
	errNotWhole  = errors.New("not a whole number, which the schema needs here")
	errNotTime   = errors.New("not a time of day like 09:30:00")
)

// Leaf returns the type that holds the source's values best, or nil if they are nested.
func (s *Source) Leaf() *Leaf {
	if s.Array == nil {
		return nil
	}
	kind, dataType := String, s.Array.DataType()
	switch dataType.ID() {
	case arrow.STRUCT, arrow.LIST, arrow.LARGE_LIST, arrow.FIXED_SIZE_LIST, arrow.MAP:
		return nil
	case arrow.BOOL:
		kind = Bool
	case arrow.INT8, arrow.INT16, arrow.INT32, arrow.UINT8, arrow.UINT16:
		kind = Int32
	case arrow.INT64:
		kind = Int64
	case arrow.UINT32:
		kind = Uint32
	case arrow.UINT64:
		kind = Uint64
	case arrow.FLOAT32:
		kind = Float32
	case arrow.FLOAT64:
		kind = Float64
	case arrow.BINARY, arrow.LARGE_BINARY, arrow.FIXED_SIZE_BINARY:
		kind = Bytes
	case arrow.DATE32:
		kind = Date
	case arrow.TIMESTAMP:
		return &Leaf{Kind: Timestamp, Tick: dataType.(*arrow.TimestampType).Unit.Multiplier()}
	}
	return &Leaf{Kind: kind}
}

func (s *Source) is(kinds ...Kind) bool {
	l := s.Leaf()
	return l != nil && slices.Contains(kinds, l.Kind)
}

// IsFloat reports whether the source is a column of floats.
func (s *Source) IsFloat() bool { return s.is(Float32, Float64) }

func widen[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | arrow.Date32 | arrow.Timestamp](values []T) func(int) int64 {
	return func(row int) int64 { return int64(values[row]) }
}

// integers gives the bits of a uint64, and a time's own count.
func (s *Source) integers() func(row int) int64 {
	switch a := s.Array.(type) {
	case *array.Boolean:
		return func(row int) int64 {
			if a.Value(row) {
				return 1
			}
			return 0
		}
	case *array.Int8:
		return widen(a.Int8Values())
	case *array.Int16:
		return widen(a.Int16Values())
	case *array.Int32:
		return widen(a.Int32Values())
	case *array.Int64:
		return widen(a.Int64Values())
	case *array.Uint8:
		return widen(a.Uint8Values())
	case *array.Uint16:
		return widen(a.Uint16Values())
	case *array.Uint32:
		return widen(a.Uint32Values())
	case *array.Uint64:
		return widen(a.Uint64Values())
	case *array.Date32:
		return widen(a.Date32Values())
	case *array.Timestamp:
		return widen(a.TimestampValues())
	}
	return nil
}

// Instants reads a timestamp.
func (s *Source) Instants() func(row int) (seconds, nanos int64) {
	if !s.is(Timestamp) {
		return nil
	}
	ticks, tick := s.integers(), s.Leaf().Tick
	return func(row int) (int64, int64) { return Split(ticks(row), tick) }
}

// Ints is for the kinds that are carried as an integer. An integer column gives a time or an enum its integer.
func (s *Source) Ints(l *Leaf) func(row int) (int64, error) {
	switch {
	case s.is(Timestamp) && (l.Kind == Timestamp || l.Kind == LocalTimestamp):
		return s.ticks(l.Tick)
	case s.is(String) && (l.Kind == Enum || l.Kind == TimeOfDay):
		return parsed(render.Text(s.Array), l.parse)
	case s.IsFloat() && l.Kind.IsInteger():
		return s.wholes(l.Kind)
	case s.is(Date) && l.Kind == Date, s.is(Bool) && l.Kind <= Uint64, s.is(Int32, Int64, Uint32, Uint64) && l.Kind != Bool:
	default:
		return nil
	}
	var low, high int64 = math.MinInt64, math.MaxInt64
	switch l.Kind {
	case Int32, Date, Enum:
		low, high = math.MinInt32, math.MaxInt32
	case Uint32:
		low, high = 0, math.MaxUint32
	case TimeOfDay:
		low, high = 0, int64(24*time.Hour/l.Tick)-1
	}
	if s.is(Uint64) != (l.Kind == Uint64) {
		low = 0
	}
	value, closed := s.integers(), l.Kind == Enum && !l.Open
	return func(row int) (int64, error) {
		v := value(row)
		if v < low || v > high {
			return 0, scalar.ErrRange
		}
		if closed && l.Symbols[v] == "" {
			return 0, errSymbol
		}
		return v, nil
	}
}

// wholes reads floats that must be integers. A file source infers floats for every number.
func (s *Source) wholes(k Kind) func(row int) (int64, error) {
	bounds := map[Kind][2]float64{Int32: {-1 << 31, 1 << 31}, Int64: {-1 << 63, 1 << 63}, Uint32: {0, 1 << 32}, Uint64: {0, 1 << 64}}[k]
	value := s.Floats(&Leaf{Kind: Float64})
	return func(row int) (int64, error) {
		switch f, _ := value(row); { // only narrowing fails
		case f != math.Trunc(f):
			return 0, errNotWhole
		case f < bounds[0] || f >= bounds[1]:
			return 0, scalar.ErrRange
		case k == Uint64:
			return int64(uint64(f)), nil
		default:
			return int64(f), nil
		}
	}
}

func (s *Source) ticks(tick time.Duration) func(row int) (int64, error) {
	instant, perSecond := s.Instants(), int64(time.Second/tick)
	return func(row int) (int64, error) {
		seconds, nanos := instant(row)
		if limit := math.MaxInt64 / perSecond; seconds >= limit || seconds < -limit {
			return 0, scalar.ErrRange
		}
		return seconds*perSecond + nanos/int64(tick), nil
	}
}

func parsed[T any](text render.Cell, parse func([]byte) (T, error)) func(row int) (T, error) {
	var scratch []byte
	return func(row int) (T, error) {
		scratch = text(scratch[:0], row)
		return parse(scratch)
	}
}

func (l *Leaf) parse(text []byte) (int64, error) {
	if l.Kind == Enum {
		if v, ok := l.Numbers[string(text)]; ok {
			return v, nil
		}
		return 0, errNoSymbol
	}
	t, err := time.Parse(time.DateTime, "1970-01-01 "+string(text))
	if err != nil {
		return 0, errNotTime
	}
	return t.UnixNano() / int64(l.Tick), nil
}

// Floats is for [Float32] and [Float64].
func (s *Source) Floats(l *Leaf) func(row int) (float64, error) {
	switch a := s.Array.(type) {
	case *array.Float64:
		values, narrow := a.Float64Values(), l.Kind == Float32
		return func(row int) (float64, error) {
			if f := values[row]; narrow && math.IsInf(float64(float32(f)), 0) && !math.IsInf(f, 0) {
				return 0, scalar.ErrRange
			}
			return values[row], nil
		}
	case *array.Float32:
		return func(row int) (float64, error) { return float64(a.Value(row)), nil }
	case *array.Uint64:
		return func(row int) (float64, error) { return float64(a.Value(row)), nil }
	}
	if !s.is(Bool, Int32, Int64, Uint32) {
		return nil
	}
	value := s.integers()
	return func(row int) (float64, error) { return float64(value(row)), nil }
}

// Bytes is for the kinds that are carried as bytes. A result lasts until the next call. Any column can be a string.
func (s *Source) Bytes(l *Leaf) func(row int) ([]byte, error) {
	switch {
	case s.Array == nil:
	case l.Kind == String:
		return parsed(render.Text(s.Array), func(b []byte) ([]byte, error) {
			if !utf8.Valid(b) {
				return nil, column.ErrNotUTF8
			}
			return b, nil
		})
	case s.is(Bytes), s.is(String) && l.Kind == Bytes:
		return parsed(render.Text(s.Array), func(b []byte) ([]byte, error) { return b, nil })
	case s.is(String) && l.Kind == UUID:
		return parsed(render.Text(s.Array), func(b []byte) ([]byte, error) {
			if b, err := hex.DecodeString(strings.ReplaceAll(string(b), "-", "")); err == nil && len(b) == 16 {
				return b, nil
			}
			return nil, errNotUUID
		})
	case s.is(Int32, Int64, Uint32, Uint64, Float32, Float64, String) && l.Kind == Decimal:
		return parsed(render.Text(s.Array), l.unscaled)
	}
	return nil
}

// unscaled rounds a number to the decimal's scale, halves away from zero.
func (l *Leaf) unscaled(text []byte) ([]byte, error) {
	// The float's range keeps a long exponent from costing time.
	const maxDigits = 400
	f, err := scalar.ParseFloat(text)
	if err != nil || f-f != 0 || len(text) > maxDigits || l.Scale > maxDigits {
		return nil, scalar.ErrNotNumber
	}
	if f == 0 {
		return []byte{0}, nil
	}
	exact, ok := new(big.Rat).SetString(string(text))
	if !ok {
		return nil, scalar.ErrNotNumber
	}
	digits := strings.Replace(exact.FloatString(l.Scale), ".", "", 1)
	if len(strings.TrimLeft(digits, "-0")) > l.Precision {
		return nil, errPrecision
	}
	v, _ := new(big.Int).SetString(digits, 10)
	negative := v.Sign() < 0
	if negative {
		v.Not(v)
	}
	b := v.FillBytes(make([]byte, v.BitLen()/8+1))
	if negative {
		for i := range b {
			b[i] = ^b[i]
		}
	}
	return b, nil
}
