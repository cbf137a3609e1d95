//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"runtime"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"

	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/pipeline"
)

const (
	expressionTarget = 10
	expressionRows   = 4 * kernelBatch
	// A timing covers enough passes over the rows to include the collection of their garbage.
	expressionPasses, libraryPasses = 400, 20
)

// Each has five terms. The library skips the rest of a condition that is settled, which Windrow does not.
var timedExpressions = []string{
	`amount * rate + fee - discount / quantity`,
	`amount * rate > limit && country == "DE"`,
	`country == "DE" ? amount * rate : fee`,
}

type order struct {
	Amount   float64 `expr:"amount"`
	Rate     float64 `expr:"rate"`
	Fee      float64 `expr:"fee"`
	Discount float64 `expr:"discount"`
	Limit    float64 `expr:"limit"`
	Quantity int     `expr:"quantity"`
	Country  string  `expr:"country"`
}

// orders yields the same rows on every call.
func orders(yield func(int, order) bool) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range expressionRows {
		if !yield(i, order{
			Amount: 200 * random.Float64(), Rate: 0.5 + random.Float64(), Fee: 3 * random.Float64(), Discount: 10 * random.Float64(),
			Limit: 200 * random.Float64(), Quantity: 1 + random.IntN(9), Country: []string{"DE", "FR", "US", "GB"}[random.IntN(4)],
		}) {
			return
		}
	}
}

func orderBatches() (batches []arrow.Record) {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: "amount", Type: arrow.PrimitiveTypes.Float64}, {Name: "rate", Type: arrow.PrimitiveTypes.Float64},
		{Name: "fee", Type: arrow.PrimitiveTypes.Float64}, {Name: "discount", Type: arrow.PrimitiveTypes.Float64},
		{Name: "limit", Type: arrow.PrimitiveTypes.Float64}, {Name: "quantity", Type: arrow.PrimitiveTypes.Int64},
		{Name: "country", Type: arrow.BinaryTypes.String},
	}, nil))
	for i, o := range orders {
		for column, x := range []float64{o.Amount, o.Rate, o.Fee, o.Discount, o.Limit} {
			builder.Field(column).(*array.Float64Builder).Append(x)
		}
		builder.Field(5).(*array.Int64Builder).Append(int64(o.Quantity))
		builder.Field(6).(*array.StringBuilder).Append(o.Country)
		if (i+1)%kernelBatch == 0 {
			batches = append(batches, builder.NewRecord())
		}
	}
	return batches
}

// environments are the forms in which the library can be given a row. The rows are made before the timing starts, and
// dropped after it, so that the collector does not charge one side for scanning the other's.
var environments = map[string]func(order) any{
	"struct":            func(o order) any { return o },
	"pointer to struct": func(o order) any { return &o },
	"map": func(o order) any {
		return map[string]any{"amount": o.Amount, "rate": o.Rate, "fee": o.Fee, "discount": o.Discount,
			"limit": o.Limit, "quantity": o.Quantity, "country": o.Country}
	},
}

func measureExpression(ctx context.Context, b *bench) (*table, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // or idle cores would spend CPU time on helping the collector
	t := newTable("Expressions", "expression", "`derive`, ns a row", "expr, ns a row", "expr's best environment", "ratio",
		fmt.Sprintf("over %d×", expressionTarget))
	batches := orderBatches()
	for _, source := range timedExpressions {
		log.Printf("expression: %s", source)
		node, err := openDerive(ctx, batches[0].Schema(), source)
		if err != nil {
			return nil, err
		}
		ours, theirs, bestForm := math.Inf(1), math.Inf(1), ""
		for range b.kernelRounds {
			ns, got, err := timeDerive(ctx, node, batches)
			if err != nil {
				return nil, err
			}
			ours = min(ours, ns)
			for form, environment := range environments {
				if ns, err = timeLibrary(source, environment, got); err != nil {
					return nil, fmt.Errorf("%s: %w", source, err)
				} else if ns < theirs {
					theirs, bestForm = ns, form
				}
			}
		}
		t.add("`"+source+"`", fmt.Sprintf("%.1f", ours), fmt.Sprintf("%.0f", theirs), bestForm,
			fmt.Sprintf("%.1f×", theirs/ours), t.judge(theirs/ours > expressionTarget))
	}
	return t, nil
}

// openDerive plans a job around a derive node, and returns a processor of that node alone.
func openDerive(ctx context.Context, schema *arrow.Schema, source string) (pipeline.Processor, error) {
	var planned pipeline.OperatorPlan
	derive := operators.DeriveKind()
	plan := derive.PlanOperator
	derive.PlanOperator = func(ctx context.Context, cfg *pipeline.Config, in pipeline.Input) (_ pipeline.OperatorPlan, err error) {
		planned, err = plan(ctx, cfg, in)
		return planned, err
	}
	registry := pipeline.NewRegistry()
	if err := registry.Add(derive,
		pipeline.Kind{Name: "source", Doc: "Never opened.", PlanSource: func(context.Context, *pipeline.Config) (pipeline.SourcePlan, error) {
			return pipeline.SourcePlan{Schema: schema, Open: func(context.Context) (pipeline.Source, error) { return nil, errors.ErrUnsupported }}, nil
		}},
		pipeline.Kind{Name: "sink", Doc: "Never opened.", PlanSink: func(context.Context, *pipeline.Config, pipeline.Input) (pipeline.SinkPlan, error) {
			return pipeline.SinkPlan{Open: func(context.Context) (pipeline.Sink, error) { return nil, errors.ErrUnsupported }}, nil
		}},
	); err != nil {
		return nil, err
	}
	job := pipeline.Job{Nodes: []pipeline.Node{
		{Name: "in", Kind: "source"},
		{Name: "timed", Kind: "derive", From: []string{"in"}, Settings: map[string]any{"columns": map[string]any{"result": source}}},
		{Name: "out", Kind: "sink", From: []string{"timed"}},
	}}
	if _, err := job.Plan(ctx, registry, pipeline.Env{}); err != nil {
		return nil, err
	}
	operator, err := planned.Open(ctx)
	if err != nil {
		return nil, err
	}
	return operator.NewProcessor()
}

// timeDerive returns the CPU time per row from record to record, and the results.
func timeDerive(ctx context.Context, node pipeline.Processor, batches []arrow.Record) (ns float64, results []arrow.Array, err error) {
	out := make([]arrow.Record, len(batches))
	runtime.GC()
	start := processTime()
	for range expressionPasses {
		for i, batch := range batches {
			if out[i] != nil {
				out[i].Release()
			}
			if out[i], err = node.Process(ctx, batch); err != nil {
				return 0, nil, err
			}
		}
	}
	ns = float64(processTime()-start) / (expressionPasses * expressionRows)
	for _, rec := range out {
		results = append(results, rec.Column(int(rec.NumCols())-1))
	}
	return ns, results, nil
}

// timeLibrary compiles once for the rows' type and reuses one machine. It fails unless every result is the same as ours.
func timeLibrary(source string, environment func(order) any, results []arrow.Array) (ns float64, err error) {
	rows := make([]any, expressionRows)
	for i, o := range orders {
		rows[i] = environment(o)
	}
	program, err := expr.Compile(source, expr.Env(rows[0]))
	if err != nil {
		return 0, err
	}
	var machine vm.VM
	for i, row := range rows {
		theirs, err := machine.Run(program, row)
		if err != nil {
			return 0, err
		}
		if ours := results[i/kernelBatch].GetOneForMarshal(i % kernelBatch); ours != theirs {
			return 0, fmt.Errorf("row %d is %v, and the library's is %v", i, ours, theirs)
		}
	}
	runtime.GC()
	start := processTime()
	for range libraryPasses {
		for _, row := range rows {
			if _, err := machine.Run(program, row); err != nil {
				return 0, err
			}
		}
	}
	return float64(processTime()-start) / (libraryPasses * expressionRows), nil
}
