package format_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost/format"
)

// xgboostStump gives 1 if x < 0.671, and 2 otherwise.
const xgboostStump = `{"version": [3, 4, 1], "learner": {
	"attributes": {}, "feature_names": ["x"], "objective": {"name": "reg:squarederror"},
	"learner_model_param": {"base_score": "0", "num_class": "0", "num_feature": "1", "num_target": "1"},
	"gradient_booster": {"name": "gbtree", "model": {
		"cats": {"enc": []}, "gbtree_model_param": {"num_trees": "1"}, "iteration_indptr": [0, 1], "tree_info": [0],
		"trees": [{
			"tree_param": {"num_nodes": "3", "size_leaf_vector": "1"},
			"left_children": [1, -1, -1], "right_children": [2, -1, -1], "default_left": [1, 0, 0],
			"split_indices": [0, 0, 0], "split_type": [0, 0, 0], "split_conditions": [6.71E-1, 1, 2],
			"categories_nodes": [], "categories_segments": [], "categories_sizes": [], "categories": [],
			"sum_hessian": [10, 3, 7]
		}]
	}}
}}`

func TestXGBoostRoundsAThresholdOnce(t *testing.T) {
	// Just above halfway between 1 and the next float32. By way of float64 it would become 1.
	e := parse(t, edit(t, xgboostStump, "6.71E-1", "1.00000005960464477539062500001"), format.Options{})
	require.Equal(t, []float64{1, 2, 1}, margins(t, e, 1, float64(math.Nextafter32(1, 2)), nan))
}

func TestXGBoostBaseScoreSpellings(t *testing.T) {
	for spelling, want := range map[string][]float32{
		`"4.6E-1"`:            {0.46, 0.46, 0.46},
		`"[4.6E-1]"`:          {0.46, 0.46, 0.46},
		`"[4.6E-1,-2E0,3E0]"`: {0.46, -2, 3},
	} {
		text := edit(t, xgboostStump, `"base_score": "0"`, `"base_score": `+spelling, `"num_class": "0"`, `"num_class": "3"`)
		e := parse(t, text, format.Options{})
		for class, base := range want {
			require.Equal(t, float64(base), e.Base(class), spelling)
		}
	}
}

func TestXGBoostCovers(t *testing.T) {
	tree := parse(t, xgboostStump, format.Options{}).Tree(0)
	require.Equal(t, []float64{10, 3, 7}, []float64{tree.Node(0).Cover, tree.Node(1).Cover, tree.Node(2).Cover})
}

func TestXGBoostNames(t *testing.T) {
	e := parse(t, fixture(t, "xgb34-names"), format.Options{})
	require.Equal(t, "c\\user\t", e.Feature(1).Name)
	require.Equal(t, []string{"Zürich", "Bern", "東京", "", `a "b", c`, "Oslo"}, e.Feature(2).Categories)

	e = parse(t, edit(t, xgboostStump, `["x"]`, `["\u00e9\ud83d\ude00\\u0041"]`), format.Options{})
	require.Equal(t, `é😀\u0041`, e.Feature(0).Name)
}

func TestXGBoostRefusals(t *testing.T) {
	const sets = `"categories_nodes": [], "categories_segments": [], "categories_sizes": [], "categories": []`
	for want, pairs := range map[string][]string{
		"tree 0: node 0 is reached twice":        {"[2, -1, -1]", "[0, -1, -1]"},
		"child 3 is not among":                   {"[2, -1, -1]", "[3, -1, -1]"},
		"child -1 is not among":                  {"[2, -1, -1]", "[4294967298, -1, -1]"},
		"splits on feature 1":                    {`"split_indices": [0`, `"split_indices": [1`},
		"threshold is NaN":                       {"6.71E-1", "NaN"},
		"leaf value is +Inf":                     {"1, 2]", "1, Infinity]"},
		"split_conditions: element 2":            {"1, 2]", "1, null]"},
		"left_children: element 0":               {"[1, -1, -1]", "[1.5, -1, -1]"},
		"has 3 values, not 200000000":            {`"num_nodes": "3"`, `"num_nodes": "200000000"`},
		"trees: it has 1 values, not 2":          {`"num_trees": "1"`, `"num_trees": "2"`},
		"from output 1 on":                       {`"tree_info": [0]`, `"tree_info": [1]`},
		"do not divide into the rounds":          {"[0, 1]", "[0, 2]"},
		"weight_drop: it has 2 values":           {`"tree_info"`, `"weight_drop": [1, 1], "tree_info"`},
		"best_iteration":                         {`"attributes": {}`, `"attributes": {"best_iteration": "-4"}`},
		"limit of 1048576":                       {`"num_feature": "1"`, `"num_feature": "16000000"`},
		"limit of 65536":                         {`"num_class": "0"`, `"num_class": "2000000000"`},
		"feature_names: it has 2 values":         {`["x"]`, `["x", "y"]`},
		"base_score has 2 values":                {`"base_score": "0"`, `"base_score": "[1,2]"`},
		"base margin of output 0 is NaN":         {`"base_score": "0"`, `"base_score": "2"`, "reg:squarederror", "reg:logistic"},
		`objective "reg:new" is not supported`:   {"reg:squarederror", "reg:new"},
		`booster "gbnew" is not supported`:       {`"gbtree",`, `"gbnew",`},
		"not save_config":                        {`"trees"`, `"updater"`},
		"1.2.0 is too old":                       {"[3, 4, 1]", "[1, 2, 0]"},
		"4.0.0 is newer":                         {"[3, 4, 1]", "[4, 0, 0]"},
		"node 1: the leaf has no values":         {`"size_leaf_vector": "1"`, `"size_leaf_vector": "60000"`},
		"node 2: the leaf has no values":         {`vector": "1"},`, `vector": "2"}, "leaf_weights": [1, 2],`, "[2, -1, -1]", "[2, 0, 0]"},
		"not in categories_nodes":                {`"split_type": [0`, `"split_type": [1`},
		"lie outside the list":                   {sets, `"categories_nodes": [0], "categories_segments": [0], "categories_sizes": [999999999]`},
		"there is no node 3":                     {sets, `"categories_nodes": [3], "categories_segments": [0], "categories_sizes": [0]`},
		"the offsets do not divide":              {`"enc": []`, `"enc": [{"offsets": [0, 9], "values": [65]}]`},
		`feature "x" has two categories named "`: {`"enc": []`, `"enc": [{"offsets": [0, 1, 2], "values": [65, 65]}]`},
	} {
		t.Run(want, func(t *testing.T) { requireRefused(t, edit(t, xgboostStump, pairs...), format.Options{}, want) })
	}
}
