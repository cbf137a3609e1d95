package arrowio_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/arrowio"
)

// columnOf builds a record of one column v through Arrow's own reader.
func columnOf(t testing.TB, dataType arrow.DataType, json string) arrow.Record {
	a, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader(json), array.WithUseNumber())
	require.NoError(t, err)
	return array.NewRecord(arrow.NewSchema([]arrow.Field{{Name: "v", Type: dataType, Nullable: true}}, nil), []arrow.Array{a}, -1)
}

var dictionaryOfStrings = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}

func TestEncodeEveryType(t *testing.T) {
	float32s := arrow.PrimitiveTypes.Float32
	for _, c := range []struct {
		dataType               arrow.DataType
		value, json, csv, text string
	}{
		{float32s, `3.0e-8`, `3e-8`, `3e-8`, `3e-8`},
		{float32s, `"-Inf"`, `"-Inf"`, `-Inf`, `-Inf`},
		{arrow.FixedWidthTypes.Float16, `-1.5`, `-1.5`, `-1.5`, `-1.5`},
		{arrow.PrimitiveTypes.Int16, `-7`, `-7`, `-7`, `-7`},
		{arrow.BinaryTypes.LargeString, `"a\"b"`, `"a\"b"`, `"a""b"`, `a"b`},
		{arrow.BinaryTypes.Binary, `"aGk="`, `"aGk="`, `aGk=`, `hi`},
		{dictionaryOfStrings, `"=x"`, `"=x"`, `"'=x"`, `=x`},
		{&arrow.Decimal128Type{Precision: 10, Scale: 4}, `"-0.05"`, `-0.0500`, `-0.0500`, `-0.0500`},
		{&arrow.TimestampType{Unit: arrow.Second, TimeZone: "Asia/Tokyo"}, `1700000000`, `"2023-11-14T22:13:20Z"`, `2023-11-14T22:13:20Z`, `2023-11-14T22:13:20Z`},
		{arrow.FixedWidthTypes.Time32s, `"09:30:00"`, `"09:30:00"`, `09:30:00`, `09:30:00`},
		{arrow.FixedSizeListOf(2, float32s), `[1,0.5]`, `[1,0.5]`, `"[1,0.5]"`, `[1,0.5]`},
		{arrow.LargeListOf(float32s), `[null]`, `[null]`, `[null]`, `[null]`},
		{arrow.StructOf(arrow.Field{Name: "a", Type: float32s}), `{"a":1}`, `{"a":1}`, `"{""a"":1}"`, `{"a":1}`},
		{arrow.MapOf(arrow.PrimitiveTypes.Int8, float32s), `[{"key":1,"value":2}]`, `{"1":2}`, `"{""1"":2}"`, `{"1":2}`},
		{arrow.Null, `null`, `null`, `""`, ``},
	} {
		rec := columnOf(t, c.dataType, "[null,"+c.value+",null]").NewSlice(1, 3) // offsets must be honoured
		assert.Equal(t, `{"v":`+c.json+"}\n"+`{"v":null}`+"\n", encode(t, arrowio.JSON, rec, arrowio.EncodeOptions{}))
		assert.Equal(t, c.csv+"\n\"\"\n", encode(t, arrowio.CSV, rec, arrowio.EncodeOptions{}))
		assert.Equal(t, c.text, string(arrowio.AppendText(arrowio.AppendText(nil, rec.Column(0), 0), rec.Column(0), 1)))
	}
}

func TestCSVKeepsTextAsText(t *testing.T) {
	rec := recordOf(t, "=h:string n:float64", `{"=h":"=1+1","n":-1.5}{"=h":"\t@x"}{"=h":"-5"}{"=h":"a;+b"}{"=h":""}{}`)
	assert.Equal(t, "\"'=h\",n\n\"'=1+1\",-1.5\n\"'\t@x\",\n-5,\n\"a;+b\",\n\"\",\n,\"\"\n", string(write(t, "x.csv", rec)))

	first := rec.NewSlice(0, 1)
	defer first.Release()
	opts := arrowio.EncodeOptions{Columns: []string{"n", "=h"}, CSV: arrowio.CSVOptions{AllowFormulas: true, DecimalComma: true}}
	assert.Equal(t, "\"-1,5\";=1+1\n", encode(t, arrowio.CSV, first, opts))
}

func TestEncoderRefusals(t *testing.T) {
	schema := schemaOf(t, "amount:float64")
	_, err := arrowio.NewEncoder(arrowio.JSON, schema, arrowio.EncodeOptions{Columns: []string{"amout"}})
	require.EqualError(t, err, `no column "amout"; did you mean "amount"?`)
	_, err = arrowio.NewEncoder(arrowio.CSV, schema, arrowio.EncodeOptions{CSV: arrowio.CSVOptions{Separator: '"'}})
	require.ErrorContains(t, err, "cannot separate")
	e, err := arrowio.NewEncoder(arrowio.JSON, schema, arrowio.EncodeOptions{})
	require.NoError(t, err)
	_, err = e.AppendRow(nil, recordOf(t, "other:float64", "{}"), 0)
	require.EqualError(t, err, `the record does not have "amount" of type float64 as column 1`)
}
