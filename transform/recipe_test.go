package transform

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
)

const tidyRecipe = `version: 1
date_order: dmy
time_zone: "+05:30"
columns:
  id: drop
  age: [impute: mean, scale]
  "price: ${net}":
    - [log]
    - [bins: 5, one_hot: {max_categories: 4}]
  "null": ordinal
  at: [date: {parts: [], cyclic: [hour], time_zone: Europe/Paris}]
`

func TestEverySpellingOfARecipePrintsAlike(t *testing.T) {
	loose := `
Columns:
  id: [Drop]
  age:
    Impute: Mean
    scale:
  'price: ${net}':
    - [log: {}]
    - - bins: {count: 5.0}
      - One-Hot: 4
  "null": [ordinal]
  at: {date: {time_zone: Europe/Paris, cyclic: hour, parts: []}}
Date-Order: DMY
time_zone: +05:30
`
	for _, text := range []string{tidyRecipe, loose, "\uFEFF" + strings.ReplaceAll(loose, "\n", "\r\n")} {
		r, err := ParseRecipe([]byte(text))
		require.NoError(t, err)
		assert.Equal(t, tidyRecipe, r.String())
		assert.Equal(t, []string{"age", "price: ${net}", "null", "at"}, r.Columns())
		assert.False(t, r.NeedsLabels())
	}
}

var badRecipes = map[string]string{
	"":                           `not a recipe, which has the key "columns"`,
	"colums: {}":                 `line 1: unknown key "colums"; did you mean "columns"?`,
	"age: number":                `line 1: unknown key "age"; a column goes under "columns"`,
	"new: 1\nversion: 2":         `line 2: version is "2", but this release reads recipes of version 1`,
	"date_order: ymd":            `line 1: date_order: "ymd" is not one of dmy, mdy`,
	"time_zone: Mars":            `line 1: unknown time zone "Mars"`,
	"columns: [age]":             "line 1: columns takes a line for each column",
	"columns: {a: drop}":         "the recipe uses no column",
	"columns:\n\ta: log":         "line 2: not valid YAML",
	"columns:\n a: log\n a: log": `line 3: key "a" appears twice`,
}

var badColumns = map[string]string{
	"":                                     "no steps",
	"[]":                                   "an empty list of steps",
	"scael":                                `unknown step "scael"; did you mean "scale"?`,
	"passthrough":                          `unknown step "passthrough"; did you mean "number"?`,
	"pca":                                  `unknown step "pca"; use number, impute`,
	"impute, scale":                        `unknown step "impute, scale"; put a list of steps in [ ]`,
	"scale:robust":                         `unknown step "scale:robust"; put a space after the colon`,
	"[log, drop]":                          "drop stands alone",
	"[log, [scale]]":                       "a mix of steps and chains",
	"[[[log]]]":                            "a step is a name",
	"[one_hot, scale]":                     "scale cannot follow one_hot; for both, write two chains: [[one_hot], [scale]]",
	"[target, frequency]":                  "frequency cannot follow target",
	"[log, date]":                          "date cannot follow log",
	"{log: 10}":                            "log has no settings",
	"{scale: robst}":                       `scale: method: "robst" is not one of standard, robust; did you mean "robust"?`,
	"{bins: {cont: 3}}":                    `bins has no setting "cont"; did you mean "count"?`,
	"{bins: 1}":                            "bins: count: 1 is not between 2 and 65536",
	"{bins: 2.5}":                          `bins: count: "2.5" is not a whole number`,
	"{bins: [2]}":                          "bins: count takes one value",
	"{hash: {signed: maybe}}":              `hash: signed: "maybe" is not true or false`,
	"{clip: [5, 1]}":                       "clip: bounds takes the lower and the upper one",
	"{clip: {min: 2, max: 1}}":             "clip: min is above max",
	"{date: {cyclic: [year]}}":             `date: cyclic: "year" is not one of quarter`,
	"{date: [day, day]}":                   "date: day is listed twice",
	"{date: [], time_zone: Z}":             "date: no parts are listed",
	"[date, time_zone: UTC]":               "time_zone is a setting, and goes inside its step",
	"{date: {time_zone: Mars}}":            `date: unknown time zone "Mars"`,
	"{impute: {strategy: mean, value: 0}}": "impute: give either strategy or value",
	"[" + strings.Repeat("log, ", 8) + "log]": "more than 8 steps",
}

func TestABadRecipeIsRefusedWithItsLine(t *testing.T) {
	for text, want := range badRecipes {
		_, err := ParseRecipe([]byte(text))
		assert.ErrorContains(t, err, want, text)
	}
	for steps, want := range badColumns {
		_, err := ParseRecipe([]byte("columns:\n  good: log\n  bad: " + steps))
		assert.ErrorContains(t, err, `line 3: column "bad": `+want, steps)
	}
	_, err := ParseRecipe([]byte("columns:\n  a:\n    - log\n    - bins:\n        count: x\n  b: lg"))
	assert.EqualError(t, err, `line 5: column "a": bins: count: "x" is not a number`+"\n"+`line 6: column "b": unknown step "lg"; did you mean "log"?`)
}

func TestTheManualHasEveryStepAndItsRecipesAreValid(t *testing.T) {
	manual, err := os.ReadFile(testenv.Root(t, "docs", "features.md"))
	require.NoError(t, err)
	for _, kind := range kinds {
		if kind.Fit != nil && kind.Name != "text" {
			assert.Contains(t, string(manual), "| `"+kind.Name+"`")
			for _, setting := range kind.Settings {
				for _, word := range append([]string{setting.Name}, setting.Choices...) {
					assert.True(t, strings.Contains(string(manual), "`"+word+"`"), "%s: %s", kind.Name, word)
				}
			}
		}
	}
	examples := strings.Split(string(manual), "```yaml")[1:]
	require.NotEmpty(t, examples)
	for _, example := range examples {
		example, _, _ = strings.Cut(example, "```")
		_, err := ParseRecipe([]byte(example))
		assert.NoError(t, err)
	}
}

// FuzzRecipe holds that whatever is read prints as the same recipe, and fits or fails cleanly.
func FuzzRecipe(f *testing.F) {
	f.Add(tidyRecipe)
	f.Add(everyStep)
	for _, text := range []string{"{log: 10}", "[impute: {value: 'a \"b\"'}, hash: 3]", "{text: {stop_words: [a, '~', 'no']}}"} {
		f.Add("columns:\n  code: " + text)
	}
	table, options := randomTable(f, 6, 1, 1)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := ParseRecipe([]byte(text))
		if err != nil {
			return
		}
		again, err := ParseRecipe([]byte(r.String()))
		require.NoError(t, err, r.String())
		require.Equal(t, r.String(), again.String())
		require.Equal(t, r.Columns(), again.Columns())
		if fitted, _, err := Fit(t.Context(), r, table, options); err == nil {
			mustApply(t, reloaded(t, fitted), table)
		}
	})
}
