package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/internal/rows"
)

var errPanicked = errors.New("the operator has panicked")

// Result is what a [Step] made of one batch. It belongs to the caller, who releases it. Rows count from 0.
type Result struct {
	// Record is the main output, or nil for no rows.
	Record arrow.Record
	// Origins is the row of the batch from which each of those came. It is nil only for an operator that changes the
	// number of rows and is no [Tracer].
	Origins []int32
	// Outputs are the named outputs that got rows, such as window's "late". Each has its Record.
	Outputs map[string]Part
	// Failed are the rows that the operator refused, in order. They are in no output, and would have failed a job.
	Failed []RowError
}

// Release releases all the records.
func (r Result) Release() {
	if r.Record != nil {
		r.Record.Release()
	}
	for _, part := range r.Outputs {
		part.Record.Release()
	}
}

// Process runs the operator on a batch, which is borrowed, in the caller's goroutine.
//
// An error is about the whole batch. If it came from an operator with state, which may have taken some of the rows, every
// later call fails too and nothing more is saved: close the step, and open it again from its last checkpoint.
func (s *Step) Process(ctx context.Context, in arrow.Record) (Result, error) {
	schema := s.InputSchema()
	if difference := schemaDifference(schema, in.Schema()); difference != "" {
		return Result{}, s.node.wrap(fmt.Errorf("the step's and the batch's columns differ: %s", difference))
	}
	if in.Schema() != schema {
		in = array.NewRecord(schema, in.Columns(), in.NumRows())
		defer in.Release()
	}
	if s.node.hasState() {
		s.using.Lock()
		defer s.using.Unlock()
	} else {
		s.using.RLock()
		defer s.using.RUnlock()
	}
	if s.refusal != nil {
		return Result{}, s.refusal
	}
	if err := ctx.Err(); err != nil || in.NumRows() == 0 {
		return Result{}, err
	}
	select {
	case w := <-s.idle:
		defer func() { s.idle <- w }()
		return s.carry(ctx, w, in)
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
}

func (s *Step) carry(ctx context.Context, w *worker, in arrow.Record) (Result, error) {
	n := s.node
	n.cfg.scope.badValues.rows.Add(in.NumRows())
	if n.hasState() {
		s.run.emitted.Store(true)
		s.refusal = errPanicked // which stands only if the caller recovers from one
	}
	result, err := s.apply(ctx, w, in)
	if n.hasState() {
		s.refusal = n.wrap(err)
	} else if refusedRow(err, in) != nil {
		result, err = s.applyToGoodRows(ctx, w, in, err)
	}
	if err != nil {
		return Result{}, n.wrap(err)
	}
	n.rowsIn.Add(in.NumRows() - int64(len(result.Failed)))
	n.rejected.Add(int64(len(result.Failed)))
	if result.Record != nil {
		n.rowsOut.Add(result.Record.NumRows())
	}
	for _, part := range result.Outputs {
		n.rowsOut.Add(part.Record.NumRows())
	}
	n.logBadValues(false)
	return result, nil
}

func (s *Step) enter(w *worker) (Processor, error) {
	from := task{item: item{source: s.run.nodes[0], chunk: Chunk{Partition: Partition{Stream: callerName}}}}
	return w.stages[s.node.index].processor, w.enter(&from, s.node, nil)
}

func (s *Step) apply(ctx context.Context, w *worker, in arrow.Record) (Result, error) {
	processor, err := s.enter(w)
	if err != nil {
		return Result{}, err
	}
	var main Part
	if main.Record, err = processor.Process(ctx, in); err != nil {
		return Result{}, err
	}
	if tracer, ok := processor.(Tracer); ok && main.Record != nil {
		main.Origins = tracer.Origins()
	}
	return s.collect(processor, in, main)
}

// collect takes over what a processor has just made of a batch, which is nil after Emit.
func (s *Step) collect(processor Processor, in arrow.Record, main Part) (result Result, err error) {
	main, err = s.own(main, in, s.Schema())
	result = Result{Record: main.Record, Origins: main.Origins}
	var parts []Part
	outputs := s.node.operator.Outputs
	if len(outputs) > 0 {
		parts = processor.(Splitter).Parts()
	}
	if len(parts) != len(outputs) {
		err = fmt.Errorf("it gave %d parts for %d outputs", len(parts), len(outputs))
	}
	for i, part := range parts {
		if err == nil {
			part, err = s.own(part, in, outputs[i].Schema)
		}
		switch {
		case part.Record == nil:
		case err != nil:
			part.Record.Release()
		case result.Outputs == nil:
			result.Outputs = map[string]Part{outputs[i].Name: part}
		default:
			result.Outputs[outputs[i].Name] = part
		}
	}
	if err != nil {
		result.Release()
		return Result{}, err
	}
	return result, nil
}

// own returns a part that has its record and shares nothing with its processor, or the zero value for no rows.
// It returns the record with an error too.
func (s *Step) own(part Part, in arrow.Record, planned *arrow.Schema) (Part, error) {
	var count int64
	if in != nil {
		count = in.NumRows()
	}
	if slices.ContainsFunc(part.Origins, func(row int32) bool { return row < 0 || int64(row) >= count }) {
		return part, errOrigins
	}
	if part.Record == nil && len(part.Origins) > 0 {
		part.Record = rows.Take(s.run.plan.env.Allocator, in, part.Origins)
	}
	switch {
	case part.Record == nil:
		return Part{}, nil
	case part.Record.NumRows() == 0:
		part.Record.Release()
		return Part{}, nil
	case planned == nil:
		return part, errors.New("it returned rows, but has no main output")
	case part.Origins != nil && int64(len(part.Origins)) != part.Record.NumRows():
		return part, errOrigins
	}
	if difference := schemaDifference(planned, part.Record.Schema()); difference != "" {
		return part, fmt.Errorf("its planned and its actual columns differ: %s", difference)
	}
	if part.Origins = slices.Clone(part.Origins); part.Origins == nil && part.Record.NumRows() == count {
		part.Origins = everyRow(count)
	}
	return part, nil
}

func everyRow(count int64) []int32 {
	all := make([]int32, count)
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

// refusedRow returns nil unless the error is about one of the batch's rows.
func refusedRow(err error, in arrow.Record) *RowError {
	if bad, ok := errors.AsType[*RowError](err); ok && bad.Row >= 0 && int64(bad.Row) < in.NumRows() {
		return bad
	}
	return nil
}

// applyToGoodRows follows a [RowError] of an operator without state, which may be given a row any number of times.
func (s *Step) applyToGoodRows(ctx context.Context, w *worker, in arrow.Record, cause error) (Result, error) {
	failed, err := s.findRefused(ctx, w, in, 0, cause, nil)
	if err != nil || int64(len(failed)) == in.NumRows() {
		return Result{Failed: failed}, err
	}
	slices.SortFunc(failed, func(a, b RowError) int { return a.Row - b.Row })
	good := everyRow(in.NumRows())
	for _, bad := range failed {
		good[bad.Row] = -1
	}
	good = slices.DeleteFunc(good, func(row int32) bool { return row < 0 })
	rest := rows.Take(s.run.plan.env.Allocator, in, good)
	defer rest.Release()
	result, err := s.apply(ctx, w, rest)
	renumber := func(origins []int32) {
		for i, row := range origins {
			origins[i] = good[row]
		}
	}
	renumber(result.Origins)
	for _, part := range result.Outputs {
		renumber(part.Origins)
	}
	result.Failed = failed
	return result, err
}

// findRefused appends the rows that are refused of a piece that has failed, and that starts at row first of the batch.
// It goes on by halves, since leaving out one row at a time would take quadratic time on a batch full of bad ones.
func (s *Step) findRefused(ctx context.Context, w *worker, piece arrow.Record, first int, cause error, failed []RowError) ([]RowError, error) {
	bad := refusedRow(cause, piece)
	if bad == nil {
		return nil, cause
	}
	failed = append(failed, RowError{Row: first + bad.Row, Err: bad.Err})
	at, count := int64(bad.Row), piece.NumRows()
	for _, span := range [][2]int64{{0, at / 2}, {at / 2, at}, {at + 1, (at + 1 + count) / 2}, {(at + 1 + count) / 2, count}} {
		if span[0] == span[1] {
			continue
		}
		half := piece.NewSlice(span[0], span[1])
		result, err := s.apply(ctx, w, half)
		if result.Release(); err != nil {
			failed, err = s.findRefused(ctx, w, half, first+int(span[0]), err, failed)
		}
		if half.Release(); err != nil {
			return nil, err
		}
	}
	return failed, nil
}
