package ngram_test

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/transform/internal/ngram"
)

type corpus struct{ Train, Test [][]byte }

type comparison struct{ Corpus, Settings, Python string }

// The first of these also run on sms_spam.
const onSpam = 6

var comparisons = [][2]string{
	{`{}`, `TfidfVectorizer()`},
	{`{ngram_range: [1, 2], min_df: 2, max_df: 0.1, sublinear_tf: true}`, `TfidfVectorizer(ngram_range=(1, 2), min_df=2, max_df=0.1, sublinear_tf=True)`},
	{`{weight: count, stop_words: [the, to, late], strip_accents: unicode}`, `CountVectorizer(stop_words=["the", "to", "late"], strip_accents="unicode")`},
	{`{analyzer: char_wb, ngram_range: [3, 3], min_df: 0.05}`, `TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), min_df=0.05)`},
	{`{weight: count, buckets: 1048576, alternate_sign: true, norm: l2}`, `HashingVectorizer()`},
	{`{weight: binary, max_df: 20, lowercase: false}`, `CountVectorizer(binary=True, max_df=20, lowercase=False)`},

	{`{weight: count, min_word_length: 1, ngram_range: [2, 3], stop_words: [b, box]}`,
		`CountVectorizer(token_pattern=r"\b\w+\b", ngram_range=(2, 3), stop_words=["b", "box"])`},
	{`{weight: count, min_word_length: 3, strip_accents: ascii}`, `CountVectorizer(token_pattern=r"\w{3,}", strip_accents="ascii")`},
	{`{weight: count, max_features: 1}`, `CountVectorizer(max_features=1)`},
	{`{smooth_idf: false, norm: l1}`, `TfidfVectorizer(smooth_idf=False, norm="l1")`},
	{`{norm: none, analyzer: char, ngram_range: [1, 4]}`, `TfidfVectorizer(norm=None, analyzer="char", ngram_range=(1, 4))`},
	{`{analyzer: char, ngram_range: [2, 2], strip_accents: unicode, lowercase: false}`,
		`TfidfVectorizer(analyzer="char", ngram_range=(2, 2), strip_accents="unicode", lowercase=False)`},
	{`{weight: count, analyzer: char_wb, ngram_range: [1, 5]}`, `CountVectorizer(analyzer="char_wb", ngram_range=(1, 5))`},
	{`{weight: count, analyzer: char_wb, ngram_range: [5, 7]}`, `CountVectorizer(analyzer="char_wb", ngram_range=(5, 7))`},
	{`{weight: count, norm: l2, sublinear_tf: true}`, `TfidfVectorizer(use_idf=False, sublinear_tf=True)`},
	{`{weight: count, buckets: 7, alternate_sign: true, norm: l1}`, `HashingVectorizer(n_features=7, norm="l1")`},
	{`{weight: binary, buckets: 7, alternate_sign: true}`, `HashingVectorizer(n_features=7, binary=True, norm=None)`},
	{`{buckets: 1000, analyzer: char, ngram_range: [1, 3]}`,
		`make_pipeline(HashingVectorizer(n_features=1000, analyzer="char", ngram_range=(1, 3), alternate_sign=False, norm=None), TfidfTransformer())`},
}

func readSpam(t testing.TB) (texts [][]byte) {
	file, err := os.Open(testenv.Shared(t, "data", "sms_spam.csv.gz"))
	require.NoError(t, err)
	defer file.Close()
	plain, err := gzip.NewReader(file)
	require.NoError(t, err)
	rows, err := csv.NewReader(plain).ReadAll()
	require.NoError(t, err)
	for _, row := range rows[1:] {
		texts = append(texts, []byte(row[0]))
	}
	return texts
}

// assigned returns Unicode's characters, but for two whose category differs between its versions, and most ideographs.
func assigned() string {
	var all strings.Builder
	for r := range rune(0xf0000) {
		if unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Z, unicode.Cc, unicode.Cf) &&
			r != 0x295 && r != 0x1171e && (r%64 == 0 || !unicode.Is(unicode.Unified_Ideograph, r)) {
			all.WriteRune(r)
		}
	}
	return all.String()
}

// One test, because Python takes longer to start than to answer.
func TestAgreesWithScikitLearn(t *testing.T) {
	python, spam, own := testenv.Python(t, "sklearn"), readSpam(t), multilingual(t)
	corpora := map[string]corpus{
		"sms_spam":     {spam[:4000], spam[4000:]},
		"multilingual": {own, append(slices.Clone(own), []byte("Late words never met, ΣΑΣ"), bytes.Join(own, []byte("\n")))},
	}
	var cases []comparison
	for i, c := range comparisons {
		if cases = append(cases, comparison{"multilingual", c[0], c[1]}); i < onSpam {
			cases = append(cases, comparison{"sms_spam", c[0], c[1]})
		}
	}
	question, err := json.Marshal(map[string]any{"Corpora": corpora, "Cases": cases, "Characters": assigned()})
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), python, "testdata/oracle.py")
	cmd.Stdin, cmd.Stderr, cmd.Env = bytes.NewReader(question), t.Output(), append(os.Environ(), "OMP_NUM_THREADS=1")
	out, err := cmd.Output()
	require.NoError(t, err)
	var answers struct {
		Characters characters
		Cases      []answer
	}
	require.NoError(t, json.Unmarshal(out, &answers))

	t.Run("characters", answers.Characters.check)
	for i, c := range cases {
		t.Run(c.Corpus+" "+c.Settings, func(t *testing.T) { answers.Cases[i].check(t, c.Settings, corpora[c.Corpus]) })
	}
}

type answer struct {
	Terms           []string
	Width           int
	Starts, Indexes []int32
	Values          []float64
}

func (want answer) check(t *testing.T, settings string, texts corpus) {
	fitted := mustFit(t, settings, tableOf(texts.Train...))
	require.Equal(t, want.Width, fitted.Width())
	for i, term := range want.Terms {
		require.Equal(t, "x:"+term, fitted.Feature(i).Name)
	}
	test := tableOf(texts.Test...)
	matrix, err := newApplier(t, fitted, test).Apply(test)
	require.NoError(t, err)
	got := matrix.Blocks[0]
	require.Equal(t, want.Starts, got.Starts)
	require.Equal(t, want.Indexes, got.Indexes)
	require.NotEmpty(t, want.Values)
	for i, value := range want.Values {
		if !(math.Abs(float64(got.Values[i])/value-1) <= 0x1p-24*1.001) { // only the rounding to float32
			t.Fatalf("entry %d is %v, not %v", i, got.Values[i], value)
		}
	}
}

type characters struct{ Known, Word, Space, Lower, Unicode, ASCII string }

func (want characters) check(t *testing.T) {
	same := func(what, want, got string) {
		at := 0
		for at < min(len(want), len(got)) && want[at] == got[at] {
			at++
		}
		around := func(s string) string { return s[max(at-20, 0):min(at+20, len(s))] }
		require.Equal(t, around(want), around(got), "%s, at byte %d", what, at)
	}
	var word, space, sigmas strings.Builder
	for _, r := range want.Known {
		if ngram.IsWord(r) {
			word.WriteRune(r)
		}
		if ngram.IsSpace(r) {
			space.WriteRune(r)
		}
		sigmas.WriteString(strings.ReplaceAll("_Σ A_Σ AΣ_ AΣ_A ", "_", string(r)))
	}
	require.Greater(t, len(want.Known), 150_000)
	same(`\w`, want.Word, word.String())
	same(`\s`, want.Space, space.String())
	same("lower", want.Lower, ngram.Clean(ngram.Options{Lowercase: true, StripAccents: ngram.KeepAccents}, sigmas.String()))
	same("unicode", want.Unicode, ngram.Clean(ngram.Options{StripAccents: ngram.StripUnicode}, want.Known))
	same("ascii", want.ASCII, ngram.Clean(ngram.Options{StripAccents: ngram.StripASCII}, want.Known))
}
