package format_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/internal/testenv"
)

// fixture returns the content of a model in testdata/models.
func fixture(t testing.TB, name string) string {
	t.Helper()
	paths, err := filepath.Glob(testenv.Root(t, "testdata", "models", name, "model.*"))
	require.NoError(t, err)
	require.Len(t, paths, 1)
	data, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	return string(data)
}

// edit applies pairs of old and new text. Each old text must be there.
func edit(t testing.TB, text string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		require.Contains(t, text, pairs[i])
		text = strings.Replace(text, pairs[i], pairs[i+1], 1)
	}
	return text
}

func parse(t testing.TB, text string, options format.Options) *boost.Ensemble {
	t.Helper()
	e, err := format.Parse([]byte(text), options)
	require.NoError(t, err)
	return e
}

// requireRefused also checks that the refusal was cheap.
func requireRefused(t testing.TB, text string, options format.Options, want string) {
	t.Helper()
	var err error
	spent := allocated(func() { _, err = format.Parse([]byte(text), options) })
	require.ErrorContains(t, err, want)
	require.Less(t, spent, uint64(4<<20+20*len(text)))
}

// margins scores values of a model's only feature.
func margins(t testing.TB, e *boost.Ensemble, values ...float64) []float64 {
	t.Helper()
	got := make([]float64, len(values)*e.NumOutputs())
	require.NoError(t, e.Margins(got, boost.Batch{Rows: len(values), Columns: []boost.Column{{Float64: values}}}))
	return got
}

var nan = math.NaN()

func TestLoadGoesByContentAndNamesThePath(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.json")
	_, err := format.Load(path, format.Options{})
	require.ErrorIs(t, err, os.ErrNotExist)

	require.NoError(t, os.WriteFile(path, []byte(fixture(t, "lgb47-huber")), 0o600))
	e, err := format.Load(path, format.Options{})
	require.NoError(t, err)
	require.Equal(t, boost.Info{Library: "lightgbm", Version: "v4", Objective: "huber", Rounds: 3, SavedRounds: 3}, e.Info())

	require.NoError(t, os.WriteFile(path, nil, 0o600))
	_, err = format.Load(path, format.Options{})
	require.EqualError(t, err, path+": the file is empty")

	_, err = format.Load(t.TempDir(), format.Options{})
	require.Error(t, err)
}

func TestOtherSpellingsOfAFileReadAlike(t *testing.T) {
	for _, name := range []string{"lgb47-names", "lgb47-single-leaf", "lgb47-forest-slope", "xgb34-vector-names", "cat12-threshold", "cat12-counters-classes"} {
		text := fixture(t, name)
		spellings := []string{"\ufeff" + text, "\n" + text + "\n\n", strings.TrimSpace(text)}
		var indented bytes.Buffer
		if json.Indent(&indented, []byte(text), "", "\t") == nil {
			spellings = append(spellings, indented.String())
		}
		for _, spelling := range spellings {
			want := parse(t, text, format.Options{})
			require.Equal(t, want, parse(t, spelling, format.Options{}), name)
			for _, end := range []string{"\r\n", "\r", " \n", "  \r\n", " \r"} {
				require.Equal(t, want, parse(t, strings.ReplaceAll(spelling, "\n", end), format.Options{}), "%s with %q", name, end)
			}
		}
	}
}

func TestEnsembleSharesNoMemoryWithTheFile(t *testing.T) {
	for _, name := range []string{"lgb47-names", "xgb34-names", "xgb34-one-hot", "cat12-names", "ort132-forest-names", "ort132-columns"} {
		data := []byte(fixture(t, name))
		e, err := format.Parse(data, format.Options{})
		require.NoError(t, err)
		clear(data)
		require.Equal(t, parse(t, fixture(t, name), format.Options{}), e)
	}
}

func TestCutFilesAreRefusedAsTruncated(t *testing.T) {
	edge, step := 1000, 7
	if testing.Short() {
		edge, step = 100, 31
	}
	for _, name := range []string{"xgb34-names", "xgb34-one-hot", "lgb47-names", "cat12-names"} {
		text := strings.TrimSpace(fixture(t, name))
		for end := len("tree\n"); end < len(text); end++ {
			if end > edge && end < len(text)-edge && end%step != 0 { // the middle repeats itself
				continue
			}
			// LightGBM's command line ends its files here, so this cut cannot be seen.
			if strings.HasSuffix(strings.TrimSpace(text[:end]), "end of parameters") {
				continue
			}
			_, err := format.Parse([]byte(text[:end]), format.Options{})
			require.ErrorContains(t, err, "truncated", "%s cut at %d", name, end)
		}
	}
}

func TestOtherFilesAreRefusedByName(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{" \n", "empty"},
		{"a,b\n1,2\n", "not a model file"},
		{`{"a": 1}`, `no "learner"`},
		{`{"a": 1}` + "\n" + `{"a": 2}`, "byte 9: expected the end of the file"},
		{"\x80\x04\x95", "pickle"},
		{"\x78\x5e\x01", "joblib"},
		{"binf\x00\x00\x00\x3f", "old binary format"},
		{"\x00\x00\x00\x3f\x06\x00\x00\x00gbtree", "old binary format"},
		{"CBM1\xe0", `load_model("MODEL").save_model("model.json", format="json")`},
		{`{"oblivious_trees": []}`, "CatBoost"},
		{"\x08\x08\x12\x08skl2onnx", "ONNX model: the file is truncated"},
		{"\x08\x08\x12\x01a\x3a\x7f\x0a", "truncated or damaged"},
		{`<?xml version="1.0"?><PMML>`, "PMML"},
		{`[ { "nodeid": 0 } ]`, "XGBoost dump"},
		{"booster[0]:\n0:leaf=1", "XGBoost dump"},
		{`{"Config": {}, "Model": {}}`, "snapshot"},
		{`{"name": "tree", "tree_info": []}`, "LightGBM JSON dump"},
		{"\x1f\x8b\x08", "unpack"},
		{"\xff\xfe{\x00", "UTF-16"},
		{"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
		{`{"a":` + strings.Repeat("[", 1<<20), "nested over 128 deep"},
		{"{i\x01a" + strings.Repeat("[", 1<<20), "nested over 128 deep"},
		{"{i\x01a[$d#L\x7f\xff\xff\xff\xff\xff\xff\xff", "truncated"},
		{"{i\x01a[#l\x7f\xff\xff\xff", "truncated"},
		{"{i\x01a[$Z#l\x7f\xff\xff\xff}", "byte 6: expected a known type"},
		{"{i\xffa", "byte 1: expected a count"},
	} {
		t.Run(c.want, func(t *testing.T) { requireRefused(t, c.text, format.Options{}, c.want) })
	}
}

func TestRounds(t *testing.T) {
	for _, c := range []struct {
		fixture                   string
		asked, used, saved, trees int
	}{
		{"xgb34-forest-stopped", 0, 1, 3, 6},
		{"xgb34-forest-stopped", 2, 2, 3, 12},
		{"xgb34-forest-stopped", format.AllRounds, 3, 3, 18},
		{"xgb17-forest-stopped", 0, 2, 3, 12},
		{"xgb17-forest-stopped", format.AllRounds, 3, 3, 18},
		{"lgb47-one-versus-all", 0, 3, 3, 9},
		{"lgb47-one-versus-all", 1, 1, 3, 3},
	} {
		text := fixture(t, c.fixture)
		e := parse(t, text, format.Options{Rounds: c.asked})
		require.Equal(t, []int{c.used, c.saved, c.trees}, []int{e.Info().Rounds, e.Info().SavedRounds, e.NumTrees()}, c)
		requireRefused(t, text, format.Options{Rounds: 4}, "cannot use 4 rounds: the model has 3")
		requireRefused(t, text, format.Options{Rounds: -2}, "cannot use -2 rounds")
	}
}

func TestCategoriesFromTheUser(t *testing.T) {
	given := func(feature string, names ...string) format.Options {
		return format.Options{Categories: map[string][]string{feature: names}}
	}
	codes := fixture(t, "xgb17-codes")
	require.Equal(t, []string{"x", "y"}, parse(t, codes, given("f2", "x", "y")).Feature(2).Categories)
	require.Equal(t, []string{"x"}, parse(t, fixture(t, "lgb47-names"), given("a b", "x")).Feature(0).Categories)
	requireRefused(t, codes, given("f3", "x"), `no feature "f3"`)
	requireRefused(t, codes, given("f2", "x", "y", "x"), `two categories named "x"`)
	requireRefused(t, codes, format.Options{CategoryColumns: []string{"f2"}}, "only to LightGBM")
}

func TestOnlyRivalClassesMakeAClassifier(t *testing.T) {
	for name, want := range map[string]bool{
		"xgb34-logitraw": true, "xgb34-hinge": true, "xgb34-softmax": true, "xgb21-vector-classes": true,
		"lgb47-one-versus-all": true, "lgb47-dart": true,
		"xgb34-multi-label": false, "xgb34-poisson": false, "lgb47-custom": false,
	} {
		require.Equal(t, want, parse(t, fixture(t, name), format.Options{}).Info().Classifier, name)
	}
}
