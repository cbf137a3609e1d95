package format_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
)

// catboostStump has a split of each kind. The hash is that of "1", and the key is made from it.
const catboostStump = `{"features_info":{
"float_features":[{"feature_id":"x","feature_index":0,"flat_feature_index":1,"borders":[0.1],"has_nans":true,"nan_value_treatment":"AsTrue"}],
"categorical_features":[{"feature_id":"c","feature_index":0,"flat_feature_index":0,"values":[1121341681]}],
"ctrs":[{"identifier":"i","ctr_type":"Borders","borders":[5],"prior_numerator":0,"prior_denomerator":1,"shift":0,"scale":15,"target_border_idx":0,
"elements":[{"cat_feature_index":0,"combination_element":"cat_feature_value"}]}]},
"ctr_data":{"i":{"counter_denominator":0,"hash_stride":3,"hash_map":["10650234391120027977",1,3]}},
"model_info":{"params":{"loss_function":{"type":"RMSE"}},"catboost_version_info":"Branch: tags/v1.2.10\n"},
"oblivious_trees":[{"leaf_values":[0,1,2,3,4,5,6,7],"leaf_weights":[1,2,3,4,5,6,7,8],"splits":[
{"split_type":"FloatFeature","float_feature_index":0,"border":0.1},
{"split_type":"OneHotFeature","cat_feature_index":0,"value":1121341681},
{"split_type":"OnlineCtr","split_index":2,"border":5}]}],
"scale_and_bias":[2,[100]]}`

func TestCatBoostSplits(t *testing.T) {
	batch := boost.Batch{Rows: 4, Columns: []boost.Column{
		{Float64: []float64{boost.HashCategory([]byte("1")), boost.HashCategory([]byte("2")), nan, 0}},
		{Float64: []float64{0.1, 0.11, nan, 0}},
	}}
	for _, text := range []string{catboostStump, edit(t, catboostStump, "[2,[100]]", "[2,100]")} {
		e, got := parse(t, text, format.Options{}), make([]float64, batch.Rows)
		require.NoError(t, e.Margins(got, batch))
		require.Equal(t, []float64{112, 102, 102, 100}, got)
		require.Equal(t, boost.Info{Library: "catboost", Version: "1.2.10", Objective: "RMSE", Rounds: 1, SavedRounds: 1}, e.Info())
		require.True(t, e.Tree(0).IsOblivious())
		require.Equal(t, []float64{36, 10}, []float64{e.Tree(0).Node(0).Cover, e.Tree(0).Node(1).Cover})
	}
}

func TestCatBoostRefusals(t *testing.T) {
	counter := catboostStump[strings.Index(catboostStump, `{"identifier"`):strings.Index(catboostStump, "]},\n\"ctr_data")]
	for _, c := range []struct{ old, new, want string }{
		{`"RMSE"`, `"Novel"`, `loss function "Novel" is not supported`},
		{`"RMSE"`, `"MultiRMSE"`, "loses counts"},
		{counter, counter + "," + counter, "ctr_data: CatBoost's JSON loses counts"},
		{`"Borders"`, `"Novel"`, `ctr_type "Novel"`},
		{`"AsTrue"`, `"Novel"`, `nan_value_treatment: "Novel"`},
		{`"OnlineCtr"`, `"EstimatedFeature"`, `tree 0: split_type: "EstimatedFeature"`},
		{`"cat_feature_value"`, `"novel"`, `combination_element: "novel"`},
		{`"ctrs"`, `"text_features":[{}],"ctrs"`, "text_features: they are not supported"},
		{`"ctr_data"`, `"other"`, "counts of a counter are absent"},
		{`"hash_stride":3`, `"hash_stride":2`, "not keys with their counts"},
		{`",1,3]`, `",1,"x"]`, "entry 0 is not a key and its counts"},
		{`"target_border_idx":0`, `"target_border_idx":2`, "does not fit its 2 counts"},
		{counter, strings.Repeat(counter+",", 96) + counter, "97 counters share their counts"},
		{`"split_index":2`, `"split_index":1`, "no counter has it"},
		{`"split_index":2,"border":5`, `"split_index":2,"border":6`, "no counter has it with that border"},
		{`"value":1121341681`, `"value":7`, "not among the feature's one-hot values"},
		{`"float_feature_index":0`, `"float_feature_index":1`, "the model has no such feature"},
		{`"flat_feature_index":1`, `"flat_feature_index":0`, "two features have 0"},
		{`"flat_feature_index":1`, `"flat_feature_index":99999999`, "flat_feature_index"},
		{`[0,1,2,`, `[1,2,`, "7 values do not fill the leaves of 3 splits"},
		{`[0,1,2,`, `[NaN,1,2,`, "not a finite"},
		{`"leaf_weights":[1,`, `"leaf_weights":[`, "7 covers for 8 leaves"},
		{`[100]`, `[100,1]`, "2 biases, but a leaf has 1"},
		{`"oblivious_trees"`, `"other"`, "trees: the file has none"},
		{`"oblivious_trees":[{`, `"trees":[{"split":{"split_type":"OnlineCtr","split_index":2,"border":5},`, "neither this nor a split"},
	} {
		t.Run(c.want, func(t *testing.T) { requireRefused(t, edit(t, catboostStump, c.old, c.new), format.Options{}, c.want) })
	}
	requireRefused(t, catboostStump, format.Options{Categories: map[string][]string{"c": {"a"}}}, "already takes names")
}
