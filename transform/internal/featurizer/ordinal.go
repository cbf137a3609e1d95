package featurizer

import (
	"math"

	"github.com/windrowml/windrow/transform/internal/step"
)

var ordinalKind = &step.Kind{
	Name: "ordinal", Doc: "A code for each category, which trees split as a set.",
	Reads: step.Names, Settings: raritySettings,
	Fit: func(in *step.Column, s step.Settings, _ *step.Training) (step.Step, error) {
		c := takeCensus(in)
		return &ordinal{newVocabulary(c.names, findRare(c.counts, s))}, nil
	},
	New: func() step.Step { return &ordinal{} },
}

type ordinal struct{ vocabulary }

func (o *ordinal) Prepare() (step.Shape, error) {
	if err := o.prepare(); err != nil {
		return step.Shape{}, err
	}
	names := append([]string{}, o.Names...)
	if len(o.Rare) > 0 {
		names = append(names, o.unused("(rare)"))
	}
	return step.Shape{Width: 1, Categories: names}, nil
}

func (o *ordinal) NewApply() step.Apply {
	coder, rare := step.Coder{Categories: o.categories}, int32(len(o.Names))
	return func(in *step.Column, out *step.Output) {
		dst := out.Dense[0]
		for row, code := range coder.Codes(in) {
			if dst[row] = float64(min(code, rare)); code < 0 {
				dst[row] = math.NaN()
			}
		}
	}
}
