// Package queue carries rows from any number of callers to a few lanes. It cuts large batches into
// pieces, so that lanes overlap, and merges small ones, so that they share a launch.
package queue

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/windrowml/windrow/boost"
)

// ErrClosed is the result of a call that comes after Close.
var ErrClosed = errors.New("the GPU scorer is closed")

// Piece is a run of one caller's rows, and the place for their margins.
type Piece struct {
	Columns     []boost.Column
	Start, Rows int
	Margins     []float64
	call        *call
}

type call struct {
	pieces sync.WaitGroup
	failed atomic.Bool
}

// Queue is safe for concurrent use.
type Queue struct {
	maxRows int
	wait    time.Duration
	pieces  chan Piece
	// failure is the first error. A device that failed once is not trusted again.
	failure atomic.Pointer[error]

	// calls is held shared by each call, so that Close waits for them.
	calls  sync.RWMutex
	closed bool

	// collecting lets one lane at a time gather pieces; idle lanes would otherwise take one each.
	collecting sync.Mutex
	leftOver   Piece
}

// New returns a queue whose launches close at maxRows, or wait after their first piece is taken.
func New(maxRows int, wait time.Duration) *Queue {
	const backlog = 256
	return &Queue{maxRows: maxRows, wait: wait, pieces: make(chan Piece, backlog)}
}

// Score returns when lanes have written all of the batch's margins, or have let go of it.
func (q *Queue) Score(margins []float64, batch boost.Batch) error {
	q.calls.RLock()
	defer q.calls.RUnlock()
	if q.closed {
		return ErrClosed
	}
	c := new(call)
	for start := 0; start < batch.Rows; start += q.maxRows {
		rows, outputs := min(q.maxRows, batch.Rows-start), len(margins)/batch.Rows
		c.pieces.Add(1)
		q.pieces <- Piece{batch.Columns, start, rows, margins[start*outputs : (start+rows)*outputs], c}
	}
	c.pieces.Wait()
	if c.failed.Load() {
		return *q.failure.Load()
	}
	return nil
}

// Serve makes the calling goroutine a lane until the queue is closed. launch gets pieces that
// hold rows in all, and must not keep them.
func (q *Queue) Serve(launch func(pieces []Piece, rows int) error) {
	var pieces []Piece
	for {
		var rows int
		if pieces, rows = q.collect(pieces[:0]); rows == 0 {
			return
		}
		failed := q.failure.Load() != nil
		if !failed {
			if err := launch(pieces, rows); err != nil {
				q.fail(err)
				failed = true
			}
		}
		for _, p := range pieces {
			if failed {
				p.call.failed.Store(true)
			}
			p.call.pieces.Done()
		}
		clear(pieces)
	}
}

func (q *Queue) fail(err error) { q.failure.CompareAndSwap(nil, &err) }

// collect returns no rows once the queue is closed.
func (q *Queue) collect(pieces []Piece) (_ []Piece, rows int) {
	q.collecting.Lock()
	defer q.collecting.Unlock()
	next := q.leftOver
	if q.leftOver = (Piece{}); next.Rows == 0 {
		next = <-q.pieces
	}
	var deadline <-chan time.Time
	if q.wait > 0 {
		deadline = time.After(q.wait)
	}
	for ; next.Rows > 0; next = q.poll(deadline) {
		if rows+next.Rows > q.maxRows {
			q.leftOver = next
			break
		}
		pieces, rows = append(pieces, next), rows+next.Rows
		if rows == q.maxRows {
			break
		}
	}
	return pieces, rows
}

// poll returns an empty piece if none comes by the deadline. A nil deadline is now.
func (q *Queue) poll(deadline <-chan time.Time) (p Piece) {
	if deadline == nil {
		select {
		case p = <-q.pieces:
		default:
		}
		return p
	}
	select {
	case p = <-q.pieces:
	case <-deadline:
	}
	return p
}

// Close waits for the calls in progress, then ends every Serve. It may be called again.
func (q *Queue) Close() {
	q.calls.Lock()
	defer q.calls.Unlock()
	if !q.closed {
		q.closed = true
		close(q.pieces)
	}
}
