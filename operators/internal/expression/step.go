package expression

import (
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/reuse"
)

// cause says why a value failed.
type cause uint8

const (
	unparsable cause = iota
	empty
	needsOrder
	zeroDivisor
	outOfRange
	notWhole
	tooLong
	causeCount
)

// causeNames read well after a number.
var causeNames = [causeCount]string{"unparsable", "empty", "in need of date_order", "zero as divisor", "out of range", "not whole", "too long"}

// kernel computes a step's vector for a block. It is shared by all workers, so it keeps its state in the step.
type kernel func(s *step)

// block is the rows of a batch that the steps are working on.
type block struct {
	columns  []arrow.Array
	rows     int // of the batch
	from, to int
	serial   int // changes with every block
}

// step is one worker's instance of a node.
type step struct {
	*node
	block     *block
	args      []*vector
	constants []*vector // those of args that must be stretched
	branch    *liveBranch
	lists     *step // whose items are this step's rows, inside a predicate

	n        int
	out      *vector
	row      int // that a function of single values is working on
	failures [causeCount]int
	reason   error // more about the last failure, for the error about a constant

	// Scratch space, which each kernel uses in its own way.
	text    []byte
	rows    []int32
	parents []int32
	floats  []float64
	items   *vector
	zones   map[string]*time.Location
}

func newStep(n *node, b *block) *step {
	s := &step{node: n, block: b, out: newVector(n.valueType)}
	s.items = s.out.items
	return s
}

func (s *step) run(n int) {
	for _, constant := range s.constants {
		constant.stretch(n)
	}
	s.n, s.text = n, s.text[:0]
	s.out.reset(n)
	s.kernel(s)
}

func argument[T any](s *step, index int) []T { return valuesOf[T](s.args[index])[:s.n] }

func result[T any](s *step) []T { return storeOf[T](s.out).write(s.n) }

// inheritNulls applies the usual rule: null in, null out.
func (s *step) inheritNulls() {
	for _, arg := range s.args {
		s.out.addNulls(arg.nulls)
	}
}

// skipUnneeded is inheritNulls for a costly step, which leaves null the rows outside its branch too.
func (s *step) skipUnneeded() {
	s.inheritNulls()
	s.out.addNulls(s.branch.outside(s.block))
}

// failAt makes a row null, and counts it unless it was null already or does not take this branch.
func (s *step) failAt(row int, why cause) {
	if s.out.isNull(row) {
		return
	}
	s.out.writeNulls()[row] = true
	if outside := s.branch.outside(s.block); outside == nil || !outside[row] {
		s.failures[why]++
	}
}

// fail is what a function of single values returns for a bad one.
func fail[T any](s *step, why cause) (zero T) { //nolint:unparam // it takes the zero of any type for nil
	s.failAt(s.row, why)
	return zero
}

// null is what a function of single values returns when there is no result, and nothing is wrong.
func null[T any](s *step) (zero T) { //nolint:unparam // as for fail
	s.out.writeNulls()[s.row] = true
	return zero
}

// liveBranch works out which rows are outside a branch, at most once a block and only if a step asks.
type liveBranch struct {
	parent    *liveBranch
	condition *vector // nil at the top, where the evaluator sets rows
	when      bool

	serial    int
	rows, own []bool
}

// outside returns nil if every row takes the branch.
func (b *liveBranch) outside(current *block) []bool {
	if b == nil {
		return nil
	}
	if b.condition == nil || b.serial == current.serial {
		return b.rows
	}
	condition := valuesOf[bool](b.condition)
	b.own = reuse.Resize(b.own, b.condition.length)
	if b.when {
		not(b.own, condition)
	} else {
		copy(b.own, condition)
	}
	if above := b.parent.outside(current); above != nil {
		or(b.own, b.own, above)
	}
	b.serial, b.rows = current.serial, b.own
	return b.rows
}
