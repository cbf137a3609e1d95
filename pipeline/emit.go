package pipeline

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
)

// Emitter is a [Processor] that also gives rows without input: every [OperatorPlan.EmitEvery], and when the job ends.
type Emitter interface {
	// Emit returns a record as Process does, and is called again for as long as it says that there is more. A
	// [Splitter]'s Parts follows, and they must hold their records. Calls for one node come one at a time, on any
	// worker's processor. They never overlap SaveState, but at a [Tick] other workers may be in Process.
	Emit(ctx context.Context, at Moment) (rec arrow.Record, more bool, err error)
}

// Moment says why an [Emitter] is called.
type Moment int

// Stop and End come after every batch, and after the last rows of the emitters upstream. The last checkpoint follows,
// with none in between. A job that has failed has neither.
const (
	// Tick is a call by the clock.
	Tick Moment = iota
	// Stop says that the job was drained before the node's input ended.
	Stop
	// End says that every source upstream has reached its end.
	End
)

// emission is one call of Emit.
type emission struct {
	at   Moment
	more bool
}

// tickWhile calls the emitters by the clock until wait returns.
func (r *attempt) tickWhile(wait func()) {
	ticking, stop := context.WithCancel(r.ctx)
	var tickers sync.WaitGroup
	for _, n := range r.nodes {
		if n.operator.EmitEvery == 0 {
			continue
		}
		tickers.Go(func() {
			ticker := time.NewTicker(n.operator.EmitEvery)
			defer ticker.Stop()
			for ticking.Err() == nil {
				select {
				case <-ticker.C:
					r.emit(ticking, n, Tick)
				case <-ticking.Done():
				}
			}
		})
	}
	wait()
	stop()
	tickers.Wait()
}

// emit has the workers call a node until it has no more, or ctx ends.
func (r *attempt) emit(ctx context.Context, n *runNode, at Moment) {
	indexes := []int32{0}
	if n.shards != nil {
		indexes = n.shards.indexes()
	}
	for _, index := range indexes {
		r.emitFrom(ctx, n, Partition{Index: index}, at)
	}
}

// emitFrom gives the rows the partition of their shard, which leads them to the same shard of the nodes downstream.
func (r *attempt) emitFrom(ctx context.Context, n *runNode, from Partition, at Moment) {
	for more := true; more && ctx.Err() == nil; {
		call, done := &emission{at: at}, make(chan struct{})
		select {
		case r.queue.items <- item{source: n, emission: call, chunk: Chunk{Partition: from, Release: func() { close(done) }}}:
		case <-ctx.Done():
			return
		}
		select {
		case <-done:
			more = call.more
		case <-r.ctx.Done():
		}
	}
}

// emitLast runs once the sources have stopped.
func (r *attempt) emitLast() error {
	for _, n := range r.nodes {
		if !n.emits {
			continue
		}
		if err := r.queue.between(r.ctx, func() error { return nil }); err != nil {
			return err
		}
		at := End
		if slices.ContainsFunc(n.sources(), func(source *planNode) bool { return !source.reached.ended.Load() }) {
			at = Stop
		}
		if r.err() == nil {
			r.emit(r.ctx, n, at)
		}
	}
	return nil
}

func (w *worker) carryEmission(t *task) error {
	if err := w.awaitTurn(t); err != nil {
		return err
	}
	n := t.source
	if n.shards != nil && n.shards.find(t.chunk.Partition.Index, working) == nil {
		return nil
	}
	if err := w.enter(t, n, nil); err != nil {
		return n.wrap(err)
	}
	w.order.reset()
	defer w.clearInboxes()
	w.run.emitted.Store(true)
	out, more, err := w.stages[n.index].processor.(Emitter).Emit(w.run.ctx, t.emission.at)
	if err != nil {
		return n.wrap(err)
	}
	if err := w.emitAll(n, batch{}, Part{Record: out}); err != nil {
		return err
	}
	if err := w.visitAll(t); err != nil {
		return err
	}
	t.emission.more = more
	if err := w.write(); err != nil {
		return err
	}
	w.recordWritten(t)
	return nil
}
