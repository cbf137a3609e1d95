package jsonstep

import (
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio"
)

// declaredSchema orders the fields by name, as the engines' maps keep no order. It returns nil for none.
func declaredSchema(types map[string]string) (*arrow.Schema, error) {
	if len(types) == 0 {
		return nil, nil
	}
	var fields []arrow.Field
	for _, name := range slices.Sorted(maps.Keys(types)) {
		field, err := arrowio.ParseField(name, types[name])
		if err != nil {
			return nil, fmt.Errorf("schema: %w", err)
		}
		fields = append(fields, field)
	}
	return arrow.NewSchema(fields, nil), nil
}

// wantedSchema reads as text the fields whose type the operator leaves open, since it parses those itself.
func wantedSchema(wanted []arrow.Field) (*arrow.Schema, error) {
	for i, field := range wanted {
		if id := field.Type.ID(); id == arrow.NULL || id == arrow.DICTIONARY {
			wanted[i] = arrow.Field{Name: field.Name, Type: arrow.BinaryTypes.String}
		}
		wanted[i].Nullable = true
	}
	return arrow.NewSchema(wanted, nil), nil
}
