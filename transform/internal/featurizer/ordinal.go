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
		return &ordinal{vocabulary: newVocabulary(c.names, findRare(c.counts, s))}, nil
	},
	New: func() step.Step { return &ordinal{} },
}

type ordinal struct {
	vocabulary
	values encoding
}

func (o *ordinal) Prepare() (step.Shape, error) {
	if err := o.prepare(); err != nil {
		return step.Shape{}, err
	}
	o.values = encoding{math.NaN(), math.NaN()}
	for code := range len(o.Names) + len(o.Rare) {
		o.values = append(o.values, float64(min(code, len(o.Names))))
	}
	names := append([]string{}, o.Names...)
	if len(o.Rare) > 0 {
		names = append(names, o.unused("(rare)"))
	}
	return step.Shape{Width: 1, Categories: names}, nil
}

func (o *ordinal) NewApply() step.Apply {
	coder := step.Coder{Categories: o.categories}
	return func(in *step.Column, out *step.Output) { o.values.encode(out.Dense[0], coder.Codes(in)) }
}
