package metric

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost/loss"
)

func parse(t *testing.T, name string) Metric {
	m, err := Parse(name)
	require.NoError(t, err)
	return m
}

func score(t *testing.T, name string, s Sample) float64 {
	x, err := parse(t, name).Score(s)
	require.NoError(t, err)
	return x
}

func TestScoresAreScikitLearns(t *testing.T) {
	var file struct {
		Cases []struct {
			Name         string
			Sample       Sample
			Scores       map[string]float64
			Confusion    [][]float64
			ClassLogLoss []float64
		}
	}
	text, err := os.ReadFile("testdata/sklearn.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &file))
	covered := map[int]bool{}
	for _, c := range file.Cases {
		t.Run(fmt.Sprint(c.Name, " weighted=", c.Sample.Weights != nil), func(t *testing.T) {
			for name, want := range c.Scores {
				assert.InDelta(t, want, score(t, name, c.Sample), 1e-12, name)
				covered[parse(t, name).index] = true
			}
			if c.Confusion == nil {
				return
			}
			confusion, err := Confusion(c.Sample)
			require.NoError(t, err)
			assert.Equal(t, c.Confusion, confusion)
			losses, err := ClassLogLoss(c.Sample)
			require.NoError(t, err)
			assert.InDeltaSlice(t, c.ClassLogLoss, losses, 1e-12)
		})
	}
	assert.Len(t, covered, len(definitions))
}

func TestAnUndefinedScoreIsNaN(t *testing.T) {
	p := []float64{0.2, 0.4, 0.1}
	undefined := map[string][]Sample{
		"auc":              {{p, []float64{0, 0, 0}, nil}, {p, []float64{1, 1, 1}, nil}, {p, []float64{0, 1, 1}, []float64{0, 1, 1}}},
		"recall_at_fpr":    {{p, []float64{0, 0, 0}, nil}, {p, []float64{1, 1, 1}, nil}},
		"pr_auc":           {{p, []float64{0, 0, 0}, nil}},
		"f1":               {{p, []float64{0, 0, 0}, nil}},
		"r2":               {{p, []float64{0.1, 0.1, 0.1}, nil}, {p, []float64{9, 0.1, 0.1}, []float64{0, 3, 7}}},
		"poisson_deviance": {{[]float64{-1}, []float64{0}, nil}},
	}
	for _, name := range Names() {
		labels := []float64{0, 1, 1}
		always := []Sample{{}, {p, labels, []float64{0, 0, 0}}, {[]float64{0.2, math.NaN(), 0.9}, labels, nil}}
		for _, s := range append(always, undefined[name]...) {
			assert.True(t, math.IsNaN(score(t, name, s)), "%s of %v", name, s)
		}
	}
}

func TestAClassWithNoRowsIsLeftOut(t *testing.T) {
	s := Sample{Predictions: []float64{0.7, 0.2, 0.1, 0.25, 0.5, 0.25}, Labels: []float64{0, 1}}
	for _, name := range []string{"auc", "pr_auc", "recall_at_fpr", "f1"} {
		assert.Equal(t, 1.0, score(t, name, s), name)
	}
	losses, err := ClassLogLoss(s)
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{-math.Log(0.7), math.Ln2, math.NaN()}, losses, 1e-12)
}

func TestLogLossTakesAProbabilityAsALabel(t *testing.T) {
	margins, s := []float64{math.Log(3)}, Sample{Predictions: []float64{0.75}, Labels: []float64{0.4}}
	assert.InDelta(t, loss.Mean(loss.Loss{Kind: loss.Logistic}, margins, s.Labels, nil), score(t, "logloss", s), 1e-12)
}

func TestABadSampleIsRefused(t *testing.T) {
	two := []float64{0, 1}
	for _, c := range []struct {
		metric string
		sample Sample
		want   string
	}{
		{"auc", Sample{[]float64{1, 2, 3}, two, nil}, "auc: 3 predictions do not divide among 2 labels"},
		{"auc", Sample{two, nil, nil}, "2 predictions do not divide among 0 labels"},
		{"rmse", Sample{[]float64{1, 2, 3, 4}, two, nil}, "there are 2 predictions for each row"},
		{"f1", Sample{two, two, []float64{1}}, "there are 1 weights for 2 labels"},
		{"f1", Sample{two, two, []float64{1, -1}}, "row 2: the weight is -1"},
		{"logloss", Sample{two, []float64{0, 2}, nil}, "row 2: the label is 2, not a class from 0 to 1"},
		{"accuracy", Sample{two, []float64{0.5, 1}, nil}, "row 1: the label is 0.5"},
		{"mae", Sample{two, []float64{0, math.NaN()}, nil}, "row 2: the label is NaN"},
		{"poisson_deviance", Sample{two, []float64{0, -1}, nil}, "row 2: the label is -1"},
	} {
		_, err := parse(t, c.metric).Score(c.sample)
		assert.ErrorContains(t, err, c.want)
	}
	_, err := Confusion(Sample{[]float64{0, math.NaN()}, two, nil})
	assert.ErrorContains(t, err, "row 2: the prediction is NaN")
	_, err = Confusion(Sample{make([]float64, 5000), two[:1], nil})
	assert.ErrorContains(t, err, "the limit is 4096")
	_, err = ClassLogLoss(Sample{two, []float64{0, 7}, nil})
	assert.ErrorContains(t, err, "row 2: the label is 7")
}

func TestNames(t *testing.T) {
	for text, want := range map[string]string{
		" PR-AUC": "pr_auc", "mlogloss": "logloss", "recall_at_fpr": "recall_at_fpr@0.01",
		"recall_at_fpr@1e-5": "recall_at_fpr@1e-05", "quantile@0.9": "pinball@0.9",
	} {
		assert.Equal(t, want, parse(t, text).String())
		assert.Equal(t, parse(t, text), parse(t, want))
	}
	for text, want := range map[string]string{
		"accuracyy": `did you mean "accuracy"?`, "ndcg": "the metrics are logloss, auc",
		"auc@0.1": "takes no level", "pinball@90": "below 1", "recall_at_fpr@": "above 0",
	} {
		_, err := Parse(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestEachLossHasMetricsOfItsKind(t *testing.T) {
	first := []string{"rmse", "mae", "mae", "pinball@0.9", "poisson_deviance", "logloss", "logloss", "accuracy"}
	for kind, want := range first {
		l := loss.Loss{Kind: loss.Kind(kind), Alpha: 0.9}
		assert.Equal(t, want, For(l)[0].String())
		for _, m := range For(l) {
			assert.Equal(t, l.Classifier(), m.Classification())
		}
	}
}

func TestPerfectPredictionsAreBetter(t *testing.T) {
	labels := []float64{0, 1, 1}
	for _, name := range Names() {
		m := parse(t, name)
		good, bad := score(t, name, Sample{labels, labels, nil}), score(t, name, Sample{[]float64{0.9, 0.1, 0.2}, labels, nil})
		assert.True(t, m.Better(good, bad) && m.Better(bad, math.NaN()), name)
		assert.False(t, m.Better(bad, good) || m.Better(good, good) || m.Better(math.NaN(), bad), name)
	}
}
