package join

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/span"
	"github.com/windrowml/windrow/operators/internal/rowkey"
	"github.com/windrowml/windrow/pipeline"
)

const (
	tickInterval    = 100 * time.Millisecond
	maxDefaultGrace = time.Hour
	maxDefaultQuiet = time.Minute
)

// The inputs, as in [pipeline.Arrival.Inputs].
const events, labels = 0, 1

// plan is what planning settled about a join.
type plan struct {
	cfg      *pipeline.Config
	sides    [2]*side
	schema   *arrow.Schema
	label    arrow.Field
	fallback []byte // the default label, if there is one

	within, grace, quietAfter time.Duration
	hold, expiresAtEnd        bool
	counts                    counts

	fs vfs.FS // nil for the real one
}

func planJoin(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
	p, err := newPlan(cfg, in)
	if err != nil {
		return pipeline.OperatorPlan{}, err
	}
	return p.operatorPlan(), nil
}

func (p *plan) operatorPlan() pipeline.OperatorPlan {
	planned := pipeline.OperatorPlan{Schema: p.schema, EmitEvery: tickInterval, Detail: p.describe(), Open: p.open}
	planned.Keys = map[string][]string{"": p.cfg.Strings("id"), "labels": p.cfg.Strings(labelIDSetting(p.cfg))}
	for _, o := range outputs {
		planned.Outputs = append(planned.Outputs, pipeline.Output{Name: o.name, Schema: p.sides[o.side].schema, Optional: true})
	}
	return planned
}

func newPlan(cfg *pipeline.Config, in pipeline.Input) (*plan, error) {
	other := cfg.Input("labels")
	p := &plan{cfg: cfg, within: cfg.Duration("within"), hold: cfg.Bool("hold"), counts: newCounts(cfg)}
	labelTime := cfg.String("label_time")
	if name := cfg.String("time"); labelTime == "" && other.Schema.HasField(name) {
		labelTime = name
	}
	var eventErr, labelErr error
	p.sides[events], eventErr = planSide(cfg, "events", in, "id", "time", cfg.String("time"))
	p.sides[labels], labelErr = planSide(cfg, "labels", other, labelIDSetting(cfg), "label_time", labelTime)
	if err := errors.Join(eventErr, labelErr, p.planLabel(in.Schema, other.Schema)); err != nil {
		return nil, err
	}
	if a, b := len(p.sides[events].id), len(p.sides[labels].id); a != b {
		return nil, cfg.Errorf("label_id", "label_id: names %d columns, and id names %d", b, a)
	}
	p.schema = arrow.NewSchema(append(p.sides[events].schema.Fields(), p.label), nil)

	p.grace = min(p.within/10, maxDefaultGrace)
	if cfg.IsSet("grace") {
		p.grace = cfg.Duration("grace")
	}
	switch p.quietAfter = min(p.grace, maxDefaultQuiet); {
	case cfg.IsSet("quiet_after"):
		p.quietAfter = cfg.Duration("quiet_after")
	case p.sides[events].clock == byColumn || p.sides[labels].clock == byColumn:
		p.quietAfter = maxDefaultQuiet // a column's times may run much faster than the wall clock
	}
	p.expiresAtEnd = cfg.String("at_end") == "expire" || !cfg.IsSet("at_end") && !in.Resumes && !other.Resumes
	return p, nil
}

func (p *plan) planLabel(eventColumns, labelColumns *arrow.Schema) error {
	cfg := p.cfg
	index, err := cfg.Column("label", labelColumns, cfg.String("label"))
	if err != nil {
		return fmt.Errorf("in the labels, %w", err)
	}
	p.sides[labels].label = index
	source := labelColumns.Field(index)
	p.label = arrow.Field{Name: outputName(cfg), Type: cell.ValueType(source.Type), Nullable: true}
	switch id := p.label.Type.ID(); {
	case id == arrow.STRING || id == arrow.LARGE_STRING:
		p.label.Type = arrow.BinaryTypes.String
	case id != arrow.BOOL && id != arrow.FLOAT32 && id != arrow.FLOAT64 && !arrow.IsInteger(id):
		return cfg.Errorf("label", "label: column %q has type %s; a label is a boolean, a number or text", source.Name, column.TypeName(source))
	}
	if eventColumns.HasField(p.label.Name) {
		return cfg.Errorf("label", "the events already have a column %q; give the label another name with \"as\"", p.label.Name)
	}
	if cfg.String("default") == "" {
		return nil
	}
	p.fallback = []byte(cfg.String("default"))
	values := p.newLabelColumn()
	if values.AppendText(p.fallback) == nil {
		parsed := values.NewArray(cfg.Env().Allocator)
		defer parsed.Release()
		if len(rowkey.Text(parsed)(nil, 0)) > 0 {
			return nil
		}
	}
	return cfg.Errorf("default", "default: must be a label of type %s, not %.80q", column.TypeName(p.label), p.fallback)
}

func (p *plan) newLabelColumn() *column.Column {
	values, _ := column.New(p.label, column.Dates{}) // every type of label can be read from text
	return values
}

func (p *plan) isTimeless() bool {
	return p.sides[events].clock == timeless || p.sides[labels].clock == timeless
}

func (p *plan) describe() string {
	text := fmt.Sprintf("events %s, labels %s", p.sides[events].describeClock(), p.sides[labels].describeClock())
	if p.isTimeless() {
		return text + ", so they join by id alone"
	}
	return text + ", grace " + span.Format(p.grace)
}
