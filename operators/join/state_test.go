package join

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/pipeline"
)

func TestStateThatCannotBeReadIsRefused(t *testing.T) {
	for saved, want := range map[string]string{
		`{"version": 2, "store": "of another shape"}`: "the state has format 2, and this version of Windrow reads format 1",
		`{"version": 1, "store": 7}`:                  "the state is damaged",
		`{}`:                                          "the state is damaged",
	} {
		require.ErrorContains(t, (&shard{saved: []byte(saved)}).Loaded(), want)
	}
}

func TestAShardWaitsForItsPartitionOfEveryTopic(t *testing.T) {
	at := func(topic string, index int32, next int64) pipeline.Position {
		return pipeline.Position{Source: "in", Partition: pipeline.Partition{Stream: topic, Index: index}, Next: next}
	}
	all := []pipeline.Position{at("a", 0, 5), at("a", 1, 6), at("a", 2, 7), at("missing", 0, -1)}
	require.Equal(t, []pipeline.Position{at("a", 1, 6), at("missing", 1, -1)}, withIndex(all, 1))
}
