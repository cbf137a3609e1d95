package model_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/internal/randbundle"
	"github.com/windrowml/windrow/internal/randmodel"
	"github.com/windrowml/windrow/internal/safefile"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/internal/container"
)

func marshal(t testing.TB, m *model.Model) []byte {
	t.Helper()
	data, err := m.MarshalBinary()
	require.NoError(t, err)
	return data
}

func reloaded(t testing.TB, m *model.Model) *model.Model {
	t.Helper()
	data := marshal(t, m)
	again, err := model.Parse(data, format.Options{})
	require.NoError(t, err)
	clear(data)
	return again
}

var results = model.Options{Outputs: []model.Output{model.Label, model.Margin, model.Prediction}}

func TestASavedBundleGivesIdenticalOutput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m"+model.Extension)
	seeds := uint64(25)
	if testing.Short() {
		seeds = 6
	}
	for seed := range seeds {
		r := randmodel.Source(seed)
		made, rows := newBundle(t, randbundle.Parts(t, r)), randbundle.Record(t, randbundle.Rows(r, 50, false))
		require.NoError(t, made.Save(path))
		loaded, err := model.Load(path, format.Options{})
		require.NoError(t, err)
		want, got := predict(t, made, results, rows), predict(t, loaded, results, rows)
		require.True(t, slices.EqualFunc(want, got, array.Equal), "seed %d:\n%v\n%v", seed, want, got)
		require.Equal(t, made.Inputs(), loaded.Inputs(), "seed %d", seed)
		require.Equal(t, marshal(t, made), marshal(t, loaded), "seed %d", seed)
	}
}

var pinnedLineage = model.Lineage{
	Version: "v0.1.0", Command: "windrow train", Created: time.Date(2024, 1, 31, 9, 30, 0, 0, time.UTC), Parent: "0123456789ab",
	Sources: []model.Source{{Role: "data", Name: "rows.csv", Rows: 3, SHA256: "00ff"}},
	Recipe:  "columns: {amount: scale, note: {text: count}}", Settings: map[string]string{"max_depth": "1"},
	Metrics: map[string]float64{"auc": 0.75}, Notes: map[string]json.RawMessage{"offsets": []byte("[1,2]")},
}

func pinnedRows(t testing.TB) arrow.Record {
	return record(t, []string{"amount", "note"}, column(t, float64Type, "[1, 2, 3]"), column(t, stringType, `["late", "refund", "late refund"]`))
}

// pinnedParts are those of testdata/format1.windrow. Each tree adds 1 if its feature is below 0.671, and else, or if it is missing, 2.
func pinnedParts(t testing.TB) model.Bundle {
	spec := boost.Spec{Base: []float64{-5.5}}
	return model.Bundle{
		Transform: fit(t, pinnedLineage.Recipe, pinnedRows(t)), Ensemble: stumps(t, spec, make([]boost.Feature, 3)...).Ensemble(),
		Zeros: model.ZerosMissing, Lineage: pinnedLineage,
		Labels: model.Labels{Classes: rawLabels(`["ok","fraud"]`), Unseen: []byte(`"other"`), Threshold: 0.25},
	}
}

// Never write that file again: every later release must open it as it is.
func TestFormat1OpensWhole(t *testing.T) {
	m, err := model.Load("testdata/format1.windrow", format.Options{})
	require.NoError(t, err)
	got, isBundle := m.Bundle()
	want := pinnedParts(t)
	require.True(t, isBundle)
	require.Equal(t, []any{want.Zeros, want.Labels, want.Lineage}, []any{got.Zeros, got.Labels, got.Lineage})
	require.Equal(t, `[["ok" "fraud" "fraud"] [-0.5 0.5 0.5] [-0.5 0.5 0.5]]`, fmt.Sprint(predict(t, m, results, pinnedRows(t))))
}

func TestFormat1OpensWithItsProfile(t *testing.T) {
	profiled, err := newBundle(t, pinnedParts(t)).WithProfile(pinnedRows(t), nil)
	require.NoError(t, err)
	m, err := model.Parse(testenv.Fixture(t, "testdata/format1-profile.windrow", profiled.MarshalBinary), format.Options{})
	require.NoError(t, err)
	got, _ := m.Bundle()
	want, _ := profiled.Bundle()
	require.Len(t, got.Profile.Columns(), 2)
	require.Equal(t, want.Profile, got.Profile)
}

func TestLineageKeepsOnlyFiniteMetrics(t *testing.T) {
	parts := pinnedParts(t)
	parts.Lineage.Metrics = map[string]float64{"auc": nan, "f1": 1}
	got, _ := reloaded(t, newBundle(t, parts)).Bundle()
	require.Equal(t, map[string]float64{"f1": 1}, got.Lineage.Metrics)
}

func TestABareModelSavesAsABundle(t *testing.T) {
	m := stumps(t, boost.Spec{}, boost.Feature{Name: "caf\xe9", Categories: []string{"A", "B"}})
	rows := record(t, []string{"caf\xe9"}, column(t, stringType, `["B", "A"]`))
	require.Equal(t, "[2 1]", predict(t, reloaded(t, m), model.Options{}, rows)[0].String())
}

// withSection returns the pinned bundle with a section replaced, added or, if it has no content, left out.
func withSection(t testing.TB, s container.Section) []byte {
	data, err := os.ReadFile("testdata/format1.windrow")
	require.NoError(t, err)
	sections, err := container.Decode(data)
	require.NoError(t, err)
	sections = slices.DeleteFunc(sections, func(old container.Section) bool { return old.Name == s.Name })
	if s.Content != nil {
		sections = append(sections, s)
	}
	data, err = container.Encode(sections)
	require.NoError(t, err)
	return data
}

func TestAnOptionalSectionOfALaterReleaseIsKept(t *testing.T) {
	m, err := model.Parse(withSection(t, container.Section{Name: "drift", Optional: true, Content: []byte("histograms")}), format.Options{})
	require.NoError(t, err)
	require.Contains(t, string(marshal(t, reloaded(t, m))), "histograms")
}

func TestSectionsAreCheckedBehindTheirChecksums(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"calibration", "x", `section "calibration", which needs a newer version of Windrow`},
		{"predictor", "", `no section "predictor"`},
		{"predictor", "WREN", `section "predictor": `},
		{"transform", "{}", `section "transform": `},
		{"transform", "", `section "input": its columns are not those`},
		{"input", `{"zeros": "sometimes"}`, `section "input": the zeros "sometimes" needs a newer`},
		{"labels", `{"classes": [1, 2], "cost": 3}`, `section "labels": it is malformed, or needs a newer`},
		{"labels", `{"classes": [1], "threshold": 0.5}`, "sections disagree: the model has 2 classes"},
		{"lineage", "[", `section "lineage": `},
	} {
		s := container.Section{Name: c.name}
		if c.content != "" {
			s.Content = []byte(c.content)
		}
		_, err := model.Parse(withSection(t, s), format.Options{})
		require.ErrorContains(t, err, c.want)
	}
}

func TestABundleRefusesOptionsForBareModels(t *testing.T) {
	m := newBundle(t, pinnedParts(t))
	for _, options := range []format.Options{{Rounds: format.AllRounds}, {Categories: map[string][]string{"a": nil}}, {CategoryColumns: []string{"a"}}} {
		_, err := model.Parse(marshal(t, m), options)
		require.ErrorIs(t, err, model.ErrSettled)
	}
	_, err := m.Bind(pinnedRows(t).Schema(), model.Options{Zeros: model.ZerosValue})
	require.ErrorIs(t, err, model.ErrSettled)
}

func TestSaveReplacesAFileWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path, m := filepath.Join(dir, "m"), newBundle(t, pinnedParts(t))
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o600))
	other, err := safefile.Replace(path, 0o600)
	require.NoError(t, err)
	require.ErrorIs(t, m.Save(path), safefile.ErrLocked)
	require.NoError(t, other.Close()) // as a writer that died would, it leaves its partial file
	content, _ := os.ReadFile(path)
	require.Equal(t, "old", string(content))

	require.NoError(t, m.Save(path))
	require.ErrorContains(t, m.Save(dir), "not a plain file")
	content, _ = os.ReadFile(path)
	require.Equal(t, marshal(t, m), content)
	require.NoFileExists(t, path+safefile.PartialSuffix)
}

// FuzzBundle changes the file as a whole, and one section behind a right checksum. Whatever loads must score, and save again.
func FuzzBundle(f *testing.F) {
	whole := withSection(f, container.Section{Name: "none"})
	sections, err := container.Decode(whole)
	require.NoError(f, err)
	f.Add("", whole)
	for _, s := range sections {
		f.Add(s.Name, s.Content)
	}
	f.Fuzz(func(t *testing.T, name string, content []byte) {
		if slices.ContainsFunc(sections, func(s container.Section) bool { return s.Name == name }) {
			content = withSection(t, container.Section{Name: name, Content: content})
		}
		m, err := model.Parse(content, format.Options{})
		if err != nil || !model.IsBundle(content) {
			return
		}
		reloaded(t, m)
		rows := pinnedRows(t)
		for _, output := range []model.Output{model.Label, model.Prediction, model.Leaves} {
			if binding, err := m.Bind(rows.Schema(), model.Options{Outputs: []model.Output{output}}); err == nil {
				run(t, binding.NewPredictor(&spy{Ensemble: m.Ensemble()}, checked(t)), rows)
			}
		}
	})
}
