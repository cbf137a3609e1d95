package online_test

import (
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/model/online"
)

func TestLearnsAndFollowsAChange(t *testing.T) {
	for _, booster := range []string{"gbtree", "gblinear"} {
		s := newStream(t, "", "booster="+booster)
		first := s.feed(draw(1, 3000, byA))
		assert.Contains(t, first[0].Reason, "the first model")
		assert.Equal(t, booster == "gblinear", s.serving.Ensemble().IsLinear())
		assert.Less(t, score(t, s.serving, "logloss", byA), 0.25)
		assert.Zero(t, s.Stats().Drifts)
		assert.Positive(t, s.Stats().Updates)

		assert.Contains(t, reasons(s.feed(draw(2, 1000, byB))), map[string]string{"gbtree": "drift: retrain recent has", "gblinear": "drift: re"}[booster])
		assert.Less(t, score(t, s.serving, "logloss", byB), 0.3, booster)
		assert.Zero(t, s.Stats().SetAside, "drift is no burst")
	}
}

func TestAPromotionNeedsTheMarginAndEveryFold(t *testing.T) {
	s := newStream(t, "", "min_improvement=0.1 folds=3 checkpoint_rows=400")
	decisions := s.feed(append(draw(1, 2400, byA), draw(2, 1200, byB)...))
	dropped := false
	for _, d := range decisions[1:] {
		if d.Best == nil {
			continue
		}
		require.Equal(t, []string{online.Serving, online.CarryOn, online.Refit}, []string{d.Results[0].Name, d.Results[1].Name, d.Results[2].Name})
		require.Len(t, d.Best.Folds, 3)
		for _, r := range d.Results[1:] {
			assert.Equal(t, r.Dropped, len(r.Folds) < 3)
			assert.False(t, !r.Dropped && r.Means[0] < d.Best.Means[0])
			dropped = dropped || r.Dropped
		}
		assert.False(t, d.Model != nil && d.Best.Means[0] > 0.9*d.Results[0].Means[0], d.Reason)
	}
	assert.True(t, dropped)
	assert.Contains(t, reasons(decisions), "short of the margin of 10%")
	assert.Greater(t, len(promoted(decisions)), 1)

	failing := newStream(t, "", "monotone_constraints=kind:1").feed(draw(1, 600, byA))
	assert.Empty(t, promoted(failing))
	assert.Contains(t, reasons(failing), `no candidate has a score from every fold; retrain: fold 1: monotone_constraints: feature "kind" is categorical`)
}

func TestASteadyStreamSeldomPromotes(t *testing.T) {
	decisions := newStream(t, "", "window_rows=1000 checkpoint_rows=400").feed(draw(1, 8000, byA))[10:]
	assert.LessOrEqual(t, len(promoted(decisions)), 2, reasons(decisions))
	assert.Contains(t, reasons(decisions), "which may be chance")
}

func TestTheFirstModelMustNotLoseToAConstant(t *testing.T) {
	s := newStream(t, "", "checkpoint_rows=600 max_depth=12 min_child_weight=0 reg_lambda=0.1")
	decisions := s.feed(draw(1, 600, func(r *row, random *rand.Rand) { r.y = chance(0.5, random) }))
	require.Len(t, decisions, 1)
	assert.Nil(t, s.serving)
	assert.Contains(t, decisions[0].Reason, "clearly worse")
	assert.Equal(t, online.Constant, decisions[0].Results[0].Name)
	assert.InDelta(t, math.Ln2, decisions[0].Results[0].Means[0], 0.02)
}

func TestALongPatternIsRegrownFromASample(t *testing.T) {
	s := newStream(t, "", "max_rounds=40")
	decisions := s.feed(draw(1, 14_000, byA))
	last := decisions[len(decisions)-1]
	require.Len(t, last.Results, 2, "nothing else is due")
	assert.Less(t, last.Best.Folds[0].TrainRows, int(last.Rows)*2/3)
	assert.LessOrEqual(t, s.serving.Ensemble().NumTrees(), 40)
	assert.Greater(t, private.Of(s).BatchRows(), int64(128))

	// Without the sample's weights, the sure rows would be far less so.
	rows, gap := draw(2, 1000, byA), 0.0
	for i, p := range s.predict(rows) {
		gap += math.Abs(p-sigmoid(8*rows[i].a)) / float64(len(rows))
	}
	assert.Less(t, gap, 0.03)
}

func TestPredictionsAtHandChangeNothing(t *testing.T) {
	rows := append(draw(1, 1500, byA), draw(2, 1000, byB)...)
	plain, scored := newStream(t, "", ""), newStream(t, "", "")
	want := reasons(plain.feed(rows))
	var got []*online.Decision
	for part := range slices.Chunk(rows, 200) { // a promotion halfway leaves the rest stale
		by, predictions := scored.serving, scored.predict(part)
		for half := range slices.Chunk(part, 100) {
			count := min(len(half), len(predictions))
			_, err := private.Of(scored).AddScored(record(half), by, predictions[:count])
			require.NoError(t, err)
			predictions, got = predictions[count:], append(got, scored.step())
		}
	}
	assert.Equal(t, want, reasons(slices.DeleteFunc(got, func(d *online.Decision) bool { return d == nil })))
	assert.Equal(t, string(save(t, plain.Learner)["head"]), string(save(t, scored.Learner)["head"]))
}

func TestThinningKeepsOneInAThousandCalibrated(t *testing.T) {
	risk := func(r row) float64 { return map[bool]float64{true: 0.008, false: 0.00022}[r.a > 0.8] }
	s := newStream(t, online.Binary, "window_rows=15000")
	decisions := s.feed(draw(1, 400_000, func(r *row, random *rand.Rand) { r.y = chance(risk(*r), random) }))
	assert.Less(t, s.Stats().Kept, int64(25_000))
	assert.Zero(t, s.Stats().Drifts, reasons(decisions))

	rows := draw(2, 5000, byA)
	predicted, expected := map[bool]float64{}, map[bool]float64{}
	for i, p := range s.predict(rows) {
		predicted[rows[i].a > 0.8] += p
		expected[rows[i].a > 0.8] += risk(rows[i])
	}
	// Without the weights these would be some twenty times too high. The slack is for about 300 and 70 positive rows.
	assert.InEpsilon(t, expected[true]+expected[false], predicted[true]+predicted[false], 0.15)
	assert.InEpsilon(t, expected[true], predicted[true], 0.25)
	assert.InEpsilon(t, expected[false], predicted[false], 0.5)
}

func TestTheWindowAndTheModelStayBounded(t *testing.T) {
	s := newStream(t, "", "window_rows=1000 max_rounds=12 checkpoint_rows=600")
	for _, m := range promoted(s.feed(draw(1, 5000, amount))) {
		assert.LessOrEqual(t, m.Ensemble().NumTrees(), 12)
	}
	assert.EqualValues(t, 1000, s.Stats().WindowRows)

	s = newStream(t, "", "window_mb=1")
	long := strings.Repeat("x", 2000)
	for _, batch := range []int{3000, 1, 7, 500} {
		_, err := s.Add(record(draw(1, batch, func(r *row, _ *rand.Rand) { r.kind = long })))
		require.NoError(t, err)
		assert.InDelta(t, 0.9*(1<<20), s.Stats().WindowBytes, 0.1*(1<<20))
		assert.InDelta(t, 400, s.Stats().WindowRows, 125)
	}

	s = newStream(t, "", "")
	for _, r := range draw(1, 1000, amount) {
		_, err := s.Add(record([]row{r}))
		require.NoError(t, err)
	}
	state, err := s.State()
	require.NoError(t, err)
	assert.Less(t, len(state.Parts), 50, "single rows are merged")
}

func TestClassesAndCategoriesThatAppearLater(t *testing.T) {
	for _, booster := range []string{"gbtree", "gblinear"} {
		s := newStream(t, online.Multiclass, "checkpoint_rows=400 booster="+booster)
		s.feed(draw(1, 800, func(r *row, random *rand.Rand) { byA(r, random); r.y = 5 + 2*r.y }))
		decisions := s.feed(draw(2, 1600, func(r *row, random *rand.Rand) {
			if byA(r, random); r.kind == "red" {
				r.kind, r.y = "new", 1
			} else {
				r.y = 5 + 2*r.y
			}
		}))
		for _, d := range decisions {
			for _, r := range d.Results {
				assert.NoError(t, r.Err, r.Name)
			}
		}
		bundle, _ := s.serving.Bundle()
		assert.Equal(t, []json.RawMessage{[]byte("5"), []byte("7"), []byte("1")}, bundle.Labels.Classes, "outputs keep their places")
		p := s.predict([]row{{a: 0.9, kind: "new"}, {a: 0.9, kind: "blue"}})
		assert.Greater(t, p[2], 0.7)
		assert.Greater(t, p[3+1], 0.7)
	}
}

// imported is a bare model that splits a at 0, in LightGBM's precision.
func imported(t *testing.T, leaf float64) *model.Model {
	e, err := boost.New(boost.Spec{
		Info: boost.Info{Library: "xgboost", Objective: "binary:logistic", Classifier: true, Rounds: 1}, Link: boost.Link{Kind: boost.Sigmoid},
		Features: []boost.Feature{{Name: "a"}, {Name: "b"}}, Base: []float64{0},
		Trees: []boost.TreeSpec{{Nodes: []boost.NodeSpec{{Left: 1, Right: 2}, {Values: []float64{-leaf}}, {Values: []float64{leaf}}}}},
	})
	require.NoError(t, err)
	return model.New(e)
}

func TestStartsFromAnImportedModel(t *testing.T) {
	s := newStream(t, "", "")
	s.serve(imported(t, 0.5))
	assert.Equal(t, online.Binary, s.Stats().Task)
	decisions := s.feed(draw(1, 1500, byA))
	assert.Equal(t, online.Serving, decisions[0].Results[0].Name)
	assert.Less(t, score(t, s.serving, "logloss", byA), 0.25)
	assert.Equal(t, imported(t, 0.5).Inputs(), s.serving.Inputs(), "its descendants read the same columns")

	assert.ErrorContains(t, newStream(t, online.Regression, "").Serve(imported(t, 1)), "it is for the task binary, not regression")
	l, err := online.New(schema, online.Config{Label: "y", Ignore: []string{"a"}})
	require.NoError(t, err)
	assert.ErrorContains(t, l.Serve(imported(t, 1)), `"a"`)
}

func TestLabelsAsText(t *testing.T) {
	words := arrow.NewSchema([]arrow.Field{schema.Field(0), schema.Field(1), {Name: "y", Type: arrow.BinaryTypes.String, Nullable: true}}, nil)
	labels, _, err := array.FromJSON(memory.DefaultAllocator, arrow.BinaryTypes.String, strings.NewReader(`[" ok", "fraud", "1", "FALSE", null, "", "maybe", "1e300"]`))
	require.NoError(t, err)
	numbers := record(draw(1, labels.Len(), byA)).Column(0)
	rows := array.NewRecord(words, []arrow.Array{numbers, numbers, labels}, -1)
	l, err := online.New(words, online.Config{Label: "y", Classes: []string{"ok", "fraud"}})
	require.NoError(t, err)
	require.NoError(t, l.Serve(imported(t, 1)))
	unusable, err := l.Add(rows)
	require.NoError(t, err)
	require.Len(t, unusable, 4)
	for i, cause := range []string{"empty", "empty", "neither of the two classes", "too large"} {
		assert.Equal(t, 4+i, unusable[i].Row)
		assert.ErrorContains(t, unusable[i].Cause, cause)
	}
	truth, err := private.Of(l).Truth(rows)
	require.NoError(t, err)
	assert.Equal(t, []float64{0, 1, 1, 0}, truth[:4])
	assert.True(t, math.IsNaN(truth[6]))
}

func TestWorkRunsBesideTheLearner(t *testing.T) {
	s := newStream(t, "", "window_rows=1000")
	s.feed(draw(1, 500, byA))
	add := func(rows int) {
		_, err := s.Add(record(draw(2, rows, byA)))
		require.NoError(t, err)
	}
	add(3000)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := s.Step(cancelled)
	require.ErrorIs(t, err, context.Canceled)

	work, done := s.Next(), make(chan error)
	require.NotNil(t, work, "dropped work is due again")
	go func() { done <- work.Run(t.Context()) }()
	add(300)
	_, err = s.State()
	require.NoError(t, err)
	s.predict(draw(3, 10, byA))
	assert.Nil(t, s.Next())
	require.NoError(t, <-done)
	require.NotNil(t, s.Finish(work))
	assert.InDelta(t, 2000, s.Stats().Skipped, 128, "it fell behind, and says so")

	s.RequestCheckpoint()
	work = s.Next()
	require.NoError(t, work.Run(t.Context()))
	s.serve(imported(t, 1))
	assert.Nil(t, s.Finish(work), "a verdict against another model counts for nothing")
	add(200)
	assert.Equal(t, online.ByRequest, s.step().Trigger)
}

func TestBadSettings(t *testing.T) {
	for pair, message := range map[string]string{
		"window_row=5": `did you mean "window_rows"`, "max_dept=5": `did you mean "max_depth"`, "folds=1": "from 2 to 20",
		"min_improvement=NaN": "from 0 to 1", "metric=acu": "must be a metric", "solver=sgd": "booster=gblinear only",
	} {
		key, value, _ := strings.Cut(pair, "=")
		_, err := online.ParseSettings(map[string]string{key: value})
		assert.ErrorContains(t, err, message)
	}
	for message, c := range map[string]online.Config{
		`no column "kin"; did you mean "kind"`: {Label: "kin"},
		"no column to learn from":              {Label: "y", Ignore: []string{"a", "b", "kind"}},
		"is for the task regression":           {Label: "y", Task: online.Binary, Settings: settingsOf(t, "objective=poisson")},
		`no column "knid"`:                     {Label: "y", Settings: settingsOf(t, "monotone_constraints=knid:1")},
		"auc does not suit":                    {Label: "y", Task: online.Regression, Settings: settingsOf(t, "metric=auc")},
	} {
		_, err := online.New(schema, c)
		assert.ErrorContains(t, err, message)
	}
}
