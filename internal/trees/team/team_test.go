package team

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryTaskRunsOnceAndNoWorkerTwiceAtATime(t *testing.T) {
	for size := 1; size <= 4; size++ {
		team := New(size)
		for n := range 60 {
			// The race detector sees a shared worker or task in these plain counts.
			runs, byWorker := make([]int, n), make([]int, size)
			team.Blocks(n, 3, func(worker, from, to int) {
				for i := from; i < to; i++ {
					runs[i]++
					byWorker[worker]++
				}
			})
			require.Equal(t, slices.Repeat([]int{1}, n), runs)
		}
		team.Close()
	}
}

func TestSleepersAreWoken(t *testing.T) {
	team := New(2)
	defer team.Close()
	asleep := func() bool { return team.sleepers.Load() == 1 }
	require.Eventually(t, asleep, time.Minute, time.Millisecond)
	meet := make(chan struct{})
	team.Run(2, func(worker, _ int) {
		if worker == 0 {
			<-meet
			return
		}
		meet <- struct{}{}
		assert.Eventually(t, asleep, time.Minute, time.Millisecond, "the caller sleeps while it waits")
	})
}

func TestAPanicReachesTheCaller(t *testing.T) {
	team := New(3)
	defer team.Close()
	defer func() { assert.Contains(t, fmt.Sprint(recover()), "broken") }()
	team.Run(8, func(_, _ int) { panic("broken") })
}
