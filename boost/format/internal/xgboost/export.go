package xgboost

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/private"
)

type object = map[string]any

// exportVersion is the release whose rules an exported file follows.
var exportVersion = version{3, 4, 0}

// Export returns the document of an XGBoost model that scores float32 inputs as spec does. The
// spec must come from [boost.Ensemble.Spec], and is changed.
func Export(spec boost.Spec) (any, error) {
	if len(spec.Features) == 0 {
		return nil, errors.New("the model has no features")
	}
	if err := checkExportable(&spec); err != nil {
		return nil, err
	}
	outputs := len(spec.Base)
	objective, err := exportObjective(&spec)
	if err != nil {
		return nil, err
	}
	applyScale(&spec)
	baseScore, rest := exportBase(&spec)
	learner := object{"attributes": object{}, "objective": objective}
	categorical := categoricalFeatures(&spec)
	learner["feature_names"], learner["feature_types"] = exportNames(spec.Features), exportTypes(categorical)
	if len(spec.Weights) > 0 {
		weights := floats(append(spec.Weights, rest...))
		learner["gradient_booster"] = object{"name": "gblinear", "model": object{"boosted_rounds": 1, "weights": weights}}
	} else {
		model, err := exportTrees(&spec, rest)
		if err != nil {
			return nil, err
		}
		if names := exportCategoryNames(spec.Features, categorical); names != nil {
			model["cats"] = names
		}
		learner["gradient_booster"] = object{"name": "gbtree", "model": model}
	}
	classes, targets := 0, outputs
	if spec.Link.Kind == boost.Softmax {
		classes, targets = outputs, 1
	}
	learner["learner_model_param"] = object{
		"base_score": baseScore, "boost_from_average": "0", "num_feature": strconv.Itoa(len(spec.Features)),
		"num_class": strconv.Itoa(classes), "num_target": strconv.Itoa(targets),
	}
	return object{"learner": learner, "version": exportVersion}, nil
}

func checkExportable(spec *boost.Spec) error {
	switch {
	case spec.Isolation != nil:
		return errors.New("the model is an isolation forest, whose score XGBoost cannot compute")
	case slices.ContainsFunc(spec.Features, func(f boost.Feature) bool { return f.Hashed }):
		return errors.New("the model hashes category names, which XGBoost cannot do")
	case len(private.Of(spec)) > 0:
		return errors.New("the model tests values for equality, which XGBoost cannot do")
	}
	return nil
}

// exportObjective keeps an objective whose settings are known, and otherwise picks one with the same link.
func exportObjective(spec *boost.Spec) (object, error) {
	info, link := spec.Info, spec.Link.Kind
	with := func(name, group, key, value string) (object, error) {
		return object{"name": name, group: object{key: value}}, nil
	}
	plain := func(name string) (object, error) { return with(name, "reg_loss_param", "scale_pos_weight", "1") }
	parameter := strconv.FormatFloat(info.Parameter, 'g', -1, 32)
	switch {
	case link == boost.Softmax:
		return with("multi:softprob", "softmax_multiclass_param", "num_class", strconv.Itoa(len(spec.Base)))
	case link == boost.Sigmoid && info.Classifier:
		return plain("binary:logistic")
	case link == boost.Sigmoid:
		return plain("reg:logistic")
	case link == boost.Hinge:
		return object{"name": "binary:hinge"}, nil
	case link == boost.Exp && strings.HasSuffix(info.Objective, "gamma"):
		return plain("reg:gamma")
	case link == boost.Exp:
		return with("count:poisson", "poisson_regression_param", "max_delta_step", "0.7")
	case link != boost.Identity:
		return nil, fmt.Errorf("the objective %s, whose link is %v, cannot be exported", info.Objective, link)
	case info.Classifier && spec.Classes.Cut == 0:
		return plain("binary:logitraw")
	case info.Objective == "reg:absoluteerror":
		return object{"name": info.Objective}, nil
	case info.Objective == "reg:pseudohubererror" && info.Parameter > 0:
		return with(info.Objective, "pseudo_huber_param", "huber_slope", parameter)
	case info.Objective == "reg:quantileerror" && info.Parameter > 0 && len(spec.Base) == 1:
		return with(info.Objective, "quantile_loss_param", "quantile_alpha", "["+parameter+"]")
	}
	return plain("reg:squarederror")
}

// applyScale moves the link's scale, which XGBoost lacks, into the margins.
func applyScale(spec *boost.Spec) {
	if spec.Link.Scale == 0 {
		return
	}
	scale := func(values []float64) {
		for i := range values {
			values[i] *= spec.Link.Scale
		}
	}
	scale(spec.Base)
	scale(spec.Weights)
	for _, tree := range spec.Trees {
		for _, n := range tree.Nodes {
			scale(n.Values)
		}
	}
}

// exportBase returns base_score, and the part of each base margin that it cannot hold: XGBoost
// stores it after the link, in float32.
func exportBase(spec *boost.Spec) (text string, rest []float64) {
	scores, texts := make([]float32, len(spec.Base)), make([]string, len(spec.Base))
	for i, base := range spec.Base {
		if len(spec.Weights) > 0 {
			base = 0 // gblinear gives every output the first score, but has a bias for each
		}
		switch scores[i] = float32(base); spec.Link.Kind {
		case boost.Sigmoid:
			scores[i] = min(max(float32(1/(1+math.Exp(-base))), 2*epsilon), 1-2*epsilon)
		case boost.Exp:
			scores[i] = min(max(float32(math.Exp(base)), 2*epsilon), 1/epsilon)
		}
		texts[i] = string(appendFloat(nil, float64(scores[i])))
		rest = append(rest, spec.Base[i]-float64(baseMargin(scores, i, spec.Link.Kind, exportVersion)))
	}
	if slices.Min(scores) == slices.Max(scores) {
		return texts[0], rest
	}
	return "[" + strings.Join(texts, ",") + "]", rest
}

// floats is written with exponents, since XGBoost refuses an integer where it wants a float.
type floats []float64

func (values floats) MarshalJSON() ([]byte, error) {
	text := []byte{'['}
	for i, x := range values {
		if i > 0 {
			text = append(text, ',')
		}
		if math.IsInf(float64(float32(x)), 0) || math.IsNaN(x) {
			return nil, fmt.Errorf("the number %v is no finite float32", x)
		}
		text = appendFloat(text, x)
	}
	return append(text, ']'), nil
}

func appendFloat(text []byte, x float64) []byte {
	return strconv.AppendFloat(text, float64(float32(x)), 'E', -1, 32)
}
