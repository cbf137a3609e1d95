package learn

import (
	"fmt"
	"maps"

	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/model/internal/fitting"
	"github.com/windrowml/windrow/transform"
)

const monotoneKey = fitting.MonotoneKey

// constrained returns the settings with the constraints of the model that is continued, unless they have their
// own, and with names in place of positions among the columns.
func (l *Learner) constrained() (Settings, error) {
	s := l.Settings
	if s.isLinear {
		return s, nil
	}
	s.given = maps.Clone(s.given)
	if _, given := s.given[monotoneKey]; !given && l.From != nil {
		before, _ := l.From.Bundle()
		if text, found := before.Lineage.Settings[monotoneKey]; found {
			s.given[monotoneKey] = text
			return s, s.trees.Set(monotoneKey, text)
		}
	}
	inOrder := s.trees.Monotone.InOrder
	if len(inOrder) == 0 || len(l.Columns) == 0 {
		return s, nil
	}
	if len(inOrder) > len(l.Columns) {
		return s, fmt.Errorf("%s lists %d columns, but there are only %d", monotoneKey, len(inOrder), len(l.Columns))
	}
	s.trees.Monotone = fitting.Named(s.trees.Monotone, l.Columns)
	s.given[monotoneKey] = s.trees.Monotone.String()
	return s, nil
}

// throughFeaturizers leaves out the constraints on columns that no feature is made from, as those hold by
// themselves. It warns of a constrained column that also reaches the model by a free feature.
func (l *Learner) throughFeaturizers(m train.Monotone, t *transform.Transform) (_ train.Monotone, warnings []string) {
	if t == nil || len(m.ByName) == 0 {
		return m, nil
	}
	inputs, warned := t.Inputs(), map[string]bool{}
	for i := range t.Width() {
		feature := t.Feature(i)
		column := inputs[feature.Input].Name
		if direction := m.ByName[column]; direction != train.Free && m.ByName[feature.Name] != direction &&
			feature.Name != column+"_missing" && !warned[column] {
			warned[column] = true
			warnings = append(warnings, fmt.Sprintf("the model may not be monotone in %q, as the feature %q is made from it too", column, feature.Name))
		}
	}
	return fitting.ReadBy(m, l.Columns, t), warnings
}
