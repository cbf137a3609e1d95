package model

import (
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/transform"
)

// Options says how to bind a model. The zero value matches columns by name, and gives predictions.
type Options struct {
	// Features names the column for each of [Model.Inputs], in order, in place of their own names.
	// A sparse column from the transform node stands for all the features that it holds.
	Features []string
	// Outputs lists what to compute. Empty means [Prediction] alone.
	Outputs []Output
	// Zeros is for a bare model. A bundle has its own.
	Zeros Zeros
	// Reasons is the most [Reasons] that a row gets. Zero means 3.
	Reasons   int
	Direction Direction
}

// Binding is a model matched to a schema.
type Binding struct {
	model   *Model
	outputs []Output
	fields  []arrow.Field
	// columns and bound are the places and the fields of the columns that are read.
	columns []int
	bound   []arrow.Field
	// firsts has each column's first feature, for a model with no transform.
	firsts    []int
	zeros     Zeros
	cut       float64
	warnings  []string
	newFeeder func() feeder

	explaining explaining
}

// feeder turns one worker's records into features.
type feeder interface {
	// feed sets a batch that is valid until the next call, or until the record is released.
	feed(dst *boost.Batch, record arrow.Record) error
	counts() []transform.Counts
}

// Bind matches the model's inputs to the columns of a schema. Every input needs a column, whether
// or not a tree splits on it. The error lists the first few inputs that do not match.
func (m *Model) Bind(schema *arrow.Schema, options Options) (*Binding, error) {
	b := &Binding{model: m, outputs: slices.Clone(options.Outputs), zeros: options.Zeros, cut: m.Ensemble().Classes().Cut}
	if len(b.outputs) == 0 {
		b.outputs = []Output{Prediction}
	}
	var err error
	if b.fields, err = m.Fields(b.outputs...); err != nil {
		return nil, err
	}
	if m.isBundle {
		if options.Zeros != ZerosAuto {
			return nil, fmt.Errorf("the meaning of zeros %w", ErrSettled)
		}
		b.zeros = m.parts.Zeros
	}
	bind := b.bindColumns
	if m.parts.Transform != nil {
		bind = b.bindTransform
	}
	if err := bind(schema, options.Features); err != nil {
		return nil, err
	}
	for _, index := range b.columns {
		b.bound = append(b.bound, schema.Field(index))
	}
	if err := b.bindExplanations(options); err != nil {
		return nil, err
	}
	return b, nil
}

// Fields describes the arrays that [Predictor.Predict] returns. Each is named after its [Output].
func (b *Binding) Fields() []arrow.Field { return slices.Clone(b.fields) }

// Columns returns the index in the schema of each column that is read, in the order of the inputs.
func (b *Binding) Columns() []int { return slices.Clone(b.columns) }

// Warnings lists what is allowed, but is probably a slip or had to be guessed.
func (b *Binding) Warnings() []string { return slices.Clone(b.warnings) }
