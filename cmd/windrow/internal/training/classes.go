package training

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/cmd/windrow/internal/table"
	"github.com/windrowml/windrow/model"
)

// ImpliedTask is the task that the settings, or the model that is continued, leave no doubt about.
func ImpliedTask(trial Trial, from *model.Model) table.Task {
	objective, given := trial.Settings.Objective()
	switch {
	case from != nil && from.Ensemble().Info().Classifier:
		return table.Multiclass // alignClasses settles it
	case from != nil, given && !objective.Classifier():
		return table.Regression
	case objective.Kind == loss.Softmax:
		return table.Multiclass
	}
	return ""
}

// alignClasses numbers a label's classes as the model that is continued does.
func alignClasses(label *table.Label, from *model.Model) error {
	bundle, _ := from.Bundle()
	count := max(2, from.Ensemble().NumOutputs())
	names := classNames(bundle.Labels)
	places := make([]float64, len(label.Classes))
	for i, class := range label.Classes {
		place := slices.Index(names, class)
		if index, err := strconv.Atoi(class); place < 0 && err == nil && index < count && !slices.ContainsFunc(names, isInteger) {
			place = index
		}
		if place < 0 && len(names) == 0 && len(label.Classes) == count {
			return nil // a bare model knows its classes only by their order
		}
		if place < 0 {
			return fmt.Errorf("the label has the class %.40q, which the model to continue does not know", class)
		}
		places[i] = float64(place)
	}
	for row, class := range label.Values {
		label.Values[row] = places[int(class)]
	}
	if label.Classes, label.JSON, label.Task = names, bundle.Labels.Classes, table.Multiclass; count == 2 {
		label.Task = table.Binary
	}
	for class := len(names); class < count; class++ {
		label.Classes = append(label.Classes, strconv.Itoa(class))
	}
	return nil
}

func isInteger(name string) bool {
	_, err := strconv.Atoi(name)
	return err == nil
}

func classNames(labels model.Labels) []string {
	names := make([]string, len(labels.Classes))
	for i, value := range labels.Classes {
		if json.Unmarshal(value, &names[i]) != nil {
			names[i] = string(value)
		}
	}
	return names
}

// labelsOf returns what the bundle will emit: the given names, or the classes as the input had them.
func labelsOf(label *table.Label, names []string) (model.Labels, error) {
	switch {
	case len(names) == 0:
		return model.Labels{Classes: label.JSON}, nil
	case len(names) != len(label.Classes):
		return model.Labels{}, fmt.Errorf("--class-names has %d names, but the label has %d classes", len(names), len(label.Classes))
	}
	for i, name := range names {
		if place := slices.Index(label.Classes, name); place >= 0 && place != i {
			return model.Labels{}, fmt.Errorf("--class-names renames the classes %.40q in that order, so it would swap %.40q with another", label.Classes, name)
		}
	}
	return model.NewLabels(names...), nil
}
