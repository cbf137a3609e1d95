// Package catboost turns a CatBoost JSON model into a boost.Spec.
//
// CatBoost knows a category only by the hash of its name, so such a feature is Hashed, and the
// trees read it through tables: one that numbers its one-hot values, and one for each set of
// counters. The counters' arithmetic is done here, once for each key.
package catboost

import (
	"errors"
	"fmt"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/document"
	"github.com/windrowml/windrow/boost/format/internal/loader"
)

// reader keeps the first error, and the lists that splits point into.
type reader struct {
	document.Fields
	spec boost.Spec
	// floats and categories are indexed as splits name them.
	floats     map[int]floatFeature
	categories map[int]category
	// counters has the splits on counters, the first of which has the split_index firstCounter.
	counters     []boost.NodeSpec
	firstCounter int
	// countsTargets is true if a counter is made from the training labels.
	countsTargets bool
	// derived counts the features of the tables.
	derived int
}

// Parse reads a document that has a "features_info".
func Parse(root document.Value, options loader.Options) (boost.Spec, error) {
	r := &reader{spec: boost.Spec{Info: boost.Info{Library: "catboost"}, Inputs: boost.Float32, MembersRight: true}}
	r.readFeatures(root.Get("features_info"))
	if r.Err == nil {
		r.readCounters(r.Items(root.Get("features_info"), "ctrs"), root.Get("ctr_data"))
	}
	key, readTree := "oblivious_trees", r.obliviousTree
	if root.Get(key).Kind() == document.Absent {
		key, readTree = "trees", r.nestedTree
	}
	trees := r.Items(root, key)
	if root.Get(key).Kind() == document.Absent {
		r.Fail(key, errors.New("the file has none"))
	}
	if r.Err != nil {
		return boost.Spec{}, r.Err
	}
	var err error
	r.spec.Info.SavedRounds = len(trees)
	if r.spec.Info.Rounds, err = options.ChooseRounds(len(trees), len(trees)); err != nil {
		return boost.Spec{}, err
	}
	for i, tree := range trees[:r.spec.Info.Rounds] {
		if r.spec.Trees = append(r.spec.Trees, readTree(tree)); r.Err != nil {
			return boost.Spec{}, fmt.Errorf("tree %d: %w", i, r.Err)
		}
	}
	if err := r.readScaleAndBias(root.Get("scale_and_bias")); err != nil {
		return boost.Spec{}, fmt.Errorf("scale_and_bias: %w", err)
	}
	if err := r.readObjective(root.Get("model_info")); err != nil {
		return boost.Spec{}, err
	}
	return r.spec, nil
}

// readScaleAndBias multiplies the leaves by the scale, and settles the number of outputs.
func (r *reader) readScaleAndBias(v document.Value) (err error) {
	scale := 1.0
	var bias []float64
	if pair, notPair := v.Items(); notPair == nil && len(pair) == 2 {
		var ok bool
		if scale, ok = pair[0].Double(); !ok {
			return errors.New("the scale is not a number")
		}
		bias, err = pair[1].Doubles()
	} else if bias, err = v.Doubles(); len(bias) == 2 { // older releases have one bias
		scale, bias = bias[0], bias[1:]
	} else if v.Kind() != document.Absent {
		return errors.New("it is not a scale and a list")
	}
	if err != nil {
		return err
	}
	outputs := 0
	r.eachLeafList(func(values *[]float64, leaves int) {
		if outputs == 0 {
			outputs = len(*values) / leaves
		}
		if len(*values) != outputs*leaves {
			err = errors.New("the leaves differ in their number of values")
		}
		for i := range *values {
			(*values)[i] *= scale
		}
	})
	if len(bias) == 0 || len(bias) == 1 && bias[0] == 0 {
		bias = make([]float64, max(1, outputs))
	}
	if r.spec.Base = bias; err == nil && outputs > 0 && len(bias) != outputs {
		err = fmt.Errorf("it has %d biases, but a leaf has %d values", len(bias), outputs)
	}
	return err
}

// eachLeafList visits every list of leaf values, with the number of leaves that it covers.
func (r *reader) eachLeafList(visit func(values *[]float64, leaves int)) {
	for _, tree := range r.spec.Trees {
		if o := tree.Oblivious; o != nil {
			visit(&o.Values, 1<<len(o.Levels))
		}
		for i := range tree.Nodes {
			if n := &tree.Nodes[i]; len(n.Values) > 0 {
				visit(&n.Values, 1)
			}
		}
	}
}
