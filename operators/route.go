package operators

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/operators/internal/expression"
	"github.com/windrowml/windrow/pipeline"
)

// RouteKind declares the route node, which sends each row to a named output by conditions.
func RouteKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "route",
		Doc: `Sends rows to named outputs, which other nodes read as ` + "`NODE.NAME`" + `. Rows that meet no condition go to
` + "`NODE.rest`" + `, and a null condition is not met. Each output must be read, or listed under ` + "`discard`" + `; see
[jobs.md](jobs.md#branches). [expressions.md](expressions.md) describes the language.`,
		Fields: slices.Concat([]pipeline.Field{
			{Name: "when", Type: pipeline.TypeStringMap, Required: true, Doc: "The outputs' names and their conditions, in order."},
			{Name: "match", Type: pipeline.TypeString, Default: "first", Choices: []string{"first", "every"},
				Doc: "Whether a row goes to the first output whose condition it meets, or to every one."},
		}, dateFields),
		Examples: []string{
			"route:\n  when:\n    block: prediction > 0.9\n    review: prediction > 0.5",
			"route:\n  when: {large: amount > 1000, abroad: country != \"FR\"}\n  match: every\ndiscard: rest",
		},
		Prepare: func(_ context.Context, cfg *pipeline.Config) (pipeline.Preparation, error) {
			return pipeline.Preparation{Wants: func(later []arrow.Field) (wants []arrow.Field) {
				_, conditions := cfg.StringMap("when")
				for _, source := range conditions {
					wants = append(wants, expression.Wants(source)...)
				}
				return append(wants, later...)
			}}, nil
		},
		PlanOperator: planRoute,
	}
}

func planRoute(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (plan pipeline.OperatorPlan, err error) {
	options, err := readExpressionOptions(cfg)
	if err != nil {
		return plan, err
	}
	names, sources := cfg.StringMap("when")
	if len(names) == 0 {
		return plan, cfg.Errorf("when", "when: must not be empty")
	}
	conditions, nulls := make([]*expression.Program, len(names)), nullCounters{}
	var errs []error
	for i, name := range names {
		if name == "" || name == restOutput {
			errs = append(errs, cfg.ErrorfAt("when", name, "when: an output needs a name other than %q, "+
				"which is for the rows that meet no condition", restOutput))
		} else if conditions[i], err = compileCondition(sources[i], in, options); err != nil {
			errs = append(errs, cfg.ErrorfAt("when", name, "%s: %w", name, err))
		} else {
			nulls.watch(cfg, in.Schema, conditions[i].Columns()...)
		}
	}
	for _, name := range append(names, restOutput) {
		plan.Outputs = append(plan.Outputs, pipeline.Output{Name: name, Schema: in.Schema})
	}
	plan.Open = processorFunc(func() pipeline.Processor {
		p := &routeProcessor{firstOnly: cfg.String("match") == "first", nulls: nulls, parts: make([]pipeline.Part, len(conditions)+1)}
		for _, condition := range conditions {
			p.conditions = append(p.conditions, condition.NewEvaluator())
		}
		return p
	}).open
	return plan, errors.Join(errs...)
}

// routeProcessor only chooses rows. The engine copies those that are read.
type routeProcessor struct {
	conditions []*expression.Evaluator
	firstOnly  bool
	nulls      nullCounters
	parts      []pipeline.Part // one for each condition, and then the rest
}

func (p *routeProcessor) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	p.nulls.observe(in)
	rest := p.parts[len(p.conditions)].Origins[:0]
	for row := range int32(in.NumRows()) {
		rest = append(rest, row)
	}
	for i, condition := range p.conditions {
		chosen := p.parts[i].Origins[:0]
		switch {
		case !p.firstOnly || len(rest) == int(in.NumRows()):
			chosen = condition.Select(chosen, in, nil)
		case len(rest) > 0:
			chosen = condition.Select(chosen, in, rest)
		}
		p.parts[i].Origins, rest = chosen, removeRows(rest, chosen)
	}
	p.parts[len(p.conditions)].Origins = rest
	return nil, nil
}

func (p *routeProcessor) Parts() []pipeline.Part { return p.parts }

// removeRows takes the chosen rows out of a list, in place. Both ascend.
func removeRows(from, chosen []int32) []int32 {
	kept := from[:0]
	for _, row := range from {
		for len(chosen) > 0 && chosen[0] < row {
			chosen = chosen[1:]
		}
		if len(chosen) == 0 || chosen[0] != row {
			kept = append(kept, row)
		}
	}
	return kept
}
