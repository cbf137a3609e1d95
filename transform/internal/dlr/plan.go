package dlr

import (
	"fmt"

	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/transform/internal/step"
)

// maxSteps limits the pairs of a transform and a column that it reads.
const maxSteps = 4 * MaxColumns

// Placed is a step on one column of a table.
type Placed struct {
	// Group names the transform that the step is part of, by its type and its place in the list.
	Group  string
	Column int
	Kind   *step.Kind
	Step   step.Step
}

// Steps returns the steps for a table of so many columns, in the order of their features.
func (m *Metadata) Steps(columns int) (steps []Placed, err error) {
	if err := m.checkWidth(columns); err != nil {
		return nil, err
	}
	holdsText := m.TextColumns(columns)
	for i, t := range m.Transforms {
		group := fmt.Sprintf("%s_%d", t.Type, i)
		add := func(column int, kind *step.Kind, s step.Step) { steps = append(steps, Placed{group, column, kind, s}) }
		switch t.Type {
		case Float:
			for column, quiet := range holdsText {
				add(column, floatKind, &floatStep{quiet})
			}
		case Categorical:
			for column, quiet := range holdsText {
				add(column, categoryKind, &categoryStep{Map: t.Maps[column], floatStep: floatStep{quiet && len(t.Maps[column].Keys) == 0}})
			}
		case DateTime:
			for _, column := range t.Columns {
				add(column, dateKind, &dateStep{t.NaNOnInvalid})
			}
		case Text:
			add(t.Columns[0], textKind, &textStep{Words: t.Words})
		}
		if len(steps) > maxSteps {
			return nil, fmt.Errorf("%s: the transforms together read over %d columns", t.Place, maxSteps)
		}
	}
	return steps, nil
}

// TextColumns says which columns some transform takes for categories, dates or words. Steps must have accepted their number.
func (m *Metadata) TextColumns(columns int) []bool {
	holdsText := make([]bool, columns)
	for _, t := range m.Transforms {
		for column, categories := range t.Maps {
			holdsText[column] = holdsText[column] || len(categories.Keys) > 0
		}
		for _, column := range t.Columns {
			holdsText[column] = true
		}
	}
	return holdsText
}

// Width returns the number of features that the transform makes of a table of so many columns.
func (t *Transform) Width(columns int) int {
	switch t.Type {
	case DateTime:
		return len(partNames) * len(t.Columns)
	case Text:
		return len(t.Words)
	}
	return columns
}

// Columns returns the least number of columns that a table needs, and whether it must have just that many.
func (m *Metadata) Columns() (least int, exact bool) {
	for _, t := range m.Transforms {
		if t.Type == Categorical {
			return len(t.Maps), true
		}
		for _, column := range t.Columns {
			least = max(least, column+1)
		}
	}
	return least, false
}

func (m *Metadata) checkWidth(columns int) error {
	if columns > MaxColumns {
		return errTooWide
	}
	for _, t := range m.Transforms {
		if t.Type == Categorical && len(t.Maps) != columns {
			return fmt.Errorf("%s.Map needs an object for each column, but has %d for a table of %s",
				t.Place, len(t.Maps), phrase.Counted(columns, "column"))
		}
		for _, column := range t.Columns {
			if column >= columns {
				return fmt.Errorf("%s reads column %d, counting from 0, of a table of %s", t.Place, column, phrase.Counted(columns, "column"))
			}
		}
	}
	return nil
}
