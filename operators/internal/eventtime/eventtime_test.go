package eventtime_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/operators/internal/eventtime"
	"github.com/windrowml/windrow/pipeline"
)

const (
	events, labels, slowLabels = 0, 1, 2
	second                     = int64(1e6)
	wild                       = int64(1) << 50
)

// world has one partition of events and two of labels.
type world struct {
	clock      *eventtime.Clock
	now        time.Time
	partitions [3]pipeline.Position
}

func newWorld(in eventtime.Input, restored ...eventtime.Stamp) *world {
	w := &world{now: time.Unix(1e6, 0)}
	for i := range w.partitions {
		w.partitions[i].Partition.Index = int32(i)
	}
	w.clock = eventtime.New([]eventtime.Input{in, in}, 5*time.Second, restored, w.now)
	return w
}

func (w *world) rows(partition int, times ...int64) {
	w.clock.Observe(min(partition, 1), "", w.partitions[partition].Partition, times, w.now)
}

// after lets some seconds pass, in which these partitions are known to be caught up, and returns the time.
func (w *world) after(seconds int, caughtUp ...int) (reached int64) {
	for range seconds {
		w.now = w.now.Add(time.Second)
		for _, i := range caughtUp {
			w.partitions[i].CaughtUp = w.now
		}
		reached, _ = w.clock.Advance([][]pipeline.Position{w.partitions[:1], w.partitions[1:]}, w.now)
	}
	return reached
}

func TestALaggingPartitionHoldsTimeAndAQuietOneDoesNot(t *testing.T) {
	w := newWorld(eventtime.Input{})
	w.rows(events, 900, 901, 902)
	w.rows(labels, 800, 801, 802)
	require.Equal(t, pipeline.NoTime, w.after(100, events, labels), "it has yet to be heard")
	w.rows(slowLabels, 10, 11, 12)
	require.EqualValues(t, 10, w.after(100, events, labels), "it is behind")
	w.rows(slowLabels, 13)
	require.EqualValues(t, 11, w.after(4, events, labels, slowLabels), "it has only just fallen silent")
	require.EqualValues(t, 900, w.after(2, events, labels, slowLabels), "it is quiet")

	w.rows(events, 2000, 2001, 2002)
	require.EqualValues(t, 900, w.after(100, events), "the labels' broker is down")
	require.EqualValues(t, 2000, w.after(2, labels, slowLabels), "it is back")
	w.rows(slowLabels, 20)
	require.EqualValues(t, 20, w.after(1, labels, slowLabels), "it was late after all")
}

func TestWildTimesMoveNothing(t *testing.T) {
	w := newWorld(eventtime.Input{})
	w.rows(events, 100, 100, 100, wild)
	w.rows(labels, wild)
	require.EqualValues(t, 100, w.after(10, events, labels, slowLabels))
	w.rows(events, 200, -wild, 200, pipeline.NoTime, -wild, 200)
	require.EqualValues(t, 200, w.after(10, labels, slowLabels))
	w.rows(labels, wild, wild, wild)
	require.EqualValues(t, 200, w.after(10, labels, slowLabels), "the other input must agree")
	require.LessOrEqual(t, w.after(10, events, labels, slowLabels), w.now.UnixMicro(), "and so must the wall clock")
}

func TestOnlyMessageTimesGoOnInSilenceAndAfterARestart(t *testing.T) {
	for ticks, want := range map[bool]int64{true: 7 + 19*second, false: 7} {
		w := newWorld(eventtime.Input{Ticks: ticks})
		w.rows(events, 7)
		require.Equal(t, want, w.after(20, events, labels, slowLabels))
		w = newWorld(eventtime.Input{Ticks: ticks}, w.clock.Latest()...)
		require.Equal(t, want, w.after(20, events, labels, slowLabels))
	}
}

func TestAnUnorderedInputHoldsTimeUntilItEnds(t *testing.T) {
	w := newWorld(eventtime.Input{Unordered: true})
	for i := range w.partitions {
		w.rows(i, 50, 50, 50)
		require.Equal(t, pipeline.NoTime, w.after(10))
		w.partitions[i].Ended, w.partitions[i].CaughtUp = true, w.now
	}
	require.EqualValues(t, 50, w.after(1))
}
