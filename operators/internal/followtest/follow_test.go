package followtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/gpu"
	"github.com/windrowml/windrow/internal/keyhash"
	"github.com/windrowml/windrow/model/store"
)

// swaps is less under the race detector.
var swaps = 1000

func TestAThousandSwapsUnderLoad(t *testing.T) {
	w := newWorld(t)
	w.flaky.Backend = &inMemory{}
	w.store = store.New("store", w.flaky.Backend)
	swaps, score := swaps, settings{"store": "flaky://"}
	if gpu.Built { // a scorer that was closed too early would fail its batch
		swaps, score["device"] = 20, "cuda"
	}
	w.publish(stump{n: -1, column: "y"}, store.Promoted)
	w.start(score)
	w.await("rows", func(arrow.Record) bool { return true })
	for n := range swaps {
		w.awaitServing(w.publish(stump{n: n, column: []string{"x", "y"}[n%2]}, store.Promoted))
	}
	assert.Empty(t, w.run.Stats().Nodes[1].BadValues, "no row was without a model")
	w.stop()
	assert.Equal(t, swaps+1, strings.Count(w.log.String(), "scoring with a new model"))
	t.Logf("%d swaps over %d rows", swaps, w.rows)
}

func TestAFileThatDoesNotFitIsRefusedWithNoGap(t *testing.T) {
	w := newWorld(t)
	path, old := filepath.Join(w.dir, "m"), w.save("m", stump{n: 1, column: "x"})
	w.start(settings{"model": "m"})
	_, content, next := w.bundle(stump{n: 2, column: "y"})
	for _, c := range []struct {
		cause  string
		change func()
	}{
		{"cut short", func() { require.NoError(t, os.WriteFile(path, content[:len(content)/2], 0o600)) }},
		{`no column \"z\"`, func() { w.save("m", stump{n: 3, column: "z"}) }},
		{"types: {prediction: list<float64>}", func() { w.save("m", stump{n: 4, column: "x", classes: 2}) }},
		{"the file is gone", func() { require.NoError(t, os.Remove(path)) }},
	} {
		c.change()
		w.awaitLog(c.cause)
		w.awaitServing(old)
	}
	require.NoError(t, os.WriteFile(path, content, 0o600))
	w.awaitServing(next)
	w.stop()
	assert.Equal(t, 1, strings.Count(w.log.String(), "scoring with a new model"))
}

func TestAVersionThatDoesNotFitIsRefusedOnceAndAfterARestart(t *testing.T) {
	w := newWorld(t)
	old := w.publish(stump{n: 1, column: "x"}, store.Promoted)
	w.start(settings{"store": "flaky://"})
	w.awaitServing(old)
	w.publish(stump{n: 2, column: "z"}, store.Promoted)
	w.awaitLog(`no column \"z\"`)

	w.publish(stump{n: 3, column: "x"}, store.Refused)
	w.flaky.noIndex.Store(true)
	w.awaitLog("cannot read the store")
	damaged := w.publish(stump{n: 4, column: "x"}, store.Promoted)
	require.NoError(t, os.Truncate(filepath.Join(w.dir, "store", "000004-"+damaged+".windrow"), 100))
	w.flaky.noIndex.Store(false)
	w.awaitLog("is not what was published")
	w.awaitServing(old)
	w.stop()
	assert.Equal(t, 2, strings.Count(w.log.String(), "refused a new model"))

	w.start(settings{"store": "store"})
	assert.Equal(t, old, column(w.await("rows", func(arrow.Record) bool { return true }), "model_version").ValueStr(0))
}

func TestBeforeTheFirstModel(t *testing.T) {
	w := newWorld(t)
	emit := []string{"label", "leaves", "prediction", "model_version"}
	w.start(settings{"store": "store", "emit": emit, "types": settings{"label": "string", "prediction": "list<float64>"}})
	for _, results := range w.awaitServing("").Columns()[schema.NumFields():] {
		assert.Equal(t, batchRows, results.NullN())
	}
	assert.NoDirExists(t, filepath.Join(w.dir, "store"))
	assert.Regexp(t, `label: \d+ null`, fmt.Sprint(w.run.Stats().Nodes[1].BadValues))
	batch := w.awaitServing(w.publish(stump{n: 1, column: "x", classes: 2}, store.Promoted))
	assert.Equal(t, "no", column(batch, "label").ValueStr(0))
	w.stop()

	_, err := w.plan(settings{"store": "store", "emit": emit})
	assert.NoError(t, err, "a directory's model tells the types")
}

func TestExplanationsFollowTheModel(t *testing.T) {
	emit := []string{"prediction", "contributions", "reasons", "model_version"}
	for _, types := range []settings{{"prediction": "list<float64>"}, {"prediction": "list<float64>", "contributions": "list<list<float64>>"}} {
		w := newWorld(t)
		w.start(settings{"store": "store", "emit": emit, "types": types})
		assert.Equal(t, batchRows, column(w.awaitServing(""), "contributions").NullN())
		for n, name := range []string{"x", "y"} {
			batch := w.awaitServing(w.publish(stump{n: n, column: name, classes: 2}, store.Promoted))
			assert.Equal(t, `["`+name+`"]`, column(batch, "reasons").ValueStr(0))
			assert.Regexp(t, fmt.Sprintf(`^\[\[-?0.25,%d.25\],\[0,0\]\]$`, n), strings.Join(strings.Fields(column(batch, "contributions").ValueStr(0)), ""))
		}
		w.stop()
	}
}

func TestAnOutageLeavesTheModelInPlace(t *testing.T) {
	w := newWorld(t)
	w.flaky.noIndex.Store(true)
	plan, err := w.plan(settings{"store": "flaky://"})
	require.NoError(t, err, "planning dials nothing")
	require.ErrorIs(t, plan.Run(t.Context()), errCutOff, "nulls would hide that there may be a model")

	fallback := w.save("m", stump{n: 1, column: "x"})
	w.start(settings{"store": "flaky://", "fallback": "m"})
	w.awaitServing(fallback)
	first := w.publish(stump{n: 2, column: "y"}, store.Promoted)
	w.flaky.noIndex.Store(false)
	w.awaitServing(first)

	w.flaky.noFiles.Store(true)
	second := w.publish(stump{n: 3, column: "y"}, store.Promoted)
	w.awaitLog("refused a new model")
	w.awaitServing(first)
	w.flaky.noFiles.Store(false)
	w.awaitServing(second)

	require.NoError(t, os.Remove(filepath.Join(w.dir, "store", "index.json")))
	w.awaitLog("has become empty")
	w.awaitServing(second)
	w.stop()
	assert.Equal(t, 2, strings.Count(w.log.String(), "cannot read the store"))
}

func TestFollowFalseKeepsTheFirstModel(t *testing.T) {
	w := newWorld(t)
	first := w.publish(stump{n: 1, column: "x"}, store.Promoted)
	w.start(settings{"store": "store", "follow": false})
	w.awaitServing(first)
	w.publish(stump{n: 2, column: "x"}, store.Promoted)
	time.Sleep(50 * time.Millisecond)
	w.awaitServing(first)
}

// requireSplit checks that exactly the keys below a fraction have a version.
func requireSplit(t *testing.T, batch arrow.Record, name, version, salt string, fraction float64) {
	for row, u := range keyhash.New(salt).Append(nil, column(batch, "id")) {
		require.Equal(t, u < fraction, column(batch, name).(*array.String).Value(row) == version, "row %d", row)
	}
}

func TestAChallengerFromApprovalToRollback(t *testing.T) {
	w := newWorld(t)
	w.start(settings{
		"store": "store", "emit": []string{"leaves", "prediction", "label"}, "types": settings{"label": "string"},
		"canary": settings{"key": "id", "fraction": 0.25}, "shadow": settings{},
	})
	first := w.publish(stump{n: 1, column: "x"}, store.Awaiting)
	requireSplit(t, w.awaitServing("", first), "model_version", first, "canary", 0.25)
	_, err := w.store.Promote(t.Context(), first, "")
	require.NoError(t, err)
	w.awaitServing(first)
	w.awaitVersions("shadow_model_version", "")

	second := w.publish(stump{n: 2, column: "y"}, store.Awaiting)
	requireSplit(t, w.awaitServing(first, second), "model_version", second, "canary", 0.25)
	w.awaitVersions("shadow_model_version", second)
	_, err = w.store.Reject(t.Context(), second, "")
	require.NoError(t, err)
	w.awaitServing(first)

	w.awaitServing(first, w.publish(stump{n: 3, column: "y"}, store.Awaiting))
	_, err = w.store.Rollback(t.Context(), "serving", "")
	require.NoError(t, err)
	w.awaitServing(first)
	w.awaitVersions("shadow_model_version", "")
}

func TestAShadowFileIsFollowedAndChangesNoResult(t *testing.T) {
	w := newWorld(t)
	serving, shadow := w.save("m", stump{n: 1, column: "x"}), w.save("s", stump{n: 2, column: "y"})
	w.start(settings{"model": "m", "shadow": settings{"model": "s", "key": "id", "fraction": 0.5, "salt": "b"}})
	requireSplit(t, w.awaitVersions("shadow_model_version", "", shadow), "shadow_model_version", shadow, "b", 0.5)
	batch := w.awaitVersions("shadow_model_version", "", w.save("s", stump{n: 3, column: "y"}))
	requireSplit(t, batch, "model_version", serving, "", 1)
}

func TestPlanErrors(t *testing.T) {
	w := newWorld(t)
	w.save("m", stump{n: 1, column: "x"})
	w.save("wide", stump{n: 1, column: "x", classes: 2})
	w.publish(stump{n: 1, column: "z"}, store.Promoted)
	for want, score := range map[string]settings{
		"model is required, or else store":      {},
		"goes under fallback":                   {"model": "m", "store": "new"},
		"fallback has no effect":                {"model": "m", "fallback": "m"},
		"rounds is for a model file":            {"store": "new", "rounds": 3},
		"not at s3://":                          {"store": "s3://bucket"},
		"this looks like neither":               {"store": "localhost:9092/models"},
		"a topic goes under store":              {"model": "kafka://localhost:9092/models"},
		"this is a file":                        {"store": "m"},
		`no column "z"`:                         {"store": "store"},
		"as in types: {label: string}":          {"store": "new", "emit": "label"},
		"can only be one of":                    {"store": "new", "types": settings{"prediction": "string"}},
		"that emit lists":                       {"store": "new", "types": settings{"label": "string"}},
		"a fraction needs a key":                {"store": "new", "canary": settings{"fraction": 0.5}},
		`no column "di"`:                        {"store": "new", "canary": settings{"fraction": 0.5, "key": "di"}},
		"shadow needs a model of its own":       {"model": "m", "shadow": settings{}},
		"shadow: the model gives prediction as": {"model": "m", "shadow": settings{"model": "wide"}},
	} {
		_, err := w.plan(score)
		assert.ErrorContains(t, err, want)
	}
}
