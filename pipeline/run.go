package pipeline

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

var errEnded = errors.New("the job has ended")

// Run is a running job. Its methods may be called from any goroutine.
//
// One goroutine owns the rest: it opens the nodes, starts a reader for each source and the workers, takes the
// checkpoints, and waits for them all before it closes the nodes.
type Run struct {
	plan   *Plan
	nodes  []*runNode // parallel to plan.nodes
	visits []*runNode // in the order in which a worker visits them
	queue  *queue
	state  *stateDir // nil if the job has none

	ctx      context.Context // ends on abort, and after the last checkpoint
	cancel   context.CancelCauseFunc
	reading  context.Context // ends on drain too
	drain    context.CancelFunc
	requests chan chan error // for checkpoints, from sources

	// halted is set by a bad record under on_error: fail. No chunk that gets its turn after that is written.
	halted      atomic.Bool
	emitted     atomic.Bool // an emitter has been called since the last cut
	checkpoints atomic.Int64
	began       time.Time
	done        chan struct{}

	mu      sync.Mutex
	failure error
	ended   time.Time
}

// Run is Start and Wait.
func (p *Plan) Run(ctx context.Context) error { return p.Start(ctx).Wait() }

// Start runs the job in the background. Cancelling ctx aborts it: nothing more is flushed or committed.
func (p *Plan) Start(ctx context.Context) *Run {
	r := &Run{
		plan:     p,
		queue:    newQueue(p.workers),
		requests: make(chan chan error),
		began:    time.Now(),
		done:     make(chan struct{}),
	}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	r.reading, r.drain = context.WithCancel(r.ctx)
	for _, n := range p.nodes {
		r.nodes = append(r.nodes, newRunNode(n))
	}
	if p.started.Swap(true) {
		r.abort(errors.New("a plan runs only once; plan the job again"))
	}
	go func() {
		defer close(r.done)
		r.run()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.ended = time.Now()
	}()
	return r
}

// Drain stops the sources, finishes what they have read and takes a last checkpoint. It does not wait.
func (r *Run) Drain() { r.drain() }

// Done is closed when Wait would return.
func (r *Run) Done() <-chan struct{} { return r.done }

// Wait returns when every node is closed. The error is the run's first failure, the cause of an abort, or one that
// wraps [ErrIncomplete].
func (r *Run) Wait() error {
	<-r.done
	return r.err()
}

func (r *Run) err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.failure
}

// fail ends the run in good order, with a last checkpoint. It is for errors that leave the written rows sound.
func (r *Run) fail(err error) {
	if cause := context.Cause(r.ctx); cause != nil && !errors.Is(cause, errEnded) {
		err = cause // whatever goes wrong after an abort follows from it
	}
	r.mu.Lock()
	if r.failure == nil {
		r.failure = err
	}
	r.mu.Unlock()
	r.drain()
}

// abort ends the run at once, and nothing more is committed.
func (r *Run) abort(err error) {
	r.fail(err)
	r.cancel(err)
}

func (r *Run) run() {
	var readers, others sync.WaitGroup
	workers, err := r.open()
	defer func() {
		r.cancel(errEnded)
		others.Wait()
		r.close(workers)
	}()
	if err != nil {
		r.failToOpen(err)
		return
	}

	for _, w := range workers {
		others.Go(w.work)
	}
	for _, n := range r.nodes {
		if n.isSource() {
			readers.Go(func() { r.read(n) })
		}
	}
	allRead := make(chan struct{})
	others.Go(func() {
		r.tickWhile(readers.Wait)
		close(allRead)
	})

	if err := r.checkpointUntil(allRead); err != nil {
		r.abort(err)
		return
	}
	for _, n := range r.nodes {
		if n.isSource() && n.partial {
			r.fail(n.wrap(ErrIncomplete))
		}
	}
}

// failToOpen tells a real failure from a drain that came while the nodes were being opened.
func (r *Run) failToOpen(err error) {
	if r.ctx.Err() != nil || r.reading.Err() == nil || !errors.Is(err, context.Canceled) {
		r.fail(err)
		return
	}
	for _, n := range r.nodes {
		if n.mustBeReadWhole() {
			r.fail(n.wrap(ErrIncomplete))
		}
	}
}

func (r *Run) read(n *runNode) {
	err := n.reader.Read(r.reading, &Feed{run: r, node: n})
	switch {
	case err == nil:
		n.reached.ended.Store(r.reading.Err() == nil)
	case r.reading.Err() != nil && errors.Is(err, context.Canceled):
		n.partial = n.mustBeReadWhole()
	default:
		r.fail(n.wrap(err))
	}
}

func (n *planNode) mustBeReadWhole() bool {
	return n.isSource() && !n.source.Resumes && !n.source.Unbounded
}

func (n *planNode) wrap(err error) error {
	if err == nil {
		return nil
	}
	return &NodeError{Node: n.Name, Err: err}
}
