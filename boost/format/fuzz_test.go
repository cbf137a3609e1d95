package format_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
)

// fuzzParse checks that whatever loads can be scored.
func fuzzParse(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed), 0)
	}
	f.Fuzz(func(t *testing.T, data []byte, rounds int) {
		e, err := format.Parse(data, format.Options{Rounds: rounds % 3})
		if err != nil {
			return
		}
		values := []float64{nan, 0, -1, 2, 1e300}
		batch := boost.Batch{Rows: len(values), Columns: slices.Repeat([]boost.Column{{Float64: values}}, e.NumFeatures())}
		scores := make([]float64, batch.Rows*e.NumOutputs())
		require.NoError(t, e.Margins(scores, batch))
		require.NoError(t, e.Predictions(scores, scores))
	})
}

func FuzzXGBoostJSON(f *testing.F) {
	fuzzParse(f, xgboostStump, fixture(f, "xgb34-vector-names"), fixture(f, "xgb33-vector-dart"), fixture(f, "xgb17-codes"))
}

func FuzzXGBoostUBJSON(f *testing.F) {
	fuzzParse(f, fixture(f, "xgb34-integer-names"), fixture(f, "xgb34-one-hot"), fixture(f, "xgb17-dart"), fixture(f, "xgb21-vector-classes"))
}

func FuzzLightGBM(f *testing.F) {
	fuzzParse(f, lightgbmStump, fixture(f, "lgb47-ordered"), fixture(f, "lgb47-forest-two-rounds"), fixture(f, "lgb33-single-leaf"))
}
