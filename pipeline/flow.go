package pipeline

import (
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/rows"
)

// visit gives a node all that it gets of the current chunk, as one batch. Its inputs have been visited.
func (w *worker) visit(t *task, n *runNode) error {
	if len(n.settings) > 1 {
		return w.join(t, n)
	}
	s := &w.stages[n.index]
	in, err := w.order.merge(w.run.plan.env.Allocator, s.inbox)
	if s.clearInbox(); in.rec == nil {
		return n.wrap(t.locate(err))
	}
	defer in.rec.Release()
	if err := w.admit(t, n, in.rec.NumRows()); err != nil {
		return err
	}
	defer w.meter.Charge(n.index)
	if s.writer != nil {
		s.out += in.rec.NumRows()
		if err := s.writer.Encode(in.rec); err != nil {
			return n.wrap(t.locate(err))
		}
		return n.wrap(w.emitNamed(n.planNode, in))
	}
	if n.shards != nil && n.cfg.scope.inputs[""].Timed {
		s.joined[0].Times = w.timesAt(t, in.places, s.joined[0].Times[:0])
	}
	if err := w.enter(t, n, s.joined[0].Times, Batch{Record: in.rec}); err != nil {
		return n.wrap(t.locate(err))
	}
	out, err := s.processor.Process(w.run.ctx, in.rec)
	if err != nil {
		return n.wrap(w.locateRow(t, in, err))
	}
	main := Part{Record: out}
	if tracer, ok := s.processor.(Tracer); ok && out != nil {
		main.Origins = tracer.Origins()
	}
	return w.emitAll(n, in, main)
}

// admit counts the rows that a node is about to get. Before a node with state, it waits for the chunk's turn and writes
// what is ready, so that other branches are not kept waiting.
func (w *worker) admit(t *task, n *runNode, count int64) error {
	if n.hasState() {
		if err := w.awaitTurn(t); err != nil {
			return err
		}
		if err := w.write(); err != nil {
			return err
		}
	}
	w.stages[n.index].in += count
	n.cfg.scope.badValues.rows.Add(count)
	return nil
}

func (w *worker) emitAll(n *runNode, in batch, main Part) error {
	return n.wrap(errors.Join(w.emit(n.planNode, Output{Schema: n.flow.Schema}, in, main), w.emitNamed(n.planNode, in)))
}

// emitNamed goes on after an error, so that every part is released.
func (w *worker) emitNamed(n *planNode, in batch) (err error) {
	outputs := n.operator.Outputs
	if len(outputs) == 0 {
		return nil
	}
	parts := w.stages[n.index].part().(Splitter).Parts()
	if len(parts) != len(outputs) {
		err = fmt.Errorf("it gave %d parts for %d outputs", len(parts), len(outputs))
	}
	for i, part := range parts {
		if err == nil {
			err = w.emit(n, outputs[i], in, part)
		} else if part.Record != nil {
			part.Record.Release()
		}
	}
	return err
}

// emit sends what an operator made of in to one of its outputs, and releases it.
func (w *worker) emit(n *planNode, to Output, in batch, part Part) error {
	count := int64(len(part.Origins))
	if part.Record != nil {
		defer part.Record.Release()
		count = part.Record.NumRows()
	}
	if count == 0 {
		return nil
	}
	if n.isSink() {
		w.stages[n.index].out -= count // which were counted as written
	}
	if to.Schema == nil {
		return errors.New("it returned rows, but has no main output")
	}
	if len(n.readers[to.Name]) == 0 {
		if to.Name != "" {
			w.stages[n.index].discarded += count
		}
		return nil
	}
	places, err := w.order.trace(in.places, part.Origins, count)
	if err != nil {
		return err
	}
	if part.Record == nil {
		part.Record = rows.Take(w.run.plan.env.Allocator, in.rec, part.Origins)
		defer part.Record.Release()
	}
	return w.send(n, to.Name, to.Schema, batch{part.Record, places})
}

// send lends a batch to each reader of an output.
func (w *worker) send(from *planNode, output string, planned *arrow.Schema, b batch) error {
	if b.rec.NumRows() == 0 {
		return nil
	}
	if difference := schemaDifference(planned, b.rec.Schema()); difference != "" {
		return fmt.Errorf("its planned and its actual columns differ: %s", difference)
	}
	w.stages[from.index].out += b.rec.NumRows()
	for _, e := range from.readers[output] {
		w.post(e, b)
	}
	return nil
}

func (w *worker) post(e *edge, b batch) {
	if b.rec.Schema() == e.schema {
		b.rec.Retain()
	} else {
		// Merged inputs may differ in nullability and metadata, which Arrow's writers hold against a record.
		b.rec = array.NewRecord(e.schema, b.rec.Columns(), b.rec.NumRows())
	}
	w.stages[e.to.index].inbox[e.slot] = b
	w.meter.Carry(w.run.nodes[e.to.index].firstEdge+e.slot, b.rec.NumRows())
}

func (s *stage) clearInbox() {
	for _, b := range s.inbox {
		if b.rec != nil {
			b.rec.Release()
		}
	}
	clear(s.inbox)
}

// clearInboxes releases what an error has left on its way.
func (w *worker) clearInboxes() {
	for i := range w.stages {
		w.stages[i].clearInbox()
	}
}
