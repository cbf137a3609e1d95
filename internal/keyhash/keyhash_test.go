package keyhash

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var text = arrow.BinaryTypes.String

func values(t testing.TB, dataType arrow.DataType, json string) arrow.Array {
	a, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader("["+json+"]"))
	require.NoError(t, err)
	require.True(t, Supports(dataType))
	return a
}

func dictionary(of arrow.DataType) arrow.DataType {
	return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: of}
}

// The numbers are from Python's xxhash, on messages built as the package comment says. They must never change.
func TestAKeyHashesAlikeInEveryType(t *testing.T) {
	p, decimal := arrow.PrimitiveTypes, &arrow.Decimal128Type{Precision: 10, Scale: 3}
	texts := []arrow.DataType{text, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView, dictionary(text)}
	for _, c := range []struct {
		want  float64
		json  string
		types []arrow.DataType
	}{
		{0.5741668024454344, `42`, []arrow.DataType{p.Int8, p.Int16, p.Int32, p.Int64, p.Uint8, p.Uint64, p.Float32, p.Float64, decimal, dictionary(p.Int64)}},
		{0.5741668024454344, `"42"`, texts},
		{0.5741668024454344, `"NDI="`, []arrow.DataType{arrow.BinaryTypes.Binary, &arrow.FixedSizeBinaryType{ByteWidth: 2}}},
		{0.9693537552372314, `-0.0`, []arrow.DataType{p.Float32, p.Float64, decimal}},
		{0.6709533504187106, `-1.5`, []arrow.DataType{arrow.FixedWidthTypes.Float16, p.Float32, p.Float64, decimal}},
		{0.9289260484157317, `"żółć"`, texts},
		{0.3063898162522438, `"` + strings.Repeat("x", 300) + `"`, texts},
		{0.3532847340288363, `null`, append(texts, arrow.Null, p.Int64)},
		{0.49089163409490577, `true`, []arrow.DataType{arrow.FixedWidthTypes.Boolean}},
		{0.7104146046189169, `"2024-01-31"`, []arrow.DataType{text, p.Date32, p.Date64}},
		{0.11249190494261019, `"2024-01-31T09:30:00.5Z"`, []arrow.DataType{text, arrow.FixedWidthTypes.Timestamp_ms,
			&arrow.TimestampType{Unit: arrow.Nanosecond}, &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "+05:00"}}},
	} {
		for _, dataType := range c.types {
			got := New("").Append(nil, values(t, dataType, c.json+","+c.json))
			assert.Equal(t, []float64{c.want, c.want}, got, "%.20s as %s", c.json, dataType)
		}
	}
	assert.Equal(t, 0.0032927758733141133, New("holdout").Row(42))
	assert.Equal(t, []float64{0.8104367190449867, 0.5958990106278532}, New("").Append(nil, values(t, text, `"a","ab"`), values(t, text, `"bc","c"`)))
	assert.False(t, Supports(arrow.ListOf(text)))
}

func TestConsecutiveKeysSpreadEvenlyAndSaltsAreIndependent(t *testing.T) {
	const side, keys = 10, 100_000
	var cells [side * side]float64
	a, b := New("a"), New("b")
	for key := range keys {
		cells[int(a.Row(key)*side)*side+int(b.Row(key)*side)]++
	}
	chiSquared, expected := 0.0, float64(keys/len(cells))
	for _, count := range cells {
		chiSquared += (count - expected) * (count - expected) / expected
	}
	assert.Less(t, chiSquared, 148.2, "the 99.9th percentile for 99 degrees of freedom")
}
