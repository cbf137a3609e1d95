package model

import (
	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/internal/match"
	"github.com/windrowml/windrow/model/internal/feed"
	"github.com/windrowml/windrow/transform"
)

// bindTransform feeds the features from a bundle's transform.
func (b *Binding) bindTransform(schema *arrow.Schema, listed []string) (err error) {
	inputs := match.Inputs{Names: b.model.inputNames(), Listed: listed, Reader: "bundle", Noun: "input", Setting: "features"}
	if b.columns, err = inputs.Find(schema); err != nil {
		return err
	}
	bound, err := b.model.parts.Transform.Bind(schema, b.columns)
	if err != nil {
		return err
	}
	b.warnings = append(bound.Warnings(), b.model.parts.Lineage.Warnings...)
	b.newFeeder = func() feeder { return transformFeeder{bound.NewApplier()} }
	return nil
}

type transformFeeder struct{ applier *transform.Applier }

func (f transformFeeder) feed(dst *boost.Batch, record arrow.Record) error {
	matrix, err := f.applier.Apply(record)
	if err == nil {
		feed.Into(dst, matrix)
	}
	return err
}

func (f transformFeeder) counts() []transform.Counts { return f.applier.Counts() }
