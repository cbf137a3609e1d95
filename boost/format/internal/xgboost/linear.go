package xgboost

import (
	"errors"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format/internal/document"
	"github.com/windrowml/windrow/boost/format/internal/loader"
)

// readLinear reads gblinear's weights, which end with a bias for each output.
func readLinear(spec *boost.Spec, model document.Value, options loader.Options) error {
	if options.Rounds > 0 {
		return errors.New("a gblinear model keeps only its last round, so rounds cannot be chosen")
	}
	var f document.Fields
	weights, outputs := f.Floats(model, "weights"), len(spec.Base)
	spec.Info.Rounds = f.Count(model, "boosted_rounds", boost.MaxNodes)
	spec.Info.SavedRounds = spec.Info.Rounds
	if f.Length("weights", len(weights), (len(spec.Features)+1)*outputs); f.Err != nil {
		return f.Err
	}
	weights, biases := weights[:len(weights)-outputs], weights[len(weights)-outputs:]
	for _, weight := range weights {
		spec.Weights = append(spec.Weights, float64(weight))
	}
	base := float32(spec.Base[0]) // XGBoost gives it to every output
	for i, bias := range biases {
		spec.Base[i] = float64(bias + base)
	}
	return nil
}
