package format_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
)

// allocated returns the bytes that a call allocates.
func allocated(call func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	call()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// mostAllocated allows for the million features that a file may claim without naming them.
func mostAllocated(file []byte) uint64 { return 400<<20 + 2000*uint64(len(file)) }

// fuzzParse checks that memory follows the size of the file, and that whatever loads can be scored and stored.
func fuzzParse(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed), 0)
	}
	f.Fuzz(func(t *testing.T, data []byte, rounds int) {
		var e *boost.Ensemble
		var err error
		require.Less(t, allocated(func() { e, err = format.Parse(data, format.Options{Rounds: rounds % 3}) }), mostAllocated(data))
		if err != nil {
			return
		}
		values := []float64{nan, 0, -1, 2, 1e300}
		batch := boost.Batch{Rows: len(values), Columns: slices.Repeat([]boost.Column{{Float64: values}}, e.NumFeatures())}
		scores := make([]float64, batch.Rows*e.NumOutputs())
		require.NoError(t, e.Margins(scores, batch))
		require.NoError(t, e.Predictions(scores, scores))
		require.NoError(t, e.Leaves(make([]int32, batch.Rows*e.NumTrees()), batch))
		stored, err := e.MarshalBinary()
		require.NoError(t, err)
		_, err = boost.Unmarshal(stored)
		require.NoError(t, err)
	})
}

func fixtures(t testing.TB, names ...string) (files []string) {
	for _, name := range names {
		files = append(files, fixture(t, name))
	}
	return files
}

func FuzzXGBoostJSON(f *testing.F) {
	fuzzParse(f, append(fixtures(f, "xgb34-vector-names", "xgb33-vector-dart", "xgb17-codes", "xgb34-linear"), xgboostStump)...)
}

func FuzzXGBoostUBJSON(f *testing.F) {
	fuzzParse(f, fixtures(f, "xgb34-integer-names", "xgb34-one-hot", "xgb17-dart", "xgb21-vector-classes", "xgb34-linear-classes")...)
}

func FuzzLightGBM(f *testing.F) {
	fuzzParse(f, append(fixtures(f, "lgb47-ordered", "lgb47-forest-two-rounds", "lgb33-single-leaf", "lgb47-linear"), lightgbmStump)...)
}

func FuzzCatBoost(f *testing.F) {
	fuzzParse(f, append(fixtures(f, "cat12-depthwise", "cat12-absent-class", "cat12-buckets", "cat12-summed"), catboostStump)...)
}

func FuzzONNX(f *testing.F) {
	fuzzParse(f, fixtures(f, "ort132-forest-names", "ort132-isolation", "ort132-columns", "ort132-newer", "ort132-lightgbm",
		"ort132-lightgbm-split", "ort132-xgboost-poisson", "ort132-catboost")...)
}
