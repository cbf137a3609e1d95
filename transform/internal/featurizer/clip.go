package featurizer

import (
	"errors"
	"fmt"
	"math"

	"github.com/windrowml/windrow/transform/internal/step"
)

var clipKind = &step.Kind{
	Name: "clip", Doc: "Moves a number that is outside two bounds to the nearer one.",
	Settings: []step.Setting{
		{Name: "bounds", Type: step.Float, List: true, Doc: "The lower and the upper bound."},
		{Name: "min", Type: step.Float, Doc: "The lower bound alone."},
		{Name: "max", Type: step.Float, Doc: "The upper bound alone."},
		{Name: "quantiles", Type: step.Float, List: true, Max: 1, Default: "0.01 0.99",
			Doc: "If no bound is set, these quantiles of the training data are the bounds."},
	},
	Check: func(s step.Settings) error {
		_, err := newClip(s)
		return err
	},
	Fit: func(in *step.Column, s step.Settings, _ *step.Training) (step.Step, error) {
		c, err := newClip(s)
		if s.Has("bounds") || s.Has("min") || s.Has("max") {
			return c, err
		}
		if values, q := sorted(in), s.Floats("quantiles"); len(values) > 0 {
			c.Min, c.Max = quantile(values, q[0]), quantile(values, q[1])
		}
		return c, err
	},
	New: func() step.Step { return &clip{} },
}

type clip struct {
	Min float64 `json:"min"`
	Max float64 `json:"max"`
}

// newClip returns the bounds that the settings state.
func newClip(s step.Settings) (*clip, error) {
	for _, name := range []string{"bounds", "quantiles"} {
		if pair := s.Floats(name); s.Has(name) && len(pair) != 2 || len(pair) == 2 && pair[0] > pair[1] {
			return nil, fmt.Errorf("%s takes the lower and the upper one, as in [0.01, 0.99]", name)
		}
	}
	if single := s.Has("min") || s.Has("max"); s.Has("bounds") && single || s.Has("quantiles") && (single || s.Has("bounds")) {
		return nil, errors.New("give bounds, or min and max, or quantiles, but not a mix")
	}
	c := &clip{-math.MaxFloat32, math.MaxFloat32}
	if bounds := s.Floats("bounds"); len(bounds) == 2 {
		c.Min, c.Max = bounds[0], bounds[1]
	}
	if s.Has("min") {
		c.Min = s.Float("min")
	}
	if s.Has("max") {
		c.Max = s.Float("max")
	}
	_, err := c.Prepare()
	return c, err
}

func (c *clip) Prepare() (step.Shape, error) {
	if c.Min > c.Max {
		return step.Shape{}, errors.New("min is above max")
	}
	return step.Shape{Width: 1}, checkRange(c.Min, c.Max)
}

func (c *clip) NewApply() step.Apply {
	return inPlace(func(values []float64) { clamp(values, c.Min, c.Max) })
}

func clamp(values []float64, low, high float64) {
	for i, x := range values {
		if x < low {
			values[i] = low
		} else if x > high {
			values[i] = high
		}
	}
}
