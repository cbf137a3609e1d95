package xgboost

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/document"
)

type objective struct {
	link       boost.LinkKind
	classifier bool
}

var objectives = map[string]objective{
	"binary:logistic":      {boost.Sigmoid, true},
	"binary:logitraw":      {boost.Identity, true},
	"binary:hinge":         {boost.Hinge, true},
	"multi:softmax":        {boost.Softmax, true},
	"multi:softprob":       {boost.Softmax, true},
	"reg:logistic":         {link: boost.Sigmoid},
	"count:poisson":        {link: boost.Exp},
	"reg:gamma":            {link: boost.Exp},
	"reg:tweedie":          {link: boost.Exp},
	"survival:aft":         {link: boost.Exp},
	"survival:cox":         {link: boost.Exp},
	"reg:quantileerror":    {link: boost.Sorted},
	"reg:expectileerror":   {link: boost.Expectiles},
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
	ordersOutputs := o.link == boost.Sorted || o.link == boost.Expectiles
	if ordersOutputs && outputs == 1 || o.link == boost.Sorted && v.before(3, 4) {
		o.link = boost.Identity
	}
	scores, err := readBaseScores(params.Get("base_score").Text(), outputs)
	if err != nil {
		return err
	}
	spec.Link = boost.Link{Kind: o.link}
	spec.Info.Objective = name
	// The targets of a multi-label model are not rival classes.
	spec.Info.Classifier = o.classifier && targets <= 1
	spec.Base = make([]float64, outputs)
	for i := range scores {
		spec.Base[i] = float64(baseMargin(scores, i, o.link, v))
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
