package pipeline

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/windrowml/windrow/internal/membership"
	"github.com/windrowml/windrow/internal/observe"
)

const (
	// maxFruitless is how many attempts in a row may end early with nothing committed.
	maxFruitless = 8
	// An attempt that lasts this long has not ended early.
	settledAfter = 5 * time.Minute
	restartPause = 100 * time.Millisecond
)

// Run is a running job. Its methods may be called from any goroutine.
//
// A job that has lost its place in its group, or a transaction, recovers as it would from a crash: it closes every node,
// is planned again, and goes on from the last commit. So no node needs a way to undo what it has done.
type Run struct {
	draining context.Context
	drain    context.CancelFunc
	done     chan struct{}
	began    time.Time
	recorder *observe.Recorder // nil unless the job is being observed

	mu      sync.Mutex
	current *attempt
	earlier Stats // of the attempts before that
	failure error
	ended   time.Time
}

// Run is Start and Wait.
func (p *Plan) Run(ctx context.Context) error { return p.Start(ctx).Wait() }

// Start runs the job in the background. Cancelling ctx aborts it: nothing more is flushed or committed.
func (p *Plan) Start(ctx context.Context) *Run {
	r := &Run{began: time.Now(), done: make(chan struct{}), current: newAttempt(ctx, p), recorder: observe.Of(ctx)}
	if r.recorder != nil {
		r.recorder.Begin(p.graph(r.Stats))
	}
	r.draining, r.drain = context.WithCancel(ctx)
	go func() {
		defer close(r.done)
		defer r.drain()
		err := r.run(ctx)
		if err != nil {
			r.recorder.Enter(observe.Failed)
		} else {
			r.recorder.Enter(observe.Ended)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.failure, r.ended = err, time.Now()
	}()
	return r
}

func (r *Run) run(ctx context.Context) error {
	plan := r.current.plan
	if !plan.canRestart() {
		return r.current.run()
	}
	pauses := watchPauses()
	defer pauses.stop()
	for fruitless := 0; ; {
		began := time.Now()
		err := r.current.run()
		if fruitless++; r.current.checkpoints.Load() > 0 || time.Since(began) > settledAfter {
			fruitless = 0
		}
		// Every timeout fires at once when a process wakes, so a failure then says nothing about the cluster.
		mendable := errors.Is(err, membership.ErrFenced) || err != nil && pauses.take()
		if !mendable || r.draining.Err() != nil || fruitless >= maxFruitless {
			return err
		}
		r.recorder.Enter(observe.Restarting)
		plan.env.Logger.Warn("starting again from the last commit", "cause", err)
		select {
		case <-time.After(restartPause * time.Duration(fruitless)):
		case <-r.draining.Done():
			return context.Cause(ctx)
		}
		if plan, err = plan.again(ctx); err != nil {
			return err
		}
		r.restart(newAttempt(ctx, plan))
	}
}

func (r *Run) restart(next *attempt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.earlier = r.current.stats(r.earlier)
	r.earlier.Restarts++
	if r.current = next; r.draining.Err() != nil {
		next.drain()
	}
}

// canRestart is false where a second attempt would miss what the first has taken or left.
func (p *Plan) canRestart() bool {
	for _, n := range p.nodes {
		if n.readsStdin {
			return false
		}
	}
	return p.firstMember() != nil && !p.commitAtEnd
}

// Drain stops the sources, finishes what they have read and takes a last checkpoint. It does not wait.
func (r *Run) Drain() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recorder.Enter(observe.Draining)
	r.drain()
	r.current.drain()
}

// Done is closed when Wait would return.
func (r *Run) Done() <-chan struct{} { return r.done }

// Wait returns when every node is closed. The error is the run's first failure, the cause of an abort, or one that
// wraps [ErrIncomplete].
func (r *Run) Wait() error {
	<-r.done
	return r.failure
}
