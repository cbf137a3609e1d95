package transform

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
)

func pinnedTable(t testing.TB) arrow.Record {
	return tableOf("amount", valuesOf(t, floatType, `12.5, null, -300`), "code", valuesOf(t, intType, `0, 99, null`),
		"flag", valuesOf(t, boolType, `true, null, false`), "colour", valuesOf(t, stringType, `"é1", "", "pink"`),
		"at", valuesOf(t, stringType, `"2024-07-01T22:30:00Z", "soon", "2001-02-03 04:05"`),
		"day", valuesOf(t, stringType, `"2024-02-29", null, "1999-12-31"`), "note", valuesOf(t, stringType, `"w1 w2 w1", "", "zzz"`))
}

// The pinned files are never written again: every later release must read them, and give the same features.
func TestEveryStoredVersionStillOpens(t *testing.T) {
	describe := func(fitted *Transform) string {
		matrix, _ := mustApply(t, fitted, pinnedTable(t))
		return featureNames(fitted) + "\n" + strings.ReplaceAll(showRows(matrix), " | ", "\n") + "\n"
	}
	if name := fmt.Sprintf("testdata/v%d", storedVersion); testenv.FixtureIsWanted(name + ".transform") {
		table, options := randomTable(t, 40, 2, 2)
		fitted, _ := mustFit(t, everyStep, table, options)
		stored, err := fitted.MarshalBinary()
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(name+".transform", stored, 0o666))
		require.NoError(t, os.WriteFile(name+".features", []byte(describe(fitted)), 0o666))
	}
	for version := 1; version <= storedVersion; version++ {
		stored, err := os.ReadFile(fmt.Sprintf("testdata/v%d.transform", version))
		require.NoError(t, err)
		want, err := os.ReadFile(fmt.Sprintf("testdata/v%d.features", version))
		require.NoError(t, err)
		fitted, err := Unmarshal(stored)
		require.NoError(t, err)
		assert.Equal(t, strings.Fields(string(want)), strings.Fields(describe(fitted)))
	}
}

func TestARecipeOfVersion1MakesTheSameFeatures(t *testing.T) {
	recipe := testenv.Fixture(t, "testdata/v1.recipe.yaml", func() ([]byte, error) {
		r, err := ParseRecipe([]byte(everyStep))
		require.NoError(t, err)
		return []byte(r.String()), nil
	})
	require.Contains(t, string(recipe), "version: 1\n")
	table, options := randomTable(t, 40, 2, 2)
	describe := func(recipe string) []string {
		fitted, _ := mustFit(t, recipe, table, options)
		matrix, _ := mustApply(t, fitted, pinnedTable(t))
		return []string{featureNames(fitted), showRows(matrix)}
	}
	assert.Equal(t, describe(everyStep), describe(string(recipe)))
}

func TestBytesThatAreNotTextSurviveStoring(t *testing.T) {
	table := tableOf("x", valuesOf(t, arrow.BinaryTypes.Binary, `"/w==", "/g==", "AA=="`)) // 0xff, 0xfe and 0
	fitted, _ := mustFit(t, "columns: {x: ordinal}", table, FitOptions{})
	matrix, _ := mustApply(t, reloaded(t, fitted), table)
	assert.Equal(t, "2 | 1 | 0", showRows(matrix))
}

func TestADamagedOrNewerTransformIsRefused(t *testing.T) {
	fitted, _ := mustFit(t, "columns: {amount: scale}", pinnedTable(t), FitOptions{})
	stored, err := fitted.MarshalBinary()
	require.NoError(t, err)
	for at := range stored {
		_, err := Unmarshal(stored[:at])
		assert.Error(t, err, "cut at %d", at)
		changed := bytes.Clone(stored)
		changed[at] ^= 1
		_, err = Unmarshal(changed)
		assert.Error(t, err, "changed at %d", at)
	}
	_, err = Unmarshal(stored[:len(stored)-5])
	assert.ErrorContains(t, err, "damaged")
	_, err = Unmarshal(bytes.Replace(stored, []byte("transform 1"), []byte("transform 2"), 1))
	assert.EqualError(t, err, "the transform is in format 2, and this release reads up to 1; upgrade Windrow")
}

func TestAMalformedTransformIsRefusedWithItsPlace(t *testing.T) {
	const number = `{"kind": "number", "step": {}}`
	for chain, want := range map[string]string{
		`"input": 1`:                                                                        "chain 1 reads input 2 of 1",
		`"kind": "magic", "step": {}`:                                                       `chain 1, on "x": unknown step "magic"`,
		`"kind": "log", "step": {"e": 2}`:                                                   `log: json: unknown field "e"`,
		`"kind": "scale", "step": {}`:                                                       "the spread is not above 0",
		`"kind": "hash", "step": {}`:                                                        "0 buckets",
		`"kind": "hash", "step": {"buckets": 16777217}`:                                     "more than 16777216 features",
		`"kind": "bins", "step": {"edges": [2, 1]}`:                                         "out of order",
		`"kind": "ordinal", "step": {"names": ["a"], "rare": ["a"]}`:                        `"a" is listed twice`,
		`"kind": "target", "step": {"names": ["a"], "encodings": [[1]]}`:                    "does not have 3 numbers",
		`"kind": "date", "step": {"cyclic": ["year"]}`:                                      `unknown part "year"`,
		`"kind": "date", "step": {"parts": ["year"], "time_zone": "Local"}`:                 "unknown time zone",
		`"kind": "log", "step": {}, "next": [` + number + `,` + number + `]`:                "2 steps follow its 1 outputs",
		`"kind": "log", "step": {}, "next": [{"kind": "date", "step": {"parts": ["day"]}}]`: "date cannot follow another step",
	} {
		_, err := Unmarshal(seal([]byte(`{"inputs": ["x"], "types": ["string"], "chains": [{` + chain + `}]}`)))
		assert.ErrorContains(t, err, want, chain)
	}
}

// FuzzStored gives its input a right checksum. Whatever loads must then run on any column, and store again.
func FuzzStored(f *testing.F) {
	table, options := randomTable(f, 12, 2, 2)
	for line := range strings.Lines(everyStep) {
		if strings.HasPrefix(line, "  ") {
			fitted, _ := mustFit(f, "columns:\n"+line, table, options)
			stored, err := fitted.MarshalBinary()
			require.NoError(f, err)
			f.Add(stored[bytes.IndexByte(stored, '\n'):])
		}
	}
	table = pinnedTable(f)
	f.Fuzz(func(t *testing.T, body []byte) {
		fitted, err := Unmarshal(seal(body))
		if err != nil {
			return
		}
		require.Equal(t, fitted.Groups(), reloaded(t, fitted).Groups())
		for _, group := range fitted.Groups() {
			if group.Width > 0 {
				fitted.Feature(group.First + group.Width - 1)
			}
		}
		for column := range table.Columns() {
			columns := make([]int, len(fitted.Inputs()))
			for i := range columns {
				columns[i] = column
			}
			if binding, err := fitted.Bind(table.Schema(), columns); err == nil {
				matrix, err := binding.NewApplier().Apply(table)
				require.NoError(t, err)
				width := 0
				for _, block := range matrix.Blocks {
					width += block.Width
				}
				require.Equal(t, fitted.Width(), width)
			}
		}
	})
}
