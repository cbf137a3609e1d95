package transform

import (
	"context"
	"math"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATransformDescribesItself(t *testing.T) {
	fitted, matrix := mustFit(t, `
columns:
  age: [[number], [bins: 2, one_hot]]
  id: drop
  colour: {ordinal: {min_count: 2}}
  at: {date: [hour]}
  shop: {hash: 16777000}`, tableOf(
		"colour", valuesOf(t, dictionaryOf(stringType), `"red", "red", "blue"`), "age", valuesOf(t, intType, `1, null, 3`),
		"at", valuesOf(t, arrow.FixedWidthTypes.Date32, `1, 2, 3`), "shop", valuesOf(t, intType, `1, 2, 3`)), FitOptions{})
	assert.Equal(t, []Group{{"age", "number", 0, 1, false}, {"age_2", "bins, one_hot", 1, 3, true}, {"colour", "ordinal", 4, 1, false},
		{"at", "date", 5, 1, false}, {"shop", "hash", 6, 16777000, true}}, fitted.Groups())
	assert.Equal(t, Feature{"colour", 1, []string{"red", "(rare)"}}, fitted.Feature(4))
	assert.Equal(t, Feature{Name: "shop#16776999", Input: 3}, fitted.Feature(fitted.Width()-1))
	assert.Len(t, matrix.Blocks[4].Values, 3, "a wide output is never dense")
	var types []arrow.DataType
	for _, input := range reloaded(t, fitted).Inputs() {
		types = append(types, input.Type)
	}
	assert.Equal(t, []arrow.DataType{floatType, stringType, stringType, intType}, types)
}

func TestFitRefuses(t *testing.T) {
	table := tableOf("colour", valuesOf(t, stringType, `"red", "blue"`), "n", valuesOf(t, intType, `1700000000, 1700000001`),
		"day", valuesOf(t, stringType, `"2020-01-01", "13/04/2020"`), "list", valuesOf(t, arrow.ListOf(intType), `[], []`),
		"at", valuesOf(t, arrow.FixedWidthTypes.Date32, `1, 2`), "none", valuesOf(t, stringType, `"", ""`))
	for _, c := range []struct {
		columns string
		options FitOptions
		want    string
	}{
		{"color: ordinal", FitOptions{}, `line 2: no column "color"; did you mean "colour"?`},
		{"colour: scale", FitOptions{}, `column "colour": scale can read none of its values, as they are not numbers; for categories, use ordinal`},
		{"n: date", FitOptions{}, "set epoch_unit"},
		{"day: date", FitOptions{}, `column "day": date: row 2: a date like 03/04/2020 can be read day first or month first; set date_order`},
		{"day: {date: {date_order: mdy}}", FitOptions{}, "row 2: a date with its day and month the other way round"},
		{"list: ordinal", FitOptions{}, "but a string or a number is needed"},
		{"at: impute", FitOptions{}, `column "at" has type date32, but a number is needed`},
		{"n: {impute: {value: none}}", FitOptions{}, `the value "none" is not a number`},
		{"none: text", FitOptions{}, "the recipe gives no features"},
		{"n: [[hash: 16777216], [number]]", FitOptions{}, "more than 16777216 features"},
		{"colour: target", FitOptions{}, "target needs a label column"},
		{"colour: target", FitOptions{Labels: []float64{1}}, "1 labels for 2 rows"},
		{"colour: target", FitOptions{Labels: []float64{1, math.NaN()}}, "row 2: the label is not a finite number"},
		{"colour: target", FitOptions{Labels: []float64{1, 2}, Classes: 2}, "row 2: the label is not a class from 0 to 1"},
		{"colour: target", FitOptions{Labels: []float64{1, 0}, Classes: 1 << 24}, "classes is too many"},
		{"colour: target", FitOptions{Labels: []float64{1, 2}, Weights: []float64{-1, 1}}, "row 1: the weight is negative"},
	} {
		r, err := ParseRecipe([]byte("columns:\n  " + c.columns))
		require.NoError(t, err)
		_, _, err = Fit(t.Context(), r, table, c.options)
		assert.ErrorContains(t, err, c.want, c.columns)
	}

	r, err := ParseRecipe([]byte("columns: {n: number}"))
	require.NoError(t, err)
	_, _, err = Fit(t.Context(), r, table.NewSlice(0, 0), FitOptions{})
	assert.ErrorContains(t, err, "no rows")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err = Fit(cancelled, r, table, FitOptions{})
	assert.Equal(t, context.Canceled, err)
}

func TestBindAndApplyRefuse(t *testing.T) {
	colours, ages := valuesOf(t, dictionaryOf(stringType), `"red", "blue"`), valuesOf(t, intType, `1, 2`)
	table := tableOf("colour", colours, "age", ages)
	fitted, _ := mustFit(t, "columns: {age: number, colour: one_hot}", table, FitOptions{})
	for want, schema := range map[string]arrow.Record{
		`no column "age"; did you mean "Age"?`: tableOf("colour", colours, "Age", ages),
		`2 columns are called "age"`:           tableOf("age", ages, "age", ages),
		`column "colour" has type int64, but the model needs category names, such as "blue"`: tableOf("colour", ages, "age", ages),
		`column "age" has type date32, but a number is needed`:                               tableOf("colour", colours, "age", valuesOf(t, arrow.FixedWidthTypes.Date32, `1, 2`)),
	} {
		_, err := fitted.Bind(schema.Schema(), nil)
		assert.EqualError(t, err, want)
	}
	_, err := fitted.Bind(table.Schema(), []int{1})
	assert.EqualError(t, err, "1 columns are given for the transform's 2 inputs")
	_, err = fitted.Bind(table.Schema(), []int{1, 2})
	assert.EqualError(t, err, "the schema has no column with index 2")

	binding, err := fitted.Bind(table.Schema(), []int{1, 0})
	require.NoError(t, err)
	_, err = binding.NewApplier().Apply(tableOf("colour", colours, "age", colours))
	assert.EqualError(t, err, `the record does not have "age" of type int64 as column 2`)
	broken := array.NewDictionaryArray(colours.DataType(), valuesOf(t, arrow.PrimitiveTypes.Int32, `0, 1`), valuesOf(t, stringType, `"red"`))
	_, err = binding.NewApplier().Apply(tableOf("colour", broken, "age", ages))
	assert.EqualError(t, err, `column "colour" has an index outside its dictionary of 1 entries`)
}

func TestNullsOfEveryKind(t *testing.T) {
	fitted, _ := mustFit(t, "columns: {x: [[number], [ordinal], [hash: 1], [date: [year]]]}", tableOf("x", valuesOf(t, intType, `20200101`)), FitOptions{})
	nullEntry := array.NewDictionaryArray(dictionaryOf(stringType), valuesOf(t, arrow.PrimitiveTypes.Int32, `0, null`), valuesOf(t, stringType, `null`))
	for _, values := range []arrow.Array{array.NewNull(2), nullEntry, valuesOf(t, floatType, `"NaN", null`), valuesOf(t, stringType, `"NaN", "NULL"`)} {
		matrix, counts := mustApply(t, fitted, tableOf("x", values))
		assert.Equal(t, "- - 0 - | - - 0 -", showRows(matrix), values.DataType())
		assert.Equal(t, Counts{Null: 2}, counts[0], values.DataType())
	}
}
