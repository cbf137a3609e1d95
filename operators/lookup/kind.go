// Package lookup declares the lookup node, which adds to each row the columns that a table has for its key.
//
// The table comes through [table.Kind], so nothing here knows of files or Kafka. One goroutine follows it into a map of
// encoded rows. A batch reads the map under one lock, and so sees one state of it. docs/windows.md has the rules.
package lookup

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/pipeline"
	"github.com/windrowml/windrow/pipeline/table"
)

// Kind declares the lookup node, with a setting for each kind of table.
func Kind(tables ...table.Kind) pipeline.Kind {
	fields := []pipeline.Field{
		{Name: "key", Type: pipeline.TypeStrings, Required: true, Doc: "The column, or the columns, to look up."},
		{Name: "table_key", Type: pipeline.TypeStrings,
			Doc: "The table's columns that they must equal. By default those of the same names in a file, and the message's key in a topic."},
		{Name: "prefix", Type: pipeline.TypeString, Doc: "Put before the name of each new column."},
		{Name: "missing", Type: pipeline.TypeString, Default: "keep", Choices: []string{"keep", "drop", "fail"},
			Doc: "What becomes of a row whose key the table lacks: `keep` gives it nulls."},
		{Name: "duplicates", Type: pipeline.TypeString, Default: "fail", Choices: []string{"fail", "first", "last"},
			Doc: "Which row counts when a file has several for a key. In a topic it is always the last."},
		{Name: "bad_records", Type: pipeline.TypeString, Default: "fail", Choices: []string{"fail", "skip"},
			Doc: "What to do about a record of the table that cannot be read."},
		{Name: "memory", Type: pipeline.TypeSize, Default: "1GiB", Min: "1KiB", Doc: "The largest table. Every process holds all of it."},
	}
	for _, t := range tables {
		fields = append(fields, t.Setting)
	}
	kind := pipeline.Kind{
		Name: "lookup",
		Doc: "Adds the columns that a table has for each row's key. The table is read whole before the first row, and then followed. " +
			"Rows whose key it lacks are copied to the output `missing`, and those whose key it has twice to `ambiguous`. " +
			"[windows.md](windows.md#lookup) has the rules.",
		Fields: fields,
		Prepare: func(ctx context.Context, cfg *pipeline.Config) (pipeline.Preparation, error) {
			return prepare(ctx, cfg, tables)
		},
		PlanOperator: planLookup,
	}
	for _, t := range tables {
		if t.Example != "" {
			kind.Examples = append(kind.Examples, "lookup:\n  key: merchant\n  "+t.Setting.Name+": "+t.Example)
		}
	}
	return kind
}

func prepare(ctx context.Context, cfg *pipeline.Config, tables []table.Kind) (pipeline.Preparation, error) {
	p := &plan{cfg: cfg}
	if err := p.chooseTable(tables); err != nil {
		return pipeline.Preparation{}, err
	}
	if err := p.planTable(ctx, table.Needs{}); err != nil {
		return pipeline.Preparation{}, err
	}
	wants := func(later []arrow.Field) []arrow.Field {
		later = slices.DeleteFunc(later, func(want arrow.Field) bool { return p.added.HasField(want.Name) })
		for _, name := range cfg.Strings("key") {
			later = append(later, arrow.Field{Name: name, Type: arrow.Null, Nullable: true})
		}
		return later
	}
	return pipeline.Preparation{Value: p, Wants: wants}, nil
}
