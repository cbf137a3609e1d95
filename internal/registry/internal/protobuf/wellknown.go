package protobuf

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/registry/internal/mapping"
	"github.com/windrowml/windrow/internal/scalar"
)

// wellKnown is a message that stands for a single value.
type wellKnown struct {
	columnType string
	store      func(*column.Column) func([5]value) error
	// bind returns the writer of the message's fields, or nil if the source does not suit.
	bind func(*mapping.Source) mapping.Writer
}

var errNanos = errors.New("a timestamp whose nanos are not from 0 to 999,999,999")

// wellKnownOf returns nil for any other message.
func wellKnownOf(m protoreflect.MessageDescriptor) *wellKnown {
	name, first := string(m.FullName()), m.Fields().ByNumber(1)
	isWrapper := strings.HasPrefix(name, "google.protobuf.") && strings.HasSuffix(name, "Value") && m.Fields().Len() == 1
	switch {
	case first == nil || first.Message() != nil || first.IsList():
	case isWrapper:
		return wrapper(first, leafOf(first).ColumnType())
	case name == "google.type.Decimal":
		return wrapper(first, "float64")
	case name == "google.protobuf.Timestamp":
		return &wellKnown{"timestamp[us]", storeTimestamp, bindTimestamp}
	case name == "google.protobuf.Duration":
		return &wellKnown{"float64", storeDuration, bindDuration}
	case name == "google.type.Date":
		return &wellKnown{"date", storeDate, bindDate}
	case name == "google.type.TimeOfDay":
		return &wellKnown{"string", storeTimeOfDay, bindTimeOfDay}
	case name == "confluent.type.Decimal":
		return &wellKnown{"float64", storeDecimal, bindDecimal}
	}
	return nil
}

func wrapper(f protoreflect.FieldDescriptor, columnType string) *wellKnown {
	return &wellKnown{
		columnType: columnType,
		store: func(c *column.Column) func([5]value) error {
			store := storeScalar(f, c)
			return func(m [5]value) error { return store(m[1]) }
		},
		bind: func(s *mapping.Source) mapping.Writer { return tagged(f, bindScalar(f, s)) },
	}
}

// appendIntegers appends the fields 1, 2, ...
func appendIntegers(dst []byte, values ...int64) []byte {
	for i, v := range values {
		dst = protowire.AppendVarint(protowire.AppendTag(dst, protowire.Number(i+1), protowire.VarintType), uint64(v))
	}
	return dst
}

func storeTimestamp(c *column.Column) func([5]value) error {
	text := mapping.ThroughText(c, func(dst []byte, t [2]int64) ([]byte, error) {
		return mapping.AppendInstant(dst, t[0], t[1], time.RFC3339Nano)
	})
	return func(m [5]value) error {
		seconds, nanos := int64(m[1].bits), m[2].bits
		switch {
		case nanos >= 1e9:
			return errNanos
		case c.Kind == column.Timestamp:
			return c.AppendInstant(seconds, int64(nanos))
		}
		return text([2]int64{seconds, int64(nanos)})
	}
}

func bindTimestamp(s *mapping.Source) mapping.Writer {
	instant := s.Instants()
	if instant == nil {
		return nil
	}
	return func(dst []byte, row int) ([]byte, error) {
		seconds, nanos := instant(row)
		return appendIntegers(dst, seconds, nanos), nil
	}
}

var double = &mapping.Leaf{Kind: mapping.Float64}

// A duration is a number of seconds.
func storeDuration(c *column.Column) func([5]value) error {
	store := double.StoreFloat(c)
	return func(m [5]value) error { return store(float64(int64(m[1].bits)) + float64(int32(m[2].bits))/1e9) }
}

func bindDuration(s *mapping.Source) mapping.Writer {
	const maxSeconds = 315_576_000_000
	get := s.Floats(double)
	if get == nil {
		return nil
	}
	return func(dst []byte, row int) ([]byte, error) {
		f, _ := get(row) // only narrowing fails
		if !(math.Abs(f) <= maxSeconds) {
			return dst, s.Fault(scalar.ErrRange)
		}
		seconds, fraction := math.Modf(f)
		nanos := int64(math.Round(fraction * 1e9))
		return appendIntegers(dst, int64(seconds)+nanos/1e9, nanos%1e9), nil
	}
}

func storeDate(c *column.Column) func([5]value) error {
	return mapping.ThroughText(c, func(dst []byte, m [5]value) ([]byte, error) {
		return fmt.Appendf(dst, "%04d-%02d-%02d", int32(m[1].bits), int32(m[2].bits), int32(m[3].bits)), nil
	})
}

func bindDate(s *mapping.Source) mapping.Writer {
	return mapping.Put(s, s.Ints(&mapping.Leaf{Kind: mapping.Date}), func(dst []byte, days int64) []byte {
		year, month, day := time.Unix(days*24*60*60, 0).UTC().Date()
		return appendIntegers(dst, int64(year), int64(month), int64(day))
	})
}

var timeOfDay = &mapping.Leaf{Kind: mapping.TimeOfDay, Tick: time.Nanosecond}

func storeTimeOfDay(c *column.Column) func([5]value) error {
	store := timeOfDay.StoreInt(c)
	return func(m [5]value) error {
		if m[1].bits > 23 || m[2].bits > 59 || m[3].bits > 59 || m[4].bits >= 1e9 {
			return scalar.ErrRange
		}
		return store(int64(((m[1].bits*60+m[2].bits)*60+m[3].bits)*1e9 + m[4].bits))
	}
}

func bindTimeOfDay(s *mapping.Source) mapping.Writer {
	return mapping.Put(s, s.Ints(timeOfDay), func(dst []byte, nanos int64) []byte {
		return appendIntegers(dst, nanos/3600e9, nanos/60e9%60, nanos/1e9%60, nanos%1e9)
	})
}

func storeDecimal(c *column.Column) func([5]value) error {
	return mapping.ThroughText(c, func(dst []byte, m [5]value) ([]byte, error) {
		return mapping.AppendDecimal(dst, m[1].bytes, int(int32(m[3].bits)))
	})
}

// bindDecimal gives each value the scale that its shortest text has.
func bindDecimal(s *mapping.Source) mapping.Writer {
	leaf := &mapping.Leaf{Kind: mapping.Decimal, Precision: 300}
	unscaled, text := s.Bytes(leaf), s.Bytes(&mapping.Leaf{Kind: mapping.String})
	if unscaled == nil {
		return nil
	}
	return mapping.Put(s, func(row int) ([]byte, error) {
		digits, err := text(row)
		if err != nil {
			return nil, err
		}
		leaf.Scale = decimals(string(digits))
		return unscaled(row)
	}, func(dst, b []byte) []byte {
		dst = protowire.AppendBytes(protowire.AppendTag(dst, 1, protowire.BytesType), b)
		return protowire.AppendVarint(protowire.AppendTag(dst, 3, protowire.VarintType), uint64(leaf.Scale))
	})
}

// decimals returns how many digits a number has after its point once its exponent is written out.
func decimals(number string) int {
	mantissa, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	_, fraction, _ := strings.Cut(mantissa, ".")
	power, _ := strconv.ParseInt(exponent, 10, 16) // 0 if there is none
	return max(len(fraction)-int(power), 0)
}
