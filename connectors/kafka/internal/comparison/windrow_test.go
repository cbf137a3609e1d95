//go:build unix

package comparison

import (
	"context"
	"fmt"
	"log/slog"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/connectors/kafka"
	"github.com/windrowml/windrow/pipeline"
)

// BenchmarkConnectors runs real jobs, with their group, checkpoints and commits. The source's decoder is replaced, so
// that parsing JSON is left out: for Fetch it gives no rows, and for FetchAndProduce it gives ready ones, which the
// sink encodes as keyed messages of an id and a score.
func BenchmarkConnectors(b *testing.B) {
	b.Run("Fetch", func(b *testing.B) { runJob(b, nil) })
	b.Run("FetchAndProduce", func(b *testing.B) { runJob(b, scoredRows(b)) })
}

var scoredSchema = arrow.NewSchema([]arrow.Field{
	{Name: "id", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "score", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
}, nil)

func scoredRows(b *testing.B) arrow.Record {
	decoder, err := arrowio.NewDecoder(arrowio.JSON, scoredSchema, arrowio.DecodeOptions{})
	require.NoError(b, err)
	for i := range batchRows {
		_, err := decoder.Append(fmt.Appendf(nil, `{"id":"payment-%08d","score":%d}`, i, i*7919))
		require.NoError(b, err)
	}
	rec := decoder.NewRecord()
	b.Cleanup(rec.Release)
	return rec
}

func runJob(b *testing.B, rows arrow.Record) {
	addr := startBrokerProcess(b)
	fill(b, addr)
	registry := pipeline.NewRegistry()
	require.NoError(b, registry.Add(withoutParsing(kafka.SourceKind(), rows), kafka.SinkKind()))
	job := pipeline.Job{Workers: 1, Nodes: []pipeline.Node{
		{Name: "in", Kind: "kafka_source", Settings: map[string]any{
			"brokers": addr, "topics": topic, "group": "g", "stop_at_end": true, "schema": scoredSchema, "batch_rows": batchRows,
		}},
		{Name: "out", Kind: "kafka_sink", From: []string{"in"}, Settings: map[string]any{"brokers": addr, "topic": "out", "key": "id"}},
	}}
	plan, err := job.Plan(b.Context(), registry, pipeline.Env{Logger: slog.New(slog.DiscardHandler)})
	require.NoError(b, err)
	var run *pipeline.Run
	measure(b, func() {
		run = plan.Start(b.Context())
		require.NoError(b, run.Wait())
	})
	if rows != nil {
		require.EqualValues(b, b.N, run.Stats().Nodes[1].RowsOut)
	}
}

func withoutParsing(kind pipeline.Kind, rows arrow.Record) pipeline.Kind {
	planSource := kind.PlanSource
	kind.PlanSource = func(ctx context.Context, cfg *pipeline.Config) (pipeline.SourcePlan, error) {
		plan, err := planSource(ctx, cfg)
		open := plan.Open
		plan.Open = func(ctx context.Context) (pipeline.Source, error) {
			source, err := open(ctx)
			if err != nil {
				return nil, err
			}
			return unparsed{source, source.(pipeline.Committer), rows}, nil
		}
		return plan, err
	}
	return kind
}

type unparsed struct {
	pipeline.Source
	pipeline.Committer
	rows arrow.Record
}

func (u unparsed) NewDecoder() (pipeline.Decoder, error) { return u, nil }

func (u unparsed) Decode(data any) (arrow.Record, []pipeline.Rejected, error) {
	if u.rows == nil {
		return nil, nil, nil
	}
	return u.rows.NewSlice(0, int64(data.(interface{ Len() int }).Len())), nil, nil
}
