package mapping

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/column"
)

// Want is a place in a message from which, or from inside which, columns are read. Each program has its own tree.
type Want struct {
	Name     string
	Column   *column.Column // or nil
	Children []*Want
	// Found is set by the compiler if the schema has a value or a default for Column.
	Found bool

	byName map[string]*Want
}

// NewWants returns the root of the tree in which a column named a.b is the child b of the child a.
func NewWants(columns []*column.Column) *Want {
	root := &Want{}
	for _, c := range columns {
		w := root
		for _, name := range strings.SplitN(c.Name, ".", column.MaxDepth) {
			if w.byName[name] == nil {
				if w.byName == nil {
					w.byName = map[string]*Want{}
				}
				w.byName[name] = &Want{Name: name}
				w.Children = append(w.Children, w.byName[name])
			}
			w = w.byName[name]
		}
		w.Column = c
	}
	return root
}

// Each calls visit for w and all below it.
func (w *Want) Each(visit func(*Want)) {
	visit(w)
	for _, child := range w.Children {
		child.Each(visit)
	}
}

// Columns lists the columns at and below w.
func (w *Want) Columns() (columns []*column.Column) {
	w.Each(func(w *Want) {
		if w.Column != nil {
			columns = append(columns, w.Column)
		}
	})
	return columns
}

// Keys returns the entries of a map that are wanted, by their key. If its values are single, a key may hold dots.
func (w *Want) Keys(single bool) map[string]*Want {
	if !single {
		return w.byName
	}
	keys := map[string]*Want{}
	for _, child := range w.Children {
		if child.Column != nil {
			keys[child.Name] = child
		}
		for key, below := range child.Keys(true) {
			keys[child.Name+"."+key] = below
		}
	}
	return keys
}

// Program appends the value in a message to the columns that it was compiled for, and leaves the rest without one.
// After an error, the caller truncates the table. It is for one goroutine.
type Program func(payload []byte) *column.Error

// Effort bounds the walk over a schema, whose named types can make its tree far larger than its text.
type Effort int

const maxEffort = 10 * column.MaxColumns

// Spend counts one step, and reports whether it is allowed.
func (e *Effort) Spend() bool {
	*e++
	return *e <= maxEffort
}

// Err says whether the walk was cut short.
func (e Effort) Err() error {
	if e > maxEffort {
		return fmt.Errorf("the schema has over %d fields once its named types are written out", maxEffort)
	}
	return nil
}

// Listing gathers the columns that a schema suggests.
type Listing struct {
	Effort
	fields []arrow.Field
	err    error
}

// Add adds a column, with its type as a job names it. The value itself, if it is no record, is named "value".
func (l *Listing) Add(path, typeName string) {
	if path == "" {
		path = "value"
	}
	field, err := column.ParseField(path, typeName)
	if l.fields = append(l.fields, field); err != nil {
		l.err = fmt.Errorf("field %q: %w", path, ErrDepth)
	}
}

// Schema returns the columns.
func (l *Listing) Schema() (*arrow.Schema, error) {
	switch {
	case l.Err() != nil:
		return nil, l.Err()
	case l.err != nil:
		return nil, l.err
	case len(l.fields) == 0:
		return nil, errors.New("the schema has no fields")
	}
	return arrow.NewSchema(l.fields, nil), nil
}

// Join returns the path of a field inside another.
func Join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

// Widest returns the type of a column that holds values of all these types.
func Widest(types []string) string {
	within := func(allowed ...string) bool {
		return !slices.ContainsFunc(types, func(t string) bool { return !slices.Contains(allowed, t) })
	}
	switch {
	case len(types) == 0:
	case within(types[0]):
		return types[0]
	case within("int32", "int64"):
		return "int64"
	case within("int32", "int64", "float32", "float64"):
		return "float64"
	}
	return "string"
}
