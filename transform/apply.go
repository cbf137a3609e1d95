package transform

import (
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/transform/internal/step"
)

// Counts says how many of a column's cells gave no ordinary value. A cell counts once, however many chains read it.
type Counts struct {
	// Null includes NaN, and words such as NA in place of a number or a date.
	Null int
	// Unseen counts categories that were not in the training data.
	Unseen int
	// Unparsable counts what is not the number or date that it should be.
	Unparsable int
	// Empty counts empty text.
	Empty int
	// NeedsOrder counts those among Unparsable that are dates like 03/04/2020, with no date_order or against it.
	NeedsOrder int
}

// Applier computes features for one worker, and reuses its buffers. It is not safe for concurrent use.
type Applier struct {
	binding *Binding
	columns []*step.Column
	types   []arrow.DataType
	roots   []*task
	counts  []Counts
	filler  filler
}

// task is one worker's copy of a node.
type task struct {
	shape step.Shape
	apply step.Apply
	next  []*task
}

func newTask(n *node) *task {
	t := &task{shape: n.shape, apply: n.step.NewApply()}
	for _, next := range n.next {
		t.next = append(t.next, newTask(next))
	}
	return t
}

// NewApplier returns an applier for records of the bound schema.
func (b *Binding) NewApplier() *Applier {
	a := &Applier{binding: b, counts: make([]Counts, len(b.fields))}
	for _, field := range b.fields {
		a.columns, a.types = append(a.columns, step.NewColumn(field.Type)), append(a.types, field.Type)
	}
	for _, c := range b.transform.chains {
		a.roots = append(a.roots, newTask(c.root))
	}
	return a
}

// Apply returns the record's features, which are valid until the next call. It allocates nothing once warm.
func (a *Applier) Apply(record arrow.Record) (*Matrix, error) {
	clear(a.counts)
	for i, index := range a.binding.columns {
		if index >= int(record.NumCols()) || !a.hasBoundType(i, record.Column(index).DataType()) {
			field := a.binding.fields[i]
			return nil, fmt.Errorf("the record does not have %q of type %s as column %d", field.Name, cell.TypeName(field.Type), index+1)
		}
		if err := loadColumn(a.columns[i], record, index); err != nil {
			return nil, err
		}
	}
	a.filler.reset(int(record.NumRows()))
	for i, c := range a.binding.transform.chains {
		if err := a.run(a.roots[i], a.columns[c.input], 0); err != nil {
			return nil, fmt.Errorf("column %q: %w", a.binding.fields[c.input].Name, err)
		}
	}
	for i, c := range a.columns {
		a.counts[i] = Counts{c.Count(step.Null), c.Count(step.Unseen), c.Count(step.Unparsable), c.Count(step.Empty), c.Count(step.NeedsOrder)}
	}
	return &a.filler.matrix, nil
}

// hasBoundType remembers the last type that passed, since TypeEqual allocates.
func (a *Applier) hasBoundType(input int, t arrow.DataType) bool {
	if t != a.types[input] && !arrow.TypeEqual(t, a.types[input]) {
		return false
	}
	a.types[input] = t
	return true
}

func loadColumn(dst *step.Column, record arrow.Record, index int) error {
	values := record.Column(index)
	if int64(values.Len()) != record.NumRows() {
		return fmt.Errorf("column %q has %d rows, but its record has %d", record.ColumnName(index), values.Len(), record.NumRows())
	}
	if err := dst.Reset(values); err != nil {
		return fmt.Errorf("column %q has %w", record.ColumnName(index), err)
	}
	return nil
}

func (a *Applier) run(t *task, in *step.Column, depth int) error {
	return a.filler.run(t.shape, t.apply, in, depth, len(t.next), func(i int, next *step.Column) error {
		return a.run(t.next[i], next, depth+1)
	})
}

// Counts returns the last batch's counts for each of [Transform.Inputs]. They are valid until the next batch.
func (a *Applier) Counts() []Counts { return a.counts }
