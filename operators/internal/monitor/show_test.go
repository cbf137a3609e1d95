package monitor

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/observe"
)

func TestShowKeepsTheLastRoundAndOneVersionsFeatures(t *testing.T) {
	recorder := observe.NewRecorder()
	recorder.Begin(observe.Graph{Nodes: []observe.Node{{}}})
	to := recorder.Node(0)
	to.Monitor()
	psi := func(trigger, role, version, feature string, rows int64, value float64) Report {
		return Report{Trigger: trigger, Seen: 20, Role: role, Version: version, Metric: "psi", Feature: feature, Rows: rows, Value: value, Drifted: new(value > 1)}
	}
	Show(to, []Report{
		{Trigger: byRows, Seen: 10, Role: Live, Version: "a", Metric: "auc", Value: 0.6},
		{Trigger: byRows, Seen: 20, Role: Live, Version: "b", Metric: "auc", Value: 0.7},
		{Trigger: byRows, Seen: 20, Role: Live, Version: "b", Metric: "aucpr", Value: math.NaN()},
		{Trigger: byRows, Seen: 20, Role: Live, Version: "b", Metric: "rmse", Detail: "does not suit"},
		psi(byRows, Live, "a", "old", 100, 0.9),
		psi(byRows, Live, "b", "x", 100, 0.1), psi(byRows, Live, "b", "y", 100, 0.2),
		psi(byRows, Live, "canary", "x", 5, 3), psi(byRows, "shadow", "s", "x", 100, 4),
		{Trigger: byRows, Seen: 20, Metric: "unlabelled", Value: 3},
		psi(byDrift, Live, "b", "x", 100, 2),
		{Trigger: byDrift, Seen: 21, Role: Live, Metric: "error_change", Drifted: new(true)},
		{Trigger: byDrift, Seen: 22, Role: Live, Metric: "error_change", Drifted: new(false)},
		{Trigger: byEviction, Seen: 23, Role: Live, Version: "gone", Metric: "auc", Value: 0.5},
	})

	m := recorder.Snapshot().Nodes[0].Monitoring
	require.Len(t, m.History, 2)
	assert.Equal(t, []observe.Quality{{Time: m.History[1].Time, Role: Live, Version: "b", Metric: "auc", Value: 0.7}}, m.Quality)
	require.Len(t, m.Drift, 2)
	assert.Equal(t, []any{"x", 2.0, true, "y", 0.2}, []any{m.Drift[0].Feature, m.Drift[0].PSI, m.Drift[0].Drifted, m.Drift[1].Feature, m.Drift[1].PSI})
	assert.EqualValues(t, 1, m.ErrorRises)
}
