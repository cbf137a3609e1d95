package model

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/featurecolumn"
	"github.com/windrowml/windrow/internal/match"
	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/model/drift"
	"github.com/windrowml/windrow/transform"
)

// Bundle is a model with all that it takes to score raw columns. Only the ensemble is required.
type Bundle struct {
	// Transform makes the ensemble's features, in order. If it is nil, they are read as a bare model's are.
	Transform *transform.Transform
	Ensemble  *boost.Ensemble
	Zeros     Zeros
	Labels    Labels
	Lineage   Lineage
	// Profile sums up the training rows, for finding drift. It has no effect on scores. See [Model.WithProfile].
	Profile *drift.Profile
}

// NewBundle checks that the parts fit each other. The model keeps its own copy of labels and lineage.
func NewBundle(b Bundle) (*Model, error) {
	m, err := assemble(b)
	if err != nil {
		return nil, err
	}
	var sparse []boost.Sparse
	if t := b.Transform; t != nil {
		if err := checkFeatures(t, b.Ensemble); err != nil {
			return nil, err
		}
		for _, group := range t.Groups() {
			if group.Sparse && !featurecolumn.ZerosAreValues(group.Kind) {
				sparse = append(sparse, boost.Sparse{First: group.First, Width: group.Width})
			}
		}
	}
	if m.parts.Zeros, m.warnings, err = b.Zeros.settle(b.Ensemble, sparse); err != nil {
		return nil, err
	}
	return m, nil
}

// assemble makes only the checks that scoring relies on, so that a later release's stricter advice refuses no old file.
func assemble(b Bundle) (*Model, error) {
	if b.Ensemble == nil {
		return nil, errors.New("a bundle needs an ensemble")
	}
	if t := b.Transform; t != nil && t.Width() != b.Ensemble.NumFeatures() {
		return nil, fmt.Errorf("the model takes %s, but the transform gives %s: %s",
			phrase.Counted(b.Ensemble.NumFeatures(), "feature"), phrase.Count(t.Width()), describeWidths(t))
	}
	if hashed := firstHashed(b.Ensemble); hashed >= 0 && b.Transform != nil {
		return nil, fmt.Errorf("the model takes category names as feature %d, but a transform gives only numbers", hashed+1)
	}
	if len(b.Labels.Classes) == 0 {
		b.Labels.Classes = ownLabels(b.Ensemble).Classes
	}
	b.Labels, b.Lineage = b.Labels.clone(), b.Lineage.clone()
	m := &Model{parts: b, isBundle: true}
	if l := b.Labels; len(l.Classes) > 0 || len(l.Unseen) > 0 || l.Threshold != 0 {
		if err := l.check(b.Ensemble); err != nil {
			return nil, err
		}
		m.labels = newLabelTable(l)
	}
	return m, nil
}

// Bundle returns the model's parts, and whether it is a bundle. A bare model has only an ensemble, and the labels in its file.
func (m *Model) Bundle() (Bundle, bool) {
	b := m.parts
	b.Labels, b.Lineage = b.Labels.clone(), b.Lineage.clone()
	return b, m.isBundle
}

// Warnings lists what [NewBundle] had to guess.
func (m *Model) Warnings() []string { return slices.Clone(m.warnings) }

func describeWidths(t *transform.Transform) string {
	const most = 20
	groups := t.Groups()
	var parts []string
	for _, group := range groups[:min(len(groups), most)] {
		parts = append(parts, fmt.Sprintf("%s from %.40q (%s)", phrase.Count(group.Width), group.Name, group.Kind))
	}
	if len(groups) > most {
		parts = append(parts, "and more")
	}
	return strings.Join(parts, ", ")
}

// checkFeatures finds, as far as names tell, an ensemble that was trained on other features of the same number.
func checkFeatures(t *transform.Transform, e *boost.Ensemble) error {
	made, taken := make([]string, t.Width()), make([]string, t.Width())
	for i := range made {
		source, feature := t.Feature(i), e.Feature(i)
		made[i], taken[i] = source.Name, feature.Name
		if names := feature.Categories; !slices.Equal(names, source.Categories) && !takesAsCodes(names, source.Categories != nil) {
			return fmt.Errorf("the model gives other codes to the categories of %q than the transform does", source.Name)
		}
	}
	if slices.Equal(made, taken) || match.Unnamed(made) || match.Unnamed(taken) {
		return nil
	}
	places := make(map[string]int, len(made))
	for i, name := range made {
		places[name] = i
	}
	for i, name := range taken {
		if place, found := places[name]; found && name != made[i] {
			return fmt.Errorf("the model takes %q as feature %d, but the transform gives it as feature %d", name, i+1, place+1)
		}
	}
	return nil
}

// takesAsCodes reports whether a transform's numbers can be the codes of a feature with these category names, which
// are not the transform's own. They cannot if the model has numbered the transform's codes anew.
func takesAsCodes(names []string, transformHasNames bool) bool {
	countsUp, allNumbers := true, true
	var s cell.Spelling
	for code, name := range names {
		value := s.OfText(name)
		countsUp, allNumbers = countsUp && string(value) == strconv.Itoa(code), allNumbers && value != nil
	}
	return countsUp || !allNumbers && !transformHasNames
}
