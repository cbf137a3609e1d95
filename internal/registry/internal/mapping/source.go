package mapping

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/render"
	"github.com/windrowml/windrow/internal/suggest"
)

// Source is a value to write: a column, a member of a struct, or the group of the columns whose names start alike.
type Source struct {
	Name, Path string
	Array      arrow.Array // nil for a group
	Children   []*Source   // of a group or a struct
	// Used is set by the compiler if the schema has a place for the value.
	Used bool
}

// Writer appends one row.
type Writer func(dst []byte, row int) ([]byte, error)

// NewSources returns the root of the tree in which a column named a.b is the child b of the group a.
func NewSources(names []string, columns []arrow.Array) (*Source, error) {
	root := &Source{}
	for i, path := range names {
		group, steps := root, strings.SplitN(path, ".", column.MaxDepth)
		for depth, name := range steps {
			child, last := group.Child(name), depth == len(steps)-1
			if child != nil && (last || child.Array != nil) {
				return nil, fmt.Errorf("%q would be written twice, or as both a value and a record", child.Path)
			}
			if child == nil {
				if child = (&Source{Name: name, Path: Join(group.Path, name)}); last {
					child = NewSource(name, path, columns[i])
				}
				group.Children = append(group.Children, child)
			}
			group = child
		}
	}
	return root, nil
}

// NewSource returns the source that is one array.
func NewSource(name, path string, a arrow.Array) *Source {
	s := &Source{Name: name, Path: path, Array: a}
	if members, ok := a.(*array.Struct); ok {
		for i, field := range a.DataType().(*arrow.StructType).Fields() {
			s.Children = append(s.Children, NewSource(field.Name, Join(path, field.Name), members.Field(i)))
		}
	}
	return s
}

// Child returns the child with the first of the names that any has, or nil.
func (s *Source) Child(names ...string) *Source {
	for _, name := range names {
		if i := slices.IndexFunc(s.Children, func(c *Source) bool { return c.Name == name }); i >= 0 {
			return s.Children[i]
		}
	}
	return nil
}

// IsRecord reports whether the source is a group or a struct.
func (s *Source) IsRecord() bool { return s.Array == nil || s.Array.DataType().ID() == arrow.STRUCT }

// IsNull reports whether a row has no value. A group has none if none of its members has.
func (s *Source) IsNull(row int) bool {
	if s.Array != nil {
		return render.IsNull(s.Array, row)
	}
	return !slices.ContainsFunc(s.Children, func(c *Source) bool { return !c.IsNull(row) })
}

// HasNulls reports whether IsNull may be true of any row.
func (s *Source) HasNulls() bool {
	return s.Array == nil || s.Array.NullN() > 0 || s.Array.DataType().ID() == arrow.DICTIONARY
}

// Items returns the items of a list, or nil for any other source.
func (s *Source) Items() *Source {
	if list, ok := s.Array.(array.ListLike); ok && s.Array.DataType().ID() != arrow.MAP {
		return NewSource(s.Name, s.Path, list.ListValues())
	}
	return nil
}

// Entries returns the keys and values of a map, or nil for any other source.
func (s *Source) Entries() (keys, values *Source) {
	if m, ok := s.Array.(*array.Map); ok {
		return NewSource(s.Name, s.Path, m.Keys()), NewSource(s.Name, s.Path, m.Items())
	}
	return nil, nil
}

// Range returns the rows of Items or Entries that belong to a row.
func (s *Source) Range(row int) (start, end int) {
	return render.ListRange(s.Array.(array.ListLike), row)
}

// Mismatch returns the error for a source that cannot be written as what the schema has.
func (s *Source) Mismatch(want any) error {
	if s.Array == nil {
		return fmt.Errorf("the columns inside %q cannot be written as %v", s.Path, want)
	}
	return fmt.Errorf("column %q is %s, which cannot be written as %v", s.Path, column.TypeName(arrow.Field{Type: s.Array.DataType()}), want)
}

// Missing returns the error for a field that must have a value, and has no source among the children.
func (s *Source) Missing(field string) error {
	var names []string
	for _, child := range s.Children {
		names = append(names, child.Name)
	}
	return fmt.Errorf("no column for the required field %q%s", Join(s.Path, field), suggest.Hint(field, names))
}

// ErrNull is the fault of a null where the schema allows none.
var ErrNull = errors.New("null, which the schema does not allow here")

// Fault names the source in the error of one of its values.
func (s *Source) Fault(err error) error { return fmt.Errorf("column %q: %w", s.Path, err) }

// Unused lists the columns that the compiler found no place for.
func (s *Source) Unused() (paths []string) {
	for _, child := range s.Children {
		if !child.Used {
			paths = append(paths, child.Path)
		} else if child.Array == nil {
			paths = append(paths, child.Unused()...)
		}
	}
	return paths
}

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// CheckName refuses a name that neither Avro nor Protobuf allows a field.
func (s *Source) CheckName() error {
	if !identifier.MatchString(s.Name) {
		return fmt.Errorf("column %q cannot name a field, which takes ASCII letters, digits and _; rename it or leave it out", s.Path)
	}
	return nil
}
