package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/modelbytes"
	"github.com/windrowml/windrow/internal/safefile"
	"github.com/windrowml/windrow/model/drift"
	"github.com/windrowml/windrow/model/internal/container"
	"github.com/windrowml/windrow/transform"
)

// Extension ends the name of a bundle's file, by custom. A bundle is recognised by its content.
const Extension = ".windrow"

// The sections of a bundle. Package container gives the layout of the file.
const (
	inputSection     = "input"     // storedInput, as JSON
	transformSection = "transform" // the transform's own stored form, if there is one
	predictorSection = "predictor" // the ensemble's own stored form
	labelsSection    = "labels"    // Labels as JSON, if there are any
	lineageSection   = "lineage"   // Lineage as JSON
	profileSection   = "profile"   // the profile's own stored form, if there is one
)

// storedInput lists the raw columns, so that other programs can learn them without reading a transform or an ensemble.
type storedInput struct {
	Columns []storedColumn `json:"columns"`
	Zeros   Zeros          `json:"zeros"`
}

type storedColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Save writes the model as a bundle. Whenever the process dies, the path holds the old file or the new one, whole.
func (m *Model) Save(path string) error {
	data, err := m.MarshalBinary()
	if err != nil {
		return err
	}
	return safefile.WriteFile(path, data)
}

// MarshalBinary returns the content of the model's bundle, which [Parse] reads. Equal parts give equal bytes.
func (m *Model) MarshalBinary() ([]byte, error) {
	var sections []container.Section
	var failures []error
	add := func(name string, marshal func() ([]byte, error)) {
		content, err := marshal()
		if err != nil {
			failures = append(failures, fmt.Errorf("section %q: %w", name, err))
		}
		isOptional := name == lineageSection || name == profileSection
		sections = append(sections, container.Section{Name: name, Optional: isOptional, Content: content})
	}
	input := storedInput{Zeros: cmp.Or(m.parts.Zeros, ZerosValue)}
	for _, field := range m.Inputs() {
		input.Columns = append(input.Columns, storedColumn{field.Name, cell.TypeName(field.Type)})
	}
	add(inputSection, asJSON(input))
	if t := m.parts.Transform; t != nil {
		add(transformSection, t.MarshalBinary)
	}
	add(predictorSection, m.Ensemble().MarshalBinary)
	if m.labels != nil {
		add(labelsSection, asJSON(m.parts.Labels))
	}
	add(lineageSection, asJSON(m.parts.Lineage))
	foreign := m.foreign
	if p := m.parts.Profile; p != nil {
		add(profileSection, p.MarshalBinary)
		foreign = slices.DeleteFunc(slices.Clone(foreign), func(s container.Section) bool { return s.Name == profileSection })
	}
	if len(failures) > 0 {
		return nil, errors.Join(failures...)
	}
	data, err := container.Encode(append(sections, foreign...))
	if len(data) >= modelbytes.Limit {
		return nil, modelbytes.ErrTooLarge
	}
	return data, err
}

func asJSON(value any) func() ([]byte, error) {
	return func() ([]byte, error) {
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false) // a label's JSON text must come back as it was
		err := encoder.Encode(value)
		return text.Bytes(), err
	}
}

func unmarshal(data []byte) (*Model, error) {
	sections, err := container.Decode(data)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{inputSection, predictorSection} {
		if !slices.ContainsFunc(sections, func(s container.Section) bool { return s.Name == name }) {
			return nil, fmt.Errorf("the bundle has no section %q", name)
		}
	}
	var b Bundle
	var input storedInput
	var foreign []container.Section
	for _, s := range sections {
		switch s.Name {
		case inputSection:
			err = decodeStrictly(s.Content, &input)
		case transformSection:
			b.Transform, err = transform.Unmarshal(s.Content)
		case predictorSection:
			b.Ensemble, err = boost.Unmarshal(s.Content)
		case labelsSection:
			err = decodeStrictly(s.Content, &b.Labels)
		case lineageSection:
			err = json.Unmarshal(s.Content, &b.Lineage)
		case profileSection:
			if b.Profile, err = drift.UnmarshalProfile(s.Content); !errors.Is(err, drift.ErrNewer) {
				break
			}
			err = nil // the model scores as well without it
			fallthrough
		default:
			if !s.Optional {
				return nil, fmt.Errorf("the bundle has a section %q, which %w", s.Name, container.ErrNewer)
			}
			s.Content = slices.Clone(s.Content)
			foreign = append(foreign, s)
		}
		if err != nil {
			return nil, fmt.Errorf("the bundle's section %q: %w", s.Name, err)
		}
	}
	b.Zeros = input.Zeros
	m, err := assemble(b)
	if err != nil {
		return nil, fmt.Errorf("the bundle's sections disagree: %w", err)
	}
	if err := input.check(m); err != nil {
		return nil, fmt.Errorf("the bundle's section %q: %w", inputSection, err)
	}
	m.foreign = foreign
	return m, nil
}

// decodeStrictly refuses a key of a later release, as passing over it would change results in silence.
func decodeStrictly(content []byte, dst any) error {
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(dst); err != nil {
		return fmt.Errorf("it is malformed, or %w: %w", container.ErrNewer, err)
	}
	return nil
}

func (in storedInput) check(m *Model) error {
	if in.Zeros != ZerosValue && in.Zeros != ZerosMissing {
		return fmt.Errorf("the zeros %.40q %w", in.Zeros, container.ErrNewer)
	}
	// JSON has replaced any bytes that are not UTF-8, as the conversion does.
	same := func(stored storedColumn, name string) bool { return stored.Name == string([]rune(name)) }
	if !slices.EqualFunc(in.Columns, m.inputNames(), same) {
		return errors.New("its columns are not those that the model reads")
	}
	return nil
}
