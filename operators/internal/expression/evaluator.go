package expression

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/reuse"
)

const (
	// maxBlockRows keeps the vectors of a usual expression in the first or second level of cache.
	maxBlockRows = 1024
	// maxBlockItems makes blocks shorter where a predicate may go through a long constant list for each row.
	maxBlockItems = 64 << 10
)

// Evaluator runs a program for one goroutine. It holds none of an allocator's memory, so there is nothing to release.
type Evaluator struct {
	program *Program
	steps   []*step
	result  *vector
	block   block
	top     liveBranch
	output  *output
}

// NewEvaluator returns an evaluator with buffers of its own.
func (p *Program) NewEvaluator() *Evaluator {
	e := &Evaluator{program: p, output: newOutput(p.result.valueType)}
	steps := map[*node]*step{}
	branches := map[*branch]*liveBranch{}
	var live func(b *branch, inside *scope) *liveBranch
	live = func(b *branch, inside *scope) *liveBranch {
		switch {
		case b == nil && inside == nil:
			return &e.top
		case b != nil && branches[b] == nil:
			branches[b] = &liveBranch{parent: live(b.parent, inside), condition: steps[b.condition].out, when: b.when}
		}
		return branches[b]
	}
	for _, n := range p.nodes {
		s := newStep(n, &e.block)
		s.branch = live(n.branch, n.scope)
		if n.scope != nil {
			s.lists = steps[n.scope.lists]
		}
		for _, input := range n.inputs {
			if input.constant == nil {
				s.args = append(s.args, steps[input].out)
				continue
			}
			constant := newVector(input.valueType)
			constant.reset(1)
			constant.share(input.constant)
			s.args, s.constants = append(s.args, constant), append(s.constants, constant)
		}
		steps[n], e.steps = s, append(e.steps, s)
	}
	e.result = steps[p.result].out
	return e
}

// Eval returns the expression's value for each row of the schema's columns, which the caller releases. A bad value gives null; the only error is
// a batch of results that is too large for one Arrow array.
func (e *Evaluator) Eval(columns []arrow.Array, rows int, mem memory.Allocator) (arrow.Array, error) {
	if e.program.copies != nil {
		column := columns[e.program.columns[0]]
		column.Retain()
		return column, nil
	}
	defer e.finish()
	e.output.start(mem, rows)
	defer e.output.release()
	for e.start(columns, rows); e.nextBlock(); {
		e.runSteps()
		if err := e.output.append(e.result, 0, e.result.length); err != nil {
			return nil, err
		}
	}
	data := e.output.finish()
	defer data.Release()
	return array.MakeFromData(data), nil
}

// Select appends to dst the rows for which a program from [CompileCondition] is true. Unless among is nil, it considers
// only those rows, which must ascend, and counts no bad value in the others.
func (e *Evaluator) Select(dst []int32, record arrow.Record, among []int32) []int32 {
	defer e.finish()
	for e.start(record.Columns(), int(record.NumRows())); e.nextBlock(); {
		if among != nil {
			among = e.leaveOutAllBut(among)
		}
		e.runSteps()
		kept := len(dst)
		dst = slices.Grow(dst, e.result.length)[:kept+e.result.length]
		for i, flag := range bytesOf(e.chosen()) {
			dst[kept] = int32(e.block.from + i)
			kept += int(flag)
		}
		dst = dst[:kept]
	}
	return dst
}

// leaveOutAllBut returns the rows that are in later blocks.
func (e *Evaluator) leaveOutAllBut(rows []int32) []int32 {
	e.top.own = reuse.Resize(e.top.own, e.block.to-e.block.from)
	clear(e.top.own)
	for ; len(rows) > 0 && int(rows[0]) < e.block.to; rows = rows[1:] {
		e.top.own[int(rows[0])-e.block.from] = true
	}
	not(e.top.own, e.top.own)
	e.top.rows = e.top.own
	return rows
}

// chosen returns which rows of the block are true and were not left out.
func (e *Evaluator) chosen() []bool {
	flags := valuesOf[bool](e.result)[:e.result.length]
	if e.top.rows != nil {
		andNot(e.top.rows, flags, e.top.rows)
		return e.top.rows
	}
	return flags
}

func (e *Evaluator) start(columns []arrow.Array, rows int) {
	e.block.columns, e.block.rows, e.block.to, e.top.rows = columns, rows, 0, nil
}

func (e *Evaluator) nextBlock() bool {
	b := &e.block
	b.from, b.to, b.serial = b.to, min(b.to+e.program.blockRows, b.rows), b.serial+1
	return b.from < b.to
}

func (e *Evaluator) runSteps() {
	for _, s := range e.steps {
		if s.lists != nil {
			s.run(s.lists.items.length)
		} else {
			s.run(e.block.to - e.block.from)
		}
	}
}

// finish hands the batch's counts over.
func (e *Evaluator) finish() {
	e.block.columns = nil
	for _, s := range e.steps {
		for why, count := range s.failures {
			if counters := e.program.counters[s.origin]; count > 0 && counters != nil {
				counters[why](count)
			}
		}
		clear(s.failures[:])
	}
}
