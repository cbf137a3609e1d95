package model_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/featurecolumn"
	"github.com/windrowml/windrow/model"
)

func TestABareModelFindsATransformsColumns(t *testing.T) {
	words := featurecolumn.Info{First: 1, Total: 3, Name: "note:a b", Width: 2, Names: featurecolumn.DigestFeatures([]string{"note:a b", "note:c"})}
	fields := []arrow.Field{
		{Name: "age", Type: float64Type}, {Name: "f0", Type: float64Type},
		featurecolumn.Field("x_note", words), featurecolumn.Field("x_age", featurecolumn.Info{Total: 3, Name: "age"}),
	}
	for _, c := range []struct {
		name, features, list string
		dropped              int
		want                 []int
		err                  string
	}{
		{name: "no names", features: ",,", want: []int{3, 2}},
		{name: "the feature before the raw column", features: "note:a b,note:c,age,f0", want: []int{2, 3, 1}},
		{name: "LightGBM's spelling", features: "note:a_b,note:c", want: []int{2}},
		{name: "list", features: ",,,", list: "x_note,age,f0", want: []int{2, 0, 1}},
		{name: "list for a named model", features: "age,note:a b,note:c", list: "age,x_note", want: []int{0, 2}},

		{name: "other width", features: ",", err: "has 2 features and no names for them, but the transform before it gives 3"},
		{name: "dropped", features: ",,", dropped: 1, err: "does not hold each feature of one transform once"},
		{name: "other words", features: "note:a b,note:d", err: `column "x_note" holds other features`},
		{name: "fewer words", features: "note:a b", err: `column "x_note" holds other features`},
		{name: "long list", features: ",", list: "age,x_note", err: "columns that hold 3 features, but the model has 2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var features []boost.Feature
			for name := range strings.SplitSeq(c.features, ",") {
				features = append(features, boost.Feature{Name: name})
			}
			options := model.Options{Features: strings.FieldsFunc(c.list, func(r rune) bool { return r == ',' })}
			binding, err := stumps(t, boost.Spec{}, features...).Bind(arrow.NewSchema(fields[:len(fields)-c.dropped], nil), options)
			if c.err != "" {
				require.ErrorContains(t, err, c.err)
				return
			}
			require.NoError(t, err)
			require.Equal(t, c.want, binding.Columns())
		})
	}
}

func TestASparseColumnReachesTheScorerAsItIs(t *testing.T) {
	field := featurecolumn.Field("x", featurecolumn.Info{Total: 2, Width: 2})
	values := released(t, featurecolumn.NewSparse(checked(t), []int32{0, 2, 2, 3}, []int32{0, 1, 1}, []float32{1, 1, 1}))
	rows := released(t, array.NewRecord(arrow.NewSchema([]arrow.Field{field}, nil), []arrow.Array{values}, 3))
	p, scorer := newPredictor(t, stumps(t, boost.Spec{}, boost.Feature{}, boost.Feature{}), model.Options{}, rows.Schema())
	require.Equal(t, "[4 2 3]", run(t, p, rows)[0].String())
	require.Equal(t, "[2 3]", run(t, p, released(t, rows.NewSlice(1, 3)))[0].String())
	require.Equal(t, 1, scorer.sparse)
}
