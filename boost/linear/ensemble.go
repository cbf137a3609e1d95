package linear

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/loss"
)

// weightsOf lays out a model's weights and intercepts as an Evaluator takes them. Its error lacks a subject.
func weightsOf(from *boost.Ensemble, data boost.Dataset, l loss.Loss) ([]float64, error) {
	switch link := from.Link(); {
	case from.NumTrees() > 0:
		return nil, errors.New("has trees, so it is not linear")
	case from.NumFeatures() != data.NumFeatures():
		return nil, fmt.Errorf("has %d features, but the rows have %d", from.NumFeatures(), data.NumFeatures())
	case from.NumOutputs() != l.Outputs():
		return nil, fmt.Errorf("has %d outputs, but the %v loss has %d", from.NumOutputs(), l, l.Outputs())
	case link.Kind != l.Link().Kind || cmp.Or(link.Scale, 1) != 1:
		return nil, fmt.Errorf("has another link than the %v loss, which needs a plain %v", l, l.Link().Kind)
	}
	spec := from.Spec()
	for i, f := range data.Features {
		if old := spec.Features[i].Name; old != "" && f.Name != "" && old != f.Name {
			return nil, fmt.Errorf("has %q as feature %d, but the rows have %q", old, i, f.Name)
		}
	}
	w := make([]float64, from.NumFeatures()*l.Outputs())
	copy(w, spec.Weights)
	return append(w, spec.Base...), nil
}

func specOf(w []float64, epochs int, data boost.Dataset, o Options) boost.Spec {
	l, intercepts := o.Loss, len(w)-o.Loss.Outputs()
	spec := boost.Spec{
		Info:     boost.Info{Library: "windrow", Objective: l.Objective(), Parameter: l.Parameter(), Classifier: l.Classifier()},
		Features: data.Features, Base: w[intercepts:], Weights: w[:intercepts], Link: l.Link(),
	}
	if o.From != nil {
		epochs += o.From.Info().Rounds
	}
	spec.Info.Rounds, spec.Info.SavedRounds = epochs, epochs
	if len(spec.Features) == 0 && o.From != nil {
		spec.Features = o.From.Spec().Features
	} else if len(spec.Features) == 0 {
		spec.Features = make([]boost.Feature, data.NumFeatures())
	}
	return spec
}
