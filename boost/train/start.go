package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/internal/private"
)

// begin settles the model that trees are added to.
func (p *problem) begin() error {
	if p.From == nil {
		base, err := p.firstMargins()
		if err != nil {
			return err
		}
		p.start = boost.Spec{Features: p.data.Features, Base: base, Link: p.Loss.Link(), Inputs: boost.Float32, Sums: boost.Float32}
		if len(p.data.Features) == 0 {
			p.start.Features = make([]boost.Feature, p.data.NumFeatures())
		}
	} else if err := p.adopt(); err != nil {
		return fmt.Errorf("cannot continue from the model: %w", err)
	}
	p.start.Info = boost.Info{
		Library: "windrow", Objective: p.Loss.Objective(), Parameter: p.Loss.Parameter(), Classifier: p.Loss.Classifier(),
		Rounds: p.start.Info.Rounds,
	}
	return nil
}

// firstMargins takes BaseScore back through the link in float32, as XGBoost does.
func (p *problem) firstMargins() ([]float64, error) {
	if p.BaseScore == nil {
		return p.baseMargins(), nil
	}
	score := float32(*p.BaseScore)
	margin, want := float64(score), ""
	switch p.Loss.Link().Kind {
	case boost.Sigmoid:
		margin, want = -math.Log(float64(float32(1/score)-1)), "above 0 and below 1"
	case boost.Exp:
		margin, want = math.Log(margin), "above 0"
	}
	if !(math.Abs(margin) <= math.MaxFloat32) {
		return nil, fmt.Errorf("base_score is %v, but must be %s for the %v loss", *p.BaseScore, want, p.Loss)
	}
	return slices.Repeat([]float64{float64(float32(margin))}, p.Loss.Outputs()), nil
}

// baseMargins estimates a constant model from the labels.
func (p *problem) baseMargins() []float64 {
	base := p.Loss.Start(p.data.Labels, p.lossWeights)
	if p.ScalePosWeight != 1 {
		// XGBoost then takes one Newton step from 0, where the hessian is a quarter.
		var positive, total float64
		for row, weight := range p.lossWeights {
			positive, total = positive+float64(weight*p.data.Labels[row]), total+weight
		}
		base[0] = 4 * (positive/total - 0.5)
	}
	for i := range base {
		base[i] = float64(float32(base[i]))
	}
	return base
}

// adopt checks that the rows and the loss suit p.From, and pools what the two know of the features.
func (p *problem) adopt() error {
	switch from := p.From; {
	case from.IsLinear():
		return errors.New("it is a linear model")
	case from.HasLinearLeaves():
		return errors.New("it has linear leaves")
	case from.IsIsolation():
		return errors.New("it is an isolation forest")
	case from.NumDerived() > 0:
		return errors.New("it derives features from its categories")
	case from.NumFeatures() != p.data.NumFeatures():
		return fmt.Errorf("it has %d features, but the rows have %d", from.NumFeatures(), p.data.NumFeatures())
	case from.Link().Kind != p.Loss.Link().Kind || from.Link().Scale < 0:
		return fmt.Errorf("its link is %v, but that of the %v loss is %v", from.Link().Kind, p.Loss, p.Loss.Link().Kind)
	case from.NumOutputs() != p.Loss.Outputs():
		return fmt.Errorf("it has %d outputs, but the %v loss has %d", from.NumOutputs(), p.Loss, p.Loss.Outputs())
	}
	p.start = private.Of(p.From).Outline()
	if err := sameFeatures(p.start.Features, p.data.Features); err != nil {
		return err
	}
	for i, f := range p.data.Features {
		own := &p.start.Features[i]
		if own.Name = cmp.Or(own.Name, f.Name); len(f.Categories) > len(own.Categories) {
			own.Categories = f.Categories
		}
	}
	p.data.Features = p.start.Features
	return p.adoptCategorical()
}

// adoptCategorical makes a feature categorical if the model splits it so.
func (p *problem) adoptCategorical() error {
	isCategorical := make([]bool, p.From.NumFeatures())
	for _, feature := range p.data.Categorical {
		isCategorical[feature] = true
	}
	for t := range p.From.NumTrees() {
		tree := p.From.Tree(t)
		for i := range tree.NumNodes() {
			n := tree.Node(i)
			switch feature := int(n.Feature); {
			case n.IsLeaf() || isCategorical[feature] == n.Categorical:
			case isCategorical[feature]:
				return fmt.Errorf("it reads %s as a number, but the rows have categories there", describe(&p.data, feature))
			default:
				p.data.Categorical = append(p.data.Categorical, feature)
			}
		}
	}
	slices.Sort(p.data.Categorical)
	p.data.Categorical = slices.Compact(p.data.Categorical)
	return nil
}

// build returns the ensemble of some new trees, after those of p.From.
func (p *problem) build(spec boost.Spec) (*boost.Ensemble, error) {
	if p.From == nil {
		return boost.New(spec)
	}
	return private.Of(p.From).Graft(spec, 0, 1)
}

// linkScale is the factor between the model's margins and those that the loss sees.
func (p *problem) linkScale() float64 { return cmp.Or(p.start.Link.Scale, 1) }

// startMargins returns the margins of some rows before the first round, as the loss sees them.
func (p *problem) startMargins(batch boost.Batch, known []float64) ([]float64, error) {
	margins := slices.Repeat(p.start.Base, batch.Rows)
	if p.From == nil {
		return margins, nil
	}
	if known == nil {
		scorer, err := kernel.ForRows(batch.Rows, p.From)
		if err != nil {
			return nil, err
		}
		defer scorer.Close()
		if err := scorer.Margins(margins, batch); err != nil {
			return nil, err
		}
	} else if copy(margins, known); len(known) != len(margins) {
		return nil, fmt.Errorf("there are %d margins, where the rows have %d", len(known), len(margins))
	}
	for i := range margins {
		margins[i] *= p.linkScale()
	}
	return margins, nil
}
