package online

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/model/internal/fitting"
)

const monotoneKey = fitting.MonotoneKey

// checkConstraints finds a misspelt name before any row. A feature's name starts with that of its column.
func (l *learner) checkConstraints() error {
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

// nameConstraints turns positions into names. An imported model's features never move, so there positions stay.
func (t *trainer) nameConstraints() {
	columns, m := t.columns, t.trees.Monotone
	if t.recipe != nil {
		columns = t.recipe.Listed()
	}
	if t.fixed != nil || len(m.InOrder) == 0 || len(m.InOrder) > len(columns) {
		return
	}
	t.trees.Monotone = fitting.Named(m, columns)
	t.recorded[monotoneKey] = t.trees.Monotone.String()
}
