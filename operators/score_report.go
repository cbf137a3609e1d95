package operators

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/operators/internal/monitor"
)

// scoreColumn is the result of a model whose distribution is shown: the prediction, or else the margin.
type scoreColumn struct {
	index int            // among the results
	shape *observe.Shape // nil if neither is emitted
}

func (s *scoring) findScores(file *modelfile.File) scoreColumn {
	e, outputs := file.Ensemble(), s.outputs()
	c := scoreColumn{slices.Index(outputs, model.Prediction), &observe.Shape{Measure: observe.Value, Outputs: e.NumOutputs()}}
	switch {
	case c.index < 0:
		if c.index = slices.Index(outputs, model.Margin); c.index < 0 {
			return scoreColumn{}
		}
	case !e.Info().Classifier || e.Link().Kind == boost.Identity: // which leaves margins as they are
	case e.NumOutputs() == 1:
		c.shape.Measure = observe.Probability
	default:
		c.shape.Measure, c.shape.Classes = observe.Confidence, classNames(file)
	}
	return c
}

func classNames(file *modelfile.File) []string {
	if names := monitor.ClassesOf(file.Model); names != nil {
		return names
	}
	return file.Ensemble().Classes().Names
}

func (c scoreColumn) report(to *observe.Role, results []arrow.Array) {
	if c.shape == nil {
		return
	}
	column := results[c.index]
	if lists, ok := column.(*array.List); ok {
		column = lists.ListValues()
	}
	if values, ok := column.(*array.Float64); ok {
		to.Scored(c.shape, values.Float64Values())
	}
}
