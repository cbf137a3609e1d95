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

// checkRange guards the promise that no feature is infinite.
func checkRange(values ...float64) error {
	if slices.ContainsFunc(values, func(x float64) bool { return math.Abs(x) > math.MaxFloat32 }) {
		return errors.New("a number is too large for a feature")
	}
	return nil
}
