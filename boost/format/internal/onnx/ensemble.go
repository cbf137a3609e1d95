package onnx

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/windrowml/windrow/boost"
)

var links = map[string]boost.LinkKind{"NONE": boost.Identity, "LOGISTIC": boost.Sigmoid, "SOFTMAX": boost.Softmax}

// option reads an attribute that TreeEnsemble gives as a place among names, and the older operators as a name.
func (n *node) option(attribute, otherwise string, names ...string) string {
	l := n.get(attribute)
	if len(l.ints) == 0 {
		return l.text(otherwise)
	}
	if i := l.ints[0]; i >= 0 && i < int64(len(names)) {
		return names[i]
	}
	return strconv.FormatInt(l.ints[0], 10)
}

// readEnsemble reads any of the three tree operators.
func (f *folder) readEnsemble(n *node, in columns) (*sum, error) {
	s, outputs := &sum{base: n.get("base_values").floats}, n.get("n_targets").int(1)
	var w *wood
	var err error
	switch n.op {
	case "TreeEnsemble":
		w, err = readIndexed(n)
	case "TreeEnsembleRegressor":
		w, err = readKeyed(n, "target")
	case "TreeEnsembleClassifier":
		s.classes = readClasses(n)
		if outputs = int64(len(s.classes.Names)); outputs < 2 {
			return nil, errors.New("it has fewer than two classes")
		}
		w, err = readKeyed(n, "class")
	default:
		err = errCannotFold
	}
	if err != nil {
		return nil, err
	}
	if outputs < 1 || outputs > boost.MaxOutputs || slices.ContainsFunc(w.votes, func(v vote) bool { return v.output < 0 || v.output >= outputs }) {
		return nil, fmt.Errorf("its leaves do not fit %d outputs, or those are over the limit of %d", outputs, boost.MaxOutputs)
	}
	// ONNX Runtime numbers these two the other way round from ONNX's own text. One output has no softmax under either.
	second := "SOFTMAX"
	if outputs == 1 {
		second = "LOGISTIC"
	}
	transform := n.option("post_transform", "NONE", "NONE", "LOGISTIC", second, "SOFTMAX_ZERO", "PROBIT")
	var known bool
	if s.link, known = links[transform]; !known {
		return nil, fmt.Errorf("the post_transform %.40q is not supported", transform)
	}
	switch aggregate := n.option("aggregate_function", "SUM", "AVERAGE", "SUM", "MIN", "MAX"); aggregate {
	case "SUM":
	case "AVERAGE":
		for i := range w.votes {
			w.votes[i].weight /= float64(len(w.roots))
		}
	default:
		return nil, fmt.Errorf("the aggregate_function %.40q is not supported", aggregate)
	}
	if len(s.classes.Names) == 2 {
		if outputs, err = 1, keepSecondClass(s, w.votes); err != nil {
			return nil, err
		}
	}
	if len(s.base) == 0 {
		s.base = make([]float64, outputs)
	}
	if int64(len(s.base)) != outputs {
		return nil, fmt.Errorf("it has %d base_values for %d outputs", len(s.base), outputs)
	}
	if err := f.spend(8 * len(s.base)); err != nil {
		return nil, err
	}
	s.trees, err = f.growTrees(w, in)
	return s, err
}

func readClasses(n *node) (classes boost.Classes) {
	for _, name := range n.get("classlabels_strings").texts {
		classes.Names, classes.Text = append(classes.Names, string(name)), true
	}
	for _, number := range n.get("classlabels_int64s").ints {
		classes.Names = append(classes.Names, strconv.FormatInt(number, 10))
	}
	return classes
}

// keepSecondClass rewrites the votes and base of two classes as one output. Most converters write
// the second class's weights alone, under either class.
func keepSecondClass(s *sum, votes []vote) error {
	var voted [2]bool
	anyNegative := false
	for _, v := range votes {
		voted[v.output], anyNegative = true, anyNegative || v.weight < 0
	}
	shares := [2]float64{1, 1}
	switch both := voted[0] && voted[1]; {
	case both && s.link == boost.Softmax:
		shares[0], s.link = -1, boost.Sigmoid
	case both:
		shares[0] = 0
	case s.link == boost.Softmax, len(s.base) == 2 && voted[0]:
		return errors.New("it has weights for one class but treats two, which ONNX leaves undefined")
	}
	if len(s.base) == 2 {
		s.base = []float64{s.base[1] + min(shares[0], 0)*s.base[0]}
	} else if len(s.base) == 1 && shares[0] != 1 {
		return errors.New("it has weights for two classes but one base value, which ONNX leaves undefined")
	}
	for i, v := range votes {
		votes[i].output, votes[i].weight = 0, v.weight*shares[v.output]
	}
	if s.link == boost.Identity && !anyNegative { // the sum is a probability
		s.classes.Cut = 0.5
	}
	return nil
}
