// Package xgboost turns an XGBoost model document into a boost.Spec, and back.
//
// Every number is kept in float32, as XGBoost keeps it, so that margins have the same bits. Where
// releases differ, a file is read as the release that wrote it reads it.
package xgboost

import (
	"errors"
	"fmt"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/document"
	"github.com/windrowml/windrow/boost/format/internal/loader"
)

// Parse reads a document that has a "learner".
func Parse(root document.Value, options loader.Options) (boost.Spec, error) {
	learner := root.Get("learner")
	booster, err := findBooster(learner.Get("gradient_booster"))
	if err != nil {
		return boost.Spec{}, err
	}
	version, err := readVersion(root)
	if err != nil {
		return boost.Spec{}, err
	}
	spec := boost.Spec{
		Info:   boost.Info{Library: "xgboost", Version: version.String()},
		Inputs: boost.Float32, Sums: boost.Float32, StrictLess: true, MembersRight: true,
	}
	if err := readObjective(&spec, learner, version); err != nil {
		return boost.Spec{}, err
	}
	if spec.Features, err = readFeatures(learner, booster.model, version, options); err != nil {
		return boost.Spec{}, err
	}
	if booster.isLinear {
		err = readLinear(&spec, booster.model, options)
		return spec, err
	}
	if err := booster.readTrees(&spec, learner.Get("attributes"), options); err != nil {
		return boost.Spec{}, err
	}
	return spec, nil
}

// version is the major, minor and patch number of the release that wrote a file.
type version [3]int64

func (v version) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }

func (v version) before(major, minor int64) bool {
	return slices.Compare(v[:2], []int64{major, minor}) < 0
}

func readVersion(root document.Value) (version, error) {
	var f document.Fields
	numbers := f.Ints(root, "version")
	if f.Length("version", len(numbers), len(version{})); f.Err != nil {
		return version{}, f.Err
	}
	v := version(numbers)
	switch {
	case v.before(1, 6):
		return v, fmt.Errorf("version %v is too old: load the model in XGBoost 1.7 or later, and save it again", v)
	case !v.before(4, 0):
		return v, fmt.Errorf("version %v is newer than this release of Windrow knows: save the model with XGBoost 3", v)
	}
	return v, nil
}

// booster holds the parts of a booster, which releases keep in different places.
type booster struct {
	model       document.Value
	dartWeights []float32
	isLinear    bool
}

func findBooster(v document.Value) (booster, error) {
	var b booster
	switch name := v.Get("name").Text(); name {
	case "gbtree":
		b.model = v.Get("model")
	case "dart":
		b.model = v.Get("gbtree", "model")
	case "gblinear":
		b.model, b.isLinear = v.Get("model"), true
	default:
		return b, fmt.Errorf("the booster %.40q is not supported", name)
	}
	if b.model.Get("trees").Kind() == document.Absent && b.model.Get("weights").Kind() == document.Absent {
		return b, errors.New("the file has no trees: write it with save_model, not save_config")
	}
	var f document.Fields
	if b.dartWeights = f.Floats(v, "weight_drop"); len(b.dartWeights) == 0 {
		b.dartWeights = f.Floats(b.model, "weight_drop")
	}
	return b, f.Err
}

func (b booster) readTrees(spec *boost.Spec, attributes document.Value, options loader.Options) error {
	var f document.Fields
	trees, outputs := f.Items(b.model, "trees"), f.Ints(b.model, "tree_info")
	f.Length("trees", len(trees), f.Count(b.model.Get("gbtree_model_param"), "num_trees", boost.MaxNodes))
	f.Length("tree_info", len(outputs), len(trees))
	if len(b.dartWeights) > 0 {
		f.Length("weight_drop", len(b.dartWeights), len(trees))
	}
	if f.Err != nil {
		return f.Err
	}
	starts, err := roundStarts(b.model, len(trees), len(spec.Base))
	if err != nil {
		return err
	}
	spec.Info.SavedRounds = len(starts) - 1
	best := spec.Info.SavedRounds
	// With no rounds, 1.7 writes a best_iteration of -1.
	if attributes.Get("best_iteration").Kind() != document.Absent && options.Rounds == 0 && best > 0 {
		best = min(best, f.Count(attributes, "best_iteration", boost.MaxNodes)+1)
	}
	if f.Err != nil {
		return f.Err
	}
	if spec.Info.Rounds, err = options.ChooseRounds(best, spec.Info.SavedRounds); err != nil {
		return err
	}
	spec.Trees = make([]boost.TreeSpec, starts[spec.Info.Rounds])
	for i := range spec.Trees {
		weight := float32(1)
		if len(b.dartWeights) > 0 {
			weight = b.dartWeights[i]
		}
		spec.Trees[i].Output = index(outputs[i])
		if spec.Trees[i].Nodes, err = readTree(trees[i], weight); err != nil {
			return fmt.Errorf("tree %d: %w", i, err)
		}
	}
	return nil
}

// roundStarts returns the first tree of each round, and then the number of trees.
func roundStarts(model document.Value, trees, outputs int) ([]int64, error) {
	var f document.Fields
	starts := f.Ints(model, "iteration_indptr")
	if len(starts) == 0 { // before 2.0
		perRound := int64(outputs) * int64(max(1, f.Count(model.Get("gbtree_model_param"), "num_parallel_tree", boost.MaxNodes)))
		for start := int64(0); start <= int64(trees); start += perRound {
			starts = append(starts, start)
		}
	}
	if f.Err == nil && (starts[0] != 0 || starts[len(starts)-1] != int64(trees) || !slices.IsSorted(starts)) {
		return nil, fmt.Errorf("the %d trees do not divide into the rounds that the file describes", trees)
	}
	return starts, f.Err
}
