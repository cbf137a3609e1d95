package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/shap"
	"github.com/windrowml/windrow/internal/suggest"
)

// Output names something to compute for each row.
type Output string

// The outputs.
const (
	// Prediction is the margin after the link function: a float64, or a list for several outputs.
	Prediction Output = "prediction"
	// Margin is the base plus the sum of the leaves, in the same shape.
	Margin Output = "margin"
	// Label is the index of a classifier's likeliest class, as an int32, or what its file or a bundle's [Labels]
	// map it to. A tie goes to the lowest class.
	Label Output = "label"
	// Leaves is a list of int32: the training library's index of the leaf reached in each tree.
	Leaves Output = "leaves"
	// Contributions is a list of float64: each feature's SHAP value and then the bias, which sum to the margin.
	// For several outputs it is a list of such lists.
	Contributions Output = "contributions"
	// Reasons is a list of strings: the raw columns whose features together contribute most, largest first.
	Reasons Output = "reasons"
	// ReasonContributions is a list of float64: what each of the [Reasons] contributes.
	ReasonContributions Output = "reason_contributions"
)

// Fields describes the arrays that the model gives for some outputs, whatever it is bound to.
func (m *Model) Fields(outputs ...Output) ([]arrow.Field, error) {
	e := m.Ensemble()
	fields := make([]arrow.Field, len(outputs))
	for i, output := range outputs {
		if slices.Contains(outputs[:i], output) {
			return nil, fmt.Errorf("the output %q is asked for twice", output)
		}
		fields[i].Name = string(output)
		switch output {
		case Prediction, Margin:
			if fields[i].Type = arrow.PrimitiveTypes.Float64; e.NumOutputs() > 1 {
				fields[i].Type = arrow.ListOf(fields[i].Type)
			}
		case Label:
			if fields[i].Type = arrow.PrimitiveTypes.Int32; m.labels != nil {
				fields[i].Type, fields[i].Nullable = m.labels.dataType, true
			} else if !e.Info().Classifier {
				return nil, errNoClasses(e)
			}
		case Leaves:
			if e.IsLinear() {
				return nil, errors.New("the model gives no leaves, as it is linear")
			}
			fields[i].Type = arrow.ListOf(arrow.PrimitiveTypes.Int32)
		case Contributions, Reasons, ReasonContributions:
			if err := shap.Check(e); err != nil {
				return nil, fmt.Errorf("the model gives no %s: %w", output, err)
			}
			item := arrow.PrimitiveTypes.Float64
			if output == Reasons {
				item = arrow.BinaryTypes.String
			} else if output == Contributions && e.NumOutputs() > 1 {
				item = arrow.ListOf(item)
			}
			fields[i].Type, fields[i].Nullable = arrow.ListOf(item), true
		default:
			known := []string{
				string(Prediction), string(Margin), string(Label), string(Leaves), string(Contributions), string(Reasons), string(ReasonContributions),
			}
			return nil, fmt.Errorf("no output %q among %s%s", output, strings.Join(known, ", "), suggest.Hint(string(output), known))
		}
	}
	return fields, nil
}

// writeLikeliest reads margins, not predictions, as those round to ties far from zero.
func (b *Binding) writeLikeliest(dst []int32, margins []float64) {
	e := b.model.Ensemble()
	outputs, sign := e.NumOutputs(), math.Copysign(1, e.Link().Scale)
	for row := range dst {
		scores, label := margins[row*outputs:][:outputs], 0
		if outputs == 1 && sign*scores[0] > b.cut {
			label = 1
		}
		for class := 1; class < outputs; class++ {
			if sign*scores[class] > sign*scores[label] {
				label = class
			}
		}
		dst[row] = int32(label)
	}
}

// writeAbove compares in float32, as XGBoost's and DLR's users do.
func writeAbove(dst []int32, predictions []float64, threshold float64) {
	for row, prediction := range predictions {
		if dst[row] = 0; float32(prediction) > float32(threshold) {
			dst[row] = 1
		}
	}
}

// noClass is the class of a row with a margin that is NaN.
const noClass = -1

func markUndecided(classes []int32, margins []float64, outputs int) {
	for i, margin := range margins {
		if math.IsNaN(margin) {
			classes[i/outputs] = noClass
		}
	}
}
