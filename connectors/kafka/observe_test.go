package kafka_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/windrowml/windrow/internal/observe"
	"github.com/windrowml/windrow/pipeline"
)

func (j *job) observed() *job {
	j.recorder = observe.NewRecorder()
	return j
}

// awaitLags waits until the job's first node reads so many partitions, with these lags.
func (j *job) awaitLags(want ...int64) {
	j.t.Helper()
	eventually(j.t, fmt.Sprint("the lags are ", want), func() bool {
		return slices.EqualFunc(j.recorder.Snapshot().Nodes[0].Source.Partitions, want, func(p observe.Partition, lag int64) bool { return p.Lag == lag })
	})
}

func (j *job) awaitObstacles(want ...string) {
	j.t.Helper()
	eventually(j.t, fmt.Sprint("the obstacles are ", want), func() bool { return slices.Equal(j.recorder.Obstacles(), want) })
}

func TestLagGrowsWhileTheJobIsStalledAndGoesWithItsPartition(t *testing.T) {
	w := newWorld(t, 2)
	w.sendRows(0, 100)
	first := w.job(settings{"batch_rows": 1}).observed()
	release := first.stall()
	first.start().awaitLags(50, 50)
	w.sendRows(100, 301)
	first.awaitLags(151, 150)
	release()
	first.awaitLags(0, 0)

	second := w.job(nil).observed().start()
	second.awaitLags(0)
	first.awaitLags(0)
}

func TestACopyWithNoPartitionsIsReady(t *testing.T) {
	w := newWorld(t, 1)
	w.job(nil).observed().start().awaitLags(0)
	standby := w.job(nil).observed().start()
	standby.awaitObstacles()
	require.Empty(t, standby.recorder.Snapshot().Nodes[0].Source.Partitions)
}

func TestAJobIsUnreadyWithoutItsTopicOrItsBrokers(t *testing.T) {
	w := newWorld(t, 1)
	j := w.job(settings{"topics": "later", "retry_timeout": "5m"}).observed().start()
	j.awaitObstacles("in: is joining its group, or restoring state", "in: waits for a topic to be created")
	require.NoError(t, w.CreateTopic("later", 1, nil))
	j.awaitObstacles()

	fault := w.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Err: kerr.NotLeaderForPartition, Count: -1})
	j.awaitObstacles("in: waits for Kafka to answer")
	fault.Remove()
	j.awaitObstacles()
}

func TestAgeRunsFromTheMessagesOwnTime(t *testing.T) {
	w := newWorld(t, 1)
	records := messages(0, rows(0, 3)...)
	for i, age := range []time.Duration{3 * time.Hour, 12 * time.Hour, -time.Hour} {
		records[i].Timestamp = time.Now().Add(-age)
	}
	w.send(records...)
	j := w.job(settings{"stop_at_end": true}).observed().start()
	j.finish()
	age := j.recorder.Snapshot().Nodes[0].Source.Age
	for _, bound := range []float64{age.Bounds[0], 6 * 3600, 24 * 3600} {
		require.EqualValues(t, 1, age.Counts[slices.Index(age.Bounds, bound)], bound)
	}
}

func TestCountsOutlastARestart(t *testing.T) {
	w := newWorld(t, 1)
	j := w.tallyJob(pipeline.ExactlyOnce, nil).observed().start()
	w.sendKeyed(0, 10)
	w.awaitNoLag()
	w.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.ProducerFenced})
	w.sendKeyed(10, 20)
	eventually(t, "it restarts", func() bool { return j.Stats().Restarts > 0 })
	w.awaitNoLag()
	j.awaitLags(0)
	j.awaitObstacles()

	s := j.recorder.Snapshot()
	require.Positive(t, s.Restarts)
	require.Positive(t, s.Checkpoints.Failures)
	require.GreaterOrEqual(t, s.Edges[0].Rows, int64(20))
	require.GreaterOrEqual(t, s.Nodes[0].Source.Latency.Count, int64(20))
}
