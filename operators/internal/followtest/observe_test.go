package followtest

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/model/store"
)

func (w *world) scoring() *observe.Scoring { return w.recorder.Snapshot().Nodes[1].Scoring }

func TestEachRoleReportsItsModel(t *testing.T) {
	w := newWorld(t)
	w.recorder = observe.NewRecorder()
	w.start(settings{"store": "store", "canary": settings{"key": "id", "fraction": 0.5}})
	w.awaitServing("")
	assert.Equal(t, []string{"scored: has no model"}, w.recorder.Obstacles())

	first := w.publish(stump{n: 1, column: "x"}, store.Promoted)
	w.awaitServing(first)
	assert.Empty(t, w.recorder.Obstacles())
	challenger := w.publish(stump{n: 7, column: "x"}, store.Awaiting)
	w.awaitServing(first, challenger)
	w.stop()

	s := w.scoring()
	require.Len(t, s.Models, 2)
	serving, canary := s.Models[0], s.Models[1]
	assert.Equal(t, []any{observe.Serving, first, int64(1)}, []any{serving.Role, serving.Version, serving.Swaps})
	assert.Equal(t, []any{observe.Canary, challenger, 0.5}, []any{canary.Role, canary.Version, canary.Fraction})
	assert.Equal(t, filepath.Join(w.dir, "store")+"@2", canary.From)
	assert.Equal(t, []float64{1, 1.5, 7, 7.5}, []float64{serving.Scores.Low, serving.Scores.High, canary.Scores.Low, canary.Scores.High})
	assert.InDelta(t, 1.25, serving.Scores.Sum/float64(serving.Scores.Count), 1e-12)
	require.Len(t, s.Swaps, 2, "closing is no swap")
	assert.Equal(t, observe.Swap{Time: s.Swaps[1].Time, Role: observe.Canary, New: challenger}, s.Swaps[1])
}

func TestAFileReportsItsAgeAndItsRefusals(t *testing.T) {
	w, written := newWorld(t), time.Date(2020, 2, 3, 4, 5, 6, 0, time.UTC)
	w.recorder = observe.NewRecorder()
	version := w.save("m", stump{n: 1, column: "x"})
	require.NoError(t, os.Chtimes(filepath.Join(w.dir, "m"), written, written))
	w.start(settings{"model": "m"})
	w.awaitServing(version)
	w.save("m", stump{n: 2, column: "z"})
	w.awaitLog("refused a new model")

	m := w.scoring().Models[0]
	assert.Equal(t, []any{version, written, int64(0), int64(1)}, []any{m.Version, m.Created, m.Swaps, m.Refusals})
}
