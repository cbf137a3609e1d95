package arrow18_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"

	v18 "github.com/apache/arrow-go/v18/arrow"
	v15 "github.com/apache/arrow/go/v15/arrow"
)

// shape is one type as each version declares it, and a maker of its values as JSON.
type shape struct {
	older v15.DataType
	newer v18.DataType
	value func(r *rand.Rand) any
}

func number(r *rand.Rand) any { return r.IntN(100) }
func digits(r *rand.Rand) any { return fmt.Sprint(r.IntN(100)) }
func date(r *rand.Rand) any   { return fmt.Sprint("2024-05-1", r.IntN(10)) }
func clock(r *rand.Rand) any  { return fmt.Sprint("09:30:1", r.IntN(10)) }

// text is never 12 bytes long, which v15's builder of views gets wrong.
func text(r *rand.Rand) any  { return strings.Repeat(fmt.Sprintf("%05d", r.IntN(3)), r.IntN(5)) }
func bytes(r *rand.Rand) any { return base64.StdEncoding.EncodeToString([]byte(text(r).(string))) }

func object(keys ...string) func(*rand.Rand) any {
	return func(r *rand.Rand) any {
		values := map[string]any{}
		for _, key := range keys {
			values[key] = number(r)
		}
		return values
	}
}

var leaves = []shape{
	{v15.Null, v18.Null, func(*rand.Rand) any { return nil }},
	{v15.FixedWidthTypes.Boolean, v18.FixedWidthTypes.Boolean, func(r *rand.Rand) any { return r.IntN(2) == 0 }},
	{v15.PrimitiveTypes.Int8, v18.PrimitiveTypes.Int8, number},
	{v15.PrimitiveTypes.Int16, v18.PrimitiveTypes.Int16, number},
	{v15.PrimitiveTypes.Int32, v18.PrimitiveTypes.Int32, number},
	{v15.PrimitiveTypes.Int64, v18.PrimitiveTypes.Int64, number},
	{v15.PrimitiveTypes.Uint8, v18.PrimitiveTypes.Uint8, number},
	{v15.PrimitiveTypes.Uint16, v18.PrimitiveTypes.Uint16, number},
	{v15.PrimitiveTypes.Uint32, v18.PrimitiveTypes.Uint32, number},
	{v15.PrimitiveTypes.Uint64, v18.PrimitiveTypes.Uint64, number},
	{v15.FixedWidthTypes.Float16, v18.FixedWidthTypes.Float16, number},
	{v15.PrimitiveTypes.Float32, v18.PrimitiveTypes.Float32, number},
	{v15.PrimitiveTypes.Float64, v18.PrimitiveTypes.Float64, number},
	{v15.BinaryTypes.String, v18.BinaryTypes.String, text},
	{v15.BinaryTypes.LargeString, v18.BinaryTypes.LargeString, text},
	{v15.BinaryTypes.StringView, v18.BinaryTypes.StringView, text},
	{v15.BinaryTypes.Binary, v18.BinaryTypes.Binary, bytes},
	{v15.BinaryTypes.LargeBinary, v18.BinaryTypes.LargeBinary, bytes},
	{v15.BinaryTypes.BinaryView, v18.BinaryTypes.BinaryView, bytes},
	{&v15.FixedSizeBinaryType{ByteWidth: 3}, &v18.FixedSizeBinaryType{ByteWidth: 3}, func(r *rand.Rand) any { return fmt.Sprint(1000 + r.IntN(9)) }},
	{v15.FixedWidthTypes.Date32, v18.FixedWidthTypes.Date32, date},
	{v15.FixedWidthTypes.Date64, v18.FixedWidthTypes.Date64, date},
	{&v15.TimestampType{Unit: v15.Second}, &v18.TimestampType{Unit: v18.Second}, number},
	{&v15.TimestampType{Unit: v15.Microsecond, TimeZone: "UTC"}, &v18.TimestampType{Unit: v18.Microsecond, TimeZone: "UTC"}, number},
	{v15.FixedWidthTypes.Time32ms, v18.FixedWidthTypes.Time32ms, clock},
	{v15.FixedWidthTypes.Time64ns, v18.FixedWidthTypes.Time64ns, clock},
	{v15.FixedWidthTypes.Duration_us, v18.FixedWidthTypes.Duration_us, number},
	{v15.FixedWidthTypes.MonthInterval, v18.FixedWidthTypes.MonthInterval, object("months")},
	{v15.FixedWidthTypes.DayTimeInterval, v18.FixedWidthTypes.DayTimeInterval, object("days", "milliseconds")},
	{v15.FixedWidthTypes.MonthDayNanoInterval, v18.FixedWidthTypes.MonthDayNanoInterval, object("months", "days", "nanoseconds")},
	{&v15.Decimal128Type{Precision: 20, Scale: 2}, &v18.Decimal128Type{Precision: 20, Scale: 2}, digits},
	{&v15.Decimal256Type{Precision: 50, Scale: 1}, &v18.Decimal256Type{Precision: 50, Scale: 1}, digits},
	{
		&v15.DictionaryType{IndexType: v15.PrimitiveTypes.Uint8, ValueType: v15.BinaryTypes.String, Ordered: true},
		&v18.DictionaryType{IndexType: v18.PrimitiveTypes.Uint8, ValueType: v18.BinaryTypes.String, Ordered: true}, text,
	},
}

// fields declares the shape with metadata, which must survive at any depth.
func (s shape) fields(name string) (v15.Field, v18.Field) {
	keys, values := []string{"unit", "of"}, []string{"kg", name}
	return v15.Field{Name: name, Type: s.older, Nullable: true, Metadata: v15.NewMetadata(keys, values)},
		v18.Field{Name: name, Type: s.newer, Nullable: true, Metadata: v18.NewMetadata(keys, values)}
}

func (s shape) valueOrNull(r *rand.Rand) any {
	if r.IntN(5) == 0 {
		return nil
	}
	return s.value(r)
}

func (s shape) values(r *rand.Rand, count int) []any {
	values := make([]any, count)
	for i := range values {
		values[i] = s.valueOrNull(r)
	}
	return values
}

func randomShape(r *rand.Rand, depth int) shape {
	if depth == 0 || r.IntN(3) == 0 {
		return leaves[r.IntN(len(leaves))]
	}
	a, b := randomShape(r, depth-1), randomShape(r, depth-1)
	a15, a18 := a.fields("a")
	b15, b18 := b.fields("b")
	list := func(r *rand.Rand) any { return a.values(r, r.IntN(4)) }
	sorted15, sorted18 := v15.MapOf(v15.BinaryTypes.String, a.older), v18.MapOf(v18.BinaryTypes.String, a.newer)
	sorted15.KeysSorted, sorted18.KeysSorted = true, true
	nested := []shape{
		{v15.ListOfField(a15), v18.ListOfField(a18), list},
		{v15.LargeListOfField(a15), v18.LargeListOfField(a18), list},
		{v15.ListViewOfField(a15), v18.ListViewOfField(a18), list},
		{v15.LargeListViewOfField(a15), v18.LargeListViewOfField(a18), list},
		{v15.FixedSizeListOf(2, a.older), v18.FixedSizeListOf(2, a.newer), func(r *rand.Rand) any { return a.values(r, 2) }},
		{v15.StructOf(a15, b15), v18.StructOf(a18, b18), func(r *rand.Rand) any { return map[string]any{"a": a.valueOrNull(r), "b": b.valueOrNull(r)} }},
		{sorted15, sorted18, func(r *rand.Rand) any { return []any{map[string]any{"key": text(r), "value": a.valueOrNull(r)}} }},
	}
	return nested[r.IntN(len(nested))]
}

// outermost are the layouts without a validity bitmap, whose builders cannot be nested at will.
func outermost() []shape {
	a15, a18 := shape{v15.PrimitiveTypes.Int32, v18.PrimitiveTypes.Int32, number}.fields("a")
	b15, b18 := shape{v15.BinaryTypes.String, v18.BinaryTypes.String, text}.fields("b")
	codes := []int8{2, 5}
	either := func(r *rand.Rand) any { return [][]any{{2, number(r)}, {5, text(r)}}[r.IntN(2)] }
	return []shape{
		{v15.SparseUnionOf([]v15.Field{a15, b15}, codes), v18.SparseUnionOf([]v18.Field{a18, b18}, codes), either},
		{v15.DenseUnionOf([]v15.Field{a15, b15}, codes), v18.DenseUnionOf([]v18.Field{a18, b18}, codes), either},
		{v15.RunEndEncodedOf(v15.PrimitiveTypes.Int16, b15.Type), v18.RunEndEncodedOf(v18.PrimitiveTypes.Int16, b18.Type), text},
	}
}
