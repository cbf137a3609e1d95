package queue

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
)

// serve runs one lane that gives each row its number as its margin, and lists the launch sizes.
func serve(t *testing.T, q *Queue, during func() error) *[]int {
	var launches []int
	t.Cleanup(q.Close)
	go q.Serve(func(pieces []Piece, rows int) error {
		launches = append(launches, rows)
		for _, p := range pieces {
			for i := range p.Rows {
				p.Margins[i] = float64(p.Start + i)
			}
		}
		return during()
	})
	return &launches
}

func succeed() error { return nil }

func score(t *testing.T, q *Queue, rows int) {
	margins := make([]float64, rows)
	assert.NoError(t, q.Score(margins, boost.Batch{Rows: rows}))
	for i, m := range margins {
		assert.Equal(t, float64(i), m)
	}
}

func TestLargeBatchIsCut(t *testing.T) {
	q := New(10, 0)
	launches := serve(t, q, succeed)
	score(t, q, 0)
	score(t, q, 25)
	require.Equal(t, []int{10, 10, 5}, *launches)
}

func TestMergesUpToTheSizeOrTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New(10, time.Second)
		launches := serve(t, q, succeed)
		start := time.Now()
		var callers sync.WaitGroup
		for _, rows := range []int{4, 6, 7, 4, 2} {
			callers.Go(func() { score(t, q, rows) })
			synctest.Wait()
		}
		callers.Wait()
		require.Equal(t, []int{10, 7, 6}, *launches)
		require.Equal(t, time.Second, time.Since(start), "only the last launch waits")
	})
}

func TestCloseWaitsForCallsInProgress(t *testing.T) {
	q := New(10, 0)
	entered, proceed, closed := make(chan struct{}, 3), make(chan struct{}), make(chan struct{})
	launches := serve(t, q, func() error { entered <- struct{}{}; <-proceed; return nil })
	var caller sync.WaitGroup
	caller.Go(func() { score(t, q, 30) })
	<-entered
	go func() { q.Close(); close(closed) }()
	close(proceed)
	<-closed
	require.Len(t, *launches, 3)
	caller.Wait()
	require.ErrorIs(t, q.Score(nil, boost.Batch{}), ErrClosed)
}

func TestFailureLastsAndStopsLaunches(t *testing.T) {
	q, lost := New(10, 0), errors.New("lost")
	launches := serve(t, q, func() error { return lost })
	for range 2 {
		require.ErrorIs(t, q.Score(make([]float64, 30), boost.Batch{Rows: 30}), lost)
	}
	require.Len(t, *launches, 1)
}
