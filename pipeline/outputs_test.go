package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/rows"
	"github.com/windrowml/windrow/pipeline"
)

func (w *world) dealKind() pipeline.Kind {
	return pipeline.Kind{
		Name: "deal", Doc: "Deals rows out to its outputs by their offset.",
		Fields: []pipeline.Field{
			{Name: "to", Type: pipeline.TypeStrings, Required: true, Doc: "The outputs. `main` is the main one, and `spare` is optional."},
			{Name: "untraced", Type: pipeline.TypeBool, Doc: "Do not say where the main output's rows came from."},
		},
		PlanOperator: func(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
			plan := pipeline.OperatorPlan{Open: func(context.Context) (pipeline.Operator, error) {
				return &dealer{part: w.newPart(cfg.Node()), cfg: cfg}, nil
			}}
			for _, name := range cfg.Strings("to") {
				if name == "main" {
					plan.Schema = in.Schema
				} else {
					plan.Outputs = append(plan.Outputs, pipeline.Output{Name: name, Schema: in.Schema, Optional: name == "spare"})
				}
			}
			return plan, nil
		},
	}
}

type dealer struct {
	part
	cfg   *pipeline.Config
	main  []int32
	parts []pipeline.Part
}

func (d *dealer) NewProcessor() (pipeline.Processor, error) {
	return &dealer{part: d.w.newPart(d.name), cfg: d.cfg}, nil
}

func (d *dealer) Process(ctx context.Context, in arrow.Record) (arrow.Record, error) {
	if err := d.w.step(ctx, "process", d.name); err != nil {
		return nil, err
	}
	names := d.cfg.Strings("to")
	d.parts = make([]pipeline.Part, len(names))
	for row, offset := range in.Column(1).(*array.Int64).Int64Values() {
		to := &d.parts[int(offset)%len(names)]
		to.Origins = append(to.Origins, int32(row))
	}
	if i := slices.Index(names, "main"); i >= 0 {
		d.main = d.parts[i].Origins
		d.parts = slices.Delete(d.parts, i, i+1)
	}
	// One part brings its own record, and the others leave that to the engine.
	d.parts[0].Record = rows.Take(d.w.mem, in, d.parts[0].Origins)
	return rows.Take(d.w.mem, in, d.main), nil
}

func (d *dealer) Origins() []int32 {
	if d.cfg.Bool("untraced") {
		return nil
	}
	return d.main
}

func (d *dealer) Parts() []pipeline.Part { return d.parts }

func TestBranchesMergeInTheSourcesOrder(t *testing.T) {
	const job = `
workers: %d
nodes:
  in: {topic: {batch: %d}}
  split: {from: in, deal: {to: [a, b, c]}, discard: c}
  again: {from: split.b, deal: {to: [main, spare]}}
  copied: {from: split.a, copy: {}}
  out: {from: [again, copied], store: {}}
  all: {from: [split.a, in], store: {}}
`
	var out, all []int64
	for _, offset := range upTo(60) {
		if all = append(all, offset); offset%3 == 0 {
			all = append(all, offset)
		}
		if offset%3 == 0 || offset%6 == 4 {
			out = append(out, offset)
		}
	}
	for _, batch := range []int{1, 2, 7, 100} {
		w := newWorld(t)
		w.fill("in", 60)
		plan := w.plan(job, 1+batch%4, batch)
		assert.Same(t, messageSchema, plan.Schema("split.b"))
		assert.Nil(t, plan.Schema("split"))
		run := plan.Start(t.Context())
		require.NoError(t, run.Wait())
		assert.Equal(t, out, column(w.durable["out"], 0, "offset"))
		assert.Equal(t, all, column(w.durable["all"], 0, "offset"))
		assert.Equal(t, []pipeline.NodeStats{
			{Name: "split", Kind: "deal", Role: pipeline.RoleOperator, RowsIn: 60, RowsOut: 40, Discarded: 20, Progress: -1},
			{Name: "again", Kind: "deal", Role: pipeline.RoleOperator, RowsIn: 20, RowsOut: 10, Discarded: 10, Progress: -1},
		}, run.Stats().Nodes[1:3])
	}
}

func TestRowsOfUnknownOriginComeLastInTheirBatch(t *testing.T) {
	w := newWorld(t)
	w.fill("in", 8)
	require.NoError(t, w.plan(`nodes:
  in: {topic: {batch: 4}}
  split: {from: in, deal: {to: [main, odd], untraced: true}}
  out: {from: [split, split.odd], store: {}}`).Run(t.Context()))
	assert.Equal(t, []int64{1, 3, 0, 2, 5, 7, 4, 6}, column(w.durable["out"], 0, "offset"))
}

// function is an operator with no state.
type function func(in arrow.Record) (arrow.Record, error)

func (f function) NewProcessor() (pipeline.Processor, error) { return f, nil }
func (f function) Close() error                              { return nil }
func (f function) Process(_ context.Context, in arrow.Record) (arrow.Record, error) {
	return f(in)
}

// planWith plans a job that may use the kind "custom".
func (w *world) planWith(text string, plan func(*pipeline.Config, pipeline.Input) (pipeline.OperatorPlan, pipeline.Operator)) *pipeline.Plan {
	registry := w.registry()
	require.NoError(w.t, registry.Add(pipeline.Kind{
		Name: "custom",
		PlanOperator: func(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
			planned, operator := plan(cfg, in)
			planned.Open = func(context.Context) (pipeline.Operator, error) { return operator, nil }
			return planned, nil
		},
	}))
	job, err := pipeline.ParseJob("job.yaml", []byte(text), nil)
	require.NoError(w.t, err)
	planned, err := job.Plan(context.Background(), registry, w.env())
	require.NoError(w.t, err)
	return planned
}

func TestBranchesMergeWithTheirOwnDictionariesAndNulls(t *testing.T) {
	w := newWorld(t)
	w.fill("in", 40)
	labelType := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}
	schema := arrow.NewSchema([]arrow.Field{{Name: "label", Type: labelType, Nullable: true}}, nil)
	label := func(offset int64) any {
		if offset%5 == 4 {
			return nil
		}
		return fmt.Sprint("n", offset)
	}
	labeller := function(func(in arrow.Record) (arrow.Record, error) {
		b := array.NewRecordBuilder(w.mem, schema)
		defer b.Release()
		for _, offset := range in.Column(1).(*array.Int64).Int64Values() {
			if text, ok := label(offset).(string); !ok {
				b.Field(0).AppendNull()
			} else if err := b.Field(0).AppendValueFromString(text); err != nil {
				return nil, err
			}
		}
		return b.NewRecord(), nil
	})
	require.NoError(t, w.planWith(`nodes:
  in: {topic: {batch: 40}}
  split: {from: in, deal: {to: [a, b]}}
  a: {from: split.a, custom: {}}
  b: {from: split.b, custom: {}}
  out: {from: [a, b], store: {}}`, func(*pipeline.Config, pipeline.Input) (pipeline.OperatorPlan, pipeline.Operator) {
		return pipeline.OperatorPlan{Schema: schema}, labeller
	}).Run(t.Context()))
	var want []row
	for _, offset := range upTo(40) {
		want = append(want, row{"label": label(offset)})
	}
	assert.Equal(t, want, w.durable["out"])
}

// faultySplitter gives whatever parts it is told to.
type faultySplitter struct {
	function
	parts []pipeline.Part
}

func (s faultySplitter) NewProcessor() (pipeline.Processor, error) { return s, nil }
func (s faultySplitter) Parts() []pipeline.Part                    { return s.parts }

func TestASplitterIsHeldToItsPlan(t *testing.T) {
	none := function(func(arrow.Record) (arrow.Record, error) { return nil, nil })
	all := function(func(in arrow.Record) (arrow.Record, error) { return in.NewSlice(0, in.NumRows()), nil })
	for want, operator := range map[string]pipeline.Operator{
		"its processor is no Splitter": none,
		"0 parts for 1 outputs":        faultySplitter{none, nil},
		"do not match its rows":        faultySplitter{none, []pipeline.Part{{Origins: []int32{0, 5}}}},
		"has no main output":           faultySplitter{all, []pipeline.Part{{Origins: []int32{0}}}},
	} {
		w := newWorld(t)
		w.fill("in", 5)
		const job = "nodes: {in: {topic: {}}, split: {from: in, custom: {}}, out: {from: [in, split.a], store: {}}}"
		err := w.planWith(job, func(_ *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, pipeline.Operator) {
			return pipeline.OperatorPlan{Outputs: []pipeline.Output{{Name: "a", Schema: in.Schema}}}, operator
		}).Run(t.Context())
		failure, ok := errors.AsType[*pipeline.NodeError](err)
		require.True(t, ok, want)
		assert.Equal(t, "split", failure.Node)
		assert.ErrorContains(t, failure.Err, want)
		assert.Empty(t, w.committed)
	}
}

func TestARowErrorNamesTheFirstSuchRecord(t *testing.T) {
	const job = `
workers: 3
nodes:
  in: {topic: {batch: %d, resumes: false, on_error: skip}}
  split: {from: in, deal: {to: [even, odd]}, discard: even}
  check: {from: split.odd, custom: {}}
  out: {from: check, store: {}}
`
	refuser := function(func(in arrow.Record) (arrow.Record, error) {
		if row := slices.IndexFunc(in.Column(1).(*array.Int64).Int64Values(), func(offset int64) bool { return offset > 22 }); row >= 0 {
			return nil, &pipeline.RowError{Row: row, Err: errInjected}
		}
		return nil, nil
	})
	for _, batch := range []int{1, 5, 100} {
		w := newWorld(t)
		w.fill("in", 50)
		for _, offset := range []int{3, 21, 22, 24} {
			w.topics["in"][0][offset] = []byte("bad")
		}
		err := w.planWith(fmt.Sprintf(job, batch), func(_ *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, pipeline.Operator) {
			return pipeline.OperatorPlan{Schema: in.Schema}, refuser
		}).Run(t.Context())
		assert.EqualError(t, err, `node "check": injected (in record 24 of in)`)
	}
}

func TestNamedOutputsInGo(t *testing.T) {
	job := pipeline.Job{Nodes: []pipeline.Node{
		{Name: "in", Kind: "topic"},
		{Name: "mid", Kind: "copy", From: []string{"split.a"}},
		{Name: "split", Kind: "deal", From: []string{"in"}, Discard: []string{"b"}, Settings: map[string]any{"to": strings.Fields("a b")}},
		{Name: "out", Kind: "store", From: []string{"mid"}, Settings: map[string]any{"path": "-"}},
	}}
	plan, err := job.Plan(t.Context(), newWorld(t).registry(), pipeline.Env{})
	require.NoError(t, err)
	assert.Equal(t, []pipeline.NodeInfo{
		{Name: "in", Kind: "topic", Role: pipeline.RoleSource},
		{Name: "split", Kind: "deal", Role: pipeline.RoleOperator},
		{Name: "mid", Kind: "copy", Role: pipeline.RoleOperator, Detail: "kernel: none"},
		{Name: "out", Kind: "store", Role: pipeline.RoleSink, WritesStdout: true},
	}, plan.Nodes())
}
