package lightgbm

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/loader"
)

// objectives holds the names that LightGBM saves; it resolves aliases first.
var objectives = map[string]loader.Objective{
	"binary":               {Link: boost.Sigmoid, Classifier: true},
	"multiclassova":        {Link: boost.Sigmoid, Classifier: true},
	"multiclass":           {Link: boost.Softmax, Classifier: true},
	"cross_entropy":        {Link: boost.Sigmoid},
	"cross_entropy_lambda": {Link: boost.Softplus},
	"poisson":              {Link: boost.Exp},
	"gamma":                {Link: boost.Exp},
	"tweedie":              {Link: boost.Exp},
	"regression":           {},
	"regression_l1":        {},
	"huber":                {},
	"fair":                 {},
	"quantile":             {},
	"mape":                 {},
	"lambdarank":           {},
	"rank_xendcg":          {},
	"custom":               {},
}

// readObjective fills in the link, from a line such as "objective=binary sigmoid:0.7".
func readObjective(spec *boost.Spec, header *block) error {
	words := slices.Collect(header.words("objective"))
	if len(words) == 0 {
		words = []string{"custom"}
	}
	o, known := objectives[words[0]]
	if !known {
		return fmt.Errorf("the objective %.40q is not supported", words[0])
	}
	spec.Info.Objective, spec.Info.Classifier = strings.Clone(words[0]), o.Classifier
	spec.Link.Kind = o.Link
	for _, word := range words[1:] {
		switch key, value, _ := strings.Cut(word, ":"); {
		case key == "num_class":
		case key == "sqrt" && o.Link == boost.Identity:
			spec.Link.Kind = boost.SignedSquare
		case key == "sigmoid" && o.Link == boost.Sigmoid:
			slope, err := strconv.ParseFloat(value, 64)
			if err != nil || !(slope > 0) {
				return fmt.Errorf("the sigmoid's slope %.40q is not a positive number", value)
			}
			spec.Link.Scale = slope
		default:
			return fmt.Errorf("the objective %s with the setting %.40q is not supported", words[0], word)
		}
	}
	if header.has("average_output") && spec.Info.Rounds > 0 {
		spec.Link.Scale = cmp.Or(spec.Link.Scale, 1) / float64(spec.Info.Rounds)
	}
	return nil
}
