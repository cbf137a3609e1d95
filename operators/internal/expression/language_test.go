package expression_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/operators/internal/expression"
)

// example is a line of testdata/language.txtar, whose comment gives the format.
type example struct {
	source, want string
	rows         arrow.Record
	options      expression.Options
}

func readExamples(t testing.TB) (examples []example) {
	archive, err := txtar.ParseFile("testdata/language.txtar")
	require.NoError(t, err)
	for _, section := range archive.Files {
		head, cases, _ := strings.Cut(string(section.Data), "\n\n")
		columns, lines, _ := strings.Cut(head, "\n")
		e := example{rows: decode(t, columns, lines)}
		if _, zone, ok := strings.Cut(section.Name, "dmy in "); ok {
			e.options.DateOrder = scalar.DayFirst
			e.options.Zone, err = scalar.LoadZone(zone)
			require.NoError(t, err)
		}
		for line := range strings.Lines(cases) {
			if line = strings.TrimSpace(line); line != "" {
				e.source, e.want, _ = strings.Cut(line, " => ")
				examples = append(examples, e)
			}
		}
	}
	return examples
}

func TestLanguage(t *testing.T) {
	for _, e := range readExamples(t) {
		for _, batchRows := range []int{100, 1} {
			counts := tally{}
			e.options.Counter = counts.counter
			var got string
			if program, err := expression.Compile(e.source, e.rows.Schema(), e.options); err != nil {
				got = "error " + err.Error()
			} else {
				got = arrowio.TypeName(program.Field("")) + " " + strings.Join(evaluate(t, program, e.rows, batchRows), " ")
			}
			if len(counts) > 0 {
				got += " ! " + counts.String()
			}
			if got != e.want {
				t.Errorf("in batches of %d:\n%s => %s\nwanted %s", batchRows, e.source, got, e.want)
				break
			}
		}
	}
}

func TestLimits(t *testing.T) {
	rec := decode(t, "x: int64, s: string", `{"x": 1, "s": "ab"}`)
	doubling := func(first string, times int) string {
		return "let a = " + first + ";" + strings.Repeat("let a = a + a;", times) + "len(a)"
	}
	for source, want := range map[string]string{
		strings.Repeat(" ", 64<<10) + "x":                               "over the limit of 65536",
		strings.Repeat("-", 501) + "x":                                  "nests over 500 deep",
		strings.Repeat("x+", 501) + "x":                                 "nests over 500 deep",
		strings.Repeat("(", 20_000) + "x" + strings.Repeat(")", 20_000): "nesting depth",
		"x in [" + strings.Repeat("1,", 10_000) + "]":                   "over 10,000 terms",
		doubling(`"ab"`, 60):                                            "over 1 MiB of text",
		"x // 2\n + 1":                                                  "would start a comment",
		" \n":                                                           "the expression is empty",
	} {
		_, err := expression.Compile(source, rec.Schema(), expression.Options{})
		assert.ErrorContains(t, err, want)
		assert.LessOrEqual(t, len(expression.Wants(source)), 1)
	}

	// The parser repeats the middle of a chain, so a walk that did too would take 2^60 steps here.
	nestedChains := strings.Repeat("(0 < ", 60) + "x" + strings.Repeat(" < 2 ? 1 : 0)", 60)
	for source, want := range map[string]string{
		nestedChains: "1", strings.Repeat("x+", 400) + "x": "401", "x in [" + strings.Repeat("7,", 9_000) + "1]": "true",
		"x // the count\n + 1": "2", doubling("s", 10): "2048", "count([" + strings.Repeat("7,", 9_000) + "1], # > x)": "9000",
	} {
		program, err := expression.Compile(source, rec.Schema(), expression.Options{})
		require.NoError(t, err)
		assert.Equal(t, []string{want}, evaluate(t, program, rec, 1))
		assert.Len(t, expression.Wants(source), 1)
	}
}

func TestWants(t *testing.T) {
	for source, want := range map[string]string{
		`amount * 2 > limit && id % 10 == 3`:                     "amount:float64 limit:null id:float64",
		`zip startsWith "0" || code in ["7", "A1"] || n == 7`:    "zip:utf8 code:utf8 n:float64",
		`at > "2024-01-31" && at - seen < "1h" && year == "1"`:   "at:null seen:null year:utf8",
		`let x = user.age; x + log($env["a b"]) + len(lower(s))`: "user.age:null a b:float64 s:utf8",
		`any(tags, # == kind) ? at.Hour() : p[i]`:                "tags:null kind:null at:null p:null i:null",
		`a +`: "",
	} {
		var got []string
		for _, field := range expression.Wants(source) {
			got = append(got, field.Name+":"+field.Type.String())
		}
		assert.Equal(t, want, strings.Join(got, " "), source)
	}
}
