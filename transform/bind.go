package transform

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/transform/internal/step"
)

// Binding is a transform matched to a schema. It is immutable.
type Binding struct {
	transform *Transform
	columns   []int
	fields    []arrow.Field
	warnings  []string
}

// Bind checks that a schema's columns can feed the transform. Input i is fed by the column with index columns[i], or if
// columns is nil, by the one with its name.
func (t *Transform) Bind(schema *arrow.Schema, columns []int) (*Binding, error) {
	b := &Binding{transform: t, columns: slices.Clone(columns)}
	if columns == nil {
		for _, input := range t.inputs {
			index, err := findColumn(schema, input.Name)
			if err != nil {
				return nil, err
			}
			b.columns = append(b.columns, index)
		}
	}
	if len(b.columns) != len(t.inputs) {
		return nil, fmt.Errorf("%d columns are given for the transform's %d inputs", len(b.columns), len(t.inputs))
	}
	for _, index := range b.columns {
		if index < 0 || index >= schema.NumFields() {
			return nil, fmt.Errorf("the schema has no column with index %d", index)
		}
		b.fields = append(b.fields, schema.Field(index))
	}
	const mostProblems = 5
	var problems []error
	for _, c := range t.chains {
		field := b.fields[c.input]
		warning, err := c.root.check(cell.ValueType(field.Type))
		if err != nil && len(problems) < mostProblems {
			problems = append(problems, wrongType(field, err))
		}
		if warning != "" {
			if warning = wrongType(field, errors.New(warning)).Error(); !slices.Contains(b.warnings, warning) {
				b.warnings = append(b.warnings, warning)
			}
		}
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return b, nil
}

// Warnings lists what is allowed, but is probably a slip.
func (b *Binding) Warnings() []string { return slices.Clone(b.warnings) }

func (n *node) check(t arrow.DataType) (warning string, err error) {
	if err := n.kind.Reads.Accepts(t); err != nil {
		return "", err
	}
	if checker, ok := n.step.(step.Checker); ok {
		return checker.Check(t)
	}
	return "", nil
}

func wrongType(field arrow.Field, why error) error {
	return fmt.Errorf("column %q has type %s, but %w", field.Name, cell.TypeName(field.Type), why)
}

func findColumn(schema *arrow.Schema, name string) (int, error) {
	switch found := schema.FieldIndices(name); len(found) {
	case 1:
		return found[0], nil
	case 0:
		var names []string
		for _, field := range schema.Fields() {
			names = append(names, field.Name)
		}
		return 0, fmt.Errorf("no column %q%s", name, suggest.Hint(name, names))
	default:
		return 0, fmt.Errorf("%d columns are called %q", len(found), name)
	}
}
