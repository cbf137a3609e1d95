package endtoend

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/internal/testenv"
	"github.com/windrowml/windrow/model/store"
)

const keepState = "STATE_DIR=state"

// trained returns a world in which a model of the rule byX serves.
func trained(t *testing.T, env ...string) (*world, store.Version) {
	t.Parallel()
	w := newWorld(t, 1)
	w.send("labelled", w.rows(2000, byX))
	w.finish("trainer.yaml", env...)
	return w, w.serving()
}

// requireScoredBy waits for all the rows so far, and requires that the last of them name a version.
func (w *world) requireScoredBy(topic string, last int, v store.Version) {
	w.await("the scores", func() bool { return len(w.scored(topic)) == w.made })
	for _, s := range w.scored(topic)[w.made-last:] {
		require.Equal(w, v.ID, s.Version)
	}
}

func TestBadLabelsLeaveTheServingModel(t *testing.T) {
	for name, c := range map[string]struct {
		rows   int
		label  rule
		reason string
	}{
		"a burst of flipped labels": {1500, func(x, _ float64) (bool, bool) { return x < 0, true }, "flipped"},
		"a window with one class":   {3000, func(x, _ float64) (bool, bool) { return false, x < 0 }, "all the same"},
	} {
		t.Run(name, func(t *testing.T) {
			w, before := trained(t, keepState)
			w.send("labelled", w.rows(c.rows, c.label))
			assert.Contains(t, w.finish("trainer.yaml", keepState), "refused the candidates")
			versions := w.versions().Versions
			assert.Contains(t, versions[len(versions)-1].Reason, c.reason)
			assert.Equal(t, before, w.serving())
			w.requireScoredBy("own-scores", c.rows, before)
		})
	}
}

// A limit on the size of files fails a write half way, as a full disk does.
func TestAFullDiskLeavesTheServingModelScoring(t *testing.T) {
	shell := testenv.Program(t, "sh")
	w, before := trained(t)
	job := w.start("trainer.yaml", false, nil, shell, "-c", `ulimit -f 1 && exec "$@"`, "sh")
	w.await("a checkpoint to fail", func() bool {
		w.send("labelled", w.rows(500, byY))
		w.requireScoredBy("own-scores", 500, before)
		return strings.Contains(job.logged(), "storing a checkpoint")
	})
	w.send("labelled", w.rows(500, byY))
	w.requireScoredBy("own-scores", 500, before)
	require.NoError(t, job.Process.Signal(os.Interrupt))
	require.NoError(t, job.Wait())
	assert.Equal(t, before, w.serving())

	w.send("labelled", w.rows(2000, byY))
	w.finish("trainer.yaml")
	assert.Greater(t, w.serving().Number, before.Number, "with room again, such rows give a new model")
}

func TestATrainerFeedsAnotherProcessThroughKafka(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.location = "kafka://" + w.brokers + "/models"
	w.start("scorer.yaml", false, nil)
	// probe scores a row that only the rule byX calls fraud.
	probe := func() score {
		before := len(w.scored("scores"))
		w.send("events", []string{`{"id":0,"x":2,"y":-2}`})
		w.await("a score", func() bool { return len(w.scored("scores")) > before })
		return w.scored("scores")[before]
	}
	assert.Empty(t, probe().Version)

	for i, label := range []rule{byX, byY} {
		w.send("labelled", w.rows(3000, label))
		w.finish("trainer.yaml", keepState)
		v := w.serving()
		w.await("the swap", func() bool { return probe().Version == v.ID })
		assert.InDelta(t, 1-i, probe().Prediction, 0.3)
	}
}
