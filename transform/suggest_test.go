package transform

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const suggestRows = 1200

func generated(t testing.TB, carrier arrow.DataType, spell func(row int) any) arrow.Array {
	cells := make([]string, suggestRows)
	for row := range cells {
		if value := spell(row); value == nil {
			cells[row] = "null"
		} else if cells[row] = bare(value); carrier == stringType {
			cells[row] = inQuotes(value)
		}
	}
	return valuesOf(t, carrier, strings.Join(cells, ","))
}

func scrambled(row int) int { return row * 7919 % 104729 }

func hourly(row int) time.Time { return time.Date(2023, 1, 1, row, 0, 0, 0, time.UTC) }

func either(condition bool, yes, no any) any {
	if condition {
		return yes
	}
	return no
}

func TestSuggestTellsColumnsApart(t *testing.T) {
	const byHour = "[date: [weekday, hour, days]]"
	cases := []struct {
		name          string
		carrier       arrow.DataType
		spell         func(int) any
		steps, reason string
	}{
		{"amount", floatType, func(i int) any { return math.Exp(float64(i%100) / 8) }, "number", "numbers with a long tail"},
		{"salary", intType, func(i int) any { return scrambled(i) }, "number", "whole numbers"},
		{"paid", boolType, func(i int) any { return either(i < 2, nil, i%2 == 0) }, "number", "two values; 2 missing"},
		{"typed", stringType, func(i int) any { return either(i == 0, "oops", float64(i%77)/2) }, "number", "numbers, in text, of which 1 cannot be read"},
		{"weight", stringType, func(i int) any { return either(i%3 == 0, "-", i%200) }, "number", "whole numbers, in text, of which 400 cannot be read"},
		{"rare flag", intType, func(i int) any { return either(i == 1000, 1, 0) }, "number", "two values"},
		{"week", intType, func(i int) any { return i }, "number", "whole numbers"},
		{"rank", intType, func(i int) any { return (i*7)%suggestRows + 1 }, "number", "whole numbers"},
		{"revenue", intType, func(i int) any { return 5e9 + scrambled(i) }, "number", "whole numbers"},
		{"population", intType, func(i int) any { return 7e8 + scrambled(i) }, "number", "whole numbers"},

		{"blank", stringType, func(i int) any { return either(i%2 == 0, nil, "") }, "drop", "empty"},
		{"same", floatType, func(int) any { return 3 }, "drop", "constant"},
		{"ticked", stringType, func(i int) any { return either(i%2 == 0, nil, "x") }, "one_hot", "one value, or none"},
		{"instant", intType, func(i int) any { return (i*7)%suggestRows + 1 }, "drop", "row numbers"},
		{"orderID", floatType, func(i int) any { return scrambled(i) }, "drop", "an id, by its name"},
		{"invoice_no", intType, func(i int) any { return scrambled(i) }, "drop", "an id, by its name"},
		{"card", intType, func(i int) any { return 4e18 + int64(scrambled(i)) }, "drop", "an id: long whole numbers"},
		{"token", stringType, func(i int) any { return fmt.Sprintf("t-%x", scrambled(i)) }, "drop", "an id: hardly any value repeats"},
		{"price", stringType, func(i int) any { return fmt.Sprintf("$1,%03d", i%500) }, "drop", "numbers with units or separators"},
		{"tags", arrow.ListOf(intType), func(int) any { return "[1]" }, "drop", "no featurizer reads its type, list"},

		{"colour", stringType, func(i int) any { return []string{"dark sea green", "red", "NA"}[i%3] }, "ordinal", "3 categories"},
		{"typos", stringType, func(i int) any { return []string{"red", "Red ", "ｒｅｄ.", "blue"}[i%4] }, "ordinal", "4 categories (only 2 if letter case"},
		{"children", stringType, func(i int) any { return either(i%20 == 0, "3+", i%3) }, "ordinal", "4 categories"},
		{"area", stringType, func(i int) any { return fmt.Sprintf("%05d", i%50) }, "ordinal", "50 categories"},
		{"shop_id", intType, func(i int) any { return i % 40 }, "ordinal", "40 categories, as the name is that of a code"},
		{"plan_id", intType, func(i int) any { return 1e9 + i%2 }, "ordinal", "2 categories"},
		{"city", stringType, func(i int) any { return fmt.Sprint("New Town", i%300) }, "- [target] - [frequency]", "300 categories"},

		{"x", stringType, func(i int) any { return hourly(i).Format(time.RFC1123) }, byHour, "times over 50 days, in text"},
		{"y", arrow.FixedWidthTypes.Timestamp_s, func(i int) any { return hourly(i).Unix() }, byHour, "times over 50 days"},
		{"z", intType, func(i int) any { return hourly(i).UnixMilli() }, "[date: {parts: [weekday, hour, days], epoch_unit: ms}]", "epoch times"},
		{"createdAt", stringType, func(i int) any { return hourly(i * 7 % 100).Unix() }, "[date: {parts: [hour], epoch_unit: s}]", "epoch times"},
		{"born", stringType, func(i int) any { return hourly(i * 240).Format(time.DateOnly) }, "[date: [year, month, weekday]]", "dates over 11,991 days"},
		{"left", stringType, func(i int) any { return either(i%3 == 0, "0000-00-00", hourly(i).Format(time.DateOnly)) },
			"[date: [weekday, days]]", "dates over 50 days, in text, of which 400 cannot be read"},
		{"w", intType, func(i int) any { return hourly(i).Format("20060102") }, "[date: [weekday, days]]", "dates over 50 days"},

		{"note", stringType, func(i int) any { return fmt.Sprint("please refund order ", i%700) },
			"- [text: {min_df: 2, max_features: 20000}] - [text: {weight: count, analyzer: char, lowercase: false, max_features: 200}]", "text of about 4 words"},
		{"备注", stringType, func(i int) any { return fmt.Sprint("请尽快退还订单的款项", i) },
			"[text: {analyzer: char_wb, ngram_range: [1, 3], min_df: 2, max_features: 20000}]", "text"},
	}
	options := FitOptions{Labels: slices.Repeat([]float64{0, 1}, suggestRows/2), Classes: 2}
	columns := []any{"label", generated(t, intType, func(i int) any { return i % 2 })}
	for _, c := range cases {
		columns = append(columns, c.name, generated(t, c.carrier, c.spell))
	}
	table := tableOf(columns...)
	r, err := Suggest(table, SuggestOptions{Ignore: []string{"label"}, Labelled: true, Classes: 2})
	require.NoError(t, err)
	require.Len(t, r.parsed.Columns, len(cases))
	for i, c := range cases {
		column := r.parsed.Columns[i]
		assert.Equal(t, c.name+": "+c.steps, strings.Join(strings.Fields(column.String()), " "))
		assert.True(t, strings.HasPrefix(column.Reason, c.reason), "%s: %s", c.name, column.Reason)
		assert.Contains(t, r.String(), "# "+column.Reason+"\n")
	}
	printed, _ := mustFit(t, r.String(), table, options)
	direct, _, err := Fit(t.Context(), r, table, options)
	require.NoError(t, err)
	assert.Equal(t, featureNames(direct), featureNames(printed))

	for _, rows := range []int64{suggestRows, 200} {
		r, err = Suggest(table.NewSlice(0, rows), SuggestOptions{Ignore: []string{"label"}, Linear: true})
		require.NoError(t, err)
		fitted, matrix := mustFit(t, r.String(), table.NewSlice(0, rows), FitOptions{})
		for _, x := range matrix.AppendRow(nil, 0) {
			require.Less(t, math.Abs(float64(x)), 5.0, "a linear model needs features of one scale, with no gaps")
		}
		for i := range fitted.Width() {
			require.Nil(t, fitted.Feature(i).Categories)
		}
	}
}

func TestALinearModelGetsALongTailedNumberBesideItsLogarithm(t *testing.T) {
	amounts := generated(t, floatType, func(i int) any { return math.Exp(float64(i%100) / 8) })
	r, err := Suggest(tableOf("amount", amounts).NewSlice(0, 200), SuggestOptions{Linear: true})
	require.NoError(t, err)
	assert.Equal(t, "amount: - [impute, scale] - [impute, log, scale]", strings.Join(strings.Fields(r.parsed.Columns[0].String()), " "))
}

func TestSuggestNeverGuessesTheOrderOfADate(t *testing.T) {
	for dates, want := range map[string]string{
		`"03/04/2020", "05/04/2020"`: "set date_order to dmy or mdy",
		`"03/04/2020", "25/04/2020"`: "set date_order to dmy or mdy (only dmy fits every row)",
		`"04/25/2020", "25/04/2020"`: "(the column has dates in both orders)",
	} {
		_, err := Suggest(tableOf("due", valuesOf(t, stringType, dates)), SuggestOptions{})
		require.ErrorContains(t, err, `column "due": row 1: `)
		assert.True(t, strings.HasSuffix(err.Error(), want), err)
	}
	r, err := Suggest(tableOf("due", valuesOf(t, stringType, `"03/04/2020", "05/04/2020"`)), SuggestOptions{DateOrder: "mdy", TimeZone: "Asia/Tokyo"})
	require.NoError(t, err)
	assert.Contains(t, r.String(), "date_order: mdy\ntime_zone: Asia/Tokyo\n")
	assert.Contains(t, r.String(), "dates over 62 days")
}

func TestSuggestWithLittleToGoOn(t *testing.T) {
	counting, same := generated(t, intType, func(i int) any { return i }), generated(t, intType, func(int) any { return 1 })
	r, err := Suggest(tableOf("row", counting, "y", same), SuggestOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"row"}, r.Columns())
	_, err = Suggest(tableOf("id", counting, "y", same), SuggestOptions{})
	assert.EqualError(t, err, `no column can serve as a feature; "id": an id, by its name, and hardly any value repeats; "y": constant`)
	_, err = Suggest(tableOf("x", counting).NewSlice(0, 0), SuggestOptions{})
	assert.ErrorContains(t, err, "no rows")
}

func FuzzColumnNamesSurvivePrinting(f *testing.F) {
	for _, name := range []string{"", " a", "a: b", "# x", "no", "~", "1", "1.50", "007", "a\nb", "<<", "- x", "é\u00a0", `"'\`, "*a", "a\tb", "Unnamed: 0", "---"} {
		f.Add(name)
	}
	values := valuesOf(f, floatType, `0.5, 1.5`)
	f.Fuzz(func(t *testing.T, name string) {
		if name = strings.ToValidUTF8(name, ""); len(name) > 200 {
			return
		}
		r, err := Suggest(tableOf(name, values), SuggestOptions{})
		require.NoError(t, err)
		again, err := ParseRecipe([]byte(r.String()))
		require.NoError(t, err, r.String())
		require.Equal(t, []string{name}, again.Columns())
	})
}
