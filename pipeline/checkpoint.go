package pipeline

import (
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
}

// checkpointUntil takes checkpoints by the clock and on request, and the last one once the sources have stopped.
func (r *Run) checkpointUntil(allRead <-chan struct{}) error {
	timer := time.NewTimer(r.plan.interval)
	defer timer.Stop()
	for {
		var requester chan error
		select {
		case <-r.ctx.Done():
			return context.Cause(r.ctx)
		case <-allRead:
			if err := r.emitLast(); err != nil {
				return err
			}
			return r.checkpoint(true)
		case <-timer.C:
		case requester = <-r.requests:
		}
		err := r.checkpoint(false)
		switch {
		case requester == nil:
		case err == nil && r.halted.Load():
			requester <- r.err() // some of its chunks were dropped
		default:
			requester <- err
		}
		if err != nil {
			return err
		}
		timer.Reset(r.plan.interval)
	}
}

func (r *Run) checkpoint(last bool) error {
	var c cut
	err := r.queue.between(r.ctx, func() (err error) {
		durable, err := r.settleSinks(last)
		if err == nil && durable {
			c, err = r.takeCut()
		}
		return err
	})
	if err != nil || len(c.positions)+len(c.states) == 0 {
		return err
	}
	if r.state != nil {
		if err := r.onDisk(c, DiskState.SyncState); err != nil {
			return err
		}
		if err := r.state.save(c); err != nil {
			return err
		}
	}
	for _, n := range r.nodes {
		if committer, ok := n.reader.(Committer); ok && len(c.positions[n]) > 0 {
			if err := committer.Commit(r.ctx, c.positions[n]); err != nil {
				return n.wrap(err)
			}
		}
	}
	r.checkpoints.Add(1)
	return r.onDisk(c, DiskState.DropOldState)
}

// onDisk takes one step with each node that has state on disk in the cut.
func (r *Run) onDisk(c cut, step func(DiskState, context.Context) error) error {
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
func (r *Run) settleSinks(last bool) (durable bool, err error) {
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
func (r *Run) flush() error {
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

func (r *Run) takeCut() (cut, error) {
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
	if emitted := r.emitted.Swap(false); len(c.positions) == 0 && !emitted {
		return c, nil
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
