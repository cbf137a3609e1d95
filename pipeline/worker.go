package pipeline

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
)

// errHalted drops a chunk that comes after a bad record. The rows that it has left in the worker's writers are never
// written, since every later chunk is dropped too.
var errHalted = errors.New("halted by a bad record")

// worker carries one chunk at a time through the whole graph.
type worker struct {
	run    *Run
	stages []stage // parallel to Run.nodes
}

// stage is one worker's part of a node.
type stage struct {
	decoder   Decoder
	processor Processor
	writer    Writer
	in, out   int64 // rows of the current chunk, counted once it is written
}

func (s *stage) part() any {
	switch {
	case s.decoder != nil:
		return s.decoder
	case s.processor != nil:
		return s.processor
	}
	return s.writer
}

// newWorker returns a worker even with an error, holding the parts made so far.
func newWorker(r *Run) (*worker, error) {
	w := &worker{run: r, stages: make([]stage, len(r.nodes))}
	for i, n := range r.nodes {
		var s stage
		var err error
		switch {
		case n.isSource():
			s.decoder, err = n.reader.NewDecoder()
		case n.isSink():
			s.writer, err = n.writer.NewWriter()
		default:
			s.processor, err = n.transformer.NewProcessor()
		}
		if err != nil {
			return w, n.wrap(err)
		}
		w.stages[i] = s
	}
	return w, nil
}

func (w *worker) work() {
	r := w.run
	for t := r.queue.take(r.ctx); t != nil; t = r.queue.take(r.ctx) {
		if err := w.carry(t); err != nil && !errors.Is(err, errHalted) {
			r.abort(err)
		}
		r.queue.finish(t)
	}
}

func (w *worker) carry(t *task) error {
	if w.run.halted.Load() {
		return w.awaitTurn(t)
	}
	rejected, err := w.decodeAndSend(t)
	if err != nil {
		return err
	}
	if err := w.awaitTurn(t); err != nil {
		return err
	}
	if err := w.write(); err != nil {
		return err
	}
	t.lane.next, t.lane.moved = t.chunk.Next, true
	if len(rejected) > 0 && t.source.onError.fails() {
		t.lane.next = rejected[0].Offset
		w.run.fail(t.source.wrap(badRecordError(t.chunk.Partition, rejected[0])))
		w.run.halted.Store(true)
	}
	t.source.countRejects(t.chunk.Partition, rejected)
	return nil
}

// decodeAndSend takes a chunk as far as the writers' buffers. Under on_error: fail it ends at the first bad record.
func (w *worker) decodeAndSend(t *task) ([]Rejected, error) {
	if t.chunk.Data == nil {
		return nil, nil
	}
	source := t.source
	rec, rejected, err := w.stages[source.index].decoder.Decode(t.chunk.Data)
	if err != nil {
		return nil, source.wrap(err)
	}
	if len(rejected) > 0 && source.onError.fails() {
		rejected = rejected[:1]
		if whole := rec; whole != nil {
			rec = whole.NewSlice(0, min(int64(rejected[0].Row), whole.NumRows()))
			whole.Release()
		}
	}
	if rec != nil {
		w.stages[source.index].in += rec.NumRows()
	}
	if err := w.send(t, source.planNode, rec); err != nil {
		return nil, err
	}
	if len(rejected) == 0 || source.deadLetter == nil {
		return rejected, nil
	}
	letters := deadLetters(w.run.plan.env.Allocator, source.Name, t.chunk.Partition, rejected)
	defer letters.Release()
	return rejected, w.deliver(t, source.deadLetter, letters)
}

// send passes a node's result, which may be nil, to each of its outputs, and releases it.
func (w *worker) send(t *task, from *planNode, rec arrow.Record) error {
	if rec == nil {
		return nil
	}
	defer rec.Release()
	if rec.NumRows() == 0 {
		return nil
	}
	if difference := schemaDifference(from.flow.Schema, rec.Schema()); difference != "" {
		return from.wrap(fmt.Errorf("its planned and its actual columns differ: %s", difference))
	}
	w.stages[from.index].out += rec.NumRows()
	for _, to := range from.outputs {
		if err := w.deliver(t, to, rec); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) deliver(t *task, to *planNode, rec arrow.Record) error {
	if rec.Schema() != to.inputSchema {
		// Merged inputs may differ in nullability and metadata, which Arrow's writers hold against a record.
		rec = array.NewRecord(to.inputSchema, rec.Columns(), rec.NumRows())
		defer rec.Release()
	}
	s := &w.stages[to.index]
	s.in += rec.NumRows()
	if s.writer != nil {
		s.out += rec.NumRows()
		return to.wrap(t.locate(s.writer.Encode(rec)))
	}
	if w.run.nodes[to.index].stateful != nil {
		if err := w.awaitTurn(t); err != nil {
			return err
		}
	}
	out, err := s.processor.Process(w.run.ctx, rec)
	if err != nil {
		return to.wrap(t.locate(err))
	}
	return w.send(t, to, out)
}

// locate adds the batch's place to an error about its rows, if a restart would meet those rows again.
func (t *task) locate(err error) error {
	if err == nil || !t.source.flow.Resumes {
		return err
	}
	p := t.chunk.Partition
	return fmt.Errorf("%w (in the batch of %s partition %d that ends at offset %d)", err, p.Stream, p.Index, t.chunk.Next-1)
}

// awaitTurn returns once the partition's earlier chunks are written. The task keeps its turn until it is done.
func (w *worker) awaitTurn(t *task) error {
	if t.hasTurn {
		return nil
	}
	if t.previous != nil {
		select {
		case <-t.previous:
		case <-w.run.ctx.Done():
		}
	}
	if err := context.Cause(w.run.ctx); err != nil {
		return err
	}
	if w.run.halted.Load() {
		return errHalted
	}
	t.hasTurn = true
	return nil
}

// write empties the writers, and then counts the chunk's rows.
func (w *worker) write() error {
	for i, n := range w.run.nodes {
		if s := &w.stages[i]; s.writer != nil && s.in > 0 {
			if err := s.writer.Write(w.run.ctx); err != nil {
				return n.wrap(err)
			}
		}
	}
	for i, n := range w.run.nodes {
		if s := &w.stages[i]; s.in > 0 {
			n.rowsIn.Add(s.in)
			n.rowsOut.Add(s.out)
			s.in, s.out = 0, 0
			n.logBadValues(false)
		}
	}
	return nil
}
