package pipeline

import (
	"context"
	"errors"
	"fmt"

	"github.com/windrowml/windrow/internal/observe"
)

// graph describes the job to its recorder. Edges come in the order of [runNode.firstEdge].
func (p *Plan) graph(stats func() Stats) observe.Graph {
	g := observe.Graph{Job: p.name, Workers: p.workers, CountRows: func(nodes []observe.Node) { countRows(nodes, stats()) }}
	for _, n := range p.nodes {
		g.Nodes = append(g.Nodes, observe.Node{Name: n.Name, Kind: n.Kind, Role: string(n.kind.role()), Detail: n.detail()})
		for _, e := range n.inputs {
			g.Edges = append(g.Edges, observe.Edge{From: e.from.Name, To: n.Name, Output: e.output, Input: e.setting, DeadLetters: e.deadLetters})
		}
	}
	return g
}

func countRows(nodes []observe.Node, stats Stats) {
	for i, s := range stats.Nodes {
		n := &nodes[i]
		n.RowsIn, n.RowsOut, n.Rejected, n.Discarded = s.RowsIn, s.RowsOut, s.Rejected, s.Discarded
		for _, bad := range s.BadValues {
			n.BadValues = append(n.BadValues, observe.BadValue{Column: bad.Column, Cause: string(bad.Cause), Count: bad.Count})
		}
	}
}

// reporting is the context of a node's Open and Read.
func (r *attempt) reporting(n *runNode) context.Context {
	return r.recorder.Node(n.index).Attach(r.reading)
}

func (r *attempt) recordFailure(err error) {
	if failure, ok := errors.AsType[*NodeError](err); ok && !errors.Is(err, ErrIncomplete) {
		for _, n := range r.nodes {
			if n.Name == failure.Node {
				r.recorder.Node(n.index).Failed()
			}
		}
	}
}

// noteTimes takes the times of the chunk's messages while they are in the cache.
func (w *worker) noteTimes(t *task) {
	if dater, ok := w.stages[t.source.index].decoder.(Dater); ok && w.meter != nil {
		w.messageTimes = dater.Times(w.messageTimes[:0])
		w.messageTimes = w.messageTimes[:min(int64(len(w.messageTimes)), t.goodRows)]
	}
}

// recordWritten follows the task's last write.
func (w *worker) recordWritten(t *task) {
	if w.meter == nil {
		return
	}
	w.meter.Written(t.source.index, t.sent, t.goodRows, w.messageTimes)
	if w.messageTimes = w.messageTimes[:0]; len(t.rejected) == 0 {
		return
	}
	w.run.recorder.Reject(len(t.rejected), func(i int) (observe.DeadLetter, []byte, []byte) {
		bad, p := t.rejected[i], t.chunk.Partition
		letter := observe.DeadLetter{Source: t.source.Name, Stream: p.Stream, Partition: p.Index, Offset: bad.Offset, Line: bad.Line, Cause: fmt.Sprint(bad.Cause)}
		return letter, bad.Key, bad.Value
	})
}
