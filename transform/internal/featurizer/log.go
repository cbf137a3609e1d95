package featurizer

import (
	"math"

	"github.com/windrowml/windrow/transform/internal/step"
)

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
