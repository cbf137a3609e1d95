package featurizer

import (
	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/transform/internal/step"
)

var frequencyKind = &step.Kind{
	Name: "frequency", Doc: "The share of the training rows that had the category.",
	Reads: step.Names,
	Fit: func(in *step.Column, _ step.Settings, _ *step.Training) (step.Step, error) {
		c := takeCensus(in)
		shares := newEncoding(len(c.names))
		shares[slot(cell.Missing)] = float64(c.missing) / float64(in.Rows())
		for code, count := range c.counts {
			shares[slot(int32(code))] = float64(count) / float64(in.Rows())
		}
		return &frequency{encoder{vocabulary{Names: c.names}, []encoding{shares}}}, nil
	},
	New: func() step.Step { return &frequency{} },
}

type frequency struct{ encoder }

func (f *frequency) Prepare() (step.Shape, error) { return f.shape(suffixed("frequency")) }
