package pipeline_test

import (
	"context"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/hint"
	"github.com/windrowml/windrow/pipeline"
)

func TestWantsOfOneColumnMerge(t *testing.T) {
	wants := map[string]arrow.Field{
		"any": {Name: "value", Type: arrow.Null}, "open": hint.Open("value"), "unparsed": hint.Unparsed("value"),
		"number": int64Field("value"), "text": {Name: "value", Type: arrow.BinaryTypes.String},
	}
	for _, c := range []struct{ nodes, want string }{
		{"unparsed: {from: in, want: {}}, out: {from: unparsed, store: {}}", "unparsed"},
		{"any: {from: in, want: {}}, unparsed: {from: any, want: {}}, out: {from: unparsed, store: {}}", "open"},
		{"unparsed: {from: in, want: {}}, out: {from: [in, unparsed], store: {}}", "open"},
		{"open: {from: in, want: {}}, number: {from: in, want: {}}, text: {from: in, want: {}}, out: {from: [open, number, text], store: {}}", "number"},
		{"any: {from: in, want: {}}, text: {from: any.rest, want: {}}, out: {from: [any, text], store: {}}", "text"},
	} {
		w := newWorld(t)
		var got []arrow.Field
		source := w.sourceKind()
		plan := source.PlanSource
		source.PlanSource = func(ctx context.Context, cfg *pipeline.Config) (pipeline.SourcePlan, error) {
			got = cfg.Wanted()
			return plan(ctx, cfg)
		}
		registry := pipeline.NewRegistry()
		require.NoError(t, registry.Add(source, w.sinkKind(), pipeline.Kind{
			Name: "want",
			Prepare: func(_ context.Context, cfg *pipeline.Config) (pipeline.Preparation, error) {
				return pipeline.Preparation{Wants: func(later []arrow.Field) []arrow.Field { return append(later, wants[cfg.Node()]) }}, nil
			},
			PlanOperator: func(_ context.Context, _ *pipeline.Config, in pipeline.Input) (pipeline.OperatorPlan, error) {
				return pipeline.OperatorPlan{
					Schema: in.Schema, Outputs: []pipeline.Output{{Name: "rest", Schema: in.Schema, Optional: true}},
					Open: func(context.Context) (pipeline.Operator, error) { return nil, errInjected },
				}, nil
			},
		}))
		job, err := pipeline.ParseJob("job.yaml", []byte("nodes: {in: {topic: {}}, "+c.nodes+"}"), nil)
		require.NoError(t, err)
		_, err = job.Plan(t.Context(), registry, w.env())
		require.NoError(t, err)
		assert.Equal(t, []arrow.Field{wants[c.want]}, got, c.nodes)
	}
}
