package train_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/internal/testenv"
)

func TestABadSettingIsNamedAndChangesNothing(t *testing.T) {
	for setting, want := range map[string]string{
		"max_dept=3":                    `unknown setting "max_dept"; did you mean "max_depth"?`,
		"max_depth=2.5":                 `max_depth is "2.5", but must be a whole number from 0 to`,
		"eta=0":                         `eta is "0", but must be a number above 0`,
		"subsample=50":                  "at most 1",
		"lambda=nan":                    "must be a number from 0",
		"max_delta_step=-2":             ", or auto",
		"base_score=inf":                "must be a number within",
		"max_bin=1":                     "from 2 to 65534",
		"grow_policy=wide":              "must be depthwise or lossguide",
		"tree_method=exact":             "must be hist",
		"eval_metric=auk":               "must be one of logloss, auc",
		"monotone_constraints=(2)":      "must be -1, 0 or 1 for each feature",
		"monotone_constraints=(1,,1)":   "must be -1, 0 or 1 for each feature",
		"monotone_constraints=a:1,a:-1": "must be -1, 0 or 1 for each feature",
	} {
		c := train.DefaultConfig()
		key, value, _ := strings.Cut(setting, "=")
		assert.ErrorContains(t, c.Set(key, value), want)
		assert.Equal(t, train.DefaultConfig(), c)
	}
}

func TestSettingsAreReadAsPeopleWriteThem(t *testing.T) {
	assert.Equal(t, configure(t, "learning_rate=0.1 max_depth=3 grow_policy=lossguide"), configure(t, "eta=1e-1 Max-Depth=3.0 grow_policy=LossGuide"))
	inOrder := train.Monotone{InOrder: []train.Direction{1, 0, -1}}
	byName := train.Monotone{ByName: map[string]train.Direction{"hours a week": 1, "kind=a": -1}}
	for text, want := range map[string]train.Monotone{
		"(1,0,-1)": inOrder, " [+1, 0, -1] ": inOrder, "1,0,-1,": inOrder, "()": {},
		"hours a week:1, kind=a:-1": byName, `{"hours a week": 1, 'kind=a': -1}`: byName, "hours a week=+1,kind=a=-1": byName,
		`{'size, net': 1, "b": -1}`: {ByName: map[string]train.Direction{"size, net": 1, "b": -1}},
	} {
		var c train.Config
		require.NoError(t, c.Set("monotone_constraints", text))
		require.NoError(t, c.Set("monotone_constraints", c.Monotone.String()))
		assert.Equal(t, want, c.Monotone, text)
	}
}

func TestBaseScoreMustBeAPredictionOfTheLoss(t *testing.T) {
	data := table([]float64{0, 1}, []float32{0, 1})
	for _, score := range []string{"0", "1", "-1", "2"} {
		_, err := train.Fit(t.Context(), configure(t, "base_score="+score), data, train.Options{Loss: logistic})
		assert.EqualError(t, err, "base_score is "+score+", but must be above 0 and below 1 for the logistic loss")
	}
}

func FuzzSet(f *testing.F) {
	f.Add("monotone_constraints", `{"a": 1, "b": -1}`)
	f.Add("monotone_constraints", "[(1,0)]")
	f.Add("eta", "1e3")
	data := table([]float64{0, 1, 3, 4}, []float32{0, 1, nan, 1}, []float32{0, 0, 1, 1})
	f.Fuzz(func(t *testing.T, key, value string) {
		c := train.DefaultConfig()
		if c.Set(key, value) != nil {
			return
		}
		c.Rounds, c.Threads = 3, 1
		if result, err := train.Fit(t.Context(), c, data, train.Options{Validation: &data}); err == nil {
			assert.NotContains(t, fmt.Sprint(margins(t, result.Ensemble, data.Batch), result.Importance), "NaN")
		}
	})
}

func TestEveryKeyTakesItsDefaultAndIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile(testenv.Root(t, "docs", "boosting.md"))
	require.NoError(t, err)
	for _, key := range train.Keys() {
		names := append([]string{key.Name}, key.Aliases...)
		for _, name := range names {
			c := train.DefaultConfig()
			require.NoError(t, c.Set(name, key.Default))
			assert.Equal(t, train.DefaultConfig(), c)
		}
		row := fmt.Sprintf("| `%s` | %s | %s |", strings.Join(names, "`, `"), key.Default, key.Doc)
		assert.True(t, strings.Contains(string(manual), row), "docs/boosting.md lacks the row\n%s", row)
	}
}
