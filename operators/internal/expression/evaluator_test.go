package expression_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/rows"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/operators/internal/expression"
)

func TestReadsEveryLayout(t *testing.T) {
	i8, text := arrow.PrimitiveTypes.Int8, arrow.BinaryTypes.String
	dictionary := func(values arrow.DataType) arrow.DataType {
		return &arrow.DictionaryType{IndexType: i8, ValueType: values}
	}
	inner := arrow.StructOf(arrow.Field{Name: "b", Type: i8, Nullable: true})
	const numbers, texts, lists = `[9, 2, null, 3]`, `["z", "a", null, "b"]`, `[[9, 9], [1, 2], null, [3, null]]`
	for _, c := range []struct {
		dataType             arrow.DataType
		values, source, want string
	}{
		{i8, numbers, "x * 100", "200 null 300"}, {arrow.PrimitiveTypes.Uint32, numbers, "-x", "-2 null -3"},
		{arrow.FixedWidthTypes.Float16, numbers, "x / 2", "1 null 1.5"}, {dictionary(i8), numbers, "x + 1", "3 null 4"},
		{&arrow.Decimal128Type{Precision: 9, Scale: 2}, `["9", "0.25", null, "3"]`, "x * 2", "0.5 null 6"},
		{arrow.BinaryTypes.LargeString, texts, `x == "a"`, "true null false"}, {arrow.BinaryTypes.StringView, texts, "upper(x)", `"A" null "B"`},
		{dictionary(text), texts, `x in ["b"]`, "false null true"}, {text, `["", "", null, ""]`, `x + x == "" && x != "a"`, "true null true"},
		{arrow.BinaryTypes.Binary, `["", "/w==", null, "YQ=="]`, "string(x)", `null null "a"`},
		{arrow.FixedWidthTypes.Boolean, `[true, false, null, true]`, "!x", "true null false"},
		{arrow.Null, `[null, null, null, null]`, "x == nil ? x + 1 : 0", "null null null"},
		{arrow.FixedWidthTypes.Duration_ms, numbers, "seconds(x)", "0.002 null 0.003"},
		{arrow.FixedWidthTypes.Timestamp_s, numbers, "second(x) + hour(x)", "11 null 12"},
		{&arrow.TimestampType{Unit: arrow.Second}, numbers, "second(x) + hour(x)", "2 null 3"},
		{arrow.FixedWidthTypes.Date64, `["2000-01-01", "2020-02-29", null, "1969-12-31"]`, "x ?? x", `"2020-02-29" null "1969-12-31"`},
		{arrow.LargeListOf(i8), lists, "x[:]", "[1,2] null [3,null]"}, {arrow.FixedSizeListOf(2, i8), lists, "x[:]", "[1,2] null [3,null]"},
		{arrow.ListViewOf(i8), lists, "x[:]", "[1,2] null [3,null]"},
		{arrow.ListOf(dictionary(text)), `[["z"], ["a", null], null, []]`, "x[:]", `["a",null] null []`},
		{arrow.MapOf(text, i8), `[[], [{"key": "a", "value": 1}], null, []]`, "len(x)", "1 null 0"},
		{arrow.StructOf(arrow.Field{Name: "a", Type: inner, Nullable: true}), `[{"a": {"b": 9}}, {"a": {"b": 2}}, null, {"a": null}]`,
			"x.a.b ?? (x == nil ? -1 : -2)", "2 -1 -2"},
	} {
		column, _, err := array.FromJSON(memory.DefaultAllocator, c.dataType, strings.NewReader(c.values))
		require.NoError(t, err, c.dataType)
		rec := array.NewRecord(arrow.NewSchema([]arrow.Field{{Name: "x", Type: c.dataType}}, nil), []arrow.Array{column}, -1)
		program, err := expression.Compile(c.source, rec.Schema(), expression.Options{Zone: time.FixedZone("", 9*3600)})
		require.NoError(t, err, c.dataType)
		assert.Equal(t, c.want, strings.Join(evaluate(t, program, rec.NewSlice(1, 4), 2), " "), c.dataType)
	}
}

func TestSelectAmongSomeRowsIsSelectOnACopyOfThem(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	_, rec := randomRows(t, random, 2500, 0.1)
	counts := tally{}
	program, err := expression.CompileCondition(`float(digits) > 0 || x / i > 1`, rec.Schema(), expression.Options{Counter: counts.counter})
	require.NoError(t, err)
	evaluator := program.NewEvaluator()
	var among []int32
	for row := range int32(rec.NumRows()) {
		if row%3 == 0 && (row < 1000 || row > 2100) {
			among = append(among, row)
		}
	}
	got, gotCounts := evaluator.Select(nil, rec, among), counts.String()
	clear(counts)
	want := evaluator.Select(nil, rows.Take(memory.DefaultAllocator, rec, among), nil)
	for i, row := range want {
		want[i] = among[row]
	}
	assert.Equal(t, want, got)
	assert.Equal(t, counts.String(), gotCounts)
	assert.Len(t, counts, 2)
	assert.Empty(t, evaluator.Select(nil, rec, []int32{}))
}

func TestAWarmEvaluatorAllocatesNothing(t *testing.T) {
	_, rec := randomRows(t, rand.New(rand.NewPCG(4, 4)), 1500, 0.1)
	for _, source := range []string{
		`x * y + i / j > (f ?? 0) && s == "ab"`, `lower(trim(s)) + string(x) contains replace(w, "a", "b")`,
		`hour(date(day), "Asia/Tokyo") < 9 || at - since > "1h"`, `get(split(s, " "), 1) in words`,
		`argmax(map(xs, # * float(digits))) == 0 ? sort(xs)[0] > 0 : median(xs) > 0`, `len(join(words, "-")) > 3`,
	} {
		program, err := expression.CompileCondition(source, rec.Schema(), expression.Options{})
		require.NoError(t, err)
		evaluator := program.NewEvaluator()
		chosen := evaluator.Select(nil, rec, nil)
		assert.Zero(t, testenv.Allocations(func() { chosen = evaluator.Select(chosen[:0], rec, nil) }), source)
	}
}

func TestOnlyAReleasedResultGivesUpItsMemory(t *testing.T) {
	rec := decode(t, "x: float64", `{"x": 1} {"x": 2} {"x": 3}`)
	program, err := expression.Compile("x * 2", rec.Schema(), expression.Options{})
	require.NoError(t, err)
	evaluator := program.NewEvaluator()
	eval := func(row int64) (arrow.Array, *float64) {
		column, err := evaluator.Eval(rec.NewSlice(row, row+1).Columns(), 1, memory.DefaultAllocator)
		require.NoError(t, err)
		return column, &column.(*array.Float64).Float64Values()[0]
	}
	first, firstValue := eval(0)
	slice := array.NewSlice(first, 0, 1)
	first.Release()
	_, secondValue := eval(1)
	assert.Equal(t, []float64{2, 4}, []float64{*firstValue, *secondValue})
	slice.Release()
	_, thirdValue := eval(2)
	assert.Same(t, firstValue, thirdValue)
	assert.Equal(t, []float64{4, 6}, []float64{*secondValue, *thirdValue})
}

// FuzzCompileAndEvaluate holds that any text is refused with one line or gives results that do not depend on the batch.
func FuzzCompileAndEvaluate(f *testing.F) {
	random := rand.New(rand.NewPCG(5, 5))
	_, rec := randomRows(f, random, 11, 0.2)
	for range 20 {
		f.Add(randomExpression(random, map[string]bool{}))
	}
	for _, source := range []string{`$env["x"] ?? nil // é`, `i <> 99999999999999999999`, `truncate(fromUnix(x, "ms"), "day", s)`, `xs?.[1:]`} {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) { checkAnySource(t, source, rec) })
}

func checkAnySource(t *testing.T, source string, rec arrow.Record) (compiled bool) {
	wanted := map[string]bool{}
	for _, field := range expression.Wants(source) {
		wanted[field.Name] = true
	}
	program, err := expression.Compile(source, rec.Schema(), expression.Options{})
	if err != nil {
		require.NotContains(t, err.Error(), "\n")
		return false
	}
	require.Equal(t, evaluate(t, program, rec, 100), evaluate(t, program, rec, 2), source)
	for _, index := range program.Columns() {
		require.True(t, wanted[rec.ColumnName(index)], source)
	}
	return true
}

// Random bytes seldom parse, so this puts values of the wrong type in every place of the grammar.
func TestAnyMixOfTypesIsRefusedOrRuns(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	_, rec := randomRows(t, random, 5, 0.2)
	rules := []string{"(INT ?? INT)", "(INT in INT)", "(INT in INT..INT)", "map(INT, [#, INT])", "map(INT, INT)", "filter(INT, # in INT)",
		"sum(INT)", "max(INT)", "argmax(INT)", "all(INT, #)", "[INT]", "INT[INT]", "(INT)[INT:]", "dateOf(INT, INT)", "fromUnix(INT)",
		`truncate(INT, "day", INT)`, "date(INT, INT)", "clamp(INT, INT, INT)", "round(INT, INT)", "bool(INT)", `extract(INT, "a")`}
	for _, kind := range slices.Sorted(maps.Keys(grammar)) {
		rules = append(rules, grammar[kind][1]...)
	}
	leaves := strings.Fields(`i x f p s at since xs words nil nil [] [nil] [i] [f] [at] 1 -1 0.5 true "a" "1h" "UTC" "2020-01-01" duration("1s") dateOf(at)`)
	var write func(depth int) string
	write = func(depth int) string {
		if depth == 0 {
			return leaves[random.IntN(len(leaves))]
		}
		return placeholder.ReplaceAllStringFunc(rules[random.IntN(len(rules))], func(string) string { return write(random.IntN(depth)) })
	}
	compiled := 0
	for range *mixes {
		source := write(1 + random.IntN(3))
		require.NotPanics(t, func() {
			if checkAnySource(t, source, rec) {
				compiled++
			}
		}, source)
	}
	assert.Greater(t, compiled, *mixes/20)
}

var mixes = flag.Int("mixes", 8000/raceDivisor, "the number of ill-typed expressions to try")

func TestPredicateWorkIsBounded(t *testing.T) {
	row := func(n int) string {
		return fmt.Sprintf(`{"a": [1%s], "s": "%s"}`, strings.Repeat(",1", n-1), strings.Repeat("x", n))
	}
	rec := decode(t, "a: list<int64>, s: string", row(3)+row(3000)+row(2))
	for _, c := range []struct{ source, want, counts string }{
		{`count(a, # in a)`, "3 0 2", "a: 3000 too long"},
		{`sum(a, sum(a[:#index]))`, "3 0 1", "a: 3000 too long"},
		{`count(a, len(s + string(#)) > 0)`, "3 0 2", "s: 3000 too long"},
		{`count(a, # > 1 && # in a)`, "0 0 0", ""},
		{`sum(a, # * a[#index])`, "3 3000 2", ""},
		{`count(a, # == max(a))`, "3 3000 2", ""},
		{`count([0` + strings.Repeat(",1", 2000) + `], s startsWith repeat("x", #))`, "2001 2001 2001", ""},
	} {
		counts := tally{}
		program, err := expression.Compile(c.source, rec.Schema(), expression.Options{Counter: counts.counter})
		require.NoError(t, err)
		assert.Equal(t, c.want, strings.Join(evaluate(t, program, rec, 3), " "), "%.40s", c.source)
		assert.Equal(t, c.counts, counts.String(), "%.40s", c.source)
	}
}
