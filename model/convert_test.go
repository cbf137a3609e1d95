package model_test

import (
	"math"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/float16"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/model"
)

var numberTypes = []arrow.DataType{
	arrow.PrimitiveTypes.Int8, arrow.PrimitiveTypes.Int16, arrow.PrimitiveTypes.Int32, arrow.PrimitiveTypes.Int64,
	arrow.PrimitiveTypes.Uint8, arrow.PrimitiveTypes.Uint16, arrow.PrimitiveTypes.Uint32, arrow.PrimitiveTypes.Uint64,
	arrow.FixedWidthTypes.Float16, arrow.PrimitiveTypes.Float32, float64Type, &arrow.Decimal128Type{Precision: 9, Scale: 2},
}

// requireFeature checks the feature that every slice of a column becomes, through one predictor.
func requireFeature(t *testing.T, precision boost.Precision, names []string, values arrow.Array, want ...float64) {
	t.Helper()
	require.Len(t, want, values.Len())
	m := stumps(t, boost.Spec{Inputs: precision}, boost.Feature{Name: "x", Categories: names})
	rows := one(t, values)
	p, scorer := newPredictor(t, m, model.Options{}, rows.Schema())
	for start := range len(want) {
		for end := start; end <= len(want); end++ {
			run(t, p, released(t, rows.NewSlice(int64(start), int64(end))))
			scorer.requireSaw(t, want[start:end]...)
		}
	}
}

func TestEveryNumberType(t *testing.T) {
	for _, kind := range numberTypes {
		t.Run(kind.String(), func(t *testing.T) {
			values := column(t, kind, "[1, null, 3, 4, 5, 6, 7, null, null, 10, 100]")
			for _, precision := range []boost.Precision{boost.Float32, boost.Float64} {
				requireFeature(t, precision, nil, values, 1, nan, 3, 4, 5, 6, 7, nan, nan, 10, 100)
				requireFeature(t, precision, nil, dictionary(t, values, "[10, null, 1, 0]"), 100, nan, nan, 1)
				requireFeature(t, precision, []string{"100", "3", "007"}, values, nan, nan, 1, nan, nan, nan, 2, nan, nan, nan, 0)
			}
		})
	}
}

func TestOtherTypesAsNumbers(t *testing.T) {
	check := func(values arrow.Array, want ...float64) {
		t.Helper()
		requireFeature(t, boost.Float64, nil, values, want...)
	}
	check(column(t, arrow.FixedWidthTypes.Boolean, "[true, null, false]"), 1, nan, 0)
	check(column(t, arrow.Null, "[null, null]"), nan, nan)
	check(column(t, &arrow.Decimal128Type{Precision: 9, Scale: 1}, `["0.3", "-0.7"]`), 0.3, -0.7)
	check(dictionary(t, column(t, float64Type, "[0, -1]"), "[1, 1, null]"), -1, -1, nan)

	halves := released(t, array.NewFloat16Builder(checked(t)))
	for _, bits := range []uint16{0x0001, 0xc100, 0x7bff, 0xfc00, 0x7e00} {
		halves.Append(float16.FromBits(bits))
	}
	check(released(t, halves.NewArray()), 0x1p-24, -2.5, 65504, math.Inf(-1), nan)
}

func TestJunkUnderNullsIsIgnored(t *testing.T) {
	valid := []bool{true, false}
	numbers := released(t, array.NewFloat64Builder(checked(t)))
	numbers.AppendValues([]float64{1, 2}, valid)
	requireFeature(t, boost.Float64, nil, released(t, numbers.NewArray()), 1, nan)

	words := released(t, array.NewStringBuilder(checked(t)))
	words.AppendValues([]string{"A", "A"}, valid)
	entries := released(t, words.NewArray())
	requireFeature(t, boost.Float64, []string{"A"}, entries, 0, nan)

	indexes := released(t, array.NewInt8Builder(checked(t)))
	indexes.AppendValues([]int8{0, 99}, valid)
	kind := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: stringType}
	coded := array.NewDictionaryArray(kind, released(t, indexes.NewArray()), entries)
	requireFeature(t, boost.Float64, []string{"A"}, released(t, coded), 0, nan)
}

func TestCategoryNames(t *testing.T) {
	check := func(names []string, values arrow.Array, want ...float64) {
		t.Helper()
		requireFeature(t, boost.Float32, names, values, want...)
	}
	letters := []string{"A", "B", "C"}
	for _, kind := range []arrow.DataType{stringType, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView} {
		check(letters, column(t, kind, `["C", "B2", null, "", "b", "B"]`), 2, nan, nan, nan, nan, 1)
	}
	check(letters, column(t, arrow.BinaryTypes.Binary, `["Qw==", null]`), 2, nan)
	check(letters, column(t, arrow.Null, "[null]"), nan)

	integers := []string{"-20", "0", "60", "9007199254740993"}
	check(integers, column(t, stringType, `["60", "60.0", "-20", "61", "sixty", ""]`), 2, 2, 0, nan, nan, nan)
	check(integers, column(t, float64Type, `[60, 60.5, -0.0, -20, 1e300, "NaN"]`), 2, nan, 1, 0, nan, nan)
	big := released(t, array.NewInt64Builder(checked(t)))
	big.AppendValues([]int64{9007199254740993, 9007199254740992}, nil)
	check(integers, released(t, big.NewArray()), 3, nan)

	check([]string{"007", "8"}, column(t, stringType, `["007", "7", "08"]`), 0, nan, nan)
	check([]string{"0.1", "2.5"}, column(t, arrow.PrimitiveTypes.Float32, "[0.1, 2.5, 0.2]"), 0, 1, nan)
	check([]string{"true", "false"}, column(t, stringType, `["False", "true", "maybe"]`), 1, 0, nan)
	check([]string{"True", "False"}, column(t, arrow.FixedWidthTypes.Boolean, "[false, true]"), 1, 0)
}

func TestDictionariesMayDifferBetweenBatches(t *testing.T) {
	m := stumps(t, boost.Spec{}, boost.Feature{Name: "x", Categories: []string{"A", "B", "C"}})
	first := one(t, dictionary(t, column(t, stringType, `["A", "B", "B2", "C"]`), "[0, 1, 2, 3, null]"))
	second := one(t, dictionary(t, column(t, stringType, `["C", "B2", null, "B", "A"]`), "[4, 3, 1, 0, 2]"))
	p, scorer := newPredictor(t, m, model.Options{}, first.Schema())
	for _, rows := range []arrow.Record{first, second, first} {
		run(t, p, rows)
		scorer.requireSaw(t, 0, 1, nan, 2, nan)
		run(t, p, released(t, rows.NewSlice(1, 3)))
		scorer.requireSaw(t, 1, nan)
	}
	_, err := p.Predict(one(t, dictionary(t, column(t, stringType, `["A"]`), "[1]")))
	require.ErrorContains(t, err, "outside its dictionary")
}

func TestUnseenNamesAreCountedAndMissingOnesAreNot(t *testing.T) {
	m := stumps(t, boost.Spec{}, boost.Feature{Name: "x", Categories: []string{"A", "7"}})
	names := column(t, stringType, `["A", "a", null, "", "B"]`)
	for _, values := range []arrow.Array{
		names, dictionary(t, names, "[1, 1]"), dictionary(t, names, "[0, 1, 1, 2, 3, null]"), column(t, float64Type, `[7, 8, -1, "NaN", null]`),
	} {
		p, _ := newPredictor(t, m, model.Options{}, one(t, values).Schema())
		for range 2 {
			run(t, p, one(t, values))
			require.Equal(t, 2, p.Counts()[0].Unseen, values)
		}
	}
}

func TestFloatsWithoutNullsAreNotCopied(t *testing.T) {
	m := stumps(t, boost.Spec{Inputs: boost.Float32}, boost.Feature{Name: "x"})
	wide := column(t, float64Type, "[1, 2]").(*array.Float64)
	p, scorer := newPredictor(t, m, model.Options{}, one(t, wide).Schema())
	run(t, p, one(t, wide))
	require.Same(t, &wide.Float64Values()[0], &scorer.first.Float64[0])

	narrow := column(t, arrow.PrimitiveTypes.Float32, "[1, 2]").(*array.Float32)
	p, scorer = newPredictor(t, m, model.Options{}, one(t, narrow).Schema())
	run(t, p, one(t, narrow))
	require.Same(t, &narrow.Float32Values()[0], &scorer.first.Float32[0])
}
