// Package metric measures predictions against labels, as scikit-learn does.
//
// A score is NaN where it is undefined: for rows that weigh nothing, for a NaN prediction, for AUC
// on one class. That is no error, so that cross-validation can pass over such a fold. Errors are
// for samples whose shape or labels do not suit the metric.
//
// With several classes, a metric that is defined for two is taken for each class against the rest,
// and averaged, unweighted, over the classes for which it is defined.
package metric

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/internal/suggest"
)

type definition struct {
	name    string
	aliases []string
	labels  labelKind
	// higher is true if a higher score is better.
	higher bool
	// level is the default for the number that may follow "@", or 0 if none may.
	level float64
	score func(s Sample, level float64) float64
	// ofCurve stands in for score, in a metric that goes by rank.
	ofCurve func(curve []point, level float64) float64
}

var definitions = []definition{
	{name: "logloss", aliases: []string{"log_loss", "mlogloss"}, labels: softClasses, score: logLoss},
	{name: "auc", aliases: []string{"roc_auc"}, labels: classes, higher: true, ofCurve: areaUnderROC},
	{name: "pr_auc", aliases: []string{"aucpr", "average_precision"}, labels: classes, higher: true, ofCurve: averagePrecision},
	{name: "recall_at_fpr", labels: classes, higher: true, level: 0.01, ofCurve: recallAt},
	{name: "accuracy", labels: classes, higher: true, score: accuracy},
	{name: "error", aliases: []string{"merror"}, labels: classes, score: errorRate},
	{name: "f1", labels: classes, higher: true, score: f1},
	{name: "rmse", score: rootMeanSquaredError},
	{name: "mae", score: meanAbsoluteError},
	{name: "r2", higher: true, score: rSquared},
	{name: "pinball", aliases: []string{"quantile"}, level: 0.5, score: pinball},
	{name: "poisson_deviance", labels: counts, score: poissonDeviance},
}

// Metric is one way to score a [Sample]. Get one from [Parse] or [For]; the zero Metric is log loss.
// Metrics can be compared with ==.
type Metric struct {
	index int
	level float64
}

// Names lists the metrics that [Parse] knows.
func Names() []string {
	names := make([]string, len(definitions))
	for i, d := range definitions {
		names[i] = d.name
	}
	return names
}

// Parse returns a metric by its name. Two take a level between 0 and 1: the false-positive rate in
// "recall_at_fpr@0.001" (by default 0.01), and the quantile in "pinball@0.9" (by default 0.5).
func Parse(text string) (Metric, error) {
	name, level, hasLevel := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "@")
	name = strings.ReplaceAll(name, "-", "_")
	m := named(name)
	if m.index < 0 {
		hint := cmp.Or(suggest.Hint(name, Names()), "; the metrics are "+strings.Join(Names(), ", "))
		return Metric{}, fmt.Errorf("unknown metric %.40q%s", text, hint)
	}
	if !hasLevel {
		return m, nil
	}
	if m.level == 0 {
		return Metric{}, fmt.Errorf("the metric %v takes no level after @", m)
	}
	var err error
	if m.level, err = strconv.ParseFloat(level, 64); err != nil || !(m.level > 0 && m.level < 1) {
		return Metric{}, fmt.Errorf("the level in %.40q must be a number above 0 and below 1", text)
	}
	return m, nil
}

// named has index -1 for an unknown name.
func named(name string) Metric {
	for i, d := range definitions {
		if d.name == name || slices.Contains(d.aliases, name) {
			return Metric{i, d.level}
		}
	}
	return Metric{index: -1}
}

// For lists the metrics that suit models trained with a loss. The first is the one to choose by.
func For(l loss.Loss) []Metric {
	names := []string{"rmse", "mae", "r2"}
	switch l.Kind {
	case loss.Logistic:
		names = []string{"logloss", "auc", "pr_auc", "recall_at_fpr", "accuracy", "f1"}
	case loss.Softmax:
		names = []string{"logloss", "auc", "accuracy", "f1"}
	case loss.SmoothHinge: // it predicts a class, with no probability
		names = []string{"accuracy", "f1"}
	case loss.Absolute, loss.Huber:
		names = []string{"mae", "rmse", "r2"}
	case loss.Quantile:
		names = []string{"pinball", "mae"}
	case loss.Poisson:
		names = slices.Insert(names, 0, "poisson_deviance")
	}
	metrics := make([]Metric, len(names))
	for i, name := range names {
		metrics[i] = named(name)
	}
	if l.Kind == loss.Quantile {
		metrics[0].level = cmp.Or(l.Alpha, metrics[0].level)
	}
	return metrics
}

// Before returns a list that starts with the metric, and goes on with the others.
func (m Metric) Before(others []Metric) []Metric {
	return append([]Metric{m}, slices.DeleteFunc(slices.Clone(others), func(other Metric) bool { return other == m })...)
}

// String is the name that [Parse] reads back.
func (m Metric) String() string {
	if m.level == 0 {
		return definitions[m.index].name
	}
	return fmt.Sprintf("%s@%v", definitions[m.index].name, m.level)
}

// Classification reports whether the metric is for classes, and not for numbers.
func (m Metric) Classification() bool { return definitions[m.index].labels >= classes }

// HigherIsBetter gives the metric's direction.
func (m Metric) HigherIsBetter() bool { return definitions[m.index].higher }

// Better reports whether score a is strictly better than b. Any number is better than NaN.
func (m Metric) Better(a, b float64) bool {
	if m.HigherIsBetter() {
		return cmp.Less(b, a)
	}
	return cmp.Less(-b, -a)
}

// Score measures a sample.
func (m Metric) Score(s Sample) (float64, error) {
	values, err := Scores([]Metric{m}, s)
	if err != nil {
		return math.NaN(), err
	}
	return values[0], nil
}

// Scores measures a sample by several metrics. Those that go by rank share one sort.
func Scores(metrics []Metric, s Sample) ([]float64, error) {
	values, checked, defined := make([]float64, len(metrics)), [softClasses + 1]bool{}, false
	var ranks curves
	for i, m := range metrics {
		d := &definitions[m.index]
		if !checked[d.labels] {
			if err := s.check(d.labels); err != nil {
				return nil, fmt.Errorf("%v: %w", m, err)
			}
			checked[d.labels], defined = true, s.weight() != 0 && !slices.ContainsFunc(s.Predictions, math.IsNaN)
		}
		switch {
		case !defined:
			values[i] = math.NaN()
		case d.ofCurve != nil:
			values[i] = ranks.score(s, d.ofCurve, m.level)
		default:
			values[i] = d.score(s, m.level)
		}
	}
	return values, nil
}
