package pipeline

import (
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/column"
)

// schemaDifference names the first column whose name or type differs, or returns "".
func schemaDifference(a, b *arrow.Schema) string {
	if a == b {
		return ""
	}
	for i := range min(a.NumFields(), b.NumFields()) {
		if x, y := a.Field(i), b.Field(i); x.Name != y.Name || !arrow.TypeEqual(x.Type, y.Type) {
			return fmt.Sprintf("column %d is %q (%s) in one and %q (%s) in the other",
				i+1, x.Name, column.TypeName(x), y.Name, column.TypeName(y))
		}
	}
	if a.NumFields() > b.NumFields() {
		a, b = b, a
	}
	if a.NumFields() < b.NumFields() {
		return fmt.Sprintf("only one has column %q", b.Field(a.NumFields()).Name)
	}
	return ""
}

// nullableInEither returns a, with nulls allowed wherever b allows them.
func nullableInEither(a, b *arrow.Schema) *arrow.Schema {
	fields, changed := a.Fields(), false
	for i := range fields {
		if !fields[i].Nullable && b.Field(i).Nullable {
			fields[i].Nullable, changed = true, true
		}
	}
	if !changed {
		return a
	}
	metadata := a.Metadata()
	return arrow.NewSchema(fields, &metadata)
}
