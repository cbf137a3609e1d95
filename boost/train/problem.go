package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/internal/trees/split"
)

// problem is the arguments of [Fit], checked and with the defaults filled in.
type problem struct {
	Config
	Options
	// data has its own list of categorical features, which is in order.
	data boost.Dataset
	// lossWeights are the rows' weights with ScalePosWeight applied.
	lossWeights []float64
	directions  []split.Direction
	// start is the model before the first round, less the trees of From.
	start boost.Spec
}

func newProblem(c Config, data boost.Dataset, o Options) (*problem, error) {
	p := &problem{Config: c, Options: o, data: data}
	p.data.Categorical = slices.Compact(slices.Sorted(slices.Values(data.Categorical)))
	for _, step := range []func() error{c.table().Check, p.checkData, p.checkValidation, p.weigh, p.begin} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	var err error
	if p.directions, err = c.Monotone.resolve(&p.data); err != nil {
		return nil, fmt.Errorf("monotone_constraints: %w", err)
	}
	if c.MaxDeltaStep == Auto {
		p.MaxDeltaStep = o.Loss.MaxDeltaStep()
	}
	return p, nil
}

func (p *problem) checkRows(data *boost.Dataset) error {
	if err := cmp.Or(data.Check(), p.Loss.Check(data.Labels)); err != nil {
		return err
	}
	if outputs := p.Loss.Outputs(); data.Rows > math.MaxInt32/outputs {
		return fmt.Errorf("%d rows of %d outputs are too many; the limit is %d margins", data.Rows, outputs, math.MaxInt32)
	}
	return nil
}

func (p *problem) checkData() error {
	if err := p.checkRows(&p.data); err != nil {
		return err
	}
	if p.data.NumFeatures() == 0 {
		return errors.New("there are no features")
	}
	first := max(0, slices.IndexFunc(p.data.Weights, func(w float64) bool { return w > 0 }))
	for row, label := range p.data.Labels {
		if label != p.data.Labels[first] && (len(p.data.Weights) == 0 || p.data.Weights[row] > 0) {
			return nil
		}
	}
	if p.Loss.Classifier() {
		return errors.New("the label is constant: all rows are of one class, so there is nothing to learn")
	}
	return errors.New("the label is constant, so there is nothing to learn")
}

func (p *problem) checkValidation() error {
	switch v := p.Validation; {
	case v == nil && p.Acceleration == Nesterov:
		return errors.New("acceleration=nesterov needs validation rows, to choose the best round")
	case v == nil && p.EarlyStopping > 0:
		return errors.New("early_stopping_rounds needs validation rows")
	case v == nil:
		return nil
	case v.NumFeatures() != p.data.NumFeatures():
		return fmt.Errorf("the validation rows have %d features, but the training rows %d", v.NumFeatures(), p.data.NumFeatures())
	}
	if err := cmp.Or(p.checkRows(p.Validation), sameFeatures(p.data.Features, p.Validation.Features)); err != nil {
		return fmt.Errorf("validation rows: %w", err)
	}
	return nil
}

func (p *problem) weigh() error {
	p.lossWeights = p.data.Weights
	if p.ScalePosWeight != 1 {
		if p.Loss.Kind != loss.Logistic {
			return fmt.Errorf("scale_pos_weight is for the logistic loss, not the %v loss; give the rows weights instead", p.Loss)
		}
		p.lossWeights = slices.Repeat([]float64{1}, p.data.Rows)
		copy(p.lossWeights, p.data.Weights)
		for row, label := range p.data.Labels {
			if label == 1 {
				p.lossWeights[row] *= p.ScalePosWeight
			}
		}
	}
	// Gradients and ranks are float32.
	const largest = 1e25
	for _, weights := range [][]float64{p.data.Weights, p.lossWeights} {
		if len(weights) == 0 {
			continue
		}
		if top := slices.Max(weights); top > largest || top < 1/largest {
			return fmt.Errorf("the largest weight is %v, but must be from %v to %v; rescale the weights", top, 1/largest, largest)
		}
	}
	return nil
}

// describe names a feature for a message.
func describe(data *boost.Dataset, feature int) string {
	if len(data.Features) > 0 && data.Features[feature].Name != "" {
		return fmt.Sprintf("feature %q", data.Features[feature].Name)
	}
	return fmt.Sprint("feature ", feature)
}

// sameFeatures checks that what both lists say of the features agrees. The second may know more categories.
func sameFeatures(want, got []boost.Feature) error {
	for i := range min(len(want), len(got)) {
		w, g := &want[i], &got[i]
		if w.Name != "" && g.Name != "" && w.Name != g.Name {
			return fmt.Errorf("feature %d is %q, where %q is needed", i, g.Name, w.Name)
		}
		shared := min(len(w.Categories), len(g.Categories))
		if !slices.Equal(w.Categories[:shared], g.Categories[:shared]) {
			return fmt.Errorf("feature %d (%q) numbers its categories differently", i, g.Name)
		}
	}
	return nil
}
