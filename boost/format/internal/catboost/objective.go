package catboost

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/document"
	"github.com/windrowml/windrow/boost/format/internal/loader"
)

// objectives follows predict_proba for a classifier, and otherwise predict.
var objectives = map[string]loader.Objective{
	"Logloss":             {Link: boost.Sigmoid, Classifier: true},
	"CrossEntropy":        {Link: boost.Sigmoid, Classifier: true},
	"Focal":               {Link: boost.Sigmoid, Classifier: true},
	"MultiClass":          {Link: boost.Softmax, Classifier: true},
	"MultiClassOneVsAll":  {Link: boost.Sigmoid, Classifier: true},
	"MultiLogloss":        {Link: boost.Sigmoid},
	"MultiCrossEntropy":   {Link: boost.Sigmoid},
	"Poisson":             {Link: boost.Exp},
	"Tweedie":             {Link: boost.Exp},
	"RMSEWithUncertainty": {Link: boost.MeanVariance},
}

var linkless = strings.Fields(`RMSE MAE MAPE Quantile MultiQuantile GroupQuantile LogLinQuantile Expectile Lq Huber LogCosh
	MultiRMSE MultiRMSEWithMissingValues Cox SurvivalAft PairLogit PairLogitPairwise YetiRank YetiRankPairwise QueryRMSE
	QuerySoftMax QueryCrossEntropy StochasticFilter StochasticRank LambdaMart`)

var multiTarget = strings.Fields("MultiRMSE MultiRMSEWithMissingValues MultiLogloss MultiCrossEntropy SurvivalAft PythonUserDefinedMultiTarget")

var release = regexp.MustCompile(`tags/v([0-9.]{1,20})`)

func (r *reader) readObjective(info document.Value) error {
	if found := release.FindStringSubmatch(info.Get("catboost_version_info").Text()); found != nil {
		r.spec.Info.Version = strings.Clone(found[1])
	}
	// A sum of models has its loss as JSON in a string.
	summed, _ := document.ParseJSON([]byte(info.Get("loss_function").Text()))
	name := cmp.Or(summed.Get("type").Text(), info.Get("params", "loss_function", "type").Text(), "custom")
	classes := info.Get("class_params")
	if classes.Kind() == document.Absent {
		classes = info.Get("multiclass_params")
	}
	o, known := objectives[name]
	switch isCustom := name == "custom" || strings.HasPrefix(name, "PythonUserDefined"); {
	case isCustom && classes.Kind() == document.Object:
		if o = objectives["Logloss"]; len(r.spec.Base) > 1 {
			o = objectives["MultiClass"]
		}
	case !known && !isCustom && !slices.Contains(linkless, name):
		return fmt.Errorf("the loss function %.40q is not supported", name)
	}
	if r.countsTargets && slices.Contains(multiTarget, name) {
		return errCountsLost
	}
	r.spec.Info.Objective, r.spec.Info.Classifier, r.spec.Link.Kind = name, o.Classifier, o.Link
	if !o.Classifier {
		return nil
	}
	if p, err := strconv.ParseFloat(info.Get("binclass_probability_threshold").Text(), 64); err == nil && len(r.spec.Base) == 1 {
		r.spec.Classes.Cut = math.Log(p / (1 - p))
	}
	return r.readClasses(classes)
}

func (r *reader) readClasses(v document.Value) error {
	names, labels := v.Get("class_names").Texts(), r.Floats(v, "class_to_label")
	count := max(len(names), r.Count(v, "classes_count", boost.MaxOutputs))
	if outputs := len(r.spec.Base); r.Err == nil && outputs > 1 && count > outputs {
		r.Fail("class_to_label", r.addAbsentClasses(labels, count))
	}
	if len(names) == max(2, len(r.spec.Base)) {
		r.spec.Classes.Names, r.spec.Classes.Text = names, v.Get("class_label_type").Text() == "String"
	}
	return r.Err
}

// addAbsentClasses gives an output to each class that was declared but had no rows, as predict_proba
// does. Its margin is the lowest float32, where CatBoost's is -Inf.
func (r *reader) addAbsentClasses(places []float32, classes int) error {
	const mostPerPresent = 16
	present := len(r.spec.Base)
	if len(places) != present || classes > mostPerPresent*present ||
		slices.ContainsFunc(places, func(p float32) bool { return !(p >= 0 && p < float32(classes)) }) {
		return fmt.Errorf("it does not place %d outputs among %d classes, or under 1 in %d had rows", present, classes, mostPerPresent)
	}
	widen := func(values []float64, fill float64) []float64 {
		wide := slices.Repeat([]float64{fill}, len(values)/present*classes)
		for i, x := range values {
			wide[i/present*classes+int(places[i%present])] = x
		}
		return wide
	}
	r.spec.Base = widen(r.spec.Base, -math.MaxFloat32)
	r.eachLeafList(func(values *[]float64, _ int) { *values = widen(*values, 0) })
	return nil
}
