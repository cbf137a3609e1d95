package ngram_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/transform"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

// multilingual returns our own sentences, and some bytes that are not UTF-8.
func multilingual(t testing.TB) [][]byte {
	data, err := os.ReadFile("testdata/texts.txt")
	require.NoError(t, err)
	texts := bytes.Split(data, []byte("\n"))
	return append(texts, []byte("caf\xe9 au\x00lait\x1c\x1fok \xe2\x82ab\xf0\x9f\x98 \xed\xa0\x80 \xc0\xaf ΑΣ\xffΑ \xe2\x82"))
}

// tableOf makes the column x, in which nil is null.
func tableOf[T string | []byte](texts ...T) arrow.Record {
	b := array.NewStringBuilder(memory.DefaultAllocator)
	for _, text := range texts {
		if raw, ok := any(text).([]byte); ok && raw == nil {
			b.AppendNull()
		} else {
			b.Append(string(text))
		}
	}
	return array.NewRecord(arrow.NewSchema([]arrow.Field{{Name: "x", Type: b.Type(), Nullable: true}}, nil), []arrow.Array{b.NewArray()}, -1)
}

func fit(t testing.TB, settings string, table arrow.Record) (*transform.Transform, error) {
	recipe, err := transform.ParseRecipe([]byte("columns:\n  x:\n    text: " + settings))
	if err != nil {
		return nil, err
	}
	fitted, _, err := transform.Fit(t.Context(), recipe, table, transform.FitOptions{})
	return fitted, err
}

func mustFit(t testing.TB, settings string, table arrow.Record) *transform.Transform {
	fitted, err := fit(t, settings, table)
	require.NoError(t, err)
	return fitted
}

func newApplier(t require.TestingT, fitted *transform.Transform, table arrow.Record) *transform.Applier {
	binding, err := fitted.Bind(table.Schema(), nil)
	require.NoError(t, err)
	return binding.NewApplier()
}

// rowsOf writes each row as its terms and their values.
func rowsOf(t require.TestingT, fitted *transform.Transform, applier *transform.Applier, table arrow.Record, format string) (rows []string) {
	matrix, err := applier.Apply(table)
	require.NoError(t, err)
	for row := range matrix.Rows {
		var entries []string
		for b, at := matrix.Blocks[0], matrix.Blocks[0].Starts[row]; at < b.Starts[row+1]; at++ {
			entries = append(entries, fmt.Sprintf("%s="+format, fitted.Feature(int(b.Indexes[at])).Name[2:], b.Values[at]))
		}
		rows = append(rows, strings.Join(entries, ","))
	}
	return rows
}

func TestRows(t *testing.T) {
	for _, c := range [][3]string{
		{`count`, "A late, LATE box_1|it's", "box_1=1,late=2|it=1"},
		{`binary`, "aa aa bb", "aa=1,bb=1"},
		{`{norm: none}`, "aa bb bb|aa", "aa=1,bb=2.81|aa=1"}, // 2 × (ln(3/2) + 1)
		{`tfidf`, "aa bb bb|aa", "aa=0.335,bb=0.942|aa=1"},
		{`{weight: count, ngram_range: [2, 2], stop_words: [THE, für], strip_accents: unicode}`, "Öl für the café", "ol cafe=1"},
		{`count`, "ΟΔΟΣ İyi caf\xe9s", "caf=1,yi=1,οδος=1"},
		{`{weight: count, analyzer: char, ngram_range: [2, 2]}`, "a \n箱\tb", "\tb=1, 箱=1,a =1,箱\t=1"},
		{`{weight: count, analyzer: char_wb, ngram_range: [4, 5]}`, "a bcd", " a =1, bcd=1, bcd =1,bcd =1"},
		{`{weight: count, max_features: 2}`, "dd cc cc bb|aa dd", "cc=2,dd=1|dd=1"},
		{`{weight: count, max_features: 2}`, "dd cc bb bb bb", "bb=3,cc=1"},
		{`{weight: binary, max_features: 1}`, "aa aa aa bb|bb", "bb=1|bb=1"},
		{`{weight: count, min_df: 0.5, max_df: 3}`, "aa bb cc|aa bb|aa|aa", "bb=1|bb=1||"},
		{`{weight: count, buckets: 16, alternate_sign: true}`, "foo foo test", "0=-2,13=-1"},
	} {
		table := tableOf(strings.Split(c[1], "|")...)
		fitted := mustFit(t, c[0], table)
		assert.Equal(t, c[2], strings.Join(rowsOf(t, fitted, newApplier(t, fitted, table), table, "%.3g"), "|"), c[0])
	}
}

func TestBadCellsGiveEmptyRowsAndAreCounted(t *testing.T) {
	fitted := mustFit(t, `count`, tableOf("aa bb"))
	table := tableOf(nil, []byte{}, []byte(" \u3000"), []byte("cc dd"), []byte("?"), []byte("cc aa"))
	applier := newApplier(t, fitted, table)
	assert.Equal(t, []string{"", "", "", "", "", "aa=1"}, rowsOf(t, fitted, applier, table, "%v"))
	assert.Equal(t, []transform.Counts{{Null: 1, Empty: 2, Unseen: 1}}, applier.Counts())
}

func TestBadSettings(t *testing.T) {
	for settings, want := range map[string]string{
		`{ngram_range: 2}`:                                       "such as [1, 2]",
		`{ngram_range: [3, 2]}`:                                  "not [3, 2]",
		`{stop_words: english}`:                                  "no built-in list",
		`{analyzer: char, stop_words: [a]}`:                      "stop_words needs analyzer: word",
		`{buckets: 8, min_df: 2}`:                                "no vocabulary",
		`{buckets: 8, smooth_idf: false}`:                        "buckets needs smooth_idf",
		`{alternate_sign: true}`:                                 "alternate_sign needs buckets",
		`{buckets: 8, alternate_sign: true, sublinear_tf: true}`: "negative counts",
		`{weight: binary, sublinear_tf: true}`:                   "no effect",
		`{min_df: 2, max_df: 0.5}`:                               "of 2 texts, min_df asks for 2 and max_df allows only 1",
		`{min_df: 3}`:                                            "no features",
	} {
		_, err := fit(t, settings, tableOf("aa", "aa"))
		assert.ErrorContains(t, err, want, settings)
	}
}

func TestOnlyARowsOwnTextMatters(t *testing.T) {
	texts := multilingual(t)
	var fits, reloads []*transform.Transform
	for _, c := range comparisons[onSpam:] {
		fitted := mustFit(t, c[0], tableOf(texts...))
		stored, err := fitted.MarshalBinary()
		require.NoError(t, err)
		loaded, err := transform.Unmarshal(stored)
		require.NoError(t, err)
		fits, reloads = append(fits, fitted), append(reloads, loaded)
	}
	rapid.Check(t, func(t *rapid.T) {
		i := rapid.IntRange(0, len(fits)-1).Draw(t, "settings")
		rows := rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(texts), rapid.SliceOf(rapid.Byte()), rapid.Just([]byte(nil))), 1, 8).Draw(t, "rows")
		var want []string
		for _, row := range rows {
			want = append(want, rowsOf(t, fits[i], newApplier(t, fits[i], tableOf(row)), tableOf(row), "%v")...)
		}
		table, cut := tableOf(rows...), rapid.Int64Range(0, int64(len(rows))).Draw(t, "cut")
		applier := newApplier(t, reloads[i], table)
		later := rowsOf(t, reloads[i], applier, table.NewSlice(cut, table.NumRows()), "%v")
		require.Equal(t, want, append(rowsOf(t, reloads[i], applier, table.NewSlice(0, cut), "%v"), later...))
	})
}

func TestBuffersAreReused(t *testing.T) {
	table := tableOf(multilingual(t)...)
	for _, c := range comparisons {
		applier := newApplier(t, mustFit(t, c[0], table), table)
		assert.Zero(t, testenv.Allocations(func() { _, _ = applier.Apply(table) }), c[0])
	}
}

func TestVersion1StillLoads(t *testing.T) {
	table := tableOf("The late, late BÖX is a box", "late box", "parcel")
	for file, settings := range map[string]string{
		"vocabulary": `{ngram_range: [1, 2], stop_words: [the], strip_accents: unicode, sublinear_tf: true, smooth_idf: false, norm: l1}`,
		"hashed":     `{analyzer: char_wb, ngram_range: [2, 3], lowercase: false, buckets: 16, alternate_sign: true}`,
	} {
		fitted := mustFit(t, settings, table)
		stored, err := os.ReadFile("testdata/version1-" + file + ".transform")
		require.NoError(t, err)
		loaded, err := transform.Unmarshal(stored)
		require.NoError(t, err)
		assert.Equal(t, rowsOf(t, fitted, newApplier(t, fitted, table), table, "%v"), rowsOf(t, loaded, newApplier(t, loaded, table), table, "%v"))
	}
}

// Whatever the bytes, terms are UTF-8 and a row has length 1. The quick path for ASCII is held to the general one.
func FuzzText(f *testing.F) {
	for i, text := range multilingual(f) {
		f.Add(string(text), uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		analyzer := []string{"word", "char", "char_wb"}[choice%3]
		accents := []string{"none", "unicode", "ascii"}[choice/3%3]
		table := tableOf(text, text+"\u00a0", "some words")
		fitted := mustFit(t, fmt.Sprintf("{analyzer: %s, strip_accents: %s, lowercase: %t, ngram_range: [1, 3]}", analyzer, accents, choice%2 == 0), table)
		for i := range fitted.Width() {
			require.True(t, utf8.ValidString(fitted.Feature(i).Name))
		}
		applier := newApplier(t, fitted, table)
		matrix, err := applier.Apply(table)
		require.NoError(t, err)
		require.Zero(t, applier.Counts()[0].Unseen)
		row, squares := matrix.AppendRow(nil, 0), 0.0
		for _, x := range row {
			squares += float64(x * x)
		}
		require.True(t, squares == 0 || math.Abs(squares-1) < 1e-5, squares)
		require.True(t, analyzer == "char" || slices.Equal(row, matrix.AppendRow(nil, 1)))
	})
}

func BenchmarkSpam(b *testing.B) {
	table := tableOf(readSpam(b)...)
	for _, settings := range []string{`tfidf`, `{ngram_range: [1, 2]}`, `{analyzer: char_wb, ngram_range: [2, 4]}`, `{weight: count, buckets: 1048576}`} {
		b.Run(settings, func(b *testing.B) {
			applier := newApplier(b, mustFit(b, settings, table), table)
			for b.Loop() {
				_, _ = applier.Apply(table)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(table.NumRows()), "ns/text")
		})
	}
}
