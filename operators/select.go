package operators

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/hint"
	"github.com/windrowml/windrow/operators/internal/cast"
	"github.com/windrowml/windrow/pipeline"
)

// SelectKind declares the select node, which keeps, drops, renames and casts columns.
func SelectKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "select",
		Doc: `Keeps, drops, renames and casts columns. Every setting names columns as the input has them.

A cast reads a value as a source would read its text, so ` + "`1.5`" + ` is no integer, and a number becomes a
` + "`timestamp[s]`" + ` as seconds since 1970. A time becomes a ` + "`date`" + ` by losing its clock. A value that cannot be cast
becomes null and is counted as unparsable. Empty text and words like ` + "`NA`" + ` become null, and are counted as empty.`,
		Fields: slices.Concat([]pipeline.Field{
			{Name: "keep", Type: pipeline.TypeStrings, Doc: "The columns to pass on, in this order. By default, all."},
			{Name: "drop", Type: pipeline.TypeStrings, Doc: "The columns to leave out, in place of `keep`."},
			{Name: "rename", Type: pipeline.TypeStringMap, Doc: "New names, as `{old: new}`. A column keeps its place."},
			{Name: "cast", Type: pipeline.TypeSchema, Doc: "New types, such as `{zip: string, at: \"timestamp[s]\"}`."},
			{Name: "strict", Type: pipeline.TypeBool, Default: false, Doc: "Fail the job at a value that cannot be cast."},
		}, dateFields),
		Examples: []string{
			"select: {drop: [card_number]}",
			"select:\n  keep: [id, amt, day]\n  rename: {amt: amount}\n  cast: {amt: float64, day: date}\n  date_order: dmy",
		},
		Prepare: func(_ context.Context, cfg *pipeline.Config) (pipeline.Preparation, error) {
			s := readSelection(cfg)
			return pipeline.Preparation{Value: s, Wants: s.wants}, s.checkSettings()
		},
		PlanOperator: func(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
			return in.Prepared.(selection).plan(in.Schema)
		},
	}
}

// selection is the settings of a select node, by the names of the input's columns.
type selection struct {
	cfg      *pipeline.Config
	named    map[string][]string // the columns that each setting names
	newNames map[string]string
	oldNames map[string]string // by new name
	newTypes map[string]arrow.Field
}

var selectSettings = []string{"keep", "drop", "rename", "cast"}

func readSelection(cfg *pipeline.Config) selection {
	renamed, names := cfg.StringMap("rename")
	s := selection{
		cfg:      cfg,
		named:    map[string][]string{"keep": cfg.Strings("keep"), "drop": cfg.Strings("drop"), "rename": renamed},
		newNames: map[string]string{}, oldNames: map[string]string{}, newTypes: map[string]arrow.Field{},
	}
	for i, old := range renamed {
		s.newNames[old], s.oldNames[names[i]] = names[i], old
	}
	if types := cfg.Schema("cast"); types != nil {
		for _, field := range types.Fields() {
			s.named["cast"], s.newTypes[field.Name] = append(s.named["cast"], field.Name), field
		}
	}
	return s
}

func (s selection) checkSettings() error {
	cfg := s.cfg
	var errs []error
	if !slices.ContainsFunc(selectSettings, cfg.IsSet) {
		errs = append(errs, errors.New("select needs keep, drop, rename or cast"))
	}
	if cfg.IsSet("keep") && cfg.IsSet("drop") {
		errs = append(errs, cfg.Errorf("drop", "set keep or drop, not both"))
	}
	if old, blank := s.oldNames[""]; blank {
		errs = append(errs, cfg.ErrorfAt("rename", old, "rename: the new name of %q is empty", old))
	}
	for _, setting := range []string{"strict", "date_order", "time_zone"} {
		if cfg.IsSet(setting) && !cfg.IsSet("cast") {
			errs = append(errs, cfg.Errorf(setting, "%s has no effect without cast", setting))
		}
	}
	return errors.Join(errs...)
}

// wants passes later wishes on under the input's names. A column that is cast is wanted as text, since a source that
// parsed it would reject the whole record for a bad value.
func (s selection) wants(later []arrow.Field) []arrow.Field {
	var wants []arrow.Field
	listed := map[string]bool{}
	add := func(want arrow.Field) {
		if !listed[want.Name] {
			listed[want.Name], wants = true, append(wants, want)
		}
	}
	for _, name := range s.named["cast"] {
		add(hint.Unparsed(name))
	}
	for _, want := range later {
		if old, isNew := s.oldNames[want.Name]; isNew {
			want.Name = old
		} else if _, gone := s.newNames[want.Name]; gone {
			continue
		}
		add(want)
	}
	for _, want := range wantAnyType(slices.Concat(s.named["keep"], s.named["drop"], s.named["rename"])) {
		add(want)
	}
	return wants
}

func (s selection) plan(in *arrow.Schema) (pipeline.OperatorPlan, error) {
	kept, err := s.keptColumns(in)
	dates, datesErr := readDates(s.cfg)
	if err := errors.Join(err, datesErr); err != nil {
		return pipeline.OperatorPlan{}, err
	}
	op := &selectOperator{kept: kept, dates: dates, strict: s.cfg.Bool("strict"), env: s.cfg.Env()}
	fields, taken := make([]arrow.Field, len(kept)), map[string]bool{}
	var errs []error
	for i, index := range kept {
		from := in.Field(index)
		fields[i] = from
		if to, isCast := s.newTypes[from.Name]; isCast {
			if _, err := cast.New(from, to, dates); err != nil {
				errs = append(errs, s.cfg.ErrorfAt("cast", from.Name, "cast: column %q: %w", from.Name, err))
			}
			fields[i], op.casts = to, append(op.casts, newColumnCast(s.cfg, i, from, to))
		}
		if name, renamed := s.newNames[from.Name]; renamed {
			fields[i].Name = name
		}
		if old, isNew := s.oldNames[fields[i].Name]; isNew && taken[fields[i].Name] {
			errs = append(errs, s.cfg.ErrorfAt("rename", old, "rename: two columns would be named %q", fields[i].Name))
		}
		taken[fields[i].Name] = true
	}
	op.schema = arrow.NewSchema(fields, nil)
	open := func(context.Context) (pipeline.Operator, error) { return op, nil }
	return pipeline.OperatorPlan{Schema: op.schema, Open: open}, errors.Join(errs...)
}

// keptColumns returns the indexes of the columns that are passed on, in their new order.
func (s selection) keptColumns(in *arrow.Schema) ([]int, error) {
	found := map[string][]int{}
	var errs []error
	for _, setting := range selectSettings {
		var err error
		found[setting], err = s.find(setting, in)
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	kept, isKept := found["keep"], make([]bool, in.NumFields())
	if !s.cfg.IsSet("keep") {
		slices.Sort(found["drop"])
		for index := range in.NumFields() {
			if _, dropped := slices.BinarySearch(found["drop"], index); !dropped {
				kept = append(kept, index)
			}
		}
	}
	if len(kept) == 0 {
		return nil, errors.New("no column would be left")
	}
	for _, index := range kept {
		isKept[index] = true
	}
	for _, setting := range []string{"rename", "cast"} {
		for _, index := range found[setting] {
			if name := in.Field(index).Name; !isKept[index] {
				errs = append(errs, s.cfg.ErrorfAt(setting, name, "%s: column %q is not kept", setting, name))
			}
		}
	}
	return kept, errors.Join(errs...)
}

func (s selection) find(setting string, in *arrow.Schema) ([]int, error) {
	for _, name := range s.named[setting] {
		if old, isNew := s.oldNames[name]; isNew && !in.HasField(name) {
			return nil, s.cfg.ErrorfAt(setting, name, "%s: %q is a new name; use the input's, %q", setting, name, old)
		}
	}
	return findColumns(s.cfg, setting, in, s.named[setting])
}
