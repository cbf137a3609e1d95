package arrowio

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/match"
)

// keeps returns the test for whether a column is to be read, or nil if all are.
func (o ReadOptions) keeps() func(name string) bool {
	names := o.Columns
	if o.Schema != nil {
		names = fieldNames(o.Schema.Fields())
	} else if names == nil {
		return nil
	}
	kept := make(map[string]bool, len(names))
	for _, name := range names {
		kept[name] = true
	}
	return func(name string) bool { return kept[name] }
}

// respellHints gives each hint the name that its column has in the input.
func (o *ReadOptions) respellHints(columns []string) {
	if o.Schema != nil {
		o.Hints = nil
		return
	}
	isNull := func(hint arrow.Field) bool { return hint.Type.ID() == arrow.NULL }
	untyped := slices.DeleteFunc(slices.Clone(o.Hints), func(hint arrow.Field) bool { return !isNull(hint) })
	typed := slices.DeleteFunc(slices.Clone(o.Hints), isNull)
	index, keeps := match.NewIndex(columns, fieldNames(typed)), o.keeps()
	o.Columns = slices.Clip(o.Columns)
	for i, hint := range typed {
		found := index.Find(hint.Name)
		if len(found) != 1 {
			continue
		}
		if typed[i].Name = columns[found[0]]; keeps != nil && keeps(hint.Name) {
			o.Columns = append(o.Columns, typed[i].Name)
		}
	}
	o.Hints = append(untyped, typed...) // the last hint for a name counts
}
