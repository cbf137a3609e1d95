package rows_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/rows"
)

const (
	numbers = `[1, null, 3, 4, 5, null, 7, 8, 9, 10, 11]`
	texts   = `["a", null, "", "longer than the sixteen bytes", "é", null, "a", "sixteen bytes ..", "b", "", "zz"]`
	lists   = `[[1, 2], null, [3, null], [4, 5], [6, 7], null, [8, 9], [null, 1], [2, 3], [4, 5], [6, 7]]`
	unions  = `[[0, 1], [1, "a"], [0, null], [1, "b"], [1, "c"], [0, 2], [0, 3], [1, null], [0, 4], [1, "d"], [0, 5]]`
)

func TestEveryLayoutGivesTheChosenRows(t *testing.T) {
	i32, text := arrow.PrimitiveTypes.Int32, arrow.BinaryTypes.String
	fields := []arrow.Field{{Name: "n", Type: i32, Nullable: true}, {Name: "s", Type: text, Nullable: true}}
	repeat := func(items string) string { return "[" + strings.Repeat(items+",", 3) + "null, null]" }
	for _, c := range []struct {
		dataType arrow.DataType
		values   string
	}{
		{arrow.PrimitiveTypes.Int8, numbers}, {arrow.PrimitiveTypes.Uint16, numbers}, {arrow.PrimitiveTypes.Float32, numbers},
		{arrow.FixedWidthTypes.Timestamp_us, numbers}, {&arrow.Decimal128Type{Precision: 9, Scale: 2}, numbers},
		{arrow.Null, repeat("null, null, null")}, {arrow.FixedWidthTypes.Boolean, repeat("true, null, false")},
		{text, texts}, {arrow.BinaryTypes.LargeString, texts}, {arrow.BinaryTypes.StringView, texts},
		{&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: text}, texts},
		{arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int16, text), `["a", "a", "a", null, "b", "b", "c", "c", "c", "c", "d"]`},
		{arrow.ListOf(i32), lists}, {arrow.LargeListOf(i32), lists}, {arrow.FixedSizeListOf(2, i32), lists},
		{arrow.ListViewOf(i32), lists}, {arrow.LargeListViewOf(i32), lists},
		{arrow.ListOf(arrow.ListOf(text)), repeat(`[["a"], []], [], [null, ["b", "c"]]`)},
		{arrow.MapOf(text, i32), repeat(`[{"key": "a", "value": 1}], [], [{"key": "b", "value": 2}, {"key": "c"}]`)},
		{arrow.StructOf(fields...), repeat(`{"n": 1, "s": "a"}, {"n": 2}, null`)},
		{arrow.SparseUnionOf(fields, []int8{0, 1}), unions}, {arrow.DenseUnionOf(fields, []int8{0, 1}), unions},
	} {
		t.Run(c.dataType.String(), func(t *testing.T) {
			whole, _, err := array.FromJSON(memory.NewGoAllocator(), c.dataType, strings.NewReader(c.values))
			require.NoError(t, err)
			mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
			defer mem.AssertSize(t, 0)
			for _, skip := range []int{0, 1, 3} {
				column := array.NewSlice(whole, int64(skip), int64(whole.Len()))
				rec := array.NewRecord(arrow.NewSchema([]arrow.Field{{Name: "x", Type: c.dataType}}, nil), []arrow.Array{column}, -1)
				require.Nil(t, rows.Take(mem, rec, nil))
				for set := 1<<column.Len() - 1; set > 0; set -= 1 + set/9 {
					var chosen []int32
					for row := range column.Len() {
						if set>>row&1 == 1 {
							chosen = append(chosen, int32(row))
						}
					}
					if (set+skip)%2 == 0 {
						slices.Reverse(chosen)
					}
					taken := rows.Take(mem, rec, chosen)
					require.Equal(t, len(chosen), taken.Column(0).Len())
					nulls := 0
					for i, row := range chosen {
						require.Equal(t, whole.ValueStr(skip+int(row)), taken.Column(0).ValueStr(i), "rows %v after %d", chosen, skip)
						if column.IsNull(int(row)) || c.dataType.ID() == arrow.NULL {
							nulls++
						}
					}
					require.Equal(t, nulls, taken.Column(0).NullN())
					taken.Release()
				}
			}
		})
	}
}
