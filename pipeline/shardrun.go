package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/windrowml/windrow/internal/membership"
	"github.com/windrowml/windrow/internal/safefile"
)

// openShards follows the opening of a sharded node. With a changelog, the shards themselves come with the partitions.
func (r *attempt) openShards(n *runNode) (err error) {
	operator, ok := n.transformer.(Sharded)
	if !ok || n.stateful != nil {
		return errors.New("its plan has Keys, so its operator must be Sharded and not Stateful")
	}
	set := &shardSet{operator: operator, cfg: n.cfg, logged: r.plan.changelog || n.cfg.KeepsState(), shards: map[int32]*heldShard{}}
	if r.state == nil {
		set.dir, err = os.MkdirTemp("", "windrow-")
	} else {
		set.dir = nodeDirectory(r.plan.stateDir, n.Name)
		err = errors.Join(os.MkdirAll(set.dir, 0o700), safefile.SyncDir(r.plan.stateDir))
	}
	if err != nil {
		return err
	}
	if r.plan.changelog && r.state != nil {
		set.mark = func(index int32) string { return r.plan.transactor.Mark(n.Name, index) }
	}
	switch {
	case !r.plan.changelog:
		return r.openLocalShard(n, set)
	case r.state != nil && r.state.holds(n):
		return errors.New(`state_dir holds state of this node that is not by partition, and a changelog cannot take it over; ` +
			`set "state: local" to go on with it, or delete state_dir to start without it`)
	case r.plan.checkKeys:
		n.keys, err = newKeyCheck(n.planNode, r.plan.transactor)
	}
	n.shards = set
	return err
}

// enter tells a sharded node's processor what it is about to get. The batches are parallel to the node's settings.
func (w *worker) enter(t *task, n *runNode, times []int64, batches ...Batch) error {
	if n.shards == nil {
		return nil
	}
	var index int32
	if w.run.plan.changelog {
		index = t.chunk.Partition.Index
	}
	held := n.shards.find(index, working, leaving)
	if held == nil || w.run.plan.changelog && t.source.seat.Source == nil && t.source.shards == nil {
		return fmt.Errorf("the rows from %q belong to no partition whose state is here", t.source.Name)
	}
	if n.keys != nil {
		for input, in := range batches {
			if err := n.keys.check(input, in.Record, t.chunk.Partition, &w.key); err != nil {
				return err
			}
		}
	}
	w.stages[n.index].processor.(ShardProcessor).Enter(Turn{Shard: held.shard, Source: t.source.Name, Partition: t.chunk.Partition, Times: times})
	return nil
}

// logChanges puts the changes of all shards into the transaction, and reports whether there were any.
func (r *attempt) logChanges() (logged bool, err error) {
	for _, n := range r.shardedNodes() {
		for _, index := range n.shards.indexes() {
			held := n.shards.find(index, working, leaving)
			if held == nil {
				continue
			}
			err := held.changes(false, func(key, value []byte) error {
				logged = true
				return r.plan.transactor.Log(r.ctx, n.Name, index, key, value)
			})
			if err != nil {
				return false, n.wrap(fmt.Errorf("saving state: %w", err))
			}
		}
	}
	return logged, nil
}

func (r *attempt) shardedNodes() []*runNode {
	return slices.DeleteFunc(slices.Clone(r.nodes), func(n *runNode) bool { return n.shards == nil })
}

// closeShards follows the checkpoint that a release has asked for.
func (r *attempt) closeShards(indexes []int32) (err error) {
	for _, n := range r.shardedNodes() {
		for _, index := range indexes {
			err = errors.Join(err, n.wrap(n.shards.close(index, true)))
		}
	}
	return err
}

// shardHost implements [membership.Host].
type shardHost struct{ *attempt }

func (h shardHost) OpenShard(ctx context.Context, node string, index int32, usable func(string) bool) (membership.Loader, bool, error) {
	n := h.nodes[slices.IndexFunc(h.nodes, func(n *runNode) bool { return n.Name == node })]
	return n.shards.open(ctx, index, usable)
}

// Start goes against the flow, so that a tick never has rows for a shard that is not ready.
func (h shardHost) Start(index int32) {
	for _, n := range slices.Backward(h.shardedNodes()) {
		n.shards.advance(index, loading, working)
	}
}

func (h shardHost) Release(ctx context.Context, indexes []int32) error {
	for _, n := range h.shardedNodes() {
		for _, index := range indexes {
			n.shards.advance(index, working, leaving)
		}
	}
	return h.requestCheckpoint(ctx, indexes)
}

func (h shardHost) Abort(err error) {
	if _, named := errors.AsType[*NodeError](err); !named {
		err = h.plan.firstMember().wrap(err)
	}
	if !errors.Is(context.Cause(h.ctx), errEnded) {
		h.abort(err)
	}
}
