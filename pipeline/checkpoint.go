package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// cut is what a job had done at one moment between batches.
type cut struct {
	positions map[*runNode]map[Partition]int64 // of the partitions that have moved since the last cut
	states    map[*runNode][]byte
	// worked says that a chunk or an emitter has been at work since the last cut, and logged that a changelog has grown.
	worked, logged bool
}

func (c cut) hasNews() bool { return len(c.positions)+len(c.states) > 0 || c.logged }

// checkpointRequest comes from a source.
type checkpointRequest struct {
	release []int32 // the shards to close afterwards
	result  chan error
}

func (r *attempt) requestCheckpoint(ctx context.Context, release []int32) error {
	request := checkpointRequest{release: release, result: make(chan error, 1)}
	select {
	case r.requests <- request:
	case <-ctx.Done():
		return ctx.Err()
	case <-r.ctx.Done():
		return cmp.Or(ctx.Err(), r.ctx.Err())
	}
	select {
	case err := <-request.result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// checkpointUntil takes checkpoints by the clock and on request, and the last one once the sources have stopped.
func (r *attempt) checkpointUntil(allRead <-chan struct{}) error {
	timer := time.NewTimer(r.plan.interval)
	defer timer.Stop()
	for {
		var request checkpointRequest
		select {
		case <-r.ctx.Done():
			return context.Cause(r.ctx)
		case <-allRead:
			if err := r.emitLast(); err != nil {
				return err
			}
			return r.checkpoint(true)
		case <-timer.C:
		case request = <-r.requests:
		}
		err := r.checkpoint(false)
		if err == nil {
			err = r.closeShards(request.release)
		}
		switch {
		case request.result == nil:
		case err == nil && r.halted.Load():
			request.result <- r.err() // some of its chunks were dropped
		default:
			request.result <- err
		}
		if err != nil {
			return err
		}
		timer.Reset(r.plan.interval)
	}
}

func (r *attempt) checkpoint(last bool) error {
	var c cut
	var began time.Time // stays zero if the job is aborted first
	err := r.queue.between(r.ctx, func() error {
		began = time.Now()
		durable, err := r.settleSinks(last)
		if err == nil && durable {
			c, err = r.takeCut()
		}
		if err == nil && r.plan.exactlyOnce {
			err = r.commit(c) // the next rows belong to the next transaction
		}
		return err
	})
	if err == nil && !r.plan.exactlyOnce {
		err = r.commit(c)
	}
	if !began.IsZero() {
		r.recorder.Checkpointed(began, c.hasNews(), err)
	}
	if err != nil || !c.hasNews() {
		return err
	}
	r.checkpoints.Add(1)
	return r.onDisk(c, DiskState.DropOldState)
}

func (r *attempt) commit(c cut) error {
	if r.plan.transactor != nil && c.worked {
		return r.transact(c)
	}
	if r.state != nil && c.hasNews() {
		if err := r.saveState(c, ""); err != nil {
			return err
		}
	}
	return r.commitPositions(c)
}

// transact lets the transaction decide whether the state in the state directory counts too.
func (r *attempt) transact(c cut) error {
	var token string
	if len(c.states) > 0 {
		token = r.plan.transactor.Token()
		if err := r.saveState(c, token); err != nil {
			return err
		}
	}
	if err := r.commitPositions(c); err != nil {
		return err
	}
	if err := r.plan.transactor.Commit(r.ctx, token); err != nil || token == "" {
		return r.plan.firstMember().wrap(err)
	}
	return r.state.confirm()
}

func (r *attempt) saveState(c cut, token string) error {
	if err := r.onDisk(c, DiskState.SyncState); err != nil {
		return err
	}
	return r.state.save(c, token)
}

func (r *attempt) commitPositions(c cut) error {
	for _, n := range r.nodes {
		if committer, ok := n.reader.(Committer); ok && len(c.positions[n]) > 0 {
			if err := committer.Commit(r.ctx, c.positions[n]); err != nil {
				return n.wrap(err)
			}
		}
	}
	return nil
}

// onDisk takes one step with each node that has state on disk in the cut.
func (r *attempt) onDisk(c cut, step func(DiskState, context.Context) error) error {
	for n := range c.states {
		if state, ok := n.stateful.(DiskState); ok {
			if err := step(state, r.ctx); err != nil {
				return n.wrap(fmt.Errorf("saving state: %w", err))
			}
		}
	}
	return nil
}

// settleSinks reports whether all that was written for the sources that resume is now safe.
func (r *attempt) settleSinks(last bool) (durable bool, err error) {
	if err := r.flush(); err != nil {
		return false, err
	}
	if !last {
		return !r.plan.commitAtEnd, nil
	}
	durable = true
	failed := r.err() != nil
	for _, n := range r.nodes {
		n.partial = failed || n.partial || slices.ContainsFunc(n.inputs, func(e *edge) bool { return r.nodes[e.from.index].partial })
		if n.partial {
			durable = durable && !n.holdsCommits()
		} else if finisher, ok := n.writer.(Finisher); ok {
			if err := finisher.Finish(r.ctx); err != nil {
				return false, n.wrap(err)
			}
		}
	}
	return durable, nil
}

// flush waits for the sinks side by side, since the workers stand still meanwhile.
func (r *attempt) flush() error {
	var group errgroup.Group
	for _, n := range r.nodes {
		if written := n.rowsOut.Load(); n.isSink() && written != n.rowsFlushed {
			n.rowsFlushed = written
			group.Go(func() error {
				err := n.wrap(n.writer.Flush(r.ctx))
				if err != nil {
					r.abort(err) // so that no other sink is waited for
				}
				return err
			})
		}
	}
	return group.Wait()
}

func (r *attempt) takeCut() (cut, error) {
	c := cut{positions: map[*runNode]map[Partition]int64{}, states: map[*runNode][]byte{}}
	for key, l := range r.queue.lanes {
		if !l.moved {
			continue
		}
		if c.positions[key.source] == nil {
			c.positions[key.source] = map[Partition]int64{}
		}
		c.positions[key.source][key.partition], l.moved = l.next, false
	}
	if c.worked = r.emitted.Swap(false) || len(c.positions) > 0; !c.worked {
		return c, nil
	}
	if r.plan.changelog {
		var err error
		if c.logged, err = r.logChanges(); err != nil {
			return cut{}, err
		}
	}
	handed, err := r.handOver()
	if c.logged = c.logged || handed; err != nil {
		return cut{}, err
	}
	for _, n := range r.nodes {
		if n.stateful == nil || !n.cfg.KeepsState() {
			continue
		}
		state, err := n.stateful.SaveState(r.ctx)
		if err != nil {
			return cut{}, n.wrap(fmt.Errorf("saving state: %w", err))
		}
		c.states[n] = state
	}
	if len(c.positions) == 0 && !r.state.differs(c.states) {
		clear(c.states)
	}
	return c, nil
}
