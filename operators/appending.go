package operators

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/pipeline"
)

// appending is the output of a node that adds columns to some of its input's, by the settings keep and prefix.
type appending struct {
	schema *arrow.Schema
	kept   []int
}

// readKeep returns the indexes of the input columns that are passed on.
func readKeep(cfg *pipeline.Config, schema *arrow.Schema) ([]int, error) {
	var kept []int
	if !cfg.IsSet("keep") {
		for i := range schema.NumFields() {
			kept = append(kept, i)
		}
		return kept, nil
	}
	seen := map[string]bool{}
	for _, name := range cfg.Strings("keep") {
		index, err := cfg.Column("keep", schema, name)
		if err != nil {
			return nil, err
		}
		if seen[name] {
			return nil, cfg.Errorf("keep", "keep: %q is listed twice", name)
		}
		seen[name], kept = true, append(kept, index)
	}
	return kept, nil
}

func planAppending(cfg *pipeline.Config, in *arrow.Schema, kept []int, added []arrow.Field) (appending, error) {
	var fields []arrow.Field
	taken := map[string]bool{}
	for _, index := range kept {
		fields, taken[in.Field(index).Name] = append(fields, in.Field(index)), true
	}
	for _, field := range added {
		if field.Name = cfg.String("prefix") + field.Name; taken[field.Name] {
			return appending{}, cfg.Errorf("prefix", "the input already has a column %q; set prefix to rename the new one, or keep to drop the old", field.Name)
		}
		fields = append(fields, field)
	}
	return appending{arrow.NewSchema(fields, nil), kept}, nil
}

// record takes over the added columns.
func (a appending) record(in arrow.Record, added []arrow.Array) arrow.Record {
	columns := make([]arrow.Array, 0, len(a.kept)+len(added))
	for _, index := range a.kept {
		columns = append(columns, in.Column(index))
	}
	out := array.NewRecord(a.schema, append(columns, added...), in.NumRows())
	releaseAll(added)
	return out
}

// passedWants lists the kept columns, and what later nodes want of them.
func passedWants(cfg *pipeline.Config, later []arrow.Field, isAdded func(name string) bool) []arrow.Field {
	return append(wantAnyType(cfg.Strings("keep")), slices.DeleteFunc(later, func(f arrow.Field) bool { return isAdded(f.Name) })...)
}

func releaseAll(columns []arrow.Array) {
	for _, column := range columns {
		column.Release()
	}
}
