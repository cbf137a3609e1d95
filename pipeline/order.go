package pipeline

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/rows"
)

var errOrigins = errors.New("the origins that it gave do not match its rows")

// batch is rows on their way through the graph, each with the place in its chunk of the row that it came from.
type batch struct {
	rec    arrow.Record
	places []int32
}

// rowOrder follows the rows of one chunk, so that branches merge in the chunk's order wherever the batches were cut.
// The slices that it returns last until reset.
type rowOrder struct {
	placed int32 // the places given out
	arena  []int32
}

func (o *rowOrder) reset() { o.placed, o.arena = 0, o.arena[:0] }

// allocate returns a slice with any content. When the arena is replaced, earlier slices keep the old one.
func (o *rowOrder) allocate(n int) []int32 {
	start := len(o.arena)
	if cap(o.arena)-start < n {
		start, o.arena = 0, make([]int32, 0, 2*cap(o.arena)+n)
	}
	o.arena = o.arena[:start+n]
	return o.arena[start : start+n : start+n]
}

// next places rows after all that the chunk has had so far.
func (o *rowOrder) next(count int64) []int32 {
	places := o.allocate(int(count))
	for i := range places {
		places[i] = o.placed + int32(i)
	}
	o.placed += int32(count)
	return places
}

// trace places an operator's result by the places of its input; see [Tracer].
func (o *rowOrder) trace(input, origins []int32, count int64) ([]int32, error) {
	switch {
	case origins == nil && count == int64(len(input)):
		return input, nil
	case origins == nil:
		return o.next(count), nil
	case count != int64(len(origins)):
		return nil, errOrigins
	}
	places := o.allocate(len(origins))
	for i, row := range origins {
		if row < 0 || int(row) >= len(input) {
			return nil, errOrigins
		}
		places[i] = input[row]
	}
	return places, nil
}

// merge returns the inputs' rows by place, and those of one place in the order of the inputs. The record is the
// caller's, and nil if there are no rows.
func (o *rowOrder) merge(mem memory.Allocator, inputs []batch) (batch, error) {
	isEmpty := func(b batch) bool { return b.rec == nil }
	first := slices.IndexFunc(inputs, func(b batch) bool { return !isEmpty(b) })
	if first < 0 {
		return batch{}, nil
	}
	if !slices.ContainsFunc(inputs[first+1:], func(b batch) bool { return !isEmpty(b) }) {
		inputs[first].rec.Retain()
		return inputs[first], nil
	}
	inputs = slices.DeleteFunc(slices.Clone(inputs), isEmpty)
	joined, err := concatenate(mem, inputs)
	if err != nil {
		return batch{}, err
	}
	defer joined.Release()
	chosen, places := o.sort(inputs, int(joined.NumRows()))
	return batch{rows.Gather(mem, joined, chosen), places}, nil
}

// sort is a counting sort. It numbers the inputs' rows one after the other.
func (o *rowOrder) sort(inputs []batch, total int) (chosen, places []int32) {
	starts := o.allocate(int(o.placed) + 1)
	clear(starts)
	for _, in := range inputs {
		for _, place := range in.places {
			starts[place+1]++
		}
	}
	for place := range o.placed {
		starts[place+1] += starts[place]
	}
	chosen, places = o.allocate(total), o.allocate(total)
	row := int32(0)
	for _, in := range inputs {
		for _, place := range in.places {
			chosen[starts[place]], places[starts[place]] = row, place
			starts[place]++
			row++
		}
	}
	return chosen, places
}

func concatenate(mem memory.Allocator, inputs []batch) (arrow.Record, error) {
	schema, total := inputs[0].rec.Schema(), int64(0)
	for _, in := range inputs {
		total += in.rec.NumRows()
	}
	columns, pieces := make([]arrow.Array, schema.NumFields()), make([]arrow.Array, len(inputs))
	for c := range columns {
		for i, in := range inputs {
			pieces[i] = in.rec.Column(c)
		}
		var err error
		if columns[c], err = concatenateColumn(mem, pieces); err != nil {
			return nil, fmt.Errorf("merging column %q of its inputs: %w", schema.Field(c).Name, err)
		}
		defer columns[c].Release()
	}
	return array.NewRecord(schema, columns, total), nil
}

// concatenateColumn avoids a fault of Arrow's: when it unifies dictionaries, a null overwrites an earlier row's index.
// Pieces that are all null or all valid are safe.
func concatenateColumn(mem memory.Allocator, pieces []arrow.Array) (arrow.Array, error) {
	first, isDictionary := pieces[0].(*array.Dictionary)
	if !isDictionary || !slices.ContainsFunc(pieces, func(a arrow.Array) bool {
		return !array.Equal(first.Dictionary(), a.(*array.Dictionary).Dictionary())
	}) {
		return array.Concatenate(pieces, mem)
	}
	var runs []arrow.Array
	for _, piece := range pieces {
		for start, end := 0, 1; start < piece.Len(); end++ {
			if end == piece.Len() || piece.IsNull(end) != piece.IsNull(start) {
				runs, start = append(runs, array.NewSlice(piece, int64(start), int64(end))), end
				defer runs[len(runs)-1].Release()
			}
		}
	}
	return array.Concatenate(runs, mem)
}
