package pipeline

import (
	"context"
	"sync"

	"github.com/windrowml/windrow/internal/observe"
)

// queue carries chunks from the sources to the workers, lines them up by partition, and can stop between two of them.
type queue struct {
	items chan item

	// taking is a lock, held while a worker takes an item, so that places in a lane follow the queue's order, and for
	// the length of a pause. Idle workers wait on it; as a channel, it lets jobs run on the clock of testing/synctest.
	taking chan struct{}
	lanes  map[laneKey]*lane
	active sync.WaitGroup // tasks taken and not yet done
}

// item is a chunk of a source, a call of an emitter, or a pause.
type item struct {
	source   *runNode
	chunk    Chunk
	sent     observe.Instant
	emission *emission
	pause    *pause
}

type pause struct {
	reached, over chan struct{}
}

type laneKey struct {
	source    *runNode
	partition Partition
}

// lane is one partition's line of tasks.
type lane struct {
	last chan struct{} // closed when the newest task is done

	// These belong to the task whose turn it is, and to the checkpoint during a pause.
	next    int64
	moved   bool
	records int64 // good and bad, in this run
}

// task is a chunk on a worker.
type task struct {
	item
	lane     *lane
	previous chan struct{} // closed when it is this task's turn; nil for the first of a lane
	done     chan struct{}
	hasTurn  bool

	// These are what decoding found.
	goodRows int64
	rejected []Rejected
}

func newQueue(workers int) *queue {
	return &queue{items: make(chan item, workers), taking: make(chan struct{}, 1), lanes: map[laneKey]*lane{}}
}

// take returns the next task, which the caller must pass to finish, or nil once ctx has ended.
func (q *queue) take(ctx context.Context) *task {
	q.taking <- struct{}{}
	defer func() { <-q.taking }()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case next := <-q.items:
			if next.pause == nil {
				return q.lineUp(next)
			}
			q.active.Wait()
			close(next.pause.reached)
			<-next.pause.over
		}
	}
	return nil
}

func (q *queue) lineUp(next item) *task {
	key := laneKey{next.source, next.chunk.Partition}
	l := q.lanes[key]
	if l == nil {
		l = &lane{}
		q.lanes[key] = l
	}
	t := &task{item: next, lane: l, previous: l.last, done: make(chan struct{})}
	l.last = t.done
	q.active.Add(1)
	return t
}

func (q *queue) finish(t *task) {
	close(t.done)
	t.chunk.release()
	q.active.Done()
}

// between calls f once every chunk queued so far is done, and before any later one is begun.
func (q *queue) between(ctx context.Context, f func() error) error {
	p := &pause{reached: make(chan struct{}), over: make(chan struct{})}
	defer close(p.over)
	select {
	case q.items <- item{pause: p}:
	case <-ctx.Done():
	}
	select {
	case <-p.reached:
	case <-ctx.Done():
	}
	// A task that failed ended ctx before it counted as done.
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return f()
}

// discard releases the chunks that no worker took.
func (q *queue) discard() {
	for len(q.items) > 0 {
		(<-q.items).chunk.release()
	}
}

func (c Chunk) release() {
	if c.Release != nil {
		c.Release()
	}
}
