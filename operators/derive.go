package operators

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/operators/internal/expression"
	"github.com/windrowml/windrow/pipeline"
)

// DeriveKind declares the derive node, which computes columns from expressions.
func DeriveKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "derive",
		Doc: `Computes columns from expressions, in the order written, so each can use those before it. A column that has the
name of an existing one takes its place, and any other is appended. A value that cannot be computed is null, and is counted
against the column that it came from. [expressions.md](expressions.md) describes the language.`,
		Fields: slices.Concat([]pipeline.Field{
			{Name: "columns", Type: pipeline.TypeStringMap, Required: true, Doc: "The expression for each column."},
		}, dateFields),
		Examples: []string{
			"derive:\n  columns:\n    share: amount / (limit ?? 1000)\n    domain: lower(split(email, \"@\")[1])\n" +
				"    night: hour(at) < 6\n    risky: share > 0.8 && night\n  time_zone: America/New_York",
		},
		Prepare: func(_ context.Context, cfg *pipeline.Config) (pipeline.Preparation, error) {
			return pipeline.Preparation{Wants: func(later []arrow.Field) []arrow.Field { return deriveWants(cfg, later) }}, nil
		},
		PlanOperator: planDerive,
	}
}

// deriveWants goes back through the expressions, each of which meets the wants for its column and has wants of its own.
func deriveWants(cfg *pipeline.Config, wants []arrow.Field) []arrow.Field {
	names, sources := cfg.StringMap("columns")
	for i, name := range slices.Backward(names) {
		var own []arrow.Field
		if original, copied := expression.Alias(sources[i]); copied {
			for _, want := range wants {
				if want.Name == name {
					want.Name = original
					own = append(own, want)
				}
			}
		}
		wants = slices.DeleteFunc(wants, func(want arrow.Field) bool { return want.Name == name })
		wants = slices.Concat(own, expression.Wants(sources[i]), wants)
	}
	return wants
}

// derivation is one expression, and the place of its column.
type derivation struct {
	program *expression.Program
	name    string
	index   int
}

func planDerive(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
	options, err := readExpressionOptions(cfg)
	if err != nil {
		return pipeline.OperatorPlan{}, err
	}
	names, sources := cfg.StringMap("columns")
	if len(names) == 0 {
		return pipeline.OperatorPlan{}, cfg.Errorf("columns", "columns: name at least one column, as in {total: price * quantity}")
	}
	var (
		derivations     []derivation
		errs            []error
		nulls           = nullCounters{}
		derived, failed = map[string]bool{}, map[string]bool{}
	)
	for i, name := range names {
		if slices.ContainsFunc(expression.Wants(sources[i]), func(f arrow.Field) bool { return failed[f.Name] }) {
			failed[name] = true // its error would only repeat the other's
			continue
		}
		d, schema, err := planDerivation(name, sources[i], in, options)
		if err != nil {
			errs, failed[name] = append(errs, cfg.ErrorfAt("columns", name, "%s: %w", name, err)), true
			continue
		}
		nulls.watch(cfg, in.Schema, slices.DeleteFunc(d.program.Columns(), func(index int) bool { return derived[in.Schema.Field(index).Name] })...)
		derivations, derived[name], in.Schema = append(derivations, d), true, schema
	}
	return pipeline.OperatorPlan{Schema: in.Schema, Open: processorFunc(func() pipeline.Processor {
		p := &deriveProcessor{schema: in.Schema, derivations: derivations, nulls: nulls, mem: cfg.Env().Allocator}
		for _, d := range derivations {
			p.evaluators = append(p.evaluators, d.program.NewEvaluator())
		}
		return p
	}).open}, errors.Join(errs...)
}

// planDerivation also returns the schema that the next expression sees.
func planDerivation(name, source string, in pipeline.Input, options expression.Options) (derivation, *arrow.Schema, error) {
	program, err := matchColumns(in, func(schema *arrow.Schema) (*expression.Program, error) {
		return expression.Compile(source, schema, options)
	})
	if err != nil {
		return derivation{}, nil, err
	}
	fields, places := in.Schema.Fields(), in.Schema.FieldIndices(name)
	switch len(places) {
	case 0:
		fields, places = append(fields, arrow.Field{}), []int{len(fields)}
	case 1:
	default:
		return derivation{}, nil, fmt.Errorf("%d columns have that name already", len(places))
	}
	fields[places[0]] = program.Field(name)
	return derivation{program: program, name: name, index: places[0]}, arrow.NewSchema(fields, nil), nil
}

type deriveProcessor struct {
	schema      *arrow.Schema
	derivations []derivation
	evaluators  []*expression.Evaluator
	nulls       nullCounters
	mem         memory.Allocator
}

func (p *deriveProcessor) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	p.nulls.observe(in)
	columns := slices.Clone(in.Columns())
	for i, d := range p.derivations {
		column, err := p.evaluators[i].Eval(columns, int(in.NumRows()), p.mem)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", d.name, err)
		}
		defer column.Release()
		if d.index == len(columns) {
			columns = append(columns, nil)
		}
		columns[d.index] = column
	}
	return array.NewRecord(p.schema, columns, in.NumRows()), nil
}
