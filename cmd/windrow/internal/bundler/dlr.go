package bundler

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/transform"
)

// dlrThreshold is the probability above which DLR's label is that of class 1.
const dlrThreshold = 0.5

func (m *maker) addMetadata() error {
	if m.Metadata == "" {
		return nil
	}
	file, err := modelfile.LoadPreprocessing(m.Metadata)
	if err != nil {
		return err
	}
	metadata := file.DLR
	switch {
	case metadata == nil:
		return fmt.Errorf("%s is not DLR metadata; give a fitted transform as --transform", m.Metadata)
	case !metadata.HasInput() && metadata.Labels(0) == nil:
		return fmt.Errorf("%s has neither input transforms nor labels for output 0", m.Metadata)
	case metadata.HasInput() && m.Transform != "":
		return fmt.Errorf("%s has input transforms, so --transform cannot give others", m.Metadata)
	case metadata.Labels(0) != nil && len(m.ClassNames) > 0:
		return fmt.Errorf("%s has labels, so --class-names cannot give others", m.Metadata)
	}
	for _, warning := range file.Warnings {
		m.warnings = append(m.warnings, m.Metadata+": "+warning)
	}
	m.noteSource("metadata", m.Metadata, file.SHA256)
	if labels := metadata.Labels(0); labels != nil {
		m.addDLRLabels(labels)
	}
	if !metadata.HasInput() {
		return nil
	}
	m.forgetTransform()
	m.bundle.Lineage.Warnings = file.Warnings
	m.bundle.Transform, err = m.nameDLRColumns(metadata)
	m.Columns = nil // they are used up
	return err
}

// addDLRLabels takes one output for a probability, and several for the scores of classes.
func (m *maker) addDLRLabels(mapping *transform.DLRLabels) {
	outputs := m.bundle.Ensemble.NumOutputs()
	labels := model.Labels{Unseen: mapping.Unseen()}
	if outputs == 1 {
		labels.Threshold = dlrThreshold
	}
	for class := range max(2, outputs) {
		labels.Classes = append(labels.Classes, mapping.Class(int64(class)))
	}
	if class := slices.IndexFunc(labels.Classes, func(label json.RawMessage) bool { return bytes.Equal(label, labels.Unseen) }); class >= 0 {
		m.warnings = append(m.warnings, fmt.Sprintf("%s: class %d gets the unseen label, %.60s", m.Metadata, class, labels.Unseen))
	}
	m.bundle.Labels = labels
}

func (m *maker) nameDLRColumns(metadata *transform.DLR) (*transform.Transform, error) {
	if len(m.Columns) == 0 {
		return m.countDLRColumns(metadata)
	}
	if err := m.checkColumns(); err != nil {
		return nil, err
	}
	switch least, exact := metadata.Columns(); {
	case exact && len(m.Columns) != least:
		return nil, fmt.Errorf("%s is for %d columns, but %s", m.Metadata, least, m.describeColumns())
	case len(m.Columns) < least:
		return nil, fmt.Errorf("%s is for at least %d columns, but %s", m.Metadata, least, m.describeColumns())
	}
	return metadata.Transform(m.Columns)
}

// countDLRColumns calls the columns f0, f1, ... Each further column adds a feature to every Float transform, so the
// model's width settles a number that the metadata leaves open.
func (m *maker) countDLRColumns(metadata *transform.DLR) (*transform.Transform, error) {
	count, exact := metadata.Columns()
	count = max(1, count)
	fewest, err := metadata.Transform(modelfile.StandInColumns(count))
	if err != nil || exact {
		return fewest, err
	}
	wider, err := metadata.Transform(modelfile.StandInColumns(count + 1))
	if err != nil {
		return nil, err
	}
	perColumn, lacking := wider.Width()-fewest.Width(), m.bundle.Ensemble.NumFeatures()-fewest.Width()
	switch {
	case perColumn == 0 || lacking <= 0:
		return fewest, nil
	case lacking%perColumn != 0:
		return nil, fmt.Errorf("the model takes %d features, but %s gives %d for %d columns, and %d more for each further one",
			m.bundle.Ensemble.NumFeatures(), m.Metadata, fewest.Width(), count, perColumn)
	}
	return metadata.Transform(modelfile.StandInColumns(count + lacking/perColumn))
}
