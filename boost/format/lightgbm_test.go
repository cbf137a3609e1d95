package format_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
)

// lightgbmStump gives 1 if x <= 0.5, and 2 otherwise.
const lightgbmStump = `tree
version=v4
num_tree_per_iteration=1
max_feature_idx=0
objective=regression
feature_names=x
feature_infos=[0:1]
tree_sizes=1

Tree=0
num_leaves=2
num_cat=0
split_feature=0
threshold=0.5
decision_type=2
left_child=-1
right_child=-2
leaf_value=1 2
leaf_count=3 7
internal_count=10

end of trees
end of parameters
pandas_categorical:null
`

func TestLightGBMTakesTinyValuesForZero(t *testing.T) {
	const band = boost.ZeroBand
	above, below := math.Nextafter(band, 1), math.Nextafter(-band, -1)
	for _, c := range []struct {
		threshold float64
		decision  int
		want      []float64 // for below, -band, 0, band, above and NaN
	}{
		{-band, 2, []float64{1, 2, 2, 2, 2, 2}},
		{-1e-40, 10, []float64{1, 2, 2, 2, 2, 1}},
		{0, 0, []float64{1, 1, 1, 1, 2, 1}},
		{band, 8, []float64{1, 1, 1, 1, 2, 2}},
		{1, 4, []float64{1, 2, 2, 2, 1, 2}},
		{-1, 6, []float64{2, 1, 1, 1, 2, 1}},
		{math.Inf(1), 8, []float64{1, 1, 1, 1, 1, 2}},
	} {
		text := edit(t, lightgbmStump, "threshold=0.5\ndecision_type=2", fmt.Sprintf("threshold=%v\ndecision_type=%d", c.threshold, c.decision))
		require.Equal(t, c.want, margins(t, parse(t, text, format.Options{}), below, -band, 0, band, above, nan), c)
	}
}

func TestLightGBMCovers(t *testing.T) {
	tree := parse(t, lightgbmStump, format.Options{}).Tree(0)
	require.Equal(t, []float64{10, 3, 7}, []float64{tree.Node(0).Cover, tree.Node(1).Cover, tree.Node(2).Cover})
}

func TestLightGBMFindsTheOwnersOfPandasLists(t *testing.T) {
	const three, two = `["a", "b", "c"]`, `[1, 2]`
	for _, c := range []struct {
		name, infos, lists string
		named              []string
		want               string // the number of names in each feature, or part of an error
	}{
		{"categorical features", "[0:2] -1:0:2 -1:0:1", three + "," + two, nil, "0 3 2"},
		{"rare last category", "[0:1] -1:0:1 [0:9]", three, nil, "0 3 0"},
		{"ordered", "[0:9] [0:2] -1:0:1", three + "," + two, nil, "0 3 2"},
		{"codes beside names", "-1:0:7 -1:0:2 [0:1]", three, nil, "0 3 0"},
		{"constant", "[0.5:1] none [0:9]", three, nil, "0 3 0"},
		{"two categorical", "-1:0:2 -1:0:2 none", three, nil, "category_columns"},
		{"two ordered", "[0:2] [0:2] none", three, nil, "category_columns"},
		{"rare last word", "[0:2] -1:0:1 none", three, nil, "0 3 0"},
		{"rare last number, or ordered", "[0:2] -1:0:1 none", "[10, 20, 30]", nil, "category_columns"},
		{"empty list", "[0:2] [nan:nan] none", "[]", nil, "0 0 0"},
		{"no fit", "[0:9] -1:5 [-1:1]", three, nil, "category_columns"},
		{"too many lists", "none none none", "[],[],[],[]", nil, "category_columns"},
		{"named", "[0:2] [0:2] [0:2]", three, []string{"y y"}, "0 3 0"},
		{"named in any order", "[0:2] [0:1] [0:1]", three + "," + two, []string{"z", "x"}, "3 0 2"},
		{"named too few", "[0:2] [0:2] [0:1]", three + "," + two, []string{"x"}, "names 1 columns, but pandas_categorical has 2"},
		{"named twice", "[0:2] [0:2] [0:1]", three + "," + two, []string{"x", "x"}, "twice"},
		{"named unknown", "[0:2] [0:2] [0:1]", three, []string{"w"}, `no feature "w"`},
		{"named wrongly", "[0:9] [0:2] [0:1]", three, []string{"x"}, "not the codes of its 3 names"},
	} {
		t.Run(c.name, func(t *testing.T) {
			text := edit(t, lightgbmStump, "idx=0", "idx=2", "names=x", "names=x y_y z", "[0:1]", c.infos, "null", "["+c.lists+"]")
			e, err := format.Parse([]byte(text), format.Options{CategoryColumns: c.named})
			if err != nil {
				require.ErrorContains(t, err, c.want)
				return
			}
			require.Equal(t, c.want, fmt.Sprint(len(e.Feature(0).Categories), len(e.Feature(1).Categories), len(e.Feature(2).Categories)))
		})
	}
}

func TestLightGBMRefusals(t *testing.T) {
	categorical := func(bounds, words string) []string {
		return []string{"num_cat=0", "num_cat=1\ncat_boundaries=" + bounds + "\ncat_threshold=" + words, "type=2", "type=1"}
	}
	const manyWords = (boost.MaxCode+1)/32 + 1
	for want, pairs := range map[string][]string{
		"tree 0: node 0 is reached twice":       {"right_child=-2", "right_child=0"},
		"children -1 and -3":                    {"right_child=-2", "right_child=-3"},
		"children -1 and 2":                     {"right_child=-2", "right_child=2"},
		"splits on feature 4":                   {"split_feature=0", "split_feature=4"},
		"leaf_value has 2 values, not 99999999": {"num_leaves=2", "num_leaves=99999999"},
		"leaf value is NaN":                     {"1 2", "1 nan"},
		"threshold is NaN":                      {"=0.5", "=nan"},
		`threshold: "0,5"`:                      {"=0.5", "=0,5"},
		"decision_type 12":                      {"type=2", "type=12"},
		"decision_type 18":                      {"type=2", "type=18"},
		`"num_cat" appears twice`:               {"num_cat=0", "num_cat=0\nnum_cat=0"},
		"category set 0.5 is absent":            {"type=2", "type=1"},
		"cat_boundaries do not rise":            categorical("0 -1", "1"),
		"cat_threshold has 1 values, not 9999":  categorical("0 9999", "1"),
		"over the limit of 16777215":            categorical(fmt.Sprint("0 ", manyWords), strings.Repeat("0 ", manyWords)),
		"tree_sizes lists 2":                    {"tree_sizes=1", "tree_sizes=1 1"},
		"not whole rounds of 2":                 {"iteration=1", "iteration=2"},
		"feature_names has 1 values":            {"idx=0", "idx=16000000"},
		`version "v5"`:                          {"v4", "v5"},
		`objective "new" is not supported`:      {"=regression", "=new"},
		`the setting "cubed"`:                   {"=regression", "=regression cubed"},
		"slope":                                 {"=regression", "=binary sigmoid:0"},
		"name 0 of list 0":                      {"null", "[[[1]]]"},
	} {
		t.Run(want, func(t *testing.T) { requireRefused(t, edit(t, lightgbmStump, pairs...), format.Options{}, want) })
	}
}
