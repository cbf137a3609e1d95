package transform

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/transform/internal/dlr"
)

// DLR is the DataTransform section of the metadata of an AWS Neo model. docs/dlr.md has its rules. It is immutable.
type DLR struct{ metadata *dlr.Metadata }

// ParseDLR reads a model's metadata JSON.
func ParseDLR(metadata []byte) (*DLR, error) {
	parsed, err := dlr.Parse(metadata)
	if err != nil {
		return nil, err
	}
	return &DLR{parsed}, nil
}

// Warnings lists the parts of the metadata that can have no effect, such as a vocabulary word in capitals.
func (d *DLR) Warnings() []string { return slices.Clone(d.metadata.Warnings) }

// HasInput reports whether the metadata lists any input transform.
func (d *DLR) HasInput() bool { return len(d.metadata.Transforms) > 0 }

// Columns returns the least number of columns that the input needs, and whether it must have just that many.
func (d *DLR) Columns() (least int, exact bool) { return d.metadata.Columns() }

// Transform gives names to the input's columns, which the metadata knows only by position. Its features are the
// matrices of the metadata's transforms side by side, a [Group] for each that has any. Columns that no transform
// reads are not among its inputs.
//
// It takes columns of any type. An input is declared a string if it holds categories, dates or words, and otherwise float64.
func (d *DLR) Transform(columns []string) (*Transform, error) {
	steps, err := d.metadata.Steps(len(columns))
	if err != nil {
		return nil, err
	}
	read, holdsText := make([]bool, len(columns)), d.metadata.TextColumns(len(columns))
	for _, s := range steps {
		read[s.Column] = true
	}
	var inputs []arrow.Field
	inputOf := map[string]int{}
	for i, name := range columns {
		if _, taken := inputOf[name]; taken {
			return nil, fmt.Errorf("two columns are called %q", name)
		}
		if inputOf[name] = len(inputs); read[i] {
			input := arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float64, Nullable: true}
			if holdsText[i] {
				input.Type = arrow.BinaryTypes.String
			}
			inputs = append(inputs, input)
		}
	}
	chains := make([]chain, len(steps))
	for i, s := range steps {
		root, err := newNode(s.Kind, s.Step)
		if err != nil {
			return nil, err
		}
		chains[i] = chain{input: inputOf[columns[s.Column]], group: s.Group, root: root}
	}
	return newTransform(inputs, chains)
}

// DLRLabels maps one output of a model to labels, which are compact JSON values that must not be changed.
type DLRLabels struct{ labels *dlr.Labels }

// Labels returns the mapping for an output, counted from 0, or nil if that output passes through.
func (d *DLR) Labels(output int) *DLRLabels {
	if labels := d.metadata.Outputs[output]; labels != nil {
		return &DLRLabels{labels}
	}
	return nil
}

// Class returns the label of an integer output.
func (l *DLRLabels) Class(class int64) json.RawMessage { return l.labels.Class(class) }

// Probability returns the label of a float output: that of class 1 above 0.5, otherwise that of class 0.
func (l *DLRLabels) Probability(p float32) json.RawMessage { return l.labels.Probability(p) }

// Unseen returns the label of NaN, and of a class that the metadata lacks.
func (l *DLRLabels) Unseen() json.RawMessage { return l.labels.Unseen }
