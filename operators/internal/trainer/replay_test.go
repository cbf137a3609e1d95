package trainer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/model/store"
	"github.com/windrowml/windrow/pipeline"
)

// newReplay returns a trainer with no state, which reads a topic from its start, and the version that 4,000 of its rows gave.
func newReplay(t *testing.T, at *pipeline.Position) (*rig, store.Version) {
	before := newRig(t)
	before.learn(2000, byA)
	serving := before.learn(2000, byB)
	r := newRigAt(t, before.location, t.TempDir(), "y")
	r.Resuming = func() []pipeline.Position {
		at.Partition.Stream, at.Next = "rows", r.Stats().Rows
		return []pipeline.Position{*at}
	}
	require.NoError(t, r.step())
	return r, serving
}

func TestAReplayPromotesNoModelOfThePast(t *testing.T) {
	r, serving := newReplay(t, &pipeline.Position{})
	assert.Equal(t, serving, r.learn(2000, byA))
	assert.Contains(t, r.log.String(), "learning waits")
	next := r.learn(2000, byB)
	assert.Equal(t, serving.Number+1, next.Number)
	unseen := serving.Folds[len(serving.Folds)-1].ValidationRows
	assert.LessOrEqual(t, next.Folds[0].ValidationRows+next.Folds[1].ValidationRows, unseen)
}

func TestOffsetsThatWillNotBeReachedAreNotWaitedFor(t *testing.T) {
	var at pipeline.Position
	r, serving := newReplay(t, &at)
	at.CaughtUp = time.Now()
	require.NoError(t, r.step())
	assert.Equal(t, serving.Number+1, r.learn(2000, byA).Number, "the topic is a new one")

	r, serving = newReplay(t, &pipeline.Position{})
	r.learn(10, byA)
	r.replay.movedAt = time.Now().Add(-replayPatience)
	require.NoError(t, r.step())
	assert.Equal(t, serving.Number+1, r.learn(2000, byA).Number, "the partition has stood still")
}

func TestLagIsUnknownUntilEachPartitionHasBeenHeardOf(t *testing.T) {
	offsets := []store.Offset{{Source: "in", Stream: "rows", Partition: 1, Next: 50}}
	for at, want := range map[pipeline.Position]bool{
		{Source: "in", Next: -1}:    false,
		{Source: "other", Next: -1}: true,
		{Source: "in", Partition: pipeline.Partition{Stream: "rows", Index: 1}, Next: -1}: false,
		{Source: "in", Partition: pipeline.Partition{Stream: "rows", Index: 2}, Next: -1}: true,
		{Source: "in", Partition: pipeline.Partition{Stream: "rows", Index: 1}, Next: 60}: true,
	} {
		lag, known := lagOf([]pipeline.Position{at}, offsets)
		assert.Zero(t, lag)
		assert.Equal(t, want, known, at)
	}
}

func TestTheServingModelComesBeforeTheFirstRow(t *testing.T) {
	other := newRig(t)
	m, err := other.Store.Load(t.Context(), other.learn(1000, byB))
	require.NoError(t, err)
	r := newRig(t)
	r.Imported = m
	r.Start()
	r.add(500, byA)
	r.Stop()
	require.NoError(t, r.End(t.Context()))
	assert.Contains(t, r.versions()[1].Reason, "unseen rows")
}
