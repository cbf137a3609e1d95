package xgboost

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/document"
	"github.com/windrowml/windrow/boost/format/internal/loader"
)

var objectives = map[string]loader.Objective{
	"binary:logistic":      {Link: boost.Sigmoid, Classifier: true},
	"binary:logitraw":      {Link: boost.Identity, Classifier: true},
	"binary:hinge":         {Link: boost.Hinge, Classifier: true},
	"multi:softmax":        {Link: boost.Softmax, Classifier: true},
	"multi:softprob":       {Link: boost.Softmax, Classifier: true},
	"reg:logistic":         {Link: boost.Sigmoid},
	"count:poisson":        {Link: boost.Exp},
	"reg:gamma":            {Link: boost.Exp},
	"reg:tweedie":          {Link: boost.Exp},
	"survival:aft":         {Link: boost.Exp},
	"survival:cox":         {Link: boost.Exp},
	"reg:quantileerror":    {Link: boost.Sorted},
	"reg:expectileerror":   {Link: boost.Expectiles},
	"reg:absoluteerror":    {},
	"reg:linear":           {},
	"reg:pseudohubererror": {},
	"reg:squarederror":     {},
	"reg:squaredlogerror":  {},
	"rank:map":             {},
	"rank:ndcg":            {},
	"rank:pairwise":        {},
}

// epsilon is how far XGBoost keeps a base score from the edge of its link's range.
const epsilon = float32(1e-6)

// readObjective fills in the link and the base margins.
func readObjective(spec *boost.Spec, learner document.Value, v version) error {
	name := learner.Get("objective", "name").Text()
	o, known := objectives[name]
	if !known {
		return fmt.Errorf("the objective %.40q is not supported", name)
	}
	var f document.Fields
	params := learner.Get("learner_model_param")
	targets := f.Count(params, "num_target", boost.MaxOutputs)
	outputs := max(1, targets, f.Count(params, "num_class", boost.MaxOutputs))
	if f.Err != nil {
		return f.Err
	}
	ordersOutputs := o.Link == boost.Sorted || o.Link == boost.Expectiles
	if ordersOutputs && outputs == 1 || o.Link == boost.Sorted && v.before(3, 4) {
		o.Link = boost.Identity
	}
	scores, err := readBaseScores(params.Get("base_score").Text(), outputs)
	if err != nil {
		return err
	}
	spec.Link = boost.Link{Kind: o.Link}
	spec.Info.Objective = name
	// The targets of a multi-label model are not rival classes.
	spec.Info.Classifier = o.Classifier && targets <= 1
	spec.Base = make([]float64, outputs)
	for i := range scores {
		spec.Base[i] = float64(baseMargin(scores, i, o.Link, v))
	}
	return nil
}

// readBaseScores reads one number for all outputs, or a bracketed list.
func readBaseScores(text string, outputs int) ([]float32, error) {
	var scores []float32
	for part := range strings.SplitSeq(strings.Trim(text, "[] "), ",") {
		score, err := strconv.ParseFloat(strings.TrimSpace(part), 32)
		if err != nil {
			return nil, fmt.Errorf("base_score: %.40q is not a number", part)
		}
		scores = append(scores, float32(score))
	}
	if len(scores) == 1 {
		return slices.Repeat(scores, outputs), nil
	}
	if len(scores) != outputs {
		return nil, fmt.Errorf("base_score has %d values, but the model has %d outputs", len(scores), outputs)
	}
	return scores, nil
}

// baseMargin undoes the links that a base score is stored after, rounding where XGBoost does.
func baseMargin(scores []float32, output int, link boost.LinkKind, v version) float32 {
	score := scores[output]
	switch link {
	case boost.Sigmoid:
		if !v.before(3, 2) && score >= 0 && score <= 1 {
			score = min(max(score, epsilon), 1-epsilon)
		}
		return -log32(float32(1/score) - 1)
	case boost.Exp:
		return log32(score)
	case boost.Expectiles:
		if output > 0 { // the inverse of softplus, of the step up from the output before
			step := max(score-scores[output-1]-epsilon, epsilon)
			return step + log32(float32(-math.Expm1(float64(-step))))
		}
	}
	return score
}

func log32(x float32) float32 { return float32(math.Log(float64(x))) }
