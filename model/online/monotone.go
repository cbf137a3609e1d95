package online

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/boost/train/split"
	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/transform"
)

const monotoneKey = "monotone_constraints"

// checkConstraints finds a misspelt name before any row. A feature's name starts with that of its column.
func (l *Learner) checkConstraints() error {
	var columns []string
	for _, field := range l.schema.Fields() {
		columns = append(columns, field.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(l.config.Settings.trees.Monotone.ByName)) {
		if !slices.ContainsFunc(columns, func(column string) bool { return strings.HasPrefix(name, column) }) {
			return fmt.Errorf("%s: no column %.60q%s", monotoneKey, name, suggest.Hint(name, columns))
		}
	}
	return nil
}

// nameConstraints turns positions among the columns into names, as a recipe may drop one column and expand another.
// An imported model's features never move, so there positions stay.
func (t *trainer) nameConstraints() {
	columns, m := t.columns, t.trees.Monotone
	if t.recipe != nil {
		columns = t.recipe.Listed()
	}
	if t.fixed != nil || len(m.InOrder) == 0 || len(m.InOrder) > len(columns) {
		return
	}
	byName := map[string]split.Direction{}
	for i, direction := range m.InOrder {
		if direction != split.Free {
			byName[columns[i]] = direction
		}
	}
	maps.Copy(byName, m.ByName)
	t.trees.Monotone = train.Monotone{ByName: byName}
	t.recorded[monotoneKey] = t.trees.Monotone.String()
}

// treesFor returns the tree settings less the constraints on columns that some featurizers, which may be nil,
// do not read. Those hold by themselves.
func (t *trainer) treesFor(featurizers *transform.Transform) train.Config {
	config := t.trees
	if featurizers == nil || len(config.Monotone.ByName) == 0 {
		return config
	}
	inputs := featurizers.Inputs()
	config.Monotone.ByName = maps.Clone(config.Monotone.ByName)
	maps.DeleteFunc(config.Monotone.ByName, func(name string, _ split.Direction) bool {
		return slices.Contains(t.columns, name) && !slices.ContainsFunc(inputs, func(input arrow.Field) bool { return input.Name == name })
	})
	return config
}
