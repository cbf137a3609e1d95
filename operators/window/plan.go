package window

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/zeebo/xxh3"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/keyhash"
	"github.com/windrowml/windrow/internal/span"
	"github.com/windrowml/windrow/operators/internal/eventtime"
	"github.com/windrowml/windrow/operators/internal/rowcodec"
	"github.com/windrowml/windrow/operators/internal/rowkey"
	"github.com/windrowml/windrow/operators/window/internal/history"
	"github.com/windrowml/windrow/pipeline"
)

const maxDefaultGrace = time.Hour

// The named outputs.
const late, malformed = 0, 1

var outputNames = [...]string{late: "late", malformed: "malformed"}

// plan is what planning settled about a window.
type plan struct {
	cfg      *pipeline.Config
	in, out  *arrow.Schema
	key      []int
	time     int
	features []feature
	// stored lists the input's columns that are remembered, by what is read of them. They are in order of name, so that
	// the state outlasts a change in the order of the features or the columns.
	stored [anyValue + 1][]int
	spec   history.Spec
	drops  [len(outputNames)]bool
	counts counts
}

type counts struct {
	late, wild, restarted, behind, noKey, noTime, tooLong, overflow, expired *pipeline.Counter
}

func planWindow(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
	p := &plan{cfg: cfg, in: in.Schema, features: in.Prepared.([]feature), counts: counts{
		late: cfg.Counter("rows", "late"), noKey: cfg.Counter("rows", "without key"), noTime: cfg.Counter("rows", "without time"),
		tooLong: cfg.Counter("rows", "too long to remember"), overflow: cfg.Counter("features", "out of range"),
		wild:   cfg.Counter("keys", "wild time"),
		behind: cfg.Tally("keys", "first seen far behind"), restarted: cfg.Counter("keys", "started anew"), expired: cfg.Tally("keys", "expired"),
	}}
	var keyErr error
	p.key, keyErr = rowkey.Columns(cfg, "key", in.Schema)
	if err := errors.Join(keyErr, p.planTime(), p.planColumns()); err != nil {
		return pipeline.OperatorPlan{}, err
	}
	p.planSpec()
	planned := pipeline.OperatorPlan{Schema: p.out, Keys: map[string][]string{"": cfg.Strings("key")}, Open: p.open,
		Detail: fmt.Sprintf("grace %s; a silent key is kept for %s", formatMicros(p.spec.Grace), formatMicros(p.reach()+p.spec.Grace+p.spec.Slack))}
	for i, name := range outputNames {
		p.drops[i] = slices.Contains(cfg.Strings("drop"), name)
		planned.Outputs = append(planned.Outputs, pipeline.Output{Name: name, Schema: in.Schema, Optional: true})
	}
	return planned, nil
}

func formatMicros(micros int64) string { return span.Format(time.Duration(micros) * time.Microsecond) }

func (p *plan) planTime() (err error) {
	if p.time, err = p.cfg.Column("time", p.in, p.cfg.String("time")); err != nil {
		return err
	}
	if f := p.in.Field(p.time); eventtime.NewColumn(f) == nil {
		return p.cfg.Errorf("time", "time: column %q has type %s, and a time must be a timestamp, a date or text; "+
			"give it a type such as timestamp or timestamp[s] in the source's schema", f.Name, column.TypeName(f))
	}
	return nil
}

func (p *plan) planColumns() error {
	fields := p.in.Fields()
	var errs []error
	for i, f := range p.features {
		field, err := p.planColumn(f)
		if err == nil && slices.ContainsFunc(fields, func(other arrow.Field) bool { return other.Name == f.name }) {
			err = fmt.Errorf("there is already a column %q", f.name)
		}
		if fields = append(fields, field); err != nil && (i == 0 || p.features[i-1].entry != f.entry || len(errs) == 0) {
			errs = append(errs, p.cfg.ErrorfAt("features", f.entry, "%s: %s", f.entry, err.Error()))
		}
	}
	for _, columns := range p.stored {
		slices.SortFunc(columns, func(a, b int) int { return cmp.Compare(p.in.Field(a).Name, p.in.Field(b).Name) })
	}
	if len(slices.Concat(p.stored[:]...)) > maxColumns {
		errs = append(errs, p.cfg.Errorf("features", "features: they read more than %d columns; use several nodes", maxColumns))
	}
	p.out = arrow.NewSchema(fields, nil)
	return errors.Join(errs...)
}

// planColumn returns a feature's column, and notes what must be stored for it.
func (p *plan) planColumn(f feature) (arrow.Field, error) {
	field := arrow.Field{Name: f.name, Type: arrow.PrimitiveTypes.Float64, Nullable: true}
	if f.computes == history.Rows || f.computes == history.Count || f.computes == history.Distinct {
		field.Type = arrow.PrimitiveTypes.Int64
	}
	if f.reads == nothing {
		return field, nil
	}
	index, err := p.cfg.Column("features", p.in, f.column)
	if err != nil {
		return field, err
	}
	source := p.in.Field(index)
	switch t := cell.ValueType(source.Type); {
	case f.reads == aNumber && cell.Float(t) == nil && t.ID() != arrow.NULL:
		return field, fmt.Errorf("column %q has type %s, and %s needs numbers or booleans", f.column, column.TypeName(source), f.function.name)
	case f.reads == aKeyPart && !keyhash.Supports(t):
		return field, fmt.Errorf("column %q has type %s, whose values cannot be told apart", f.column, column.TypeName(source))
	case f.reads == anyValue:
		stored, err := rowcodec.Schema(arrow.NewSchema([]arrow.Field{source}, nil))
		if err != nil {
			return field, err
		}
		field.Type = stored.Field(0).Type
	}
	if !slices.Contains(p.stored[f.reads], index) {
		p.stored[f.reads] = append(p.stored[f.reads], index)
	}
	return field, nil
}

func (p *plan) planSpec() {
	p.spec = history.Spec{
		Numbers: len(p.stored[aNumber]), Hashes: len(p.stored[aKeyPart]), WithoutRow: !p.cfg.Bool("include_row"),
		Slack: p.cfg.Duration("keep_idle").Microseconds(),
	}
	for _, f := range p.features {
		at := slices.IndexFunc(p.stored[f.reads], func(index int) bool { return p.in.Field(index).Name == f.column })
		p.spec.Features = append(p.spec.Features, history.Feature{Function: f.computes, Column: at, Span: f.span.Microseconds()})
	}
	if p.spec.Grace = min(p.reach(), maxDefaultGrace.Microseconds()); p.cfg.IsSet("grace") {
		p.spec.Grace = p.cfg.Duration("grace").Microseconds()
	}
	p.spec.Measures = p.measures()
}

func (p *plan) reach() (longest int64) {
	for _, f := range p.spec.Features {
		longest = max(longest, f.Reach())
	}
	return longest
}

// measures is a checksum of the settings that give stored rows their meaning. It is part of the stored form.
func (p *plan) measures() uint64 {
	text := fmt.Sprintf("%q %q", p.cfg.Strings("key"), p.cfg.String("time"))
	for reads, columns := range p.stored {
		for _, index := range columns {
			f := p.in.Field(index)
			if text += fmt.Sprintf(" %d:%q", reads, f.Name); argument(reads) == anyValue {
				text += column.TypeName(arrow.Field{Type: cell.ValueType(f.Type)})
			}
		}
	}
	for _, f := range history.Decays(p.spec.Features) {
		text += fmt.Sprintf(" %d/%d", f.Column, f.Span)
	}
	return xxh3.HashString(text)
}
