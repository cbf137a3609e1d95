package train_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/train"
)

type call struct {
	boost.Dataset
	train.Config
	train.Options
}

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	rows := func() boost.Dataset {
		data := table([]float64{0, 1, 1, 0}, []float32{1, 2, 3, 4}, []float32{0, 1, 1, 0})
		data.Features, data.Categorical = []boost.Feature{{Name: "amount"}, {Name: "kind", Categories: []string{"a", "b"}}}, []int{1}
		return data
	}
	set := func(settings string) func(*call) { return func(c *call) { c.Config = configure(t, settings) } }
	held := func(settings string, change func(*boost.Dataset)) func(*call) {
		return func(c *call) {
			c.Config, c.Loss, c.Validation = configure(t, settings), logistic, new(rows())
			change(c.Validation)
		}
	}
	from := func(change func(*boost.Spec)) func(*call) {
		spec := fit(t, "", rows(), train.Options{}).Ensemble.Spec()
		change(&spec)
		e, err := boost.New(spec)
		require.NoError(t, err)
		return func(c *call) { c.From = e }
	}
	for want, change := range map[string]func(*call){
		"n_estimators is 0, but must be":               func(c *call) { c.Config = train.Config{} },
		"learning_rate is NaN, but must be":            func(c *call) { c.LearningRate = math.NaN() },
		"grow_policy is 7, but must be depthwise or":   func(c *call) { c.GrowPolicy = 7 },
		"there are no rows":                            func(c *call) { c.Dataset = table(nil, nil) },
		"there are no features":                        func(c *call) { c.Dataset = table(c.Labels) },
		"there are 0 labels for 4 rows":                func(c *call) { c.Labels = nil },
		"row 2: the label is NaN":                      func(c *call) { c.Labels[1] = math.NaN() },
		"row 1: the label is 2, but the logistic loss": func(c *call) { c.Loss, c.Labels[0] = logistic, 2 },
		"the label is constant, so":                    func(c *call) { clear(c.Labels) },
		"all rows are of one class":                    func(c *call) { c.Loss, c.Weights = logistic, []float64{0, 1, 1, 0} },
		"row 3: the weight is -1":                      func(c *call) { c.Weights = []float64{1, 1, -1, 1} },
		"the weights add up to 0":                      func(c *call) { c.Weights = make([]float64, 4) },
		"the largest weight is 1e+300":                 func(c *call) { c.Weights = []float64{1, 1e300, 1, 1} },
		"the largest weight is 1e-60":                  func(c *call) { c.Weights = slices.Repeat([]float64{1e-60}, 4) },
		"beyond float32; rescale the labels":           func(c *call) { c.Labels[0], c.Weights = 1e38, []float64{1e9, 1e9, 1, 1} },
		`feature "kind": row 2: a category must be`:    func(c *call) { c.Columns[1].Float32[1] = -1 },
		`feature "kind": row 4: a category must be`:    func(c *call) { c.Columns[1].Float32[3] = 0.5 },

		"scale_pos_weight is for the logistic loss":      set("scale_pos_weight=2"),
		"it lists 3 features, but there are only 2":      set("monotone_constraints=1,0,0"),
		`no feature "amout"; did you mean "amount"?`:     set("monotone_constraints=amout:1"),
		`feature "kind" is categorical`:                  set("monotone_constraints=0,1"),
		"early_stopping_rounds needs validation rows":    set("early_stopping_rounds=3"),
		"acceleration=nesterov needs validation rows":    set("acceleration=nesterov"),
		"the validation rows have 1 features":            held("", func(v *boost.Dataset) { v.Columns = v.Columns[:1] }),
		"validation rows: row 1: the label is 5":         held("", func(v *boost.Dataset) { v.Labels[0] = 5 }),
		`validation rows: feature 0 is "other"`:          held("", func(v *boost.Dataset) { v.Features[0].Name = "other" }),
		"the validation score is undefined":              held("eval_metric=auc early_stopping_rounds=2", func(v *boost.Dataset) { clear(v.Labels) }),
		"eval_metric auc is for classes":                 func(c *call) { c.Metric, c.Validation = "auc", &c.Dataset },
		"it is a linear model":                           from(func(s *boost.Spec) { s.Trees, s.Weights = nil, []float64{1, 2} }),
		"it has 3 features, but the rows have 2":         from(func(s *boost.Spec) { s.Features = append(s.Features, boost.Feature{}) }),
		"its link is sigmoid, but that of the squared":   from(func(s *boost.Spec) { s.Link.Kind = boost.Sigmoid }),
		"it has 2 outputs":                               from(func(s *boost.Spec) { s.Base = []float64{0, 0} }),
		`feature 0 is "amount", where "total" is needed`: from(func(s *boost.Spec) { s.Features[0].Name = "total" }),
		"numbers its categories differently":             from(func(s *boost.Spec) { slices.Reverse(s.Features[1].Categories) }),
		`it reads feature "kind" as a number`:            from(func(s *boost.Spec) { s.Trees[0].Nodes[0].Categorical = false }),
	} {
		c := call{Dataset: rows(), Config: train.DefaultConfig()}
		change(&c)
		result, err := train.Fit(t.Context(), c.Config, c.Dataset, c.Options)
		assert.ErrorContains(t, err, want)
		assert.Nil(t, result, want)
	}
}

func TestTooManyCategoriesAreRefused(t *testing.T) {
	data := table(make([]float64, 70_000), make([]float32, 70_000))
	data.Labels[0], data.Categorical = 1, []int{0}
	for row := range data.Rows {
		data.Columns[0].Float32[row] = float32(row)
	}
	_, err := train.Fit(t.Context(), train.DefaultConfig(), data, train.Options{})
	assert.ErrorContains(t, err, "feature 0: it has over 65534 categories")
}

func TestADivergingLossGivesNoModel(t *testing.T) {
	for settings, l := range map[string]loss.Loss{
		"eta=3 n_estimators=5":                      {}, // still finite
		"eta=1000":                                  {},
		"eta=50 n_estimators=10":                    logistic,
		"eta=20 max_delta_step=0":                   {Kind: loss.Poisson},
		"eta=1000 lambda=0 max_depth=1":             {Kind: loss.Softmax, Classes: 3},
		"eta=9 early_stopping_rounds=4 max_depth=3": {},
	} {
		data := mixed(1, 200, l)
		_, err := train.Fit(t.Context(), configure(t, settings), data, train.Options{Loss: l, Validation: &data})
		require.ErrorIs(t, err, train.ErrDiverged, settings)
		assert.ErrorContains(t, err, "lower learning_rate")
	}
}

func TestDivergingMomentumFallsBackOnTheBestRound(t *testing.T) {
	data, held := mixed(1, 200, loss.Loss{}), mixed(2, 200, loss.Loss{})
	result := fit(t, "acceleration=nesterov restart_rounds=0 eta=1 max_depth=2 n_estimators=2000", data, train.Options{Validation: &held})
	assert.Equal(t, train.Diverged, result.Stop)
	assert.Less(t, result.Rounds, 2000)
	require.Len(t, result.Warnings, 1)
	assert.Contains(t, result.Warnings[0], "the loss diverged, so the model is that of round")
	assert.InEpsilon(t, meanLoss(t, loss.Loss{}, result.Ensemble, held), result.ValidationScore, 1e-5)

	again := fit(t, "acceleration=nesterov eta=1000", data, train.Options{Validation: &held, From: result.Ensemble})
	assert.Equal(t, train.Diverged, again.Stop)
	assert.Equal(t, result.Ensemble.NumTrees(), again.Ensemble.NumTrees())
}
