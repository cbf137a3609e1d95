package transform

import (
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	someNumbers = `"1", "2", "2", "3", "12", null`
	someColours = `"red", "red", "red", "blue", "blue", "teal"`
	badNumbers  = `null, "", "NA", "12abc", "1e39", "-inf"`
	badColours  = `null, "", "Red", "red."`
)

func TestEachFeaturizersResult(t *testing.T) {
	bad, unseen := Counts{Null: 2, Empty: 1, Unparsable: 3}, Counts{Null: 1, Empty: 1, Unseen: 2}
	for _, c := range []struct {
		steps, train, input, want, names string
		counts                           Counts
	}{
		{"number", someNumbers, `" 7 ", "1e3", "TRUE", "-.5"`, "7 | 1000 | 1 | -0.5", "x", Counts{}},
		{"number", someNumbers, badNumbers, "- | - | - | - | - | -", "x", bad},
		{"impute", someNumbers, badNumbers, "2 | 2 | 2 | 2 | 2 | 2", "x", bad},
		{"{impute: mean}", someNumbers, `null, "9"`, "4 | 9", "x", Counts{Null: 1}},
		{"{impute: most_frequent}", `"5", "5", "3", "3", "1"`, `null`, "3", "x", Counts{Null: 1}},
		{"{impute: {value: -1}}", someNumbers, `null`, "-1", "x", Counts{Null: 1}},
		{"impute", `null`, `null`, "0", "x", Counts{Null: 1}},
		{"[impute: {indicator: true}, log, scale]", `"0", "0", "3", "3"`, `"0", "3", "?"`, "-1 0 | 1 0 | 0.3219 1", "x_log x_missing", Counts{Null: 1}},
		{"scale", `"1", "3", null`, `"4", null`, "2 | -", "x", Counts{Null: 1}},
		{"scale", `"0.1", "0.1", "0.1"`, `"1.1"`, "1", "x", Counts{}},
		{"scale", `"0", "1e-30"`, `"1e30"`, "3.403e+38", "x", Counts{}},
		{"scale", `"1", "3", "1e308"`, `"4"`, "2", "x", Counts{}},
		{"{scale: robust}", someNumbers, `"12"`, "10", "x", Counts{}},
		{"{clip: [0, 5]}", someNumbers, `"-1", "3", "9", null`, "0 | 3 | 5 | -", "x", Counts{Null: 1}},
		{"{clip: {min: 2}}", someNumbers, `"-1", "1e9"`, "2 | 1e+09", "x", Counts{}},
		{"{clip: {quantiles: [0.25, 0.875]}}", someNumbers, `"0", "99"`, "2 | 7.5", "x", Counts{}},
		{"log", someNumbers, `"0", "1", "-1", null`, "0 | 0.6931 | -0.6931 | -", "x_log", Counts{Null: 1}},
		{"{bins: 2}", `"1", "2", "3", "4"`, `"-9", "2.4", "2.5", "99", null`, "0 | 0 | 1 | 1 | -", "x_bin", Counts{Null: 1}},
		{"{bins: 4}", `"0", "0", "0", "0", "0", "0", "1", "1"`, `"0", "1"`, "0 | 1", "x_bin", Counts{}},
		{"[bins: 2, one_hot]", `"1", "2", "3", "4"`, `"0", "9", "no"`, "1 0 | 0 1 | 0 0", "x_bin=0 x_bin=1", Counts{Unparsable: 1}},

		{"ordinal", someColours, `"blue", "red", "teal", ` + badColours, "0 | 1 | 2 | - | - | - | -", "x", unseen},
		{"ordinal", `"10", "9", "-1.5"`, `"9", "10.0", " 9", "NA", "8"`, "1 | 2 | 1 | - | -", "x", Counts{Null: 1, Unseen: 1}},
		{"ordinal", `"NA", "007", "7"`, `"NA", "007", "7", "07"`, "2 | 0 | 1 | -", "x", Counts{Unseen: 1}},
		{"one_hot", `"2.0", "NA", " 1"`, `"1", "2", null`, "1 0 0 | 0 1 0 | 0 0 1", "x=1 x=2 x=(missing)", Counts{Null: 1}},
		{"ordinal", `"1.1", "1.10"`, `"1.10", "1.100"`, "1 | -", "x", Counts{Unseen: 1}},
		{"ordinal", `"caf\u00e9", "ze\u0301ro"`, `"cafe\u0301", "z\u00e9ro", "cafe", "th\u00e9"`, "0 | 1 | - | -", "x", Counts{Unseen: 2}},
		{"ordinal", `"a", "b", "b "`, `" a ", "b ", " b", " ", "a b"`, "0 | 2 | 1 | - | -", "x", Counts{Empty: 1, Unseen: 1}},
		{"ordinal", `"False", "TRUE", "unknown"`, `"false", "true", "Unknown"`, "0 | 1 | -", "x", Counts{Unseen: 1}},
		{"[impute: {indicator: true}, ordinal]", someColours, `" ", " teal"`, "1 1 | 2 0", "x x_missing", Counts{Empty: 1}},
		{"{hash: {buckets: 4, signed: no}}", someColours, `"red", " red ", " "`, "0 0 0 1 | 0 0 0 1 | 0 0 0 0", "x#0 x#1 x#2 x#3", Counts{Empty: 1}},
		{"{ordinal: {min_count: 3}}", someColours, `"red", "blue", "teal", "pink"`, "0 | 1 | 1 | -", "x", Counts{Unseen: 1}},
		{"one_hot", someColours, `"red", ` + badColours, "0 1 0 | 0 0 0 | 0 0 0 | 0 0 0 | 0 0 0", "x=blue x=red x=teal", unseen},
		{"one_hot", `"a", null`, `"", "b"`, "0 1 | 0 0", "x=a x=(missing)", Counts{Empty: 1, Unseen: 1}},
		{"{one_hot: 2}", someColours, `"red", "teal", "pink", null`, "1 0 | 0 1 | 0 1 | 0 1", "x=red x=(rare)", Counts{Null: 1, Unseen: 1}},
		{"{one_hot: {min_count: 2}}", `"(rare)", "(rare)", "b", null, null`, `null, "b"`, "0 1 0 | 0 0 1", "x=(rare) x=(missing) x=(rare)_", Counts{Null: 1}},
		{"[impute: {indicator: true}, one_hot]", someColours, `null, "blue"`, "0 1 0 1 | 1 0 0 0", "x=blue x=red x=teal x_missing", Counts{Null: 1}},
		{"[impute: {value: none}, ordinal]", `"a", null`, `"", "a"`, "1 | 0", "x", Counts{Empty: 1}},
		{"frequency", `"a", "a", "b", null`, `"a", null, "c"`, "0.5 | 0.25 | 0", "x_frequency", Counts{Null: 1, Unseen: 1}},
		{"{hash: {buckets: 1, signed: no}}", someColours, badColours, "0 | 0 | 1 | 1", "x#0", Counts{Null: 1, Empty: 1}},

		{"[[number], [impute], [bins: 2]]", `"1", "3"`, `"x", null`, "- 2 - | - 2 -", "x x_2 x_bin", Counts{Null: 1, Unparsable: 1}},
		{"[[ordinal], [frequency]]", someColours, `"pink"`, "- 0", "x x_frequency", Counts{Unseen: 1}},
	} {
		t.Run(c.steps, func(t *testing.T) {
			fitted, _ := mustFit(t, "columns: {x: "+c.steps+"}", tableOf("x", valuesOf(t, stringType, c.train)), FitOptions{})
			matrix, counts := mustApply(t, reloaded(t, fitted), tableOf("x", valuesOf(t, stringType, c.input)))
			assert.Equal(t, c.want, showRows(matrix))
			assert.Equal(t, c.names, featureNames(fitted))
			assert.Equal(t, c.counts, counts[0])
		})
	}
}

func TestDates(t *testing.T) {
	zoned, zoneless := &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "Asia/Tokyo"}, &arrow.TimestampType{Unit: arrow.Nanosecond}
	const newYork = "parts: [day, hour], time_zone: America/New_York"
	for _, c := range []struct {
		settings    string
		carrier     arrow.DataType
		input, want string
		counts      Counts
	}{
		{"", stringType, `"2021-01-03T16:05:09", "April 3rd, 2020", "20200403"`, "2021 1 3 7 16 | 2020 4 3 5 0 | 2020 4 3 5 0", Counts{}},
		{"parts: [quarter, week, day_of_year, weekend, minute, second, time_of_day, hour_of_week]", stringType,
			`"2021-01-03T16:30:09", "2020-12-31"`, "1 53 3 1 30 9 16.5 160 | 4 53 366 0 0 0 0 72", Counts{}},
		{"parts: [days, time_of_day]", stringType, `"1969-12-31T18:00"`, "-0.25 18", Counts{}},
		{"cyclic: [hour, day]", stringType, `"2024-02-01T03:00"`, "0.7071 0.7071 0.215 0.9766", Counts{}},
		{"parts: [year]", stringType, `null, "", "N/A", "soon", "2021-02-30", "03/04/2020", "1700000000"`, "- | - | - | - | - | - | -",
			Counts{Null: 2, Empty: 1, Unparsable: 4, NeedsOrder: 1}},
		{"parts: [month], date_order: dmy", stringType, `"03/04/2020", "04/13/2020", "2020-03-04"`, "4 | - | 3", Counts{Unparsable: 1, NeedsOrder: 1}},
		{"parts: [month], date_order: mdy", stringType, `"03/04/2020"`, "3", Counts{}},

		// Clocks went forward at 07:00 UTC. What has no zone is a time on the wall, even one that was skipped.
		{newYork, stringType, `"2024-03-10T06:30Z", "2024-03-10T09:30+02:00", "2024-03-10T02:30", "2024-03-10"`, "10 1 | 10 3 | 10 2 | 10 0", Counts{}},
		{newYork, zoned, `1710052200000, 1710055800000, null`, "10 1 | 10 3 | - -", Counts{Null: 1}},
		{newYork, zoneless, `"2024-03-10T02:30:00", -1`, "10 2 | 31 23", Counts{}},
		{newYork, arrow.FixedWidthTypes.Date32, `"2024-03-10", 2000000000`, "10 0 | - -", Counts{Unparsable: 1}},
		{newYork, arrow.FixedWidthTypes.Date64, `"2024-03-10"`, "10 0", Counts{}},
		{newYork, intType, `20240310`, "10 0", Counts{}},
		{newYork + ", epoch_unit: s", floatType, `1710055800.5, -0.5`, "10 3 | 31 18", Counts{}},

		{"parts: [year], epoch_unit: s", intType, `1700000000, 1700000000000`, "2023 | -", Counts{Unparsable: 1}},
		{"parts: [year], epoch_unit: ms", stringType, `"1700000000", "1700000000000", "2001-01-01", "0"`, "- | 2023 | 2001 | 1970", Counts{Unparsable: 1}},
		{"parts: [second], epoch_unit: ns", intType, `1700000000999999999`, "20", Counts{}},
	} {
		t.Run(c.settings, func(t *testing.T) {
			fitted, _ := mustFit(t, "columns: {x: {date: {"+c.settings+"}}}", tableOf("x", valuesOf(t, stringType, `"2020-01-01"`)), FitOptions{})
			matrix, counts := mustApply(t, reloaded(t, fitted), tableOf("x", valuesOf(t, c.carrier, c.input)))
			assert.Equal(t, c.want, showRows(matrix))
			assert.Equal(t, c.counts, counts[0])
		})
	}
}

func TestStepsInheritTheRecipesDateSettings(t *testing.T) {
	table := tableOf("x", valuesOf(t, stringType, `"03/04/2020 23:00Z"`))
	const columns = "columns: {x: [[date: [month, hour]], [date: {parts: [month, hour], date_order: mdy, time_zone: UTC}]]}"
	_, matrix := mustFit(t, "date_order: dmy\ntime_zone: \"-02:00\"\n"+columns, table, FitOptions{})
	assert.Equal(t, "4 21 3 23", showRows(matrix))

	plain, err := ParseRecipe([]byte(columns))
	require.NoError(t, err)
	dated, err := plain.WithDates("DMY", "-02:00")
	require.NoError(t, err)
	_, matrix = mustFit(t, dated.String(), table, FitOptions{})
	assert.Equal(t, "4 21 3 23", showRows(matrix))
	_, err = dated.WithDates("mdy", "")
	assert.EqualError(t, err, "date_order is dmy, but the input is read as mdy")
}

func TestTargetEncoding(t *testing.T) {
	table := tableOf("x", valuesOf(t, stringType, `"a", "b", null, "a", "b", null`))
	const yaml = "columns: {x: {target: {smooth: 0, folds: 2, shuffle: false}}}"
	fitted, training := mustFit(t, yaml, table, FitOptions{Labels: []float64{1, 2, 3, 5, 6, 7}})
	assert.Equal(t, "5 | 6 | 7 | 1 | 2 | 3", showRows(training), "each half is encoded from the other")
	matrix, _ := mustApply(t, fitted, tableOf("x", valuesOf(t, stringType, `"a", "", "new"`)))
	assert.Equal(t, "3 | 5 | 4", showRows(matrix))

	fitted, _ = mustFit(t, yaml, table, FitOptions{Labels: []float64{0, 1, 2, 1, 1, 2}, Classes: 3, Weights: []float64{3, 1, 0, 1, 1, 0}})
	matrix, _ = mustApply(t, fitted, table.NewSlice(0, 3))
	assert.Equal(t, "0.75 0.25 0 | 0 1 0 | 0.5 0.5 0", showRows(matrix))
	assert.Equal(t, "x_target_0 x_target_1 x_target_2", featureNames(fitted))
}

func TestNoTrainingFeatureSeesItsOwnLabel(t *testing.T) {
	table := tableOf("x", valuesOf(t, intType, `1, 1, 2, 2, 3, 4, 5, 1, 2, 6`))
	fit := func(labels []float64, seed uint64) []float32 {
		_, matrix := mustFit(t, "columns: {x: target}", table, FitOptions{Labels: labels, Seed: seed})
		return matrix.Blocks[0].Dense
	}
	labels := []float64{3, 1, 4, 1, 5, 9, 2, 6, 5, 3}
	before := fit(labels, 1)
	assert.NotEqual(t, before, fit(labels, 2), "the seed chooses the folds")
	for row := range labels {
		labels[row] += 100
		after := fit(labels, 1)
		labels[row] -= 100
		assert.Equal(t, before[row], after[row])
		assert.NotEqual(t, before, after)
	}
}
