package lookup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/hint"
	"github.com/windrowml/windrow/operators/internal/rowcodec"
	"github.com/windrowml/windrow/operators/internal/rowkey"
	"github.com/windrowml/windrow/pipeline"
	"github.com/windrowml/windrow/pipeline/table"
)

// The named outputs.
const missing, ambiguous = 0, 1

var outputNames = [...]string{missing: "missing", ambiguous: "ambiguous"}

// plan is what planning settled about a lookup.
type plan struct {
	cfg   *pipeline.Config
	kind  table.Kind
	table table.Plan
	// tableKey is empty where the keys come beside the rows.
	key, tableKey []int
	values        []int // the table's other columns
	added, out    *arrow.Schema

	missing, ambiguous, duplicates, keyless, rejected *pipeline.Counter
}

func (p *plan) chooseTable(tables []table.Kind) error {
	var names []string
	for _, t := range tables {
		if names = append(names, t.Setting.Name); !p.cfg.IsSet(t.Setting.Name) {
			continue
		}
		if p.kind.Plan != nil {
			return p.cfg.Errorf(t.Setting.Name, "%s: there is already a %s; use a node for each table", t.Setting.Name, p.kind.Setting.Name)
		}
		p.kind = t
	}
	if p.kind.Plan == nil {
		return fmt.Errorf("%s is required", strings.Join(names, " or "))
	}
	return nil
}

func (p *plan) planTable(ctx context.Context, needs table.Needs) (err error) {
	cfg := p.cfg
	if p.table, err = p.kind.Plan(ctx, cfg.Object(p.kind.Setting.Name), needs); err != nil {
		return err
	}
	setting := "key"
	if len(cfg.Strings("table_key")) > 0 {
		setting = "table_key"
	}
	if setting == "table_key" || !p.table.Keyed {
		if p.tableKey, err = rowkey.Columns(cfg, setting, spelledAs(cfg.Strings(setting), p.table.Schema)); err != nil {
			return fmt.Errorf("in the table, %w", err)
		}
	} else {
		p.tableKey = nil
		for _, name := range p.table.Key {
			p.tableKey = append(p.tableKey, p.table.Schema.FieldIndices(name)...)
		}
	}
	if n := len(cfg.Strings("key")); n != max(len(p.tableKey), 1) {
		return cfg.Errorf(setting, "key names %d columns, so table_key must name as many", n)
	}
	var fields []arrow.Field
	p.values = nil
	for i, f := range p.table.Schema.Fields() {
		// A value may repeat its message's key.
		if !slices.Contains(p.tableKey, i) && (p.tableKey != nil || f.Name != cfg.Strings("key")[0]) {
			f.Name = cfg.String("prefix") + f.Name
			p.values, fields = append(p.values, i), append(fields, f)
		}
	}
	if p.added, err = rowcodec.Schema(arrow.NewSchema(fields, nil)); err != nil {
		return fmt.Errorf("in the table, %w", err)
	}
	return nil
}

func planLookup(ctx context.Context, cfg *pipeline.Config, in pipeline.Input) (planned pipeline.OperatorPlan, err error) {
	p := in.Prepared.(*plan)
	if p.key, err = rowkey.Columns(cfg, "key", in.Schema); err != nil {
		return planned, err
	}
	if needs := p.needs(in.Schema); len(needs.Types)+len(needs.Wants) > 0 {
		if err := p.planTable(ctx, needs); err != nil {
			return planned, err
		}
	}
	var errs []error
	for _, f := range p.added.Fields() {
		if in.Schema.HasField(f.Name) {
			errs = append(errs, cfg.Errorf("prefix", "the input already has a column %q; set prefix to rename the table's", f.Name))
		}
	}
	p.out = arrow.NewSchema(append(in.Schema.Fields(), p.added.Fields()...), nil)
	p.missing, p.ambiguous = cfg.Counter("rows", "missing"), cfg.Counter("rows", "ambiguous")
	p.duplicates, p.keyless, p.rejected = cfg.Counter("table", "duplicate"), cfg.Counter("table", "without key"), cfg.Counter("table", "skipped")
	planned = pipeline.OperatorPlan{Schema: p.out, Detail: "in " + p.table.Detail, Open: p.open}
	for _, name := range outputNames {
		planned.Outputs = append(planned.Outputs, pipeline.Output{Name: name, Schema: in.Schema, Optional: true})
	}
	return planned, errors.Join(errs...)
}

// needs lists the table's columns that may have been inferred otherwise than the keys and the later nodes need them.
// Read as a number, a key "1.10" would no longer equal that text.
func (p *plan) needs(in *arrow.Schema) (needs table.Needs) {
	for i, index := range p.tableKey {
		f, t := p.table.Schema.Field(index), cell.ValueType(in.Field(p.key[i]).Type)
		switch asKey := (arrow.Field{Name: f.Name, Type: t, Nullable: true}); {
		case t.ID() == arrow.STRING && f.Type.ID() != arrow.STRING:
			needs.Wants = append(needs.Wants, asKey)
		case (t.ID() == arrow.DATE32 || t.ID() == arrow.TIMESTAMP) && f.Type.ID() == arrow.STRING:
			needs.Types = append(needs.Types, asKey)
		}
	}
	for _, want := range p.cfg.Wanted() {
		if p.added.HasField(want.Name) && want.Type.ID() != arrow.NULL && !hint.IsUnparsed(want) {
			want.Name = strings.TrimPrefix(want.Name, p.cfg.String("prefix"))
			needs.Wants = append(needs.Wants, want)
		}
	}
	return needs
}

// spelledAs forgives letter case, for each name that the schema does not have exactly.
func spelledAs(names []string, schema *arrow.Schema) *arrow.Schema {
	fields := schema.Fields()
	for i, f := range fields {
		for _, name := range names {
			if strings.EqualFold(name, f.Name) && !schema.HasField(name) {
				fields[i].Name = name
			}
		}
	}
	return arrow.NewSchema(fields, nil)
}
