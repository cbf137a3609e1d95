package operators

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/rows"
	"github.com/windrowml/windrow/operators/internal/expression"
	"github.com/windrowml/windrow/pipeline"
)

// FilterKind declares the filter node, which passes on the rows for which a condition is true.
func FilterKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "filter",
		Doc: `Passes on the rows for which a condition is true. A row for which it is null is dropped, as in SQL, so
` + "`amount <= 100`" + ` and ` + "`amount > 100`" + ` both drop a row with no amount. [expressions.md](expressions.md) describes the language.`,
		Fields: slices.Concat([]pipeline.Field{
			{Name: "where", Type: pipeline.TypeString, Required: true, Doc: "The condition."},
		}, dateFields),
		Examples: []string{
			"filter: {where: prediction > 0.9}",
			"filter:\n  where: country in [\"DE\", \"FR\"] && hour(at) not in 9..17\n  time_zone: Europe/Paris",
		},
		Prepare: func(_ context.Context, cfg *pipeline.Config) (pipeline.Preparation, error) {
			return pipeline.Preparation{Wants: func(later []arrow.Field) []arrow.Field {
				return append(expression.Wants(cfg.String("where")), later...)
			}}, nil
		},
		PlanOperator: planFilter,
	}
}

func planFilter(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
	options, err := readExpressionOptions(cfg)
	if err != nil {
		return pipeline.OperatorPlan{}, err
	}
	condition, err := compileCondition(cfg.String("where"), in, options)
	if err != nil {
		return pipeline.OperatorPlan{}, cfg.Errorf("where", "where: %w", err)
	}
	nulls := nullCounters{}
	nulls.watch(cfg, in.Schema, condition.Columns()...)
	return pipeline.OperatorPlan{Schema: in.Schema, Open: processorFunc(func() pipeline.Processor {
		return &filterProcessor{condition: condition.NewEvaluator(), nulls: nulls, mem: cfg.Env().Allocator}
	}).open}, nil
}

type filterProcessor struct {
	condition *expression.Evaluator
	nulls     nullCounters
	mem       memory.Allocator
	chosen    []int32
}

func (p *filterProcessor) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	p.nulls.observe(in)
	p.chosen = p.condition.Select(p.chosen[:0], in, nil)
	return rows.Take(p.mem, in, p.chosen), nil
}

func (p *filterProcessor) Origins() []int32 { return p.chosen }
