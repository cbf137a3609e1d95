package pipeline

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/membership"
	"github.com/windrowml/windrow/internal/private"
	"github.com/windrowml/windrow/internal/suggest"
)

// standardStream is the path that means standard input or output.
const standardStream = "-"

// Config holds one node's checked settings. An unset setting reads as its default, or else as the zero value.
// Reading an undeclared setting, or with the wrong method for its [Type], panics.
type Config struct {
	seatHolder
	scope  *scope
	at     place
	fields []Field
	values map[string]any
	set    map[string]bool
}

type seatHolder = private.Holder[*membership.Seat]

// scope is what a node's Config shares with those nested in it.
type scope struct {
	node, dir string
	env       Env
	wanted    []arrow.Field
	unread    []string
	badValues badValues

	inputs     map[string]Input       // by setting
	sources    map[string][]*planNode // upstream, by setting; from has no name
	readers    map[string][]*edge     // by output
	stateDir   string                 // of the job, if it has one
	directory  directory
	keepsState bool
	allRead    bool // the node is a [Step], whose caller gets every output
	changelog  bool
	seat       *membership.Seat
}

// Env returns the job's environment with every field set. Its logger names the node.
func (c *Config) Env() Env { return c.scope.env }

// Node returns the node's name.
func (c *Config) Node() string { return c.scope.node }

// IsSet reports whether the job gave the setting, as opposed to leaving it at its default.
func (c *Config) IsSet(name string) bool {
	c.field(name)
	return c.set[name]
}

// String reads a [TypeString], [TypeInputFile] or [TypeOutputFile].
func (c *Config) String(name string) string {
	text := setting[string](c, name, TypeString, TypeInputFile, TypeOutputFile)
	if c.field(name).Type == TypeString || text == standardStream {
		return text
	}
	return resolvePath(c.scope.dir, text)
}

// Path resolves a path against the job's directory. It is for a [TypeString] that is not always a path.
func (c *Config) Path(path string) string { return resolvePath(c.scope.dir, path) }

// Bool reads a [TypeBool].
func (c *Config) Bool(name string) bool { return setting[bool](c, name, TypeBool) }

// Int reads a [TypeInt], or a [TypeSize] in bytes.
func (c *Config) Int(name string) int { return setting[int](c, name, TypeInt, TypeSize) }

// Float reads a [TypeFloat].
func (c *Config) Float(name string) float64 { return setting[float64](c, name, TypeFloat) }

// Duration reads a [TypeDuration].
func (c *Config) Duration(name string) time.Duration {
	return setting[time.Duration](c, name, TypeDuration)
}

// Strings reads a [TypeStrings].
func (c *Config) Strings(name string) []string {
	return slices.Clone(setting[[]string](c, name, TypeStrings))
}

// StringMap reads a [TypeStringMap]: its keys, in the order written, and their values.
func (c *Config) StringMap(name string) (keys, values []string) {
	m := setting[stringMap](c, name, TypeStringMap)
	return slices.Clone(m.keys), slices.Clone(m.values)
}

// Schema reads a [TypeSchema].
func (c *Config) Schema(name string) *arrow.Schema {
	return setting[*arrow.Schema](c, name, TypeSchema)
}

// Object reads a [TypeObject]. One that is not set holds its defaults, and its required settings are zero.
func (c *Config) Object(name string) *Config {
	if nested := setting[*Config](c, name, TypeObject); nested != nil {
		return nested
	}
	return checkSettings(c.field(name).Fields, nil, c.scope, c.at.in(name), &problems{origin: &origin{}})
}

// Errorf returns an error that points at the line of a setting, or at the node's kind if that is not set.
func (c *Config) Errorf(name, format string, args ...any) error {
	return placedError{c.at.in(name), fmt.Errorf(format, args...)}
}

// ErrorfAt is Errorf for one item of a list, or one key of a mapping.
func (c *Config) ErrorfAt(name, item, format string, args ...any) error {
	return placedError{c.at.in(name, item), fmt.Errorf(format, args...)}
}

// Column returns the index of a column that the named setting asks for, or an error with a suggestion.
func (c *Config) Column(name string, schema *arrow.Schema, column string) (int, error) {
	at := c.at.in(name, column)
	switch indices := schema.FieldIndices(column); len(indices) {
	case 1:
		return indices[0], nil
	case 0:
		if slices.Contains(c.scope.unread, column) {
			return 0, placedError{at, fmt.Errorf("no column %q; the input has it, but the source's settings leave it out", column)}
		}
		known := append(columnNames(schema), c.scope.unread...)
		return 0, placedError{at, fmt.Errorf("no column %q%s", column, hintOrList(column, known, "columns"))}
	default:
		return 0, placedError{at, fmt.Errorf("%d columns are named %q", len(indices), column)}
	}
}

func (c *Config) field(name string) Field {
	i := slices.IndexFunc(c.fields, func(f Field) bool { return f.Name == name })
	if i < 0 {
		panic(fmt.Sprintf("pipeline: setting %q is not declared", name))
	}
	return c.fields[i]
}

func setting[T any](c *Config, name string, types ...Type) T {
	if f := c.field(name); !slices.Contains(types, f.Type) {
		panic(fmt.Sprintf("pipeline: setting %q is declared as %s and read as %s", name, f.Type, types[0]))
	}
	value, _ := c.values[name].(T)
	return value
}

func resolvePath(dir, path string) string {
	switch {
	case path == "" || filepath.IsAbs(path):
		return path
	case filepath.Join(dir, path) == standardStream:
		return "." + string(filepath.Separator) + standardStream
	}
	return filepath.Join(dir, path)
}

func columnNames(schema *arrow.Schema) []string {
	names := make([]string, schema.NumFields())
	for i := range names {
		names[i] = schema.Field(i).Name
	}
	return names
}

// hintOrList suggests the closest name or, failing that, lists the first few.
func hintOrList(name string, known []string, plural string) string {
	const maxListed = 12
	if hint := suggest.Hint(name, known); hint != "" || len(known) == 0 {
		return hint
	}
	list := fmt.Sprintf("; the %s are %s", plural, strings.Join(known[:min(len(known), maxListed)], ", "))
	if len(known) > maxListed {
		list += fmt.Sprintf(" and %d more", len(known)-maxListed)
	}
	return list
}
