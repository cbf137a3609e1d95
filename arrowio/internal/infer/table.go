package infer

import (
	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/hint"
	"github.com/windrowml/windrow/internal/scalar"
)

// Table is the evidence for every column, in the order of first appearance. The zero value is ready to use.
type Table struct {
	Whole    bool // the evidence is of every record, so no choice need be cautious
	Dates    column.Dates
	names    []string
	dressed  scalar.Dressed
	evidence map[string]*Evidence
}

// Column returns the evidence for a column, adding the column if it is new.
func (t *Table) Column(name []byte) *Evidence {
	e := t.evidence[string(name)]
	if e == nil {
		if t.evidence == nil {
			t.evidence = map[string]*Evidence{}
		}
		e = &Evidence{table: t, isID: idName.Match(name)}
		t.names = append(t.names, string(name))
		t.evidence[string(name)] = e
	}
	return e
}

// Len returns the number of columns.
func (t *Table) Len() int { return len(t.names) }

// Names returns the columns' names, which the caller must not change.
func (t *Table) Names() []string { return t.names }

// Has reports whether the sample holds the column, if only as null.
func (t *Table) Has(name string) bool { return t.evidence[name] != nil }

// IsNested reports whether the column's values are objects or lists.
func (t *Table) IsNested(name string) bool {
	e := t.evidence[name]
	return e != nil && e.objects+e.lists > 0
}

// Fields returns the columns, and warnings about those that stray text turned into strings. Types overrule the
// evidence, hints settle what it leaves open, and names in either that the table lacks are added at the end. Keeps,
// unless nil, picks the columns; an object that it picks is read as JSON text.
func (t *Table) Fields(types, hints []arrow.Field, keeps func(string) bool) (fields []arrow.Field, warnings []string) {
	declared, hinted := ByName(types), ByName(hints)
	var quoted []string
	for _, name := range t.names {
		if keeps != nil && !keeps(name) {
			continue
		}
		e := t.evidence[name]
		field := e.field(name)
		want, hasHint := hinted[name]
		hasHint = hasHint && !IsOpen(want)
		own, isDeclared := declared[name]
		switch {
		case isDeclared:
			field = own
		case keeps == nil && e.hasChildren && e.values() == e.objects:
			continue
		case hasHint && e.yieldsTo(want.Type, field.Type):
			field = want
		case hasHint && arrow.IsFloating(want.Type.ID()) && !hint.IsAnyNumber(want) && e.values() == e.numbers && e.largest < minLongID:
			field = arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float64, Nullable: true} // a quantity, not an id
		case hint.IsUnparsed(want) && e.lists+e.objects == 0 && (e.times == 0 || t.Dates == column.Dates{}):
			field.Type, field.Metadata = arrow.BinaryTypes.String, arrow.NewMetadata([]string{column.NumberTextKey}, []string{"true"})
			if e.looksSerial(name, false) {
				warnings = append(warnings, serialWarning(name))
			}
		case !hasHint && e.isQuotedNumbers():
			quoted = append(quoted, name)
		default:
			if warning := e.warning(name, want); warning != "" {
				warnings = append(warnings, warning)
			}
		}
		if !isDeclared {
			field = guarded(field)
		}
		fields = append(fields, field)
	}
	if len(quoted) > 0 {
		warnings = append(warnings, "numbers in "+ListColumns(quoted)+" are in quotes, and are read as text; declare a type to read them as numbers")
	}
	added := map[string]bool{}
	for _, list := range [][]arrow.Field{types, hints} {
		for _, field := range list {
			if !t.Has(field.Name) && !added[field.Name] && (keeps == nil || keeps(field.Name)) {
				if _, isDeclared := declared[field.Name]; !isDeclared {
					if field = guarded(hinted[field.Name]); IsOpen(field) {
						field.Type = arrow.BinaryTypes.String
					}
				}
				fields, added[field.Name] = append(fields, field), true
			}
		}
	}
	return fields, warnings
}

// IsOpen reports whether a hint asks for a column, but for no type.
func IsOpen(want arrow.Field) bool {
	return want.Type.ID() == arrow.NULL || hint.IsOpen(want)
}

// guarded marks a column of floats whose type the user did not choose.
func guarded(field arrow.Field) arrow.Field {
	values := field.Type
	for values.ID() == arrow.LIST {
		values = values.(*arrow.ListType).Elem()
	}
	if values.ID() == arrow.FLOAT64 && (field.Metadata.Len() == 0 || hint.IsAnyNumber(field)) {
		field.Metadata = arrow.NewMetadata([]string{column.InferredKey}, []string{"true"})
	}
	return field
}

// ByName indexes fields.
func ByName(fields []arrow.Field) map[string]arrow.Field {
	index := make(map[string]arrow.Field, len(fields))
	for _, field := range fields {
		index[field.Name] = field
	}
	return index
}
