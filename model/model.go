// Package model scores Arrow records: raw columns in, predictions out.
//
// A [Model] is either bare, an ensemble that reads each feature from a column, or a [Bundle], which
// also carries its preprocessing, its labels and its lineage. Both are used in the same way, and the
// work is split by how often it is done:
//
//   - A [Model] is loaded once.
//   - [Model.Bind] matches its inputs to a schema, at plan time. A missing column or a wrong type
//     is found here, and names become indexes.
//   - A [Predictor] belongs to one worker and holds its buffers. It passes float columns without
//     nulls and sparse features to the kernel as they are, and converts the rest with no allocation per row.
//
// For a bare model a null, a NaN and a category name that it has not seen are all missing values.
// A row's score never depends on its batch. Models and bindings are safe for concurrent use.
package model

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/internal/match"
	"github.com/windrowml/windrow/internal/modelbytes"
	"github.com/windrowml/windrow/model/internal/container"
)

// Model is an ensemble, with the rules that turn columns into its features.
type Model struct {
	// parts has only an ensemble, and its own labels, if the model is bare.
	parts    Bundle
	isBundle bool
	// labels is nil if a label is the index of a class.
	labels *labelTable
	// foreign holds the sections of a later release, which are saved again as they are.
	foreign  []container.Section
	warnings []string
}

// ErrSettled is the cause when a bundle is given an option that only a bare model takes.
var ErrSettled = errors.New("was settled when the bundle was made")

// Load reads a bundle or a bare model's file. Its errors name the path.
func Load(path string, options format.Options) (*Model, error) {
	data, err := modelbytes.Read(path)
	if err != nil {
		return nil, err
	}
	m, err := Parse(data, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// IsBundle reports whether a file's first bytes are those of a bundle, even a damaged one.
func IsBundle(data []byte) bool { return container.Is(data) }

// Parse reads the content of a file, whose first bytes tell what it is. A bundle takes no options.
// The model shares no memory with data.
func Parse(data []byte, options format.Options) (*Model, error) {
	if !IsBundle(data) {
		ensemble, err := format.Parse(data, options)
		if err != nil {
			return nil, err
		}
		return New(ensemble), nil
	}
	switch {
	case options.Rounds != 0:
		return nil, fmt.Errorf("the number of rounds %w", ErrSettled)
	case len(options.Categories)+len(options.CategoryColumns) > 0:
		return nil, fmt.Errorf("the naming of categories %w", ErrSettled)
	}
	return unmarshal(data)
}

// New returns the bare model that feeds each of an ensemble's features from one column.
func New(ensemble *boost.Ensemble) *Model {
	m := &Model{parts: Bundle{Ensemble: ensemble, Labels: ownLabels(ensemble)}}
	if len(m.parts.Labels.Classes) > 0 {
		m.labels = newLabelTable(m.parts.Labels)
	}
	return m
}

// Ensemble returns the trees or weights, from which the caller builds a [boost.Scorer].
func (m *Model) Ensemble() *boost.Ensemble { return m.parts.Ensemble }

// Inputs returns the columns that the model reads, in order. Those of a transform have the types
// that it was fitted on. Otherwise each has a type that loses nothing: string for category names,
// and float64 for the rest. [Model.Bind] takes other types too.
func (m *Model) Inputs() []arrow.Field {
	if t := m.parts.Transform; t != nil {
		return t.Inputs()
	}
	fields := make([]arrow.Field, m.Ensemble().NumFeatures())
	for i := range fields {
		feature := m.Ensemble().Feature(i)
		fields[i] = arrow.Field{Name: cmp.Or(feature.Name, match.StandIn(i)), Type: arrow.PrimitiveTypes.Float64, Nullable: true}
		if len(feature.Categories) > 0 || feature.Hashed {
			fields[i].Type = arrow.BinaryTypes.String
		}
	}
	return fields
}

func (m *Model) inputNames() []string {
	if t := m.parts.Transform; t != nil {
		var names []string
		for _, input := range t.Inputs() {
			names = append(names, input.Name)
		}
		return names
	}
	names := make([]string, m.Ensemble().NumFeatures()) // there may be millions, so no fields are made
	for i := range names {
		names[i] = cmp.Or(m.Ensemble().Feature(i).Name, match.StandIn(i))
	}
	return names
}
