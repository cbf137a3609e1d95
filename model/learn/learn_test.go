package learn_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/metric"
	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/crossval"
	"github.com/windrowml/windrow/model/learn"
	"github.com/windrowml/windrow/transform"
)

// newTable has a label of 3 × size, plus 2 for red, plus 5 if the note says late. The column noise says nothing.
func newTable(t *testing.T, rows int, seed uint64) crossval.Table {
	number, text := arrow.PrimitiveTypes.Float64, arrow.BinaryTypes.String
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: "size", Type: number}, {Name: "noise", Type: number}, {Name: "colour", Type: text}, {Name: "note", Type: text},
	}, nil))
	defer builder.Release()
	r, table := rand.New(rand.NewPCG(seed, 1)), crossval.Table{}
	for range rows {
		size, red, late := r.NormFloat64(), r.IntN(2), r.IntN(2)
		builder.Field(0).(*array.Float64Builder).Append(size)
		builder.Field(1).(*array.Float64Builder).Append(r.NormFloat64())
		builder.Field(2).(*array.StringBuilder).Append([]string{"blue", "red"}[red])
		builder.Field(3).(*array.StringBuilder).Append([]string{"came early", "came late"}[late])
		table.Labels = append(table.Labels, 3*size+float64(2*red+5*late))
	}
	table.Record = builder.NewRecord()
	t.Cleanup(table.Record.Release)
	return table
}

func settingsOf(t *testing.T, pairs ...string) learn.Settings {
	values := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		values[pairs[i]] = pairs[i+1]
	}
	settings, err := learn.ParseSettings(values)
	require.NoError(t, err)
	return settings
}

func featurizers(t *testing.T) *crossval.Preprocessor {
	recipe, err := transform.ParseRecipe([]byte("columns: {size: number, noise: number, colour: one_hot, note: text}"))
	require.NoError(t, err)
	return learn.Featurize(recipe, 0, 0)
}

func rmse(t *testing.T, m *model.Model) float64 {
	measures, err := crossval.Measure(m, newTable(t, 500, 99), metric.For(loss.Loss{})[:1])
	require.NoError(t, err)
	return measures.Values[0]
}

func TestBothBoostersLearnFromRawRowsAndCanBeContinued(t *testing.T) {
	for name, c := range map[string]struct{ short, long learn.Settings }{
		"trees":  {settingsOf(t, "n_estimators", "2"), settingsOf(t, "n_estimators", "30")},
		"linear": {settingsOf(t, "booster", "gblinear", "reg_lambda", "1"), settingsOf(t, "Booster", "linear")},
	} {
		first, err := (&learn.Learner{Settings: c.short, Preprocessor: featurizers(t)}).Fit(t.Context(), newTable(t, 1000, 1))
		require.NoError(t, err, name)
		require.Greater(t, rmse(t, first.Model), 1.0, name)
		require.Equal(t, "size", first.Importance[0].Column, name)
		require.Equal(t, "noise", first.Importance[3].Column, name)
		require.InDelta(t, 1, first.Importance[0].Share+first.Importance[1].Share+first.Importance[2].Share, 0.02, name)

		second, err := (&learn.Learner{Settings: c.long, From: first.Model}).Fit(t.Context(), newTable(t, 1000, 2))
		require.NoError(t, err, name)
		require.Less(t, rmse(t, second.Model), 0.3, name)
	}
}

func TestContinuingABareModelUsesFeaturesThatItDidNot(t *testing.T) {
	constant, err := boost.New(boost.Spec{
		Info: boost.Info{Objective: "reg:squarederror"}, Base: []float64{0},
		Features: []boost.Feature{{Name: "size"}, {Name: "colour", Categories: []string{"red", "blue"}}, {Name: "note", Categories: []string{"came late", "came early"}}},
	})
	require.NoError(t, err)
	fitted, err := (&learn.Learner{Settings: settingsOf(t, "n_estimators", "30"), From: model.New(constant)}).Fit(t.Context(), newTable(t, 1000, 1))
	require.NoError(t, err)
	require.Less(t, rmse(t, fitted.Model), 0.3)
}

// The held-out rows are the latest, and their labels are absurd: a model that trained on them would show it.
func TestEarlyStoppingDoesNotTrainOnItsHeldOutRows(t *testing.T) {
	table := newTable(t, 1000, 1)
	for row := 800; row < 1000; row++ {
		table.Labels[row] += 1000 * math.Copysign(1, table.Labels[row]-3.5)
	}
	learner := learn.Learner{
		Settings:     settingsOf(t, "early_stopping_rounds", "5", "validation_fraction", "0.2", "n_estimators", "30"),
		Preprocessor: featurizers(t), Holdout: crossval.Splitter{Scheme: crossval.Forward},
	}
	fitted, err := learner.Fit(t.Context(), table)
	require.NoError(t, err)
	require.Equal(t, 200, fitted.HeldOut)
	require.Less(t, rmse(t, fitted.Model), 0.5)
}

func TestLossFollowsSettingsThenModelThenLabels(t *testing.T) {
	load := func(name string) *model.Model {
		m, err := model.Load(testenv.Root(t, "testdata", "models", name, "model.txt"), format.Options{})
		require.NoError(t, err)
		return m
	}
	for want, l := range map[string]learn.Learner{
		"squared":  {Settings: settingsOf(t)},
		"logistic": {Settings: settingsOf(t), Classes: 2},
		"softmax":  {Settings: settingsOf(t, "num_class", "3"), Classes: 3},
		"absolute": {Settings: settingsOf(t), From: load("lgb47-regression-l1")},
		"huber":    {Settings: settingsOf(t, "objective", "huber"), From: load("lgb47-huber")},

		`the model was trained with the objective "quantile", which is not a loss here; set objective`: {Settings: settingsOf(t), From: load("lgb47-quantile")},
		"num_class is 3, but the label has 4 classes":                                                  {Settings: settingsOf(t, "num_class", "3"), Classes: 4},
		"the softmax loss is for classes, but the task is regression":                                  {Settings: settingsOf(t, "objective", "softmax")},
		"the poisson loss is for regression, but the label holds classes":                              {Settings: settingsOf(t, "objective", "poisson"), Classes: 2},
	} {
		if chosen, err := l.Loss(); err != nil {
			require.EqualError(t, err, want)
		} else {
			require.Equal(t, want, chosen.String())
		}
	}
}

func TestEveryListedSettingTakesItsDefault(t *testing.T) {
	for booster, keys := range map[string][]learn.Key{"gbtree": learn.Keys(false), "gblinear": learn.Keys(true)} {
		values := map[string]string{}
		for _, key := range keys {
			if key.Default != "" {
				values[key.Name] = key.Default
			}
		}
		values["booster"] = booster
		settings, err := learn.ParseSettings(values)
		require.NoError(t, err)
		require.Equal(t, values, settings.Given())
	}
}
