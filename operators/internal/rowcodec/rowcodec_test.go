package rowcodec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/render"
	"github.com/windrowml/windrow/operators/internal/rowcodec"
)

// everyType has four rows, and has been sliced.
func everyType(t testing.TB) (rec arrow.Record, newBuilder func() *rowcodec.Builder) {
	const numbers, lists = `[0, 1, null, 3, 4]`, `[[0, 0], [1, 2], null, [3, null], [4, 5]]`
	texts := `["x", "é", null, "", "` + strings.Repeat("long", 50) + `"]`
	i32, text := arrow.PrimitiveTypes.Int32, arrow.BinaryTypes.String
	var fields []arrow.Field
	var columns []arrow.Array
	for i, c := range []struct {
		dataType arrow.DataType
		values   string
	}{
		{arrow.PrimitiveTypes.Int8, numbers}, {arrow.PrimitiveTypes.Float32, numbers}, {arrow.FixedWidthTypes.Timestamp_ns, numbers},
		{&arrow.Decimal128Type{Precision: 9, Scale: 2}, numbers}, {arrow.Null, `[null, null, null, null, null]`},
		{arrow.FixedWidthTypes.Boolean, `[true, false, null, true, false]`}, {text, texts}, {arrow.BinaryTypes.LargeString, texts},
		{&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: text}, texts},
		{arrow.ListOf(i32), lists}, {arrow.LargeListOf(i32), lists}, {arrow.FixedSizeListOf(2, i32), lists},
		{arrow.ListOf(arrow.ListOf(text)), `[[], [["a"], []], [], null, [null, ` + texts + `]]`},
		{arrow.MapOf(text, i32), `[[], [{"key": "a", "value": 1}], [], null, [{"key": "b", "value": 2}, {"key": "c"}]]`},
		{arrow.StructOf(arrow.Field{Name: "n", Type: i32}, arrow.Field{Name: "s", Type: text}),
			`[{"n": 0, "s": ""}, {"n": 1, "s": "a"}, {"n": 2, "s": null}, null, {"n": null, "s": ""}]`},
	} {
		whole, _, err := array.FromJSON(memory.DefaultAllocator, c.dataType, strings.NewReader(c.values))
		require.NoError(t, err)
		fields, columns = append(fields, arrow.Field{Name: fmt.Sprint(i), Type: c.dataType}), append(columns, array.NewSlice(whole, 1, 5))
	}
	rec = array.NewRecord(arrow.NewSchema(fields, nil), columns, 4)
	schema, err := rowcodec.Schema(rec.Schema())
	require.NoError(t, err)
	targets, err := rowcodec.Columns(rowcodec.LayoutOf(schema), rowcodec.LayoutOf(schema))
	require.NoError(t, err)
	return rec, func() *rowcodec.Builder { return rowcodec.NewBuilder(schema, map[int][]int{7: targets}) }
}

func TestRowsComeBackAsTheyWere(t *testing.T) {
	rec, newBuilder := everyType(t)
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer mem.AssertSize(t, 0)
	builder, encode := newBuilder(), rowcodec.Encoder(rec, 7)
	for _, rows := range [][]int{{3, 2, 1, 0, 1, 2, 3, 3, 0, 1}, {0}} {
		for _, row := range rows {
			require.NoError(t, builder.Append(encode(nil, row)))
		}
		built := builder.NewRecord(mem)
		for c, column := range built.Columns() {
			for i, row := range rows {
				require.Equal(t, rec.Column(c).ValueStr(row), column.ValueStr(i), "%s, row %d", column.DataType(), row)
				require.Equal(t, render.IsNull(rec.Column(c), row), render.IsNull(column, i))
			}
		}
		built.Release()
	}
}

func TestATypeThatCannotBeStoredIsNamed(t *testing.T) {
	_, err := rowcodec.Schema(arrow.NewSchema([]arrow.Field{{Name: "x", Type: arrow.ListViewOf(arrow.PrimitiveTypes.Int8)}}, nil))
	require.ErrorContains(t, err, `column "x"`)
}

func FuzzAppend(f *testing.F) {
	rec, newBuilder := everyType(f)
	for row := range 4 {
		f.Add(rowcodec.Encoder(rec, 7)(nil, row))
	}
	f.Fuzz(func(t *testing.T, row []byte) {
		if builder := newBuilder(); builder.Append(row) == nil {
			require.NoError(t, builder.Append(rowcodec.Encoder(builder.NewRecord(memory.DefaultAllocator), 7)(nil, 0)))
		}
	})
}
