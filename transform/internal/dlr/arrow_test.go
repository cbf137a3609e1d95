package dlr_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/transform"
	"github.com/windrowml/windrow/transform/internal/dlr"
)

var (
	text       = arrow.BinaryTypes.String
	dictionary = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: text}
)

// tableOf makes columns x, y and z of one type from JSON arrays.
func tableOf(t require.TestingT, dataType arrow.DataType, columns ...string) arrow.Record {
	var fields []arrow.Field
	var arrays []arrow.Array
	for i, column := range columns {
		values, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader(column))
		require.NoError(t, err)
		fields, arrays = append(fields, arrow.Field{Name: "xyz"[i : i+1], Type: dataType, Nullable: true}), append(arrays, values)
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), arrays, -1)
}

func named(t require.TestingT, transforms string, columns ...string) *transform.Transform {
	fitted, err := mustParse(t, withInput(transforms)).Transform(columns)
	require.NoError(t, err)
	return fitted
}

func reloaded(t require.TestingT, fitted *transform.Transform) *transform.Transform {
	stored, err := fitted.MarshalBinary()
	require.NoError(t, err)
	loaded, err := transform.Unmarshal(stored)
	require.NoError(t, err)
	return loaded
}

func bind(t require.TestingT, fitted *transform.Transform, table arrow.Record, columns ...int) *transform.Binding {
	binding, err := fitted.Bind(table.Schema(), columns)
	require.NoError(t, err)
	return binding
}

func rowsOf(t require.TestingT, applier *transform.Applier, table arrow.Record) (rows []string) {
	matrix, err := applier.Apply(table)
	require.NoError(t, err)
	for row := range matrix.Rows {
		rows = append(rows, strings.Trim(fmt.Sprint(matrix.AppendRow(nil, row)), "[]"))
	}
	return rows
}

func TestTypedColumns(t *testing.T) {
	const (
		float    = `{"Type": "Float"}`
		category = `{"Type": "CategoricalString", "Map": [{"12": 5, "true": 6}]}`
		date     = `{"Type": "DateTime", "DateCol": [0]}`
		words    = `{"Type": "Text", "TextCol": 0, "Vocabularies": ["12"]}`
		invalid  = "7 1900 0 0 0 1 52"
	)
	type counts = transform.Counts
	numbers := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.PrimitiveTypes.Int64}
	mixed := arrow.SparseUnionOf([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int32}, {Name: "s", Type: text}}, []arrow.UnionTypeCode{4, 9})
	for _, c := range []struct {
		transform    string
		dataType     arrow.DataType
		values, want string
		counts       counts
		warning      string
	}{
		{float, arrow.PrimitiveTypes.Int64, `[12, null]`, "12|NaN", counts{Null: 1}, ""},
		{float, arrow.PrimitiveTypes.Float64, `[1e300, "NaN"]`, "+Inf|NaN", counts{Null: 1}, ""},
		{float, &arrow.Decimal128Type{Precision: 5, Scale: 2}, `["1.25"]`, "1.25", counts{}, ""},
		{float, numbers, `[7, 7, 8, null]`, "7|7|8|NaN", counts{Null: 1}, ""},
		{float, text, `["1", " ", "x", "nan", null]`, "1|NaN|NaN|NaN|NaN", counts{Null: 2, Unparsable: 1, Empty: 1}, ""},
		{float, arrow.Null, `[null]`, "NaN", counts{Null: 1}, ""},
		{float, arrow.FixedWidthTypes.Boolean, `[true]`, "NaN", counts{Unparsable: 1}, "only numbers and strings"},
		{float, arrow.FixedWidthTypes.Date32, `["2020-01-01"]`, "NaN", counts{Unparsable: 1}, "only numbers and strings"},
		{float, arrow.ListOf(text), `[["1"], null]`, "NaN|NaN", counts{Null: 1, Unparsable: 1}, "only numbers and strings"},
		{category, dictionary, `["12", "x", "12", "", null]`, "5|-1|5|-1|-1", counts{Null: 1, Unseen: 1, Empty: 1}, ""},
		{category, mixed, `[[4, 12], [9, "12"], [9, null]]`, "-1|5|-1", counts{Null: 1, Unseen: 1}, ""},
		{category, arrow.PrimitiveTypes.Int64, `[12]`, "-1", counts{Unseen: 1}, `type int64, but only a string matches a key of DLR's Map, such as "12"`},
		{category, arrow.FixedWidthTypes.Boolean, `[true]`, "-1", counts{Unseen: 1}, "only a string matches"},
		{date, text, `["8:30", "", "soon", null]`, "NaN NaN 8 30 0 NaN NaN|" + invalid + "|" + invalid + "|" + invalid, counts{Null: 1, Unparsable: 1, Empty: 1}, ""},
		{date, arrow.FixedWidthTypes.Date32, `["1969-12-31"]`, "3 1969 0 0 0 12 1", counts{}, ""},
		{date, arrow.FixedWidthTypes.Date64, `["1969-12-31"]`, "3 1969 0 0 0 12 1", counts{}, ""},
		{date, arrow.FixedWidthTypes.Time32s, `["08:30:05"]`, "NaN NaN 8 30 5 NaN NaN", counts{}, ""},
		{date, arrow.FixedWidthTypes.Time64us, `["08:30:05.9"]`, "NaN NaN 8 30 5 NaN NaN", counts{}, ""},
		{date, &arrow.TimestampType{Unit: arrow.Millisecond}, `[-1]`, "3 1969 23 59 59 12 1", counts{}, "keeps no offset"},
		{date, &arrow.TimestampType{Unit: arrow.Second, TimeZone: "+05:30"}, `[0, 1700000000000]`, "4 1970 5 30 0 1 1|" + invalid, counts{Unparsable: 1}, "keeps no offset"},
		{date, arrow.PrimitiveTypes.Int64, `[1700000000]`, invalid, counts{Unparsable: 1}, "every row is invalid"},
		{words, arrow.BinaryTypes.LargeString, `["12 12", "x", " ", null]`, "2|0|0|0", counts{Null: 1, Empty: 1}, ""},
		{words, arrow.PrimitiveTypes.Int64, `[12]`, "0", counts{Unparsable: 1}, "every row gives zeros"},
		{words, text, `[]`, "", counts{}, ""},
		// Float reads every column, so text that another transform expects is no fault.
		{float + "," + category, text, `["true", "x"]`, "NaN 6|NaN -1", counts{Unseen: 1}, ""},
	} {
		name := fmt.Sprint(c.transform, " on ", c.dataType)
		table := tableOf(t, c.dataType, c.values)
		binding := bind(t, named(t, c.transform, "x"), table)
		applier := binding.NewApplier()
		assert.Equal(t, c.want, strings.Join(rowsOf(t, applier, table), "|"), name)
		assert.Equal(t, []counts{c.counts}, applier.Counts(), name)
		if c.warning == "" {
			assert.Empty(t, binding.Warnings(), name)
		} else {
			assert.Contains(t, strings.Join(binding.Warnings(), "\n"), c.warning, name)
		}
	}
}

func TestLayout(t *testing.T) {
	assert.Equal(t, []transform.Group{
		{Name: "Float_0", Kind: "dlr_float", Width: 3},
		{Name: "CategoricalString_1", Kind: "dlr_categorical", First: 3, Width: 3},
		{Name: "DateTime_2", Kind: "dlr_datetime", First: 6, Width: 14},
		{Name: "Text_3", Kind: "dlr_text", First: 20, Width: 3, Sparse: true},
	}, named(t, everyType, "x", "y", "z").Groups())

	const lastColumn = `{"Type": "Text", "TextCol": 2, "Vocabularies": ["late"]}`
	fitted := named(t, lastColumn, "id", "unread", "note")
	assert.Equal(t, []arrow.Field{{Name: "note", Type: text, Nullable: true}}, fitted.Inputs())
	assert.Equal(t, transform.Feature{Name: "note:late"}, fitted.Feature(0))

	d := mustParse(t, withInput(lastColumn))
	assert.Equal(t, "3 false", fmt.Sprint(d.Columns()))
	assert.Equal(t, "3 true", fmt.Sprint(mustParse(t, withInput(everyType)).Columns()))
	_, err := d.Transform([]string{"a", "b", "a"})
	assert.EqualError(t, err, `two columns are called "a"`)
	result, err := d.ApplyJSON([]byte(`[[null, null, ""]]`))
	require.NoError(t, err)
	assert.Equal(t, []transform.Counts{{}, {}, {Empty: 1}}, result.Counts)
}

// A row's features are the same from JSON and from Arrow, in any batch, and after saving and loading.
func TestOnlyARowsOwnCellsMatter(t *testing.T) {
	fitted := named(t, everyType, "x", "y", "z")
	loaded := reloaded(t, fitted)
	cells := rapid.SampledFrom([]any{nil, "", " ", "a", "12", "A b, a", "-1.5", "nan", "2021-01-01 1:02", "Jun 2, 1999", "5pm", "é"})
	marshal := func(v any) string {
		data, err := json.Marshal(v)
		require.NoError(t, err)
		return string(data)
	}
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(rapid.SliceOfN(cells, 3, 3), 1, 20).Draw(t, "rows")
		whole, err := dlr.ReadTable(memory.DefaultAllocator, []byte(marshal(rows)))
		require.NoError(t, err)
		want := rowsOf(t, bind(t, fitted, whole, 0, 1, 2).NewApplier(), whole)

		var columns []string
		for column := range 3 {
			var values []any
			for _, row := range rows {
				values = append(values, row[column])
			}
			columns = append(columns, marshal(values))
		}
		table := rapid.SampledFrom([]arrow.Record{whole, tableOf(t, text, columns...), tableOf(t, dictionary, columns...)}).Draw(t, "table")
		applier := bind(t, loaded, table, 0, 1, 2).NewApplier()
		var got []string
		for at := int64(0); at < table.NumRows(); {
			end := min(at+rapid.Int64Range(1, 7).Draw(t, "batch"), table.NumRows())
			got, at = append(got, rowsOf(t, applier, table.NewSlice(at, end))...), end
		}
		require.Equal(t, want, got)
	})
}

func sample(t require.TestingT) arrow.Record {
	return tableOf(t, text, `["1.5", "Mar 1, 2021", null]`, `["a", "12", "b a b"]`, `["2021-01-01 3pm", "x", "-2"]`)
}

func TestBuffersAreReused(t *testing.T) {
	table := sample(t)
	applier := bind(t, named(t, everyType, "x", "y", "z"), table).NewApplier()
	assert.Zero(t, testenv.Allocations(func() { _, _ = applier.Apply(table) }))
}

func TestVersion1StillLoads(t *testing.T) {
	fitted := named(t, everyType, "x", "y", "z")
	stored, err := os.ReadFile("testdata/version1.transform")
	require.NoError(t, err)
	loaded, err := transform.Unmarshal(stored)
	require.NoError(t, err)
	table := sample(t)
	now, then := bind(t, fitted, table).NewApplier(), bind(t, loaded, table).NewApplier()
	assert.Equal(t, rowsOf(t, now, table), rowsOf(t, then, table))
	assert.Equal(t, now.Counts(), then.Counts())
}
