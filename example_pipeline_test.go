package windrow_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/builtin"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/pipeline"
)

// One operator runs inside the program's own loop. This one swaps its model whenever the file changes.
func Example_step() {
	ctx, record := context.Background(), payments()
	defer record.Release()

	step, err := pipeline.OpenStep(ctx, operators.ScoreKind(), pipeline.StepOptions{
		Schema:   record.Schema(),
		Settings: map[string]any{"model": "examples/models/fraud.json", "keep": "id", "emit": []string{"label", "reasons"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer step.Close()

	result, err := step.Process(ctx, record) // for each of your batches, from any goroutine
	if err != nil {
		log.Fatal(err)
	}
	defer result.Release()
	for _, bad := range result.Failed {
		fmt.Println("row", bad.Row, "was refused:", bad.Err)
	}
	if err := array.RecordToJSON(result.Record, os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"id":0,"label":0,"reasons":["km_from_home","idle_minutes","hour"]}
	// {"id":1,"label":0,"reasons":["idle_minutes","amount","hour"]}
}

// A graph in code, between a source and a sink of the program's own.
func Example_graph() {
	ctx, record := context.Background(), payments()
	defer record.Release()

	source := pipeline.SourceFunc("my_source", record.Schema(), func(_ context.Context, send func(arrow.Record) error) error {
		return send(record)
	})
	sink := pipeline.SinkFunc("my_sink", func(_ context.Context, rows arrow.Record) error {
		return array.RecordToJSON(rows, os.Stdout)
	})
	registry := pipeline.NewRegistry()
	err := registry.Add(source, operators.ScoreKind(), operators.FilterKind(), sink)
	if err != nil {
		log.Fatal(err)
	}
	job := pipeline.Job{Nodes: []pipeline.Node{
		{Name: "in", Kind: "my_source"},
		{Name: "scored", Kind: "score", From: []string{"in"}, Settings: map[string]any{
			"model": "examples/models/fraud.json", "keep": "id", "emit": "label",
		}},
		{Name: "odd", Kind: "filter", From: []string{"scored"}, Settings: map[string]any{"where": "id % 2 == 1"}},
		{Name: "out", Kind: "my_sink", From: []string{"odd"}},
	}}
	plan, err := job.Plan(ctx, registry, pipeline.Env{})
	if err != nil {
		log.Fatal(err)
	}
	err = plan.Run(ctx)
	if err != nil {
		log.Fatal(err)
	}
	// Output: {"id":1,"label":0}
}

// A node of the program's own is used from YAML, beside the built-in ones.
func Example_customNode() {
	capKind := pipeline.Kind{
		Name: "acme_cap",
		Fields: []pipeline.Field{
			{Name: "column", Type: pipeline.TypeString, Required: true},
			{Name: "at", Type: pipeline.TypeFloat, Default: 100},
		},
		PlanOperator: func(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
			index, err := cfg.Column("column", in.Schema, cfg.String("column"))
			if err != nil {
				return pipeline.OperatorPlan{}, err
			}
			if in.Schema.Field(index).Type.ID() != arrow.FLOAT64 {
				return pipeline.OperatorPlan{}, cfg.Errorf("column", "the column must be a float64")
			}
			limit := cfg.Float("at")
			process := func(_ context.Context, rows arrow.Record) (arrow.Record, error) {
				capped := capAt(limit, rows.Column(index).(*array.Float64), cfg.Env())
				defer capped.Release()
				return rows.SetColumn(index, capped)
			}
			return pipeline.OperatorPlan{Schema: in.Schema, Open: pipeline.Stateless(process)}, nil
		},
	}
	registry, err := builtin.NewRegistry(capKind)
	if err != nil {
		log.Fatal(err)
	}

	job, err := pipeline.ParseJob("job.yaml", []byte(`
nodes:
  payments: {file_source: {path: examples/payments.csv}}
  first: {from: payments, filter: {where: id < 2}}
  capped: {from: first, acme_cap: {column: amount, at: 20}}
  out: {from: capped, file_sink: {path: "-", columns: [id, amount]}}
`), os.LookupEnv)
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	plan, err := job.Plan(ctx, registry, pipeline.Env{})
	if err != nil {
		log.Fatal(err)
	}
	err = plan.Run(ctx)
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"id":0,"amount":16.93}
	// {"id":1,"amount":20}
}

func capAt(limit float64, values *array.Float64, env pipeline.Env) arrow.Array {
	capped := array.NewFloat64Builder(env.Allocator)
	defer capped.Release()
	for i, value := range values.Float64Values() {
		if values.IsNull(i) {
			capped.AppendNull()
		} else {
			capped.Append(min(value, limit))
		}
	}
	return capped.NewArray()
}
