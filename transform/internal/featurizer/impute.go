package featurizer

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/windrowml/windrow/transform/internal/step"
)

var imputeKind = &step.Kind{
	Name: "impute", Doc: "Fills in what is missing. Before a step for categories, it fills in a category.",
	Settings: []step.Setting{
		{Name: "strategy", Choices: []string{"median", "mean", "most_frequent"},
			Doc: "What to fill in. By default the median of numbers, and the most frequent of categories."},
		{Name: "value", Doc: "A constant to fill in."},
		{Name: "indicator", Type: step.Bool, Default: "false",
			Doc: "Adds a feature that is 1 where the value was missing. It skips the rest of the chain."},
	},
	Check: func(s step.Settings) error {
		if s.Has("strategy") && s.Has("value") {
			return errors.New("give either strategy or value")
		}
		if s.Has("value") && s.String("value") == "" {
			return errors.New("value is empty")
		}
		return nil
	},
	Fit: fitImpute,
	New: func() step.Step { return &impute{} },
}

type impute struct {
	Number float64 `json:"number"`
	// Category, if it has an entry, is filled in instead of Number.
	Category  step.Strings `json:"category,omitempty"`
	Indicator bool         `json:"indicator,omitempty"`
}

func fitImpute(in *step.Column, s step.Settings, training *step.Training) (step.Step, error) {
	fitted, strategy := &impute{Indicator: s.Bool("indicator")}, s.String("strategy")
	switch named := training.Next == step.Names; {
	case named && s.Has("value"):
		fitted.Category = step.Strings{s.String("value")}
	case named && (strategy == "" || strategy == "most_frequent"):
		fitted.Category = step.Strings{"(missing)"}
		if c := takeCensus(in); len(c.names) > 0 {
			fitted.Category[0] = c.names[slices.Index(c.counts, slices.Max(c.counts))]
		}
	case s.Has("value"):
		if fitted.Number, _ = step.ParseNumber([]byte(s.String("value"))); math.IsNaN(fitted.Number) {
			return nil, fmt.Errorf("the value %.40q is not a number", s.String("value"))
		}
	default:
		switch values := sorted(in); {
		case len(values) == 0:
		case strategy == "mean":
			fitted.Number, _ = moments(values)
		case strategy == "most_frequent":
			fitted.Number = mode(values)
		default:
			fitted.Number = quantile(values, 0.5)
		}
	}
	return fitted, nil
}

func (m *impute) Prepare() (step.Shape, error) {
	shape := step.Shape{Width: 1}
	if m.Indicator {
		shape = step.Shape{Width: 2, Aside: 1, Name: func(input string, i int) string { return input + []string{"", "_missing"}[i] }}
	}
	return shape, checkRange(m.Number)
}

func (m *impute) NewApply() step.Apply {
	if len(m.Category) > 0 {
		return m.fillCategory
	}
	return func(in *step.Column, out *step.Output) {
		values := out.Dense[0]
		in.Numbers(values)
		if m.Indicator {
			clear(out.Dense[1])
		}
		for row, x := range values {
			if !math.IsNaN(x) {
				continue
			}
			if values[row] = m.Number; m.Indicator {
				out.Dense[1][row] = 1
			}
		}
	}
}

func (m *impute) fillCategory(in *step.Column, out *step.Output) {
	out.Fill = m.Category[0]
	for _, values := range out.Dense {
		clear(values)
	}
	for row := 0; m.Indicator && row < in.Rows(); row++ {
		if in.Trimmed(row) == "" {
			out.Dense[1][row] = 1
		}
	}
}
