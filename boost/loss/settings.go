package loss

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/suggest"
)

// otherNames are what XGBoost also calls these losses.
var otherNames = map[string]Kind{"reg:linear": Squared, "reg:logistic": Logistic, "multi:softmax": Softmax}

// Parse returns the loss that has a plain name, such as "huber", or XGBoost's, such as
// "reg:pseudohubererror". Softmax still needs its Classes.
func Parse(name string) (Loss, error) {
	wanted := strings.ToLower(strings.TrimSpace(name))
	if kind, ok := otherNames[wanted]; ok {
		return Loss{Kind: kind}, nil
	}
	var plain, objectives []string
	for kind, k := range kinds {
		if wanted == k.name || wanted == k.objective {
			return Loss{Kind: Kind(kind)}, nil
		}
		plain, objectives = append(plain, k.name), append(objectives, k.objective)
	}
	hint := cmp.Or(suggest.Hint(name, append(objectives, plain...)), "; the losses are "+strings.Join(plain, ", "))
	return Loss{}, fmt.Errorf("unknown loss %.40q%s", name, hint)
}

// Keys lists the settings that [Loss.Set] takes.
func Keys() []string { return []string{"objective", "huber_slope", "quantile_alpha", "num_class"} }

// Set changes one setting, by XGBoost's name for it. The order of calls does not matter, and an
// error leaves the loss as it was.
func (l *Loss) Set(key, value string) error {
	next := *l
	var err error
	switch value = strings.TrimSpace(value); key {
	case "objective":
		var parsed Loss
		parsed, err = Parse(value)
		next.Kind = parsed.Kind
	case "huber_slope":
		next.Slope, err = positive(key, value)
	case "quantile_alpha":
		next.Alpha, err = positive(key, value)
	case "num_class":
		if next.Classes, err = strconv.Atoi(value); err != nil || next.Classes < 2 {
			err = fmt.Errorf("num_class is %.40q, but must be a whole number from 2 up", value)
		}
	default:
		err = fmt.Errorf("unknown setting %.40q%s", key, suggest.Hint(key, Keys()))
	}
	if err = cmp.Or(err, next.checkParameters()); err == nil {
		*l = next
	}
	return err
}

func positive(key, value string) (float64, error) {
	x, err := strconv.ParseFloat(value, 64)
	if err != nil || !(x > 0) {
		return 0, fmt.Errorf("%s is %.40q, but must be one number above 0", key, value)
	}
	return x, nil
}

// Parameter is the value for [boost.Info]: Huber's slope, the quantile, or else 0.
func (l Loss) Parameter() float64 {
	switch l.Kind {
	case Huber:
		return l.slope()
	case Quantile:
		return l.alpha()
	}
	return 0
}

// sameLoss maps the objectives of LightGBM, CatBoost and ONNX to the losses here that they equal. LightGBM's huber
// is another function, and its models do not keep the alpha of quantile.
var sameLoss = map[string]Kind{
	"binary": Logistic, "multiclass": Softmax, "regression": Squared, "regression_l1": Absolute, "poisson": Poisson,
	"Logloss": Logistic, "CrossEntropy": Logistic, "MultiClass": Softmax, "RMSE": Squared, "MAE": Absolute, "Poisson": Poisson,
}

// Of returns the loss that a model was trained with.
func Of(e *boost.Ensemble) (Loss, error) {
	info := e.Info()
	l, err := Parse(info.Objective)
	if kind, found := sameLoss[info.Objective]; found {
		l = Loss{Kind: kind}
	} else if err != nil || info.Library == "lightgbm" || info.Library == "catboost" {
		return Loss{}, fmt.Errorf("the model was trained with the objective %.40q, which is not a loss here; set objective", info.Objective)
	}
	switch l.Kind {
	case Huber:
		l.Slope = e.Info().Parameter
	case Quantile:
		l.Alpha = e.Info().Parameter
	case Softmax:
		l.Classes = e.NumOutputs()
	}
	return l, l.checkParameters()
}

func (l Loss) slope() float64 { return cmp.Or(l.Slope, defaultSlope) }

func (l Loss) alpha() float64 { return cmp.Or(l.Alpha, defaultAlpha) }
