package pipeline

import (
	"context"
	"io"
	"slices"
)

// runNode is a node while it runs.
type runNode struct {
	*planNode

	// shared is whichever of reader, transformer and writer has been opened.
	shared      io.Closer
	reader      Source
	transformer Operator
	writer      Sink
	stateful    Stateful
	shards      *shardSet
	local       *localShard
	keys        *keyCheck
	emits       bool
	// settings name the inputs: the main one, which has no name, and then those of [TypeInput].
	settings []string
	// firstEdge is the number of its first input, among the inputs of all nodes in turn.
	firstEdge int

	restored map[Partition]int64
	// partial says that a drain left some of the node's input unread for good.
	partial bool
	rejects rejectLog
	counters
}

// hasState reports whether the node must get the batches of each partition in order.
func (n *runNode) hasState() bool { return n.stateful != nil || n.shards != nil }

func newRunNode(n *planNode, firstEdge int) *runNode {
	node := &runNode{planNode: n, firstEdge: firstEdge, settings: append([]string{""}, n.inputSettings()...)}
	node.setProgress(-1)
	return node
}

// open returns the workers made so far even with an error, so that they are closed.
func (r *attempt) open() (workers []*worker, err error) {
	if err := context.Cause(r.ctx); err != nil {
		return nil, err
	}
	if transactor := r.plan.transactor; transactor != nil {
		if err := transactor.Open(r.reporting(r.nodes[r.plan.firstMember().index]), shardHost{r}); err != nil {
			return nil, r.plan.firstMember().wrap(err)
		}
	}
	if r.plan.stateDir != "" {
		if r.state, err = openStateDir(r.reading, r.plan); err != nil {
			return nil, err
		}
	}
	// Sinks come last, so that a job whose input is unreachable leaves no files behind.
	for _, sinks := range []bool{false, true} {
		for _, n := range r.nodes {
			if n.isSink() != sinks {
				continue
			}
			if err := r.openNode(n); err != nil {
				return nil, n.wrap(err)
			}
		}
	}
	r.visits = visitingOrder(r.nodes)
	for range r.plan.workers {
		w, err := newWorker(r)
		if workers = append(workers, w); err != nil {
			return workers, err
		}
	}
	return workers, nil
}

// visitingOrder leaves out the sources, and puts last the nodes that keep state and those behind them.
func visitingOrder(nodes []*runNode) []*runNode {
	var first, last []*runNode
	late := make([]bool, len(nodes))
	for i, n := range nodes {
		late[i] = n.hasState() || slices.ContainsFunc(n.inputs, func(e *edge) bool { return late[e.from.index] })
		if late[i] {
			last = append(last, n)
		} else if !n.isSource() {
			first = append(first, n)
		}
	}
	return append(first, last...)
}

func (r *attempt) openNode(n *runNode) (err error) {
	n.cfg.scope.directory.restored = r.state != nil && n.flow.Resumes && r.state.holds(n)
	var shared io.Closer
	switch {
	case n.isSource():
		n.reader, err = n.source.Open(r.reporting(n))
		shared = n.reader
	case n.isSink():
		n.writer, err = n.sink.Open(r.reporting(n))
		shared = n.writer
	default:
		n.transformer, err = n.operator.Open(r.reporting(n))
		n.stateful, _ = n.transformer.(Stateful)
		shared = n.transformer
	}
	if err != nil {
		return err
	}
	if n.shared = shared; n.isSharded() {
		if err := r.openShards(n); err != nil {
			return err
		}
	}
	// A source that does not resume sends all its rows again, and they rebuild the state behind it.
	// With a changelog, positions come from that, as the state directory knows only this copy's past.
	if !n.flow.Resumes || r.plan.changelog && n.stateful == nil {
		return nil
	}
	if r.state != nil {
		return r.state.restore(r.reading, n)
	}
	if n.hasState() {
		n.cfg.Env().Logger.Warn("the job has no state_dir, so this node's state is lost when it stops")
	}
	return nil
}

// close runs once no worker or reader is left.
func (r *attempt) close(workers []*worker) {
	closeNode := func(n *runNode, part any) {
		if closer, ok := part.(io.Closer); ok {
			if err := closer.Close(); err != nil {
				r.fail(n.wrap(err))
			}
		}
	}
	r.queue.discard()
	for _, n := range slices.Backward(r.nodes) {
		for _, w := range workers {
			closeNode(n, w.stages[n.index].part())
		}
		if n.shards != nil {
			if err := n.shards.end(r.committed); err != nil {
				r.fail(n.wrap(err))
			}
		}
		if n.local != nil {
			closeNode(n, n.local.log)
		}
		closeNode(n, n.shared)
		if err := n.cfg.scope.removeScratch(); err != nil {
			r.fail(n.wrap(err))
		}
		n.logRejectTotal()
		n.logBadValues(true)
	}
	r.queue.discard() // a source's own goroutines may send until it is closed
	if r.plan.transactor != nil {
		r.plan.transactor.Close()
	}
	if r.state != nil {
		r.state.close()
	}
}
