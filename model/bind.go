package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/alias"
	"github.com/windrowml/windrow/internal/suggest"
)

// Options says how to bind a model. The zero value matches columns by name, and gives predictions.
type Options struct {
	// Features names the column for each input, in the model's order, in place of its own names.
	Features []string
	// Outputs lists what to compute. Empty means [Prediction] alone.
	Outputs []Output
}

// Binding is a model matched to a schema.
type Binding struct {
	model   *Model
	sources []source
	outputs []Output
	fields  []arrow.Field
}

// source is the column that feeds one feature.
type source struct {
	index int
	field arrow.Field
	read  valueReader
	// named is true if the values are looked up as category names.
	named bool
}

// Bind matches the model's inputs to the columns of a schema. Every input needs a column, whether
// or not a tree splits on it. The error lists the first few inputs that do not match.
func (m *Model) Bind(schema *arrow.Schema, options Options) (*Binding, error) {
	b := &Binding{model: m, outputs: slices.Clone(options.Outputs), sources: make([]source, len(m.inputs))}
	if len(b.outputs) == 0 {
		b.outputs = []Output{Prediction}
	}
	var err error
	if b.fields, err = outputFields(m.ensemble, b.outputs); err != nil {
		return nil, err
	}
	if err := m.checkFeatureList(options.Features); err != nil {
		return nil, err
	}
	const mostProblems = 5
	var problems []string
	var instead string
	columns := m.indexColumns(schema, options.Features)
	for i := range m.inputs {
		if b.sources[i], err = m.bindInput(i, columns); err == nil {
			continue
		}
		if len(problems) == mostProblems {
			problems = append(problems, "and more")
			break
		}
		problems = append(problems, err.Error())
		if errors.Is(err, errNeeded) {
			instead = columns.describeSpare()
		}
		if errors.Is(err, errNoNames) {
			break
		}
	}
	if len(problems) > 0 {
		return nil, errors.New(strings.Join(problems, "; ") + instead)
	}
	return b, nil
}

// Fields describes the arrays that [Predictor.Predict] returns. Each is named after its [Output].
func (b *Binding) Fields() []arrow.Field { return slices.Clone(b.fields) }

// Columns returns the index in the schema of the column that feeds each input.
func (b *Binding) Columns() []int {
	indexes := make([]int, len(b.sources))
	for i := range b.sources {
		indexes[i] = b.sources[i].index
	}
	return indexes
}

func (m *Model) checkFeatureList(features []string) error {
	if len(features) == 0 {
		return nil
	}
	if len(features) != len(m.inputs) {
		return fmt.Errorf("features lists %d columns, but the model has %d features", len(features), len(m.inputs))
	}
	if m.unnamed {
		return nil
	}
	places := make(map[string]int, len(m.inputs))
	for i, in := range m.inputs {
		places[in.name] = i
	}
	// The model's own names in another order are surely a slip, and would score wrongly in silence.
	for i, name := range features {
		if place, own := places[name]; own && name != m.inputs[i].name {
			return fmt.Errorf("features lists %q in place %d, but the model has it in place %d", name, i+1, place+1)
		}
	}
	return nil
}

func (m *Model) bindInput(i int, columns columnIndex) (source, error) {
	index, err := columns.find(i)
	if err != nil {
		return source{}, err
	}
	s := source{index: index, field: columns.schema.Field(index), named: m.inputs[i].categories != nil}
	if s.named {
		s.read, err = m.inputs[i].categories.reader(valueType(s.field.Type))
	} else {
		s.read, err = numberReader(valueType(s.field.Type))
	}
	if err != nil {
		return source{}, fmt.Errorf("column %q has type %s, but %w", s.field.Name, typeName(s.field.Type), err)
	}
	return s, nil
}

var errNeeded = errors.New("which the model needs")

var errNoNames = errors.New("the model has no feature names: call the columns f0, f1, ..., or list them in order under features")

// columnIndex finds the column for each feature.
type columnIndex struct {
	schema          *arrow.Schema
	names, features []string
	aliases         alias.Index
	unnamed         bool
}

func (m *Model) indexColumns(schema *arrow.Schema, features []string) columnIndex {
	c := columnIndex{schema: schema, features: features}
	if len(features) == 0 {
		c.features, c.unnamed = nil, m.unnamed
		for _, in := range m.inputs {
			c.features = append(c.features, in.name)
		}
	}
	for _, field := range schema.Fields() {
		c.names = append(c.names, field.Name)
	}
	c.aliases = alias.NewIndex(c.names, c.features)
	return c
}

func (c columnIndex) find(feature int) (int, error) {
	name := c.features[feature]
	switch found := c.aliases.Find(name); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return 0, fmt.Errorf("%d columns match the model's feature %q", len(found), name)
	case c.unnamed:
		return 0, fmt.Errorf("no column %q; %w", name, errNoNames)
	}
	if hint := suggest.Hint(name, c.spare()); hint != "" {
		return 0, fmt.Errorf("no column %q, which the model needs%s", name, hint)
	}
	return 0, fmt.Errorf("no column %q, %w", name, errNeeded)
}

// describeSpare shows what the input has instead, which gives away a wrong file, separator or nesting.
func (c columnIndex) describeSpare() string {
	const most = 8
	switch spare := c.spare(); {
	case len(spare) == 0:
		return ""
	case len(spare) > most:
		return fmt.Sprintf("; the input's other columns are %.40q and %d more", spare[:most], len(spare)-most)
	default:
		return fmt.Sprintf("; the input's other columns are %.40q", spare)
	}
}

// spare lists the columns that no feature is named after, which are those worth suggesting.
func (c columnIndex) spare() []string {
	taken := make(map[string]bool, len(c.features))
	for _, name := range c.features {
		taken[name] = true
	}
	return slices.DeleteFunc(slices.Clone(c.names), func(name string) bool { return taken[name] })
}

// valueType looks through a dictionary.
func valueType(t arrow.DataType) arrow.DataType {
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		return dictionary.ValueType
	}
	return t
}

// typeName uses the job file's word for text.
func typeName(t arrow.DataType) string {
	if t.ID() == arrow.STRING {
		return "string"
	}
	return t.String()
}
