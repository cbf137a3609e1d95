package pipeline

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/windrowml/windrow/internal/membership"
	"github.com/windrowml/windrow/internal/observe"
)

var errEnded = errors.New("the job has ended")

// attempt is one life of a running job, from the opening of its nodes to their closing.
//
// One goroutine owns the rest: it opens the nodes, starts a reader for each source and the workers, takes the
// checkpoints, and waits for them all before it closes the nodes.
type attempt struct {
	plan   *Plan
	nodes  []*runNode // parallel to plan.nodes
	visits []*runNode // in the order in which a worker visits them
	queue  *queue
	state  *stateDir // nil if the job has none

	recorder *observe.Recorder // nil unless the job is being observed

	ctx      context.Context // ends on abort, and after the last checkpoint
	cancel   context.CancelCauseFunc
	reading  context.Context // ends on drain too
	drain    context.CancelFunc
	requests chan checkpointRequest

	// halted is set by a bad record under on_error: fail. No chunk that gets its turn after that is written.
	halted      atomic.Bool
	emitted     atomic.Bool // an emitter has been called since the last cut
	checkpoints atomic.Int64
	committed   bool // the last checkpoint has been taken

	mu      sync.Mutex
	failure error
}

func newAttempt(ctx context.Context, p *Plan) *attempt {
	r := &attempt{plan: p, queue: newQueue(p.workers), requests: make(chan checkpointRequest), recorder: observe.Of(ctx)}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	r.reading, r.drain = context.WithCancel(r.ctx)
	edges := 0
	for _, n := range p.nodes {
		r.nodes = append(r.nodes, newRunNode(n, edges))
		edges += len(n.inputs)
	}
	if p.started.Swap(true) {
		r.abort(errors.New("a plan runs only once; plan the job again"))
	}
	return r
}

func (r *attempt) err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.failure
}

// fail ends the run in good order, with a last checkpoint. It is for errors that leave the written rows sound.
func (r *attempt) fail(err error) {
	if cause := context.Cause(r.ctx); cause != nil && !errors.Is(cause, errEnded) {
		err = cause // whatever goes wrong after an abort follows from it
	}
	r.mu.Lock()
	if r.failure == nil {
		r.failure = err
		r.recordFailure(err)
	}
	r.mu.Unlock()
	r.drain()
}

// abort ends the run at once, and nothing more is committed.
func (r *attempt) abort(err error) {
	r.fail(err)
	r.cancel(err)
}

func (r *attempt) run() error {
	r.work()
	return r.err()
}

func (r *attempt) work() {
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

	r.recorder.Enter(observe.Running)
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
	r.committed = !r.plan.commitAtEnd || r.err() == nil && !slices.ContainsFunc(r.nodes, func(n *runNode) bool { return n.partial })
	for _, n := range r.nodes {
		if n.isSource() && n.partial {
			r.fail(n.wrap(ErrIncomplete))
		}
	}
}

// failToOpen tells a real failure from a drain that came while the nodes were being opened.
func (r *attempt) failToOpen(err error) {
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

func (r *attempt) read(n *runNode) {
	err := n.reader.Read(r.reporting(n), &Feed{run: r, node: n})
	switch {
	case err == nil:
		n.reached.ended.Store(r.reading.Err() == nil)
	case r.reading.Err() != nil && errors.Is(err, context.Canceled):
		n.partial = n.mustBeReadWhole()
	case errors.Is(err, membership.ErrFenced):
		r.abort(n.wrap(err))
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
