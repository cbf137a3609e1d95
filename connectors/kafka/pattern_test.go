package kafka_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAJobWhosePatternMatchesNothingSaysThatItWaitsForATopic(t *testing.T) {
	w := newWorld(t, 1)
	j := w.job(settings{"topics": nil, "topic_pattern": "later-.*", "retry_timeout": "5m"}).observed().start()
	eventually(t, "it waits for a topic", func() bool {
		return slices.Contains(j.recorder.Obstacles(), "in: waits for a topic to be created")
	})
	require.NoError(t, w.CreateTopic("later-1", 1, nil))
	j.awaitObstacles()
}
