package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/boost/train/internal/hist"
	"github.com/windrowml/windrow/internal/trees/bins"
	"github.com/windrowml/windrow/internal/trees/grow"
	"github.com/windrowml/windrow/internal/trees/offload"
	"github.com/windrowml/windrow/internal/trees/split"
	"github.com/windrowml/windrow/internal/trees/team"
)

// run is the state of one call of [Fit].
type run struct {
	*problem
	team     *team.Team
	features []bins.Feature
	rules    *grow.Rules
	builder  *offload.Switch
	grower   *grow.Grower
	schedule schedule

	training *tracked
	// held is nil if there is no validation set.
	held      *validation
	startLoss float64
	// pairs and scales are by output, and magnitudes by block of rows and then by output.
	pairs      []loss.Pair
	magnitudes []split.Sums
	scales     []grow.Scale

	rounds []round
}

// round is a tree for each output, and the factor that the line search gave them.
type round struct {
	trees []tree
	scale float64
	// splits says that some tree has one, and moves that some tree is worth adding.
	splits, moves bool
}

func newRun(ctx context.Context, t *team.Team, p *problem) (*run, error) {
	r := &run{problem: p, team: t, schedule: schedule{p.Acceleration, p.Restart}}
	margins, err := p.startMargins(p.data.Batch, p.Margins)
	if err == nil && p.Validation != nil {
		r.held, err = newValidation(t, p)
	}
	if err != nil {
		return nil, err
	}
	r.training = newTracked(t, p, margins, p.data.Labels, p.lossWeights)
	r.startLoss = r.training.modelLoss()

	matrix, err := bins.New(ctx, t, &p.data, p.MaxBins)
	if bad, ok := errors.AsType[*bins.FeatureError](err); ok {
		return nil, fmt.Errorf("%s: %w", describe(&p.data, bad.Index), bad.Cause)
	} else if err != nil {
		return nil, err
	}
	r.features, r.rules = matrix.Features, p.rules(matrix.Features)
	shape := grow.Shape{
		MaxDepth: p.MaxDepth, MaxLeaves: p.MaxLeaves, LeafWise: p.GrowPolicy == LeafWise,
		Rows: p.Subsample, Columns: grow.Shares{Tree: p.ColSampleByTree, Level: p.ColSampleByLevel, Node: p.ColSampleByNode},
	}
	r.builder = offload.NewSwitch(p.Device, offload.Work{Team: t, Matrix: matrix, Rules: r.rules, Shape: shape}, hist.New(t, matrix, r.rules))
	r.grower = grow.New(r.builder, r.rules, shape)
	r.pairs, r.scales = make([]loss.Pair, len(margins)), make([]grow.Scale, p.Loss.Outputs())
	r.magnitudes = make([]split.Sums, (p.data.Rows+blockRows-1)/blockRows*len(r.scales))
	return r, nil
}

func (p *problem) rules(features []bins.Feature) *grow.Rules {
	rules := &grow.Rules{
		Evaluator:  split.Evaluator{Lambda: p.Lambda, Alpha: p.Alpha, MaxDeltaStep: p.MaxDeltaStep, MinChildWeight: p.MinChildWeight, Gamma: p.Gamma},
		Directions: make([]split.Direction, len(features)), OneHotBelow: p.MaxCatToOneHot, MaxCategories: p.MaxCatThreshold,
	}
	for i := range features {
		rules.Directions[i] = p.directions[features[i].Index]
	}
	return rules
}

// errOverflow ends a round in which a gradient or a leaf is not finite.
var errOverflow = errors.New("overflow")

// boost runs rounds until there is a reason to stop.
func (r *run) boost(ctx context.Context) (Stop, error) {
	sampled := min(r.Subsample, r.ColSampleByTree, r.ColSampleByLevel, r.ColSampleByNode) < 1
	for attempt := range r.Rounds {
		next, err := r.fitRound(ctx, attempt)
		switch {
		case errors.Is(err, errOverflow):
			return Diverged, nil
		case err != nil:
			return 0, err
		case next.splits || r.Acceleration == Plain && (next.moves || sampled):
			if err := r.keep(next); err != nil {
				return 0, err
			}
		case !sampled:
			return NoSplit, nil
		default: // another sample may give a tree
			clear(r.training.step)
		}
		if r.Progress != nil {
			r.Progress(Progress{Round: attempt + 1, MaxRounds: r.Rounds, ValidationScore: r.latestScore()})
		}
		switch {
		case r.NeedsValidation() && !(math.Abs(r.held.latest) <= math.MaxFloat64):
			return Diverged, nil
		case r.EarlyStopping > 0 && len(r.rounds)-r.held.bestRound >= r.EarlyStopping:
			return EarlyStop, nil
		}
	}
	return MaxRounds, nil
}

func (r *run) latestScore() float64 {
	if r.held == nil {
		return math.NaN()
	}
	return r.held.latest
}

// fitRound grows a tree for each output, and adds it to the target of the training rows.
func (r *run) fitRound(ctx context.Context, attempt int) (round, error) {
	next := round{scale: 1}
	if !r.takeGradients() {
		return next, errOverflow
	}
	for output := range r.scales {
		before := attempt*len(r.scales) + output
		if err := r.builder.Tree(r.Rounds*len(r.scales)-before, func() error { return r.fitTree(ctx, &next, output, before) }); err != nil {
			return next, err
		}
	}
	return next, nil
}

// fitTree changes nothing if it fails, so that another builder can try again. The run has grown so many trees before.
func (r *run) fitTree(ctx context.Context, next *round, output, before int) error {
	// A tree's samples follow from its place in the ensemble, so a continued run does not repeat them.
	if r.From != nil {
		before += r.From.NumTrees()
	}
	random, scale := rand.New(rand.NewPCG(r.Seed, uint64(before))), r.scales[output]
	nodes, err := r.grower.Grow(ctx, r.pairs[output*r.data.Rows:][:r.data.Rows], scale, random)
	if err != nil {
		return err
	}
	moves := r.rules.Score(scale.Float(nodes[0].Sum), nodes[0].Value) > split.LeastGain
	for i := range nodes {
		n := &nodes[i]
		if n.Value = float64(float32(n.Value) * float32(r.LearningRate)); n.Left == 0 && !(math.Abs(n.Value) <= math.MaxFloat32) {
			return errOverflow
		}
	}
	if err := r.builder.AddLeaves(nodes, r.training.target(output)); err != nil {
		return err
	}
	next.splits, next.moves = next.splits || len(nodes) > 1, next.moves || moves
	next.trees = append(next.trees, newTree(nodes, r.features, output))
	return nil
}

// takeGradients fills in the pairs and their scales, and reports whether they are finite.
func (r *run) takeGradients() bool {
	rows, outputs := r.data.Rows, len(r.scales)
	gradients := loss.NewRound(r.Loss, r.training.ahead, r.data.Labels, r.lossWeights, r.MaxDeltaStep)
	r.team.Blocks(rows, blockRows, func(_, from, to int) {
		gradients.Pairs(r.pairs, from, to)
		for output := range outputs {
			var sum split.Sums
			for _, p := range r.pairs[output*rows:][from:to] {
				sum.Grad, sum.Hess = sum.Grad+math.Abs(float64(p.Grad)), sum.Hess+float64(p.Hess)
			}
			r.magnitudes[from/blockRows*outputs+output] = sum
		}
	})
	for output := range outputs {
		var sum split.Sums
		for i := output; i < len(r.magnitudes); i += outputs {
			sum.Grad, sum.Hess = sum.Grad+r.magnitudes[i].Grad, sum.Hess+r.magnitudes[i].Hess
		}
		if r.scales[output] = grow.ScaleFor(sum); !(sum.Grad <= math.MaxFloat64 && sum.Hess <= math.MaxFloat32) {
			return false
		}
	}
	return true
}

// keep makes a round part of the model.
func (r *run) keep(next round) error {
	if r.LineSearch {
		next.scale = r.training.bestScale(r.LearningRate)
	}
	momentum := r.schedule.momentum(len(r.rounds))
	r.training.advance(next.scale, momentum)
	if r.rounds = append(r.rounds, next); r.held == nil {
		return nil
	}
	for _, t := range next.trees {
		r.held.router.add(t.Nodes, r.held.target(t.Output))
	}
	r.held.advance(next.scale, momentum)
	return r.held.record(len(r.rounds))
}
