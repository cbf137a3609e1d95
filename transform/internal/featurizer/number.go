package featurizer

import "github.com/windrowml/windrow/transform/internal/step"

var numberKind = &step.Kind{
	Name: "number", Doc: "The number as it is.",
	Fit: func(*step.Column, step.Settings, *step.Training) (step.Step, error) { return &number{}, nil },
	New: func() step.Step { return &number{} },
}

type number struct{}

func (*number) Prepare() (step.Shape, error) { return step.Shape{Width: 1}, nil }

func (*number) NewApply() step.Apply {
	return func(in *step.Column, out *step.Output) { in.Numbers(out.Dense[0]) }
}
