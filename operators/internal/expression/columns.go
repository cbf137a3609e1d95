package expression

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/expr-lang/expr/ast"

	"github.com/windrowml/windrow/internal/suggest"
)

// lookUp returns a variable or a column.
func (c *compiler) lookUp(name string, first *ast.IdentifierNode) *node {
	for _, v := range slices.Backward(c.variables) {
		if v.name == first.Value && name != first.Value {
			c.fail("the variable %s has no fields", v.name)
		} else if v.name == first.Value {
			return v.value
		}
	}
	if c.loaded[name] == nil {
		if count := len(c.schema.FieldIndices(name)); count > 1 {
			c.failAt(first, "%d columns are named %q", count, name)
		}
		path, dataType := findField(c.schema.Fields(), name)
		if path == nil {
			c.failAt(first, "no column %q%s", name, c.hintForColumn(name, first))
		}
		defer c.enter(nil, nil)()
		t, load := newLoader(dataType, c.Zone)
		n := c.add(t, loadColumn(path, load))
		n.origin, n.path, c.loaded[name] = name, path, n
	}
	return c.loaded[name]
}

// findField returns the field numbers that lead to a name, through structs where it has dots, or nil.
func findField(fields []arrow.Field, name string) ([]int, arrow.DataType) {
	if i := slices.IndexFunc(fields, func(f arrow.Field) bool { return f.Name == name }); i >= 0 {
		return []int{i}, fields[i].Type
	}
	for i, field := range fields {
		if parent, ok := field.Type.(*arrow.StructType); ok && strings.HasPrefix(name, field.Name+".") {
			if path, dataType := findField(parent.Fields(), name[len(field.Name)+1:]); path != nil {
				return append([]int{i}, path...), dataType
			}
		}
	}
	return nil, nil
}

func fieldNames(fields []arrow.Field, prefix string) []string {
	var names []string
	for _, field := range fields {
		names = append(names, prefix+field.Name)
		if parent, ok := field.Type.(*arrow.StructType); ok {
			names = append(names, fieldNames(parent.Fields(), prefix+field.Name+".")...)
		}
	}
	return names
}

// literalHabits are other languages' words for the literals.
var literalHabits = map[string]string{"null": "nil", "none": "nil", "nil": "nil", "true": "true", "false": "false"}

func (c *compiler) hintForColumn(name string, first *ast.IdentifierNode) string {
	const maxListed = 12
	if literal, ok := literalHabits[strings.ToLower(name)]; ok {
		return "; write " + literal
	}
	names := fieldNames(c.schema.Fields(), "")
	rest := string([]rune(c.source)[first.Location().From:])
	for _, column := range names {
		if len(column) > len(name) && !isIdentifier(column) && strings.HasPrefix(rest, column) {
			return fmt.Sprintf("; write %s for the column of that name", reference(column))
		}
	}
	for _, v := range c.variables {
		names = append(names, v.name)
	}
	switch closest, ok := suggest.Closest(name, names); {
	case ok && !isIdentifier(closest):
		return fmt.Sprintf("; did you mean %s?", reference(closest))
	case ok || len(names) == 0:
		return suggest.Hint(name, names)
	case name == c.source: // YAML takes one pair of quotes for itself
		return fmt.Sprintf("; for the text, write '%q'", name)
	case len(names) > maxListed:
		return fmt.Sprintf("; the columns are %s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
	return "; the columns are " + strings.Join(names, ", ")
}

// isIdentifier reports whether a name can be written as it is.
func isIdentifier(name string) bool {
	if strings.ContainsFunc(name, unicode.IsSpace) {
		return false
	}
	syntax, err := parse(name)
	if err != nil {
		return false
	}
	read, first := dottedName(syntax)
	return first != nil && read == name
}

func reference(column string) string { return fmt.Sprintf("%s[%q]", allColumns, column) }
