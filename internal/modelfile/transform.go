package modelfile

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/windrowml/windrow/boost/format"
	"github.com/windrowml/windrow/internal/match"
	"github.com/windrowml/windrow/model"
	"github.com/windrowml/windrow/transform"
)

// Preprocessing is a loaded file of which exactly one of Fitted and DLR is set.
type Preprocessing struct {
	// Fitted is from "windrow recipe fit", or from a bundle.
	Fitted *transform.Transform
	DLR    *transform.DLR
	SHA256 string
	// Warnings are those of DLR metadata, which a bundle keeps.
	Warnings []string
}

// LoadPreprocessing reads a fitted transform, DLR metadata or a bundle, whichever the content is. Its errors name the path.
func LoadPreprocessing(path string) (Preprocessing, error) {
	data, err := readFile(path)
	if err != nil {
		return Preprocessing{}, err
	}
	p := Preprocessing{SHA256: Digest(data)}
	if err := p.parse(data); err != nil {
		return Preprocessing{}, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

func (p *Preprocessing) parse(data []byte) (err error) {
	switch {
	case transform.IsStored(data):
		p.Fitted, err = transform.Unmarshal(data)
		return err
	case model.IsBundle(data):
		m, err := model.Parse(data, format.Options{})
		if err != nil {
			return err
		}
		bundle, _ := m.Bundle()
		if p.Fitted, p.Warnings = bundle.Transform, bundle.Lineage.Warnings; p.Fitted == nil {
			return errors.New("the bundle has no transform")
		}
		return nil
	}
	if p.DLR, err = transform.ParseDLR(data); err == nil {
		p.Warnings = p.DLR.Warnings()
		return nil
	}
	if bytes.Contains(data, []byte("DataTransform")) {
		return err
	}
	if _, notRecipe := transform.ParseRecipe(data); notRecipe == nil {
		return errors.New(`this is a recipe, which must first be fitted to data with "windrow recipe fit"`)
	}
	return fmt.Errorf("this is no fitted transform or bundle, and as DLR metadata: %w", err)
}

// StandInColumns returns f0, f1, ...
func StandInColumns(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = match.StandIn(i)
	}
	return names
}
