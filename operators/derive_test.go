package operators_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/connectors/file"
	"github.com/windrowml/windrow/operators"
	"github.com/windrowml/windrow/operators/internal/nodetest"
	"github.com/windrowml/windrow/pipeline"
)

func TestDerive(t *testing.T) {
	nodetest.Run(t, "testdata/derive.txtar", file.SourceKind(), file.SinkKind(), operators.DeriveKind())
}

func TestFilter(t *testing.T) {
	nodetest.Run(t, "testdata/filter.txtar", file.SourceKind(), file.SinkKind(), operators.FilterKind())
}

func TestWantsReachTheSourceThroughDeriveAndFilter(t *testing.T) {
	wanted := map[string]string{}
	source := pipeline.Kind{Name: "source", Doc: "Notes the wants.", PlanSource: func(_ context.Context, cfg *pipeline.Config) (pipeline.SourcePlan, error) {
		for _, field := range cfg.Wanted() {
			wanted[field.Name] = field.Type.String()
		}
		return pipeline.SourcePlan{}, errors.ErrUnsupported
	}}
	registry := pipeline.NewRegistry()
	require.NoError(t, registry.Add(source, file.SinkKind(), operators.DeriveKind(), operators.FilterKind()))
	job, err := pipeline.ParseJob("job.yaml", []byte(`
nodes:
  in: {source: {}}
  first: {from: in, filter: {where: flag}}
  second: {from: first, derive: {columns: {copy: original, replaced: len(replaced), made: "1"}}}
  third: {from: second, filter: {where: log(copy) + log(replaced) + log(made) > len(lower(passed))}}
  out: {from: third, file_sink: {path: "-"}}
`), func(string) (string, bool) { return "", false })
	require.NoError(t, err)
	_, err = job.Plan(t.Context(), registry, pipeline.Env{})
	require.ErrorIs(t, err, errors.ErrUnsupported)
	assert.Equal(t, map[string]string{"flag": "null", "original": "float64", "replaced": "null", "passed": "utf8"}, wanted)
}
