package expression_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/operators/internal/expression"
)

// grammar says how to write a value of each type, whose name in capitals stands for any such value. The first list has
// no parts. It holds what Windrow shares with the library, and docs/expressions.md lists the differences that it avoids.
var grammar = map[string][2][]string{
	"INT": {{"i", "j", "small", "0", "1", "2", "-3", "7"}, {
		"(INT + INT)", "(INT - INT)", "(INT * INT)", "(INT % INT)", "(-(INT))", "abs(INT)", "min(INT, INT)", "max(INT, INT, INT)",
		"int(FLOAT)", "int(string(INT))", "len(TEXT)", "len(FLOATS)", "len(TEXTS)", "(BOOL ? INT : INT)", "sum([INT, INT])",
		`indexOf(ascii, "b")`, `lastIndexOf(ascii, "b")`, "count(FLOATS, # > x)", "bitand(INT, INT)", "bitor(INT, INT)",
		"bitxor(INT, INT)", "bitnot(INT)", "TIME.Year()", "int(TIME.Month())", "TIME.Day()", "TIME.Hour()", "TIME.Minute()",
		"TIME.Second()", "int(TIME.Weekday())", "TIME.YearDay()", "int(TIME.Unix() % 1000)", "int(TIME.UnixMilli() % 1000)",
		"int(DURATION.Milliseconds())", "int(findIndex(FLOATS, # > y) ?? -1)", "int(findLastIndex(FLOATS, # > y) ?? -1)",
	}},
	"FLOAT": {{"x", "y", "0.1", "2.5", "-1.0", "1e3"}, {
		"(FLOAT + NUMBER)", "(NUMBER - FLOAT)", "(FLOAT * NUMBER)", "(NUMBER / NUMBER)", "(NUMBER ** 2)", "(2 ^ INT)", "(-(FLOAT))",
		"abs(FLOAT)", "floor(NUMBER)", "ceil(NUMBER)", "round(NUMBER)", "log2(NUMBER)", "float(INT)", "float(digits)", "(f + 0.0)",
		"min(FLOAT, FLOAT)", "float(max(NUMBER, FLOAT))", "mean(NUMBER, NUMBER)", "median(NUMBER, NUMBER, NUMBER)",
		"(BOOL ? FLOAT : FLOAT)", "(if BOOL { FLOAT } else { FLOAT })", "(x ?? FLOAT)", "FLOATS[INT]", "float(sum(FLOATS))",
		"float(sum(FLOATS, # * x))", "float(max(xs))", "float(min(xs))", "mean(xs)", "median(xs)", "first(xs)", "last(xs)",
		"float(find(FLOATS, # > y) ?? 0.5)", "float(findLast(FLOATS, # > y) ?? 0.5)", "float(get(FLOATS, INT) ?? 0.5)",
		"DURATION.Hours()", "DURATION.Minutes()", "DURATION.Seconds()", "(let VARIABLE = FLOAT; VARIABLE * VARIABLE + FLOAT)",
	}},
	"NUMBER": {{"i", "x", "3"}, {"INT", "FLOAT"}},
	"BOOL": {{"p", "q", "true", "false"}, {
		"(NUMBER < NUMBER)", "(NUMBER <= NUMBER)", "(NUMBER > NUMBER)", "(NUMBER >= NUMBER)", "(NUMBER == NUMBER)", "(INT != INT)",
		"(NUMBER < NUMBER <= NUMBER)", "(TEXT < TEXT)", "(TEXT >= TEXT)", "(TEXT == TEXT)", "(TEXT != TEXT)", "(BOOL == BOOL)",
		"(BOOL && BOOL)", "(BOOL || BOOL)", "(BOOL and BOOL or BOOL)", "(!BOOL)", "(BOOL ? BOOL : BOOL)", "(TEXT == nil)",
		"(INT in [0, 2, 7])", "(INT not in [1, 2, 3, 4, 5, 6, 7, 8, 9])", "(INT in -2..3)", "(x in 0..3)", "(INT in [INT, INT])",
		`(TEXT in ["ab", "", "a longer text"])`, "(TEXT in TEXTS)", "(FLOAT in FLOATS)", "(TEXT contains TEXT)",
		"(TEXT startsWith TEXT)", "(TEXT not endsWith TEXT)", "hasPrefix(TEXT, TEXT)", "hasSuffix(TEXT, TEXT)", `(TEXT matches "^a.?b")`,
		"(TIME < TIME)", "(TIME >= TIME)", "(TIME == TIME)", "TIME.Before(TIME)", "TIME.After(TIME)", "TIME.Equal(TIME)",
		"(DURATION > DURATION)", "any(FLOATS, # > y)", "all(FLOATS, # < 2 || p)", `none(TEXTS, # == s)`, "one(TEXTS, len(#) > i)",
	}},
	"TEXT": {{"s", "s", "w", `"ab"`, `""`, `" "`, `"É"`, `"a longer text"`}, {
		"(TEXT + TEXT)", "upper(TEXT)", "lower(TEXT)", "(TEXT | trim())", "trim(TEXT, TEXT)", "trimPrefix(TEXT, TEXT)",
		"trimSuffix(TEXT, TEXT)", "replace(TEXT, TEXT, TEXT)", "replace(TEXT, TEXT, TEXT, INT)", "repeat(TEXT, small)", "ascii[INT:INT]",
		"ascii[:INT]", "string(INT)", "string(BOOL)", "string(DURATION)", "(BOOL ? TEXT : TEXT)", "TEXTS[INT]", "join(TEXTS)",
		"join(TEXTS, TEXT)", `TIME.Format("2 Jan 06 15:04 MST")`,
	}},
	"TIME": {{"at", "since", `date("2020-02-29")`, "date(day)"}, {
		"(TIME + DURATION)", "(DURATION + TIME)", "(TIME - DURATION)", "TIME.Add(DURATION)", "TIME.AddDate(0, small, j)", "TIME.UTC()",
		`TIME.In(timezone("Australia/Lord_Howe"))`, "TIME.Truncate(DURATION)", "TIME.Round(DURATION)", "(BOOL ? TIME : TIME)",
		`date(day, "2006-01-02", "Asia/Tokyo")`, `date(day, "2006-02-01")`,
	}},
	"DURATION": {{`duration("1h")`, `duration("-90s")`, `duration("36h15m")`}, {
		"(TIME - TIME)", "TIME.Sub(TIME)", "(DURATION + DURATION)", "(DURATION - DURATION)", "(DURATION * small)",
		`DURATION.Truncate(duration("1m"))`,
	}},
	"FLOATS": {{"xs", "[1.5, -2.0]"}, {
		"[FLOAT, FLOAT]", "FLOATS[INT:]", "FLOATS[INT:INT]", "map(FLOATS, # * y + #index)", "filter(FLOATS, # > x)", "sort(FLOATS)",
		`sort(FLOATS, "desc")`, "reverse(FLOATS)", "take(FLOATS, small)", "(BOOL ? FLOATS : FLOATS)",
	}},
	"TEXTS": {{"words"}, {
		"[TEXT, TEXT]", "split(TEXT, TEXT)", "split(TEXT, TEXT, INT)", "splitAfter(TEXT, TEXT)", "splitAfter(TEXT, TEXT, INT)",
		"map(TEXTS, upper(#) + s)", "sort(TEXTS)", "(BOOL ? TEXTS : TEXTS)",
	}},
}

var placeholder = regexp.MustCompile(`\b(INT|FLOATS?|NUMBER|BOOL|TEXTS?|TIME|DURATION)\b`)

// randomExpression also adds the rules that it used to a set.
func randomExpression(random *rand.Rand, used map[string]bool) string {
	var write func(kind string, depth int) string
	write = func(kind string, depth int) string {
		rules := grammar[kind][min(depth, 1)]
		rule := rules[random.IntN(len(rules))]
		used[rule] = true
		rule = strings.ReplaceAll(rule, "VARIABLE", fmt.Sprint("v", random.Uint32()))
		return placeholder.ReplaceAllStringFunc(rule, func(part string) string { return write(part, random.IntN(depth)) })
	}
	kinds := []string{"INT", "INT", "FLOAT", "FLOAT", "BOOL", "BOOL", "TEXT", "TIME", "FLOATS", "TEXTS"}
	return write(kinds[random.IntN(len(kinds))], 1+random.IntN(5))
}

const randomColumns = "i: int64, j: int32, small: uint8, x: float64, y: float64, f: float32, p: bool, q: bool, s: string, w: string, " +
	"ascii: string, digits: string, day: string, at: timestamp, since: timestamp[ns], xs: list<float64>, words: list<string>"

// randomRows returns the same rows for the library and for us. Only ours lack any values.
func randomRows(t testing.TB, random *rand.Rand, count int, shareOfNulls float64) ([]map[string]any, arrow.Record) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	text := func() string {
		return pick("", "a", "ab", "ab", " a b ", "Straße", "ÉCOLE é", "日本 a", "İı", "a longer text", "a longer test")
	}
	number := func() float64 {
		return []float64{float64(random.IntN(7) - 3), random.NormFloat64() * 5}[random.IntN(2)]
	}
	instant := func() time.Time { return time.UnixMilli(1.5e12 + random.Int64N(2e11)).UTC() }
	var rows []map[string]any
	var lines []byte
	for range count {
		row := map[string]any{
			"i": random.IntN(9) - 4, "j": random.IntN(200) - 100, "small": random.IntN(4), "x": number(), "y": number(), "f": float32(number()),
			"p": random.IntN(2) == 0, "q": random.IntN(2) == 0, "s": text(), "w": text(), "ascii": pick("", "abc", "cab abb"),
			"digits": pick("1", "-2.5", "1e-3", "x"), "day": pick("2020-01-02", "1999-12-31", "soon"), "at": instant(), "since": instant(),
			"xs": []float64{number(), number(), number(), number()}[:1+random.IntN(4)], "words": []string{text(), text(), text()}[:random.IntN(4)],
		}
		ours := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(row)) {
			if random.Float64() >= shareOfNulls {
				ours[name] = row[name]
			}
		}
		line, err := json.Marshal(ours)
		require.NoError(t, err)
		rows, lines = append(rows, row), append(append(lines, line...), '\n')
	}
	return rows, decode(t, randomColumns, string(lines))
}

// plain returns a value of ours or of the library's in one form that can be compared.
func plain(value any) any {
	switch v := value.(type) {
	case time.Time:
		return v.UnixMicro()
	case int:
		return int64(v)
	}
	if list := reflect.ValueOf(value); list.Kind() == reflect.Slice {
		items := []any{}
		for i := range list.Len() {
			items = append(items, plain(list.Index(i).Interface()))
		}
		return items
	}
	return value
}

func valueAt(a arrow.Array, i int) any {
	switch a := a.(type) {
	case *array.Timestamp:
		return a.Value(i).ToTime(a.DataType().(*arrow.TimestampType).Unit)
	case *array.List:
		var items []any
		for item, end := a.ValueOffsets(i); item < end; item++ {
			items = append(items, valueAt(a.ListValues(), int(item)))
		}
		return items
	}
	return reflect.ValueOf(a).MethodByName("Value").Call([]reflect.Value{reflect.ValueOf(i)})[0].Interface()
}

// mayBeLenient matches where the library goes on with an infinity, a NaN or a number that has wrapped round.
var mayBeLenient = regexp.MustCompile(` / |\*\*| \^ |log2`)

func TestAgreesWithTheLibrary(t *testing.T) {
	const expressions = 3000
	rowsEach := 12 / raceDivisor
	random := rand.New(rand.NewPCG(1, 1))
	rows, rec := randomRows(t, random, 20*rowsEach, 0)
	proven, same, failedInBoth, failedHere := map[string]bool{}, 0, 0, 0
	var machine vm.VM
	for n := range expressions {
		used, counts := map[string]bool{}, tally{}
		source := randomExpression(random, used)
		theirs, err := expr.Compile(source, expr.Optimize(false))
		require.NoError(t, err, source)
		ours, err := expression.Compile(source, rec.Schema(), expression.Options{Counter: counts.counter})
		if err != nil {
			require.Regexp(t, "always fails|divides by zero", err.Error(), source)
			continue
		}
		evaluator := ours.NewEvaluator()
		for row := n % 20 * rowsEach; row < (n%20+1)*rowsEach; row++ {
			clear(counts)
			column, err := evaluator.Eval(rec.NewSlice(int64(row), int64(row+1)).Columns(), 1, memory.DefaultAllocator)
			require.NoError(t, err)
			want, err := machine.Run(theirs, rows[row])
			switch {
			case err != nil:
				require.NotEmpty(t, counts, "%s\n%v\nthe library says: %v", source, rows[row], err)
				failedInBoth++
			case len(counts) > 0:
				require.Regexp(t, mayBeLenient, source, "%v\nwe count %s", rows[row], counts)
				failedHere++
			case column.IsNull(0) || !reflect.DeepEqual(plain(want), plain(valueAt(column, 0))):
				require.Failf(t, "results differ", "%s\n%v\nours: %v\nthe library's: %#v", source, rows[row], column, want)
			default:
				maps.Copy(proven, used)
				same++
			}
		}
	}
	t.Logf("%d the same, %d fail in both, %d fail only here", same, failedInBoth, failedHere)
	assert.Greater(t, same, expressions*rowsEach*8/10)
	assert.Less(t, failedHere, same/20)
	assert.Positive(t, failedInBoth)
	for _, rules := range grammar {
		for _, rule := range slices.Concat(rules[:]...) {
			assert.True(t, proven[rule], "%s was never compared", rule)
		}
	}
}

func TestBatchSizeDoesNotMatter(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	_, few := randomRows(t, random, 40, 0.15)
	_, many := randomRows(t, random, 2100, 0.002) // over two blocks
	for n := range 600 / raceDivisor {
		rec, sizes := few, []int{1, 9}
		if n%15 == 0 {
			rec, sizes = many, []int{1025, 37}
		}
		source, counts := randomExpression(random, map[string]bool{}), tally{}
		program, err := expression.Compile(source, rec.Schema(), expression.Options{Counter: counts.counter})
		if err != nil {
			continue
		}
		want, wantCounts := evaluate(t, program, rec, math.MaxInt32), counts.String()
		for _, size := range sizes {
			clear(counts)
			require.Equal(t, want, evaluate(t, program, rec, size), "%s in batches of %d", source, size)
			require.Equal(t, wantCounts, counts.String(), "%s in batches of %d", source, size)
		}
	}
}
