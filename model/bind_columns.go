package model

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/featurecolumn"
	"github.com/windrowml/windrow/internal/match"
)

// source is the column that feeds one feature, or a run of sparse ones.
type source struct {
	index int
	name  string
	// feature is the index of the first feature. Width is 0 unless the column is sparse.
	feature, width int
	// read gives the value of an element that is not null, or if named, its code.
	read func(values arrow.Array, i int) float64
	// named is true if the values are looked up as category names.
	named bool
	// hashed is true if read gives the hash of a name.
	hashed bool
}

// bindColumns feeds the features straight from columns.
func (b *Binding) bindColumns(schema *arrow.Schema, listed []string) error {
	e := b.model.Ensemble()
	l, err := layOut(schema, b.model.inputNames(), listed)
	if err != nil {
		return err
	}
	b.firsts = l.firsts
	var sparse []boost.Sparse
	sources := make([]source, len(l.firsts))
	inputs := match.Inputs{Names: l.names, Listed: l.listed, Reader: "model", Noun: "feature", Setting: "features"}
	inputs.Check = func(i, index int) error {
		field := schema.Field(index)
		info, _ := featurecolumn.Describe(field)
		sources[i] = source{index: index, name: field.Name, feature: l.firsts[i], width: l.widths[i]}
		if l.widths[i] > 0 {
			if firstHashed(e) >= 0 {
				return fmt.Errorf("column %q is sparse, which a model that hashes category names does not take", field.Name)
			}
			if !info.ZerosAreValues {
				sparse = append(sparse, boost.Sparse{First: l.firsts[i], Width: l.widths[i]})
			}
			return nil
		}
		if err := sources[i].chooseReader(field, e); err != nil {
			return fmt.Errorf("column %q has type %s, but %w", field.Name, cell.TypeName(field.Type), err)
		}
		return nil
	}
	if b.columns, err = inputs.Find(schema); err != nil {
		return err
	}
	if b.zeros, b.warnings, err = b.zeros.settle(e, sparse); err != nil {
		return err
	}
	b.newFeeder = func() feeder { return newColumnFeeder(e, sources, b.zeros == ZerosMissing) }
	return nil
}

func (s *source) chooseReader(field arrow.Field, e *boost.Ensemble) (err error) {
	feature := e.Feature(s.feature)
	t, categories := cell.ValueType(field.Type), feature.Categories
	if s.hashed = feature.Hashed; s.hashed {
		s.read, err = newHasher(e, s.feature).reader(t)
		return err
	}
	if s.named = len(categories) > 0 && !holdsCodes(field, categories); s.named {
		code, err := cell.NewCategories(categories).Reader(t)
		s.read = func(values arrow.Array, i int) float64 { return float64(code(values, i)) }
		return err
	}
	switch s.read = cell.Float(t); {
	case t.ID() == arrow.NULL:
		s.read = func(arrow.Array, int) float64 { return math.NaN() }
	case cell.Text(t) != nil:
		return errors.New("the model needs a number (for a feature that it stores as codes, give the names under categories)")
	case s.read == nil:
		return errors.New("the model needs a number")
	}
	return nil
}

// holdsCodes reports whether a transform has already turned a column's category names into the model's codes.
func holdsCodes(field arrow.Field, categories []string) bool {
	info, ok := featurecolumn.Describe(field)
	return ok && (info.Categories == featurecolumn.Digest(categories) || takesAsCodes(categories, info.Categories != ""))
}
