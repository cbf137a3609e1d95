package cast

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/render"
)

func field(t testing.TB, typeName string) arrow.Field {
	f, err := column.ParseField("x", typeName)
	require.NoError(t, err)
	return f
}

func TestApply(t *testing.T) {
	p, text := arrow.PrimitiveTypes, arrow.BinaryTypes.String
	for _, c := range []struct {
		from         arrow.DataType
		to, in, want string
		failed       int
	}{
		{p.Int64, "int8", `-129,-128,127,128,null`, `null,-128,127,null,null`, 2},
		{p.Int64, "uint64", `-1,0,9223372036854775807`, `null,0,9223372036854775807`, 1},
		{p.Int64, "float32", `16777217,-3`, `16777216,-3`, 0},
		{p.Uint64, "int64", `9223372036854775807,9223372036854775808`, `9223372036854775807,null`, 1},
		{p.Float64, "int64", `1.5,-2,"NaN","Inf",4611686018427387904,9223372036854775808`, `null,-2,null,null,4611686018427387904,null`, 3},
		{p.Float64, "int64", `-9223372036854775808`, `-9223372036854775808`, 0},
		{p.Float64, "uint64", `9223372036854775808,18446744073709551616,-1`, `9223372036854775808,null,null`, 2},
		{p.Float64, "float32", `0.1,1e39,"-Inf"`, `0.1,null,"-Inf"`, 1},
		{p.Float64, "bool", `0,1,2`, `false,true,null`, 1},
		{p.Float64, "string", `42,0.1`, `"42","0.1"`, 0},
		{arrow.FixedWidthTypes.Boolean, "uint8", `true,false`, `1,0`, 0},
		{&arrow.Decimal128Type{Precision: 20, Scale: 2}, "int64", `"12.00","12.50"`, `12,null`, 1},
		{&arrow.DictionaryType{IndexType: p.Int8, ValueType: text}, "int32", `"7","x",null,"7"`, `7,null,null,7`, 1},
		{arrow.FixedWidthTypes.Timestamp_ms, "date", `"1969-12-31T23:59:59Z","2024-02-29T00:00:00Z"`, `"1969-12-31","2024-02-29"`, 0},
		{p.Date32, "timestamp[ns]", `"2024-02-29","2500-01-01"`, `"2024-02-29T00:00:00Z",null`, 1},
		{p.Int32, "date", `20240229,20230229`, `"2024-02-29",null`, 1},
		{arrow.BinaryTypes.Binary, "string", `"YQ==","/w=="`, `"a",null`, 1},
		{arrow.ListOf(p.Int64), "string", `[1,null]`, `"[1,null]"`, 0},
		{arrow.Null, "date", `null`, `null`, 0},
		{text, "string", `"",null`, `"",null`, 0},
	} {
		t.Run(c.from.String()+" to "+c.to, func(t *testing.T) {
			mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
			defer mem.AssertSize(t, 0)
			padded, _, err := array.FromJSON(memory.DefaultAllocator, c.from, strings.NewReader("[null,"+c.in+"]"), array.WithUseNumber())
			require.NoError(t, err)
			converter, err := New(arrow.Field{Type: c.from}, field(t, c.to), Options{})
			require.NoError(t, err)
			for range 2 {
				out, lost := converter.Apply(array.NewSlice(padded, 1, int64(padded.Len())), mem)
				var got []string
				for row := range out.Len() {
					got = append(got, string(render.JSON(out)(nil, row)))
				}
				assert.Equal(t, c.want, strings.Join(got, ","))
				assert.Equal(t, c.failed, lost.Count)
				assert.Equal(t, out.NullN(), lost.Null+lost.Empty+lost.Count)
				out.Release()
			}
		})
	}
}

func TestImpossibleCastsAreRefused(t *testing.T) {
	for from, to := range map[string]string{
		"timestamp[ms]": "int64", "date": "bool", "bool": "date", "int64": "binary", "string": "list<string>", "list<date>": "list<int8>",
	} {
		_, err := New(field(t, from), field(t, to), Options{})
		assert.EqualError(t, err, from+" cannot be cast to "+to)
	}
}
