// Package bundler puts a bundle together from files, for `windrow model bundle`.
package bundler

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/modelfile"
	"github.com/windrowml/windrow/model"
)

// Options holds the flags. Errors speak of them by name.
type Options struct {
	Model modelfile.Settings
	// Metadata, Transform and Sample are paths, or empty.
	Metadata, Transform, Sample string
	Columns, ClassNames         []string
	Zeros                       model.Zeros
	// Lineage says who makes the bundle, and when.
	Lineage model.Lineage
}

// maker holds a bundle while its parts are added.
type maker struct {
	Options
	bundle   model.Bundle
	warnings []string
}

// Make returns the bundle, and warnings about it. If the model is a bundle already, parts that are not given are kept.
func Make(ctx context.Context, options Options) (_ *model.Model, warnings []string, err error) {
	file, err := modelfile.Load(ctx, options.Model)
	if err != nil {
		return nil, nil, err
	}
	m := &maker{Options: options}
	m.bundle, _ = file.Bundle()
	lineage := &m.bundle.Lineage
	lineage.Version, lineage.Command, lineage.Created = options.Lineage.Version, options.Lineage.Command, options.Lineage.Created
	lineage.Parent = file.Version
	m.noteSource("model", options.Model.Path, file.SHA256)
	if m.Sample != "" {
		if m.Columns, err = readHeader(ctx, m.Sample); err != nil {
			return nil, nil, err
		}
	}
	for _, add := range []func() error{m.addTransform, m.addMetadata, m.nameFeatures, m.addClassNames} {
		if err := add(); err != nil {
			return nil, nil, err
		}
	}
	if options.Zeros != model.ZerosAuto {
		m.bundle.Zeros = options.Zeros
	}
	made, err := model.NewBundle(m.bundle)
	if err != nil {
		return nil, nil, err
	}
	return made, append(m.warnings, made.Warnings()...), nil
}

// noteSource leaves out the folder, which says more of the maker's machine than of the bundle.
func (m *maker) noteSource(role, path, sha256 string) {
	sources := slices.DeleteFunc(m.bundle.Lineage.Sources, func(s model.Source) bool { return s.Role == role })
	m.bundle.Lineage.Sources = append(sources, model.Source{Role: role, Name: filepath.Base(path), SHA256: sha256})
}

// forgetTransform drops what a bundle said of the transform that is being replaced.
func (m *maker) forgetTransform() {
	lineage := &m.bundle.Lineage
	m.bundle.Zeros, lineage.Recipe, lineage.Metrics, lineage.Warnings = model.ZerosAuto, "", nil, nil
}

func (m *maker) addTransform() error {
	if m.Transform == "" {
		return nil
	}
	file, err := modelfile.LoadPreprocessing(m.Transform)
	switch {
	case err != nil:
		return err
	case file.Fitted == nil:
		return fmt.Errorf("%s is not a fitted transform; give DLR metadata as --metadata", m.Transform)
	}
	m.forgetTransform()
	m.bundle.Transform, m.bundle.Lineage.Warnings = file.Fitted, file.Warnings
	m.noteSource("transform", m.Transform, file.SHA256)
	return nil
}

// nameFeatures uses the columns that DLR metadata has not.
func (m *maker) nameFeatures() (err error) {
	switch e := m.bundle.Ensemble; {
	case len(m.Columns) == 0:
		return nil
	case m.bundle.Transform != nil:
		return errors.New("a fitted transform has its own names for columns; to read others, set features when scoring")
	case len(m.Columns) != e.NumFeatures():
		return fmt.Errorf("the model takes %d features, but %s", e.NumFeatures(), m.describeColumns())
	}
	if err := m.checkColumns(); err != nil {
		return err
	}
	spec := m.bundle.Ensemble.Spec()
	for i, name := range m.Columns {
		spec.Features[i].Name = name
	}
	m.bundle.Ensemble, err = boost.New(spec)
	return err
}

func (m *maker) addClassNames() error {
	if len(m.ClassNames) == 0 {
		return nil
	}
	if err := checkNames("--class-names", m.ClassNames); err != nil {
		return err
	}
	threshold := m.bundle.Labels.Threshold
	m.bundle.Labels = model.NewLabels(m.ClassNames...)
	m.bundle.Labels.Threshold = threshold
	return nil
}

func checkNames(flag string, names []string) error {
	seen := make(map[string]bool, len(names))
	for i, name := range names {
		if strings.TrimSpace(name) == "" {
			return fmt.Errorf("%s has no name in place %d", flag, i+1)
		}
		if seen[name] {
			return fmt.Errorf("%s lists %q twice", flag, name)
		}
		seen[name] = true
	}
	return nil
}
