package pipeline

import (
	"context"
	"errors"
	"fmt"
	"sort"

	"github.com/windrowml/windrow/internal/observe"
)

// errHalted drops a chunk that comes after a bad record. The rows that it has left in the worker's writers are never
// written, since every later chunk is dropped too.
var errHalted = errors.New("halted by a bad record")

// worker carries one chunk at a time through the whole graph.
type worker struct {
	run    *attempt
	stages []stage // parallel to attempt.nodes
	order  rowOrder
	times  []int64
	key    []byte

	meter        *observe.Meter // nil unless the job is being observed
	messageTimes []int64        // for the meter
}

// stage is one worker's part of a node.
type stage struct {
	decoder   Decoder
	processor Processor
	writer    Writer

	// The rest is about the current chunk. Its rows are counted once it is written.
	inbox              []batch // parallel to the node's inputs
	joined             []Batch // parallel to the node's settings
	in, out, discarded int64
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
func newWorker(r *attempt) (*worker, error) {
	w := &worker{run: r, stages: make([]stage, len(r.nodes)), meter: r.recorder.NewMeter()}
	for i, n := range r.nodes {
		s := stage{inbox: make([]batch, len(n.inputs)), joined: make([]Batch, len(n.settings))}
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
		if _, splits := s.part().(Splitter); !splits && len(n.operator.Outputs) > 0 {
			return w, n.wrap(errors.New("it has named outputs, but its processor is no Splitter"))
		}
		if _, joins := s.processor.(Joiner); !joins && len(n.settings) > 1 {
			return w, n.wrap(errors.New("it has several inputs, but its processor is no Joiner"))
		}
		if _, enters := s.processor.(ShardProcessor); !enters && n.isSharded() {
			return w, n.wrap(errors.New("it has Keys, but its processor is no ShardProcessor"))
		}
		if _, n.emits = s.processor.(Emitter); !n.emits && n.operator.EmitEvery > 0 {
			return w, n.wrap(errors.New("it has EmitEvery, but its processor is no Emitter"))
		}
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
	if w.meter.Resume(); t.emission != nil {
		return w.carryEmission(t)
	}
	if err := w.decodeAndSend(t); err != nil {
		return err
	}
	if err := w.awaitTurn(t); err != nil {
		return err
	}
	if err := w.write(); err != nil {
		return err
	}
	rejected := t.rejected
	t.lane.next, t.lane.moved = t.chunk.Next, true
	t.lane.records += t.goodRows + int64(len(rejected))
	if len(rejected) > 0 && t.source.onError.fails() {
		t.lane.next = rejected[0].Offset
		w.run.fail(t.source.wrap(badRecordError(t.chunk.Partition, rejected[0])))
		w.run.halted.Store(true)
	}
	t.source.reached.advance(t.chunk.Partition, t.lane.next)
	t.source.reached.underWay.Add(-1)
	w.recordWritten(t)
	t.source.countRejects(t.chunk.Partition, rejected)
	return nil
}

// decodeAndSend takes a chunk as far as the writers' buffers. Under on_error: fail it ends at the first bad record.
func (w *worker) decodeAndSend(t *task) error {
	if t.chunk.Data == nil {
		return nil
	}
	source := t.source
	rec, rejected, err := w.stages[source.index].decoder.Decode(t.chunk.Data)
	if err != nil {
		return source.wrap(err)
	}
	if len(rejected) > 0 && source.onError.fails() {
		rejected = rejected[:1]
		if whole := rec; whole != nil {
			rec = whole.NewSlice(0, min(int64(rejected[0].Row), whole.NumRows()))
			whole.Release()
		}
	}
	t.rejected = rejected
	w.order.reset()
	defer w.clearInboxes()
	if rec != nil {
		t.goodRows = rec.NumRows()
		w.noteTimes(t)
		w.stages[source.index].in += t.goodRows
		source.cfg.scope.badValues.rows.Add(t.goodRows)
		err := w.send(source.planNode, "", source.flow.Schema, batch{rec, w.order.next(t.goodRows)})
		if rec.Release(); err != nil {
			return source.wrap(err)
		}
	}
	if len(rejected) > 0 && source.deadLetter != nil {
		letters := deadLetters(w.run.plan.env.Allocator, source.Name, t.chunk.Partition, rejected)
		w.post(source.deadLetter, batch{letters, w.order.next(letters.NumRows())})
		letters.Release()
	}
	return w.visitAll(t)
}

// visitAll takes what the task's source has sent through the rest of the graph.
func (w *worker) visitAll(t *task) error {
	w.meter.Charge(t.source.index)
	for _, n := range w.run.visits {
		if err := w.visit(t, n); err != nil {
			return err
		}
	}
	return nil
}

// locate adds the batch's place to an error about its rows, if a restart would meet those rows again.
func (t *task) locate(err error) error {
	if err == nil || !t.source.source.Resumes {
		return err
	}
	p := t.chunk.Partition
	return fmt.Errorf("%w (in the batch of %s partition %d that ends at offset %d)", err, p.Stream, p.Index, t.chunk.Next-1)
}

// locateRow adds the number of the record that a RowError is about, in an input that is read from its start. It waits
// for the earlier chunks, which gives their count and lets the first such record be the one reported.
func (w *worker) locateRow(t *task, in batch, err error) error {
	bad, ok := errors.AsType[*RowError](err)
	if !ok || t.source.source.Resumes || bad.Row < 0 || bad.Row >= len(in.places) || int64(in.places[bad.Row]) >= t.goodRows {
		return t.locate(err)
	}
	if err := w.awaitTurn(t); err != nil {
		return err
	}
	place := int(in.places[bad.Row])
	skipped := sort.Search(len(t.rejected), func(i int) bool { return t.rejected[i].Row > place })
	return fmt.Errorf("%w (in record %d of %s)", err, t.lane.records+int64(place+skipped+1), t.chunk.Partition.Stream)
}

// awaitTurn returns once the partition's earlier chunks are written. The task keeps its turn until it is done.
func (w *worker) awaitTurn(t *task) error {
	if t.hasTurn {
		return nil
	}
	if t.previous != nil {
		w.await(t.previous)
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

// await charges the wait to no node.
func (w *worker) await(done <-chan struct{}) {
	select {
	case <-done:
		return
	default:
	}
	select {
	case <-done:
	case <-w.run.ctx.Done():
	}
	w.meter.Resume()
}

// write empties the writers, and then counts the chunk's rows.
func (w *worker) write() error {
	for i, n := range w.run.nodes {
		if s := &w.stages[i]; s.writer != nil && s.in > 0 {
			if err := s.writer.Write(w.run.ctx); err != nil {
				return n.wrap(err)
			}
			w.meter.Charge(i)
		}
	}
	for i, n := range w.run.nodes {
		if s := &w.stages[i]; s.in+s.out+s.discarded > 0 {
			n.rowsIn.Add(s.in)
			n.rowsOut.Add(s.out)
			n.discarded.Add(s.discarded)
			s.in, s.out, s.discarded = 0, 0, 0
			n.logBadValues(false)
		}
	}
	return nil
}
