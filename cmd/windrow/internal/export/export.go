// Package export writes a model or a bundle for another library, and says what that library cannot take along.
package export

import (
	"fmt"
	"strings"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/transform"
)

// XGBoost returns a JSON model, and warnings of what its user must do to get the same scores.
func XGBoost(m *model.Model) (document []byte, warnings []string, err error) {
	bundle, isBundle := m.Bundle()
	spec := m.Ensemble().Spec()
	if t := bundle.Transform; t != nil {
		if group, found := computedGroup(t); found {
			warnings = append(warnings, fmt.Sprintf("XGBoost must be given the bundle's features, not raw columns: %.40q is made by %s; "+
				"windrow recipe apply, or a transform node, computes them", group.Name, group.Kind))
		}
		if starts := sparseStarts(t); len(starts) > 0 {
			warnings = append(warnings, "to number a sparse column's indexes as XGBoost's features, add "+strings.Join(starts, ", "))
		}
		if bundle.Zeros != model.ZerosMissing {
			sendMissingWithZero(&spec, t)
		}
	}
	if bundle.Zeros == model.ZerosMissing {
		warnings = append(warnings, "the model takes 0 for a missing value: give XGBoost a sparse matrix, or missing=0")
	}
	if !isBundle && len(bundle.Labels.Classes) > 0 {
		warnings = append(warnings, "XGBoost numbers the classes from 0, in the order that windrow model inspect shows")
	}
	if spec.Inputs == boost.Float64 && len(spec.Trees) > 0 {
		warnings = append(warnings, "XGBoost rounds values to float32, so one within that rounding of a threshold may score differently")
	}
	e, err := boost.New(spec)
	if err != nil {
		return nil, nil, err
	}
	document, err = format.ExportXGBoost(e)
	return document, warnings, err
}

// computedGroup finds features that are more than a column's numbers or category names.
func computedGroup(t *transform.Transform) (transform.Group, bool) {
	for _, group := range t.Groups() {
		if group.Kind != "number" && group.Kind != "ordinal" {
			return group, true
		}
	}
	return transform.Group{}, false
}

// sparseStarts says where each sparse group begins, as its indexes count from 0 and its width cannot be told from its rows.
func sparseStarts(t *transform.Transform) (starts []string) {
	for _, group := range t.Groups() {
		if group.Sparse && group.First > 0 {
			starts = append(starts, fmt.Sprintf("%d for %.40q", group.First, group.Name))
		}
	}
	return starts
}

// sendMissingWithZero makes a SciPy sparse matrix, whose absent entries XGBoost takes for missing, score as a dense one does.
func sendMissingWithZero(spec *boost.Spec, t *transform.Transform) {
	sparse := make([]bool, t.Width())
	for _, group := range t.Groups() {
		for i := range group.Width {
			sparse[group.First+i] = group.Sparse
		}
	}
	for _, tree := range spec.Trees {
		for i := range tree.Nodes {
			if n := &tree.Nodes[i]; len(n.Values) == 0 && !n.Categorical && sparse[n.Feature] {
				n.MissingLeft = 0 <= n.Threshold
			}
		}
	}
}
