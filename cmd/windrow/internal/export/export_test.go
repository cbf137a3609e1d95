package export

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/crossval"
	"github.com/windrowml/windrow/model/learn"
	"github.com/windrowml/windrow/transform"
)

func TestSparseFeaturesScoreAlikeWhenAbsentMeansMissing(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "note", Type: arrow.BinaryTypes.String}}, nil)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema,
		strings.NewReader(`[{"note": "late"}, {"note": "late refund"}, {"note": "fine"}, {"note": "refund"}]`))
	require.NoError(t, err)
	defer record.Release()
	recipe, err := transform.ParseRecipe([]byte("columns: {note: text}"))
	require.NoError(t, err)
	settings, err := learn.ParseSettings(map[string]string{"n_estimators": "3"})
	require.NoError(t, err)
	learner := learn.Learner{Settings: settings, Preprocessor: learn.Featurize(recipe, 0, 0)}
	fitted, err := learner.Fit(t.Context(), crossval.Table{Record: record, Labels: []float64{5, 9, 0, 3}})
	require.NoError(t, err)

	document, warnings, err := XGBoost(fitted.Model)
	require.NoError(t, err)
	require.Len(t, warnings, 1)
	require.Contains(t, warnings[0], `"note" is made by text`)
	exported, err := format.Parse(document, format.Options{})
	require.NoError(t, err)

	binding, err := fitted.Model.Bind(schema, model.Options{})
	require.NoError(t, err)
	data, err := binding.Dataset(record)
	require.NoError(t, err)
	margins := func(e *boost.Ensemble) []float64 {
		dst := make([]float64, data.Rows)
		require.NoError(t, e.Margins(dst, data.Batch))
		return dst
	}
	want := margins(fitted.Model.Ensemble())
	require.Equal(t, want, margins(exported))
	data.Sparse[0].Missing = true
	require.Equal(t, want, margins(exported))
}
