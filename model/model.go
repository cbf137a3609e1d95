// Package model scores Arrow records: raw columns in, predictions out.
//
// The work is split by how often it is done:
//
//   - A [Model] is loaded once.
//   - [Model.Bind] matches its inputs to a schema, at plan time. A missing column or a wrong type
//     is found here, and names become indexes.
//   - A [Predictor] belongs to one worker and holds its buffers. It passes float columns without
//     nulls to the kernel as they are, and converts the rest with no allocation per row.
//
// A null, a NaN and a category name that the model has not seen are all missing values. A row's
// score never depends on its batch. Models and bindings are safe for concurrent use.
package model

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/format"
)

// Model is an ensemble, with the rules that turn columns into its features.
type Model struct {
	ensemble *boost.Ensemble
	inputs   []input
	// unnamed is true if the features have no names, or only those that a library makes up.
	unnamed bool
}

type input struct {
	name string
	// categories is nil for a feature that takes numbers or codes.
	categories *categories
}

// Load reads a model file.
func Load(path string, options format.Options) (*Model, error) {
	ensemble, err := format.Load(path, options)
	if err != nil {
		return nil, err
	}
	return New(ensemble), nil
}

// New returns the model that feeds each of an ensemble's features from one column.
func New(ensemble *boost.Ensemble) *Model {
	m := &Model{ensemble: ensemble, inputs: make([]input, ensemble.NumFeatures()), unnamed: true}
	for i := range m.inputs {
		feature, standIns := ensemble.Feature(i), standInNames(i)
		m.inputs[i] = input{name: cmp.Or(feature.Name, standIns[0]), categories: newCategories(feature.Categories)}
		m.unnamed = m.unnamed && slices.Contains(standIns, m.inputs[i].name)
	}
	return m
}

// standInNames returns what XGBoost and LightGBM call feature i when it has no name.
func standInNames(i int) []string {
	return []string{"f" + strconv.Itoa(i), "Column_" + strconv.Itoa(i)}
}

// Ensemble returns the trees, from which the caller builds a [boost.Scorer].
func (m *Model) Ensemble() *boost.Ensemble { return m.ensemble }

// Inputs returns the columns that the model reads, in order, each with a type that loses nothing:
// string for category names, and float64 for the rest. [Model.Bind] takes other types too.
func (m *Model) Inputs() []arrow.Field {
	fields := make([]arrow.Field, len(m.inputs))
	for i, in := range m.inputs {
		fields[i] = arrow.Field{Name: in.name, Type: arrow.PrimitiveTypes.Float64, Nullable: true}
		if in.categories != nil {
			fields[i].Type = arrow.BinaryTypes.String
		}
	}
	return fields
}
