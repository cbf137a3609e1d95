package train

import (
	"fmt"
	"math"
	"slices"

	"github.com/windrowml/windrow/internal/trees/split"
)

// finish builds the ensemble of the best round.
func (r *run) finish(stop Stop) (*Result, error) {
	result := &Result{Rounds: len(r.rounds), BestRound: len(r.rounds), Stop: stop, ValidationScore: r.latestScore()}
	if r.NeedsValidation() {
		result.BestRound, result.ValidationScore = r.held.bestRound, r.held.best
	}
	if stop != Diverged && r.lossGrew() {
		result.Stop = Diverged
	}
	if result.Stop == Diverged && (!r.NeedsValidation() || r.From == nil && result.BestRound == 0) {
		return nil, r.divergence()
	}

	spec, kept := r.start, r.rounds[:result.BestRound]
	for i, round := range kept {
		for _, t := range round.trees {
			spec.Trees = append(spec.Trees, t.publish(round.scale*r.schedule.multiplier(i, len(kept))/r.linkScale(), spec.Inputs))
		}
	}
	spec.Info.Rounds += len(kept)
	spec.Info.SavedRounds = spec.Info.Rounds
	var err error
	if result.Ensemble, err = r.build(spec); err != nil {
		return nil, fmt.Errorf("the trained model is not usable: %w", err)
	}
	result.Importance = importance(kept, len(spec.Features))
	result.Device, result.Warnings = r.builder.Used, append(r.warnings(result), r.builder.Warnings...)
	return result, nil
}

// lossGrew reports whether the training rows are fitted far worse than at the start, and than by
// a constant. A run can swing ever wider for a long time before anything overflows.
func (r *run) lossGrew() bool {
	final := r.training.modelLoss()
	within := func(baseline float64) bool { return final <= baseline+math.Abs(baseline) }
	if within(r.startLoss) {
		return false
	}
	constant := slices.Repeat(r.baseMargins(), min(blockRows, r.data.Rows))
	return !within(r.training.meanLoss(func(_, from, to int) []float64 { return constant[:to-from] }))
}

func (r *run) divergence() error {
	if len(r.rounds) == 0 {
		return fmt.Errorf("%w in its first round: a gradient or a leaf is beyond float32; rescale the labels or the weights", ErrDiverged)
	}
	return fmt.Errorf("%w: the loss went from %.3g to %.3g by round %d; lower learning_rate, or raise reg_lambda or set max_delta_step",
		ErrDiverged, r.startLoss, r.training.modelLoss(), len(r.rounds))
}

func importance(rounds []round, features int) []float64 {
	shares, total := make([]float64, features), 0.0
	for _, round := range rounds {
		for _, t := range round.trees {
			for i, gain := range t.gains {
				shares[t.Nodes[i].Feature] += gain
				total += gain
			}
		}
	}
	for i, gain := range shares {
		if gain > 0 {
			shares[i] = gain / total
		}
	}
	return shares
}

func (r *run) warnings(result *Result) (warnings []string) {
	switch {
	case r.From != nil:
	case len(r.features) == 0:
		warnings = append(warnings, "no feature varies, so the model is a constant")
	case !slices.ContainsFunc(r.rounds, func(r round) bool { return r.splits }):
		warnings = append(warnings, "no split was worth making, so the model is a constant; "+
			"the rows may be too few or too light for min_child_weight, or the gains below gamma")
	case result.BestRound == 0:
		warnings = append(warnings, "no round improved the validation score, so the model is a constant")
	}
	if result.Stop == Diverged {
		warnings = append(warnings, fmt.Sprintf("the loss diverged, so the model is that of round %d; try a lower learning_rate", result.BestRound))
	}
	if r.From != nil && slices.ContainsFunc(r.directions, func(d split.Direction) bool { return d != split.Free }) {
		for _, feature := range unordered(r.From, r.directions) {
			warnings = append(warnings, fmt.Sprintf("the new trees are monotone in %s, but the earlier ones may not be", describe(&r.data, feature)))
		}
	}
	return warnings
}
