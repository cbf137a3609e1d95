package model

import (
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/model/drift"
)

// WithProfile returns the model as a bundle that carries a profile of its inputs in a table, which should be the one
// that it was trained on. Weights is empty, or has one for each row.
func (m *Model) WithProfile(table arrow.Record, weights []float64) (*Model, error) {
	binding, err := m.Bind(table.Schema(), Options{})
	if err != nil {
		return nil, err
	}
	profiled := *m
	if !m.isBundle {
		profiled.isBundle, profiled.parts.Zeros = true, binding.zeros
	}
	if profiled.parts.Profile, err = drift.NewProfile(table, binding.DriftInputs(), weights); err != nil {
		return nil, err
	}
	return &profiled, nil
}

// DriftInputs lists the columns that are read, with what the model takes their values for. Sparse features are left out.
func (b *Binding) DriftInputs() (inputs []drift.Input) {
	m := b.model
	names, kinds := m.inputNames(), m.inputKinds()
	for i, field := range b.bound {
		at := i
		if m.parts.Transform == nil {
			at = b.firsts[i]
		}
		if kinds[at] != "" && drift.KindOf(field.Type) != "" {
			inputs = append(inputs, drift.Input{Name: names[at], Column: b.columns[i], Kind: kinds[at]})
		}
	}
	return inputs
}

// inputKinds has "" for an input that gives no feature. Of several chains on one input, the first decides.
func (m *Model) inputKinds() []drift.Kind {
	kinds, t := make([]drift.Kind, len(m.Inputs())), m.parts.Transform
	if t == nil {
		for i := range kinds {
			kinds[i] = drift.Numbers
		}
		_, categorical := describeFeatures(m.Ensemble())
		for _, i := range categorical {
			kinds[i] = drift.Categories
		}
		return kinds
	}
	for _, group := range t.Groups() {
		width := min(group.Width, 1)
		if strings.HasPrefix(group.Kind, "dlr_") { // only these groups span several inputs
			width = group.Width
		}
		for i := range width {
			if input := t.Feature(group.First + i).Input; kinds[input] == "" {
				kinds[input] = kindOfSteps(group.Kind)
			}
		}
	}
	return kinds
}

func kindOfSteps(steps string) drift.Kind {
	switch first, _, _ := strings.Cut(strings.TrimPrefix(steps, "impute, "), ","); first {
	case "ordinal", "one_hot", "frequency", "hash", "target", "dlr_categorical":
		return drift.Categories
	case "date", "dlr_datetime":
		return drift.Dates
	case "text", "dlr_text":
		return drift.Text
	}
	return drift.Numbers
}
