package pipeline

import (
	"cmp"
	"context"
	"maps"
)

// Feed is a source's way into the running job. Its methods may be called from any goroutine until the source is
// closed. Once the job is aborted or over, those that wait return an error at once.
type Feed struct {
	run  *attempt
	node *runNode
}

// Send queues a chunk, and blocks while the workers are behind. The chunks of one partition must be sent one after the
// other. On an error the chunk is dropped and released, and no later one of its partition may be sent before it.
// A source that cannot read a chunk twice passes [context.WithoutCancel], so that a drain does not drop it.
func (f *Feed) Send(ctx context.Context, chunk Chunk) error {
	f.node.reached.underWay.Add(1)
	if f.stopped(ctx) == nil {
		select {
		case f.run.queue.items <- item{source: f.node, chunk: chunk, sent: f.run.recorder.Now()}:
			return nil
		case <-ctx.Done():
		case <-f.run.ctx.Done():
		}
	}
	f.node.reached.underWay.Add(-1)
	chunk.release()
	return f.stopped(ctx)
}

// Checkpoint returns once every chunk sent so far is durable and committed: call it before giving up partitions.
// It calls Commit from another goroutine, so hold no lock that Commit needs. In a job that commits only at its end
// (see [SinkPlan.DurableAtFinish]) it waits for the chunks and commits nothing.
func (f *Feed) Checkpoint(ctx context.Context) error { return f.run.requestCheckpoint(ctx, nil) }

func (f *Feed) stopped(ctx context.Context) error { return cmp.Or(ctx.Err(), f.run.ctx.Err()) }

// Restored returns the positions saved in the job's state directory, if any. Node state matches exactly these.
func (f *Feed) Restored() map[Partition]int64 { return maps.Clone(f.node.restored) }

// SetProgress tells [Stats] what fraction of the input has been read.
func (f *Feed) SetProgress(fraction float64) { f.node.setProgress(min(max(fraction, 0), 1)) }
