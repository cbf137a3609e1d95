package pipeline_test

import (
	"context"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/pipeline"
)

// idle is a source and a sink that do no work of their own.
type idle struct {
	rec    arrow.Record
	chunks int
}

func (n idle) Read(ctx context.Context, feed *pipeline.Feed) error {
	for i := range n.chunks {
		if err := feed.Send(ctx, pipeline.Chunk{Next: int64(i), Data: true}); err != nil {
			return err
		}
	}
	return nil
}

func (n idle) Decode(any) (arrow.Record, []pipeline.Rejected, error) {
	n.rec.Retain()
	return n.rec, nil, nil
}

func (n idle) NewDecoder() (pipeline.Decoder, error) { return n, nil }
func (n idle) NewWriter() (pipeline.Writer, error)   { return n, nil }
func (idle) Encode(arrow.Record) error               { return nil }
func (idle) Write(context.Context) error             { return nil }
func (idle) Flush(context.Context) error             { return nil }
func (idle) Close() error                            { return nil }

// BenchmarkChunk measures what the engine itself spends on a batch.
func BenchmarkChunk(b *testing.B) {
	schema := arrow.NewSchema([]arrow.Field{int64Field("id")}, nil)
	ids := array.MakeArrayOfNull(memory.DefaultAllocator, arrow.PrimitiveTypes.Int64, 1)
	node := idle{array.NewRecord(schema, []arrow.Array{ids}, 1), b.N}
	registry := pipeline.NewRegistry()
	require.NoError(b, registry.Add(pipeline.Kind{
		Name: "source",
		PlanSource: func(context.Context, *pipeline.Config) (pipeline.SourcePlan, error) {
			return pipeline.SourcePlan{Schema: schema, Open: func(context.Context) (pipeline.Source, error) { return node, nil }}, nil
		},
	}, pipeline.Kind{
		Name: "sink",
		PlanSink: func(context.Context, *pipeline.Config, pipeline.Input) (pipeline.SinkPlan, error) {
			return pipeline.SinkPlan{Open: func(context.Context) (pipeline.Sink, error) { return node, nil }}, nil
		},
	}))
	job := pipeline.Job{Nodes: []pipeline.Node{{Name: "in", Kind: "source"}, {Name: "out", Kind: "sink", From: []string{"in"}}}}
	plan, err := job.Plan(b.Context(), registry, pipeline.Env{})
	require.NoError(b, err)
	b.ReportAllocs()
	b.ResetTimer()
	require.NoError(b, plan.Run(b.Context()))
}
