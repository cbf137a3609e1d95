package featurizer

import (
	"errors"
	"math"
	"slices"

	"github.com/windrowml/windrow/transform/internal/step"
)

var numberKind = &step.Kind{
	Name: "number", Doc: "The number as it is.",
	Fit: func(*step.Column, step.Settings, *step.Training) (step.Step, error) { return &number{}, nil },
	New: func() step.Step { return &number{} },
}

type number struct{}

func (*number) Prepare() (step.Shape, error) { return step.Shape{Width: 1}, nil }

func (*number) NewApply() step.Apply { return inPlace(func([]float64) {}) }

// inPlace makes a step of a function that changes a column of numbers.
func inPlace(change func([]float64)) step.Apply {
	return func(in *step.Column, out *step.Output) {
		in.Numbers(out.Dense[0])
		change(out.Dense[0])
	}
}

func suffixed(suffix string) func(string, int) string {
	return func(input string, _ int) string { return input + "_" + suffix }
}

var logKind = &step.Kind{
	Name: "log", Doc: "ln(1 + x), and for a negative x, -ln(1 - x).",
	Fit: func(*step.Column, step.Settings, *step.Training) (step.Step, error) { return &logarithm{}, nil },
	New: func() step.Step { return &logarithm{} },
}

type logarithm struct{}

func (*logarithm) Prepare() (step.Shape, error) {
	return step.Shape{Width: 1, Name: suffixed("log")}, nil
}

func (*logarithm) NewApply() step.Apply {
	return inPlace(func(values []float64) {
		for i, x := range values {
			values[i] = math.Copysign(math.Log1p(math.Abs(x)), x)
		}
	})
}

var clipKind = &step.Kind{
	Name: "clip", Doc: "Moves a number that is outside two bounds to the nearer one.",
	Settings: []step.Setting{
		{Name: "quantiles", Type: step.Float, List: true, Max: 1, Default: "0.01 0.99",
			Doc: "The quantiles of the training data that are the bounds, unless `min` or `max` is set."},
		{Name: "min", Type: step.Float, Doc: "The lower bound."},
		{Name: "max", Type: step.Float, Doc: "The upper bound."},
	},
	Check: func(s step.Settings) error {
		switch q := s.Floats("quantiles"); {
		case len(q) != 2 || q[0] > q[1]:
			return errors.New("quantiles takes the lower and the upper one, as in [0.01, 0.99]")
		case s.Has("quantiles") && (s.Has("min") || s.Has("max")):
			return errors.New("give either quantiles, or min and max")
		case s.Has("min") && s.Has("max") && s.Float("min") > s.Float("max"):
			return errors.New("min is above max")
		}
		return nil
	},
	Fit: fitClip,
	New: func() step.Step { return &clip{} },
}

type clip struct {
	Min float64 `json:"min"`
	Max float64 `json:"max"`
}

func fitClip(in *step.Column, s step.Settings, _ *step.Training) (step.Step, error) {
	c := &clip{-math.MaxFloat32, math.MaxFloat32}
	if s.Has("min") {
		c.Min = s.Float("min")
	}
	if s.Has("max") {
		c.Max = s.Float("max")
	}
	if s.Has("min") || s.Has("max") {
		return c, nil
	}
	if values, q := sorted(in), s.Floats("quantiles"); len(values) > 0 {
		c.Min, c.Max = quantile(values, q[0]), quantile(values, q[1])
	}
	return c, nil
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

// checkRange guards the promise that no feature is infinite.
func checkRange(values ...float64) error {
	if slices.ContainsFunc(values, func(x float64) bool { return math.Abs(x) > math.MaxFloat32 }) {
		return errors.New("a number is too large for a feature")
	}
	return nil
}
