package featurizer

import (
	"errors"
	"math"

	"github.com/windrowml/windrow/transform/internal/step"
)

var scaleKind = &step.Kind{
	Name: "scale", Doc: "Subtracts the centre and divides by the spread, or by 1 if there is no spread.",
	Settings: []step.Setting{{Name: "method", Choices: []string{"standard", "robust"}, Default: "standard",
		Doc: "Mean and standard deviation, or median and interquartile range."}},
	Fit: fitScale,
	New: func() step.Step { return &scale{} },
}

type scale struct {
	Centre float64 `json:"centre"`
	Spread float64 `json:"spread"`
}

func fitScale(in *step.Column, s step.Settings, _ *step.Training) (step.Step, error) {
	fitted := &scale{}
	if s.String("method") == "robust" {
		if values := sorted(in); len(values) > 0 {
			fitted.Centre, fitted.Spread = quantile(values, 0.5), quantile(values, 0.75)-quantile(values, 0.25)
		}
	} else if values := present(in); len(values) > 0 {
		mean, variance := moments(values)
		fitted.Centre, fitted.Spread = mean, math.Sqrt(variance)
	}
	// A spread that rounding can explain is none.
	if fitted.Spread <= 0x1p-48*math.Abs(fitted.Centre) {
		fitted.Spread = 1
	}
	return fitted, nil
}

func (s *scale) Prepare() (step.Shape, error) {
	if s.Spread <= 0 {
		return step.Shape{}, errors.New("the spread is not above 0")
	}
	return step.Shape{Width: 1}, nil
}

func (s *scale) NewApply() step.Apply {
	return inPlace(func(values []float64) {
		centre, spread := s.Centre, s.Spread
		for i, x := range values {
			if x = (x - centre) / spread; math.Abs(x) > math.MaxFloat32 {
				x = math.Copysign(math.MaxFloat32, x)
			}
			values[i] = x
		}
	})
}
