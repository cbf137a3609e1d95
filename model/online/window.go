package online

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/compute"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/arrow/util"

	"github.com/windrowml/windrow/internal/rows"
)

// segment is a run of kept rows. It is immutable, and in Go's memory, so it needs no release.
type segment struct {
	first  int64
	record arrow.Record
	// numbers has each row's label as an amount, and classes as a place in [classes.List].
	numbers, weights []float64
	classes          []int32

	bytes int64
	// name is that of its stored form, once it has had one.
	name string
}

// newSegment has room for the labels of so many rows.
func newSegment(rows int) *segment {
	return &segment{numbers: make([]float64, 0, rows), weights: make([]float64, 0, rows), classes: make([]int32, 0, rows)}
}

func (s *segment) rows() int64 { return int64(len(s.weights)) }
func (s *segment) end() int64  { return s.first + s.rows() }

// decoded returns a dictionary's values row by row, and any other array as it is.
func decoded(values arrow.Array) (arrow.Array, error) {
	if dictionary, ok := values.(*array.Dictionary); ok {
		return compute.TakeArray(context.Background(), dictionary.Dictionary(), dictionary.Indices())
	}
	return values, nil
}

// copyRows returns the chosen rows of some columns, with dictionaries decoded, sharing nothing with them.
func copyRows(schema *arrow.Schema, record arrow.Record, columns []int, chosen []int32) (arrow.Record, error) {
	fields, arrays := make([]arrow.Field, len(columns)), make([]arrow.Array, len(columns))
	for i, column := range columns {
		fields[i], arrays[i] = record.Schema().Field(column), record.Column(column)
	}
	projected := array.NewRecord(arrow.NewSchema(fields, nil), arrays, record.NumRows())
	defer projected.Release()
	copied := rows.Gather(memory.DefaultAllocator, projected, chosen)
	for i, values := range copied.Columns() {
		values, err := decoded(values)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", fields[i].Name, err)
		}
		if arrays[i] = values; values.DataType() != schema.Field(i).Type && !arrow.TypeEqual(values.DataType(), schema.Field(i).Type) {
			return nil, fmt.Errorf("column %q has type %s, where the learner expects %s", fields[i].Name, values.DataType(), schema.Field(i).Type)
		}
	}
	return array.NewRecord(schema, arrays, copied.NumRows()), nil
}

func (s *segment) slice(from, to int64) *segment {
	if from == s.first && to == s.end() {
		return s
	}
	i, j := from-s.first, to-s.first
	return &segment{first: from, record: s.record.NewSlice(i, j), numbers: s.numbers[i:j], weights: s.weights[i:j], classes: s.classes[i:j]}
}

// join copies some segments into one.
func join(pieces []*segment) (*segment, error) {
	if len(pieces) == 1 {
		return pieces[0], nil
	}
	count := 0
	for _, p := range pieces {
		count += len(p.weights)
	}
	whole, schema := newSegment(count), pieces[0].record.Schema()
	whole.first = pieces[0].first
	for _, p := range pieces {
		whole.numbers, whole.weights = append(whole.numbers, p.numbers...), append(whole.weights, p.weights...)
		whole.classes, whole.bytes = append(whole.classes, p.classes...), whole.bytes+p.bytes
	}
	columns, arrays := make([]arrow.Array, schema.NumFields()), make([]arrow.Array, len(pieces))
	for i := range columns {
		for j, p := range pieces {
			arrays[j] = p.record.Column(i)
		}
		var err error
		if columns[i], err = array.Concatenate(arrays, memory.DefaultAllocator); err != nil {
			return nil, fmt.Errorf("column %q: %w", schema.Field(i).Name, err)
		}
	}
	whole.record = array.NewRecord(schema, columns, whole.rows())
	return whole, nil
}

// window holds the newest kept rows: those from the position start up to end.
type window struct {
	segments   []*segment
	start, end int64
}

const (
	// segmentShares is the number of segments in a full window, of which one is dropped at a time.
	segmentShares = 16
	// smallSegments of one size are merged at once, so a row is copied only a few times.
	smallSegments = 16
	// fullSegment rows need no merging, unless the window would then have over mostSegments.
	fullSegment, mostSegments = 1000, 64
	labelBytes                = 20
)

func (w *window) bytes() (total int64) {
	for _, s := range w.segments {
		total += s.bytes
	}
	return total
}

// add appends a segment, and drops the oldest rows that are over the limits.
func (w *window) add(s *segment, mostRows, mostBytes int64) error {
	s.first, s.bytes = w.end, util.TotalRecordSize(s.record)+labelBytes*s.rows()
	w.segments, w.end = append(w.segments, s), s.end()
	if err := w.merge(max(min(mostRows/segmentShares, fullSegment), mostRows/mostSegments), mostBytes/segmentShares); err != nil {
		return err
	}
	w.start = max(w.start, w.end-mostRows)
	for total := w.bytes(); len(w.segments) > 0 && (total > mostBytes || w.segments[0].end() <= w.start); {
		total, w.start = total-w.segments[0].bytes, max(w.start, w.segments[0].end())
		w.segments = slices.Delete(w.segments, 0, 1)
	}
	return nil
}

// merge joins the newest small segments, if they are many or make a full one together.
func (w *window) merge(fullRows, fullBytes int64) error {
	var rows, bytes int64
	for from := len(w.segments) - 1; from >= 0; from-- {
		s := w.segments[from]
		if s.rows() >= fullRows || s.bytes >= fullBytes {
			return nil
		}
		rows, bytes = rows+s.rows(), bytes+s.bytes
		if many := len(w.segments)-from >= smallSegments && s.rows() <= rows/4; many || rows >= fullRows || bytes >= fullBytes {
			merged, err := join(w.segments[from:])
			if err == nil {
				w.segments = append(slices.Delete(w.segments, from, len(w.segments)), merged)
			}
			return err
		}
	}
	return nil
}

// span is the positions from From up to To.
type span struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// pieces returns the rows of a span that are in the window, and in none of the gaps, which ascend.
func (w *window) pieces(within span, gaps []span) (pieces []*segment) {
	from := max(within.From, w.start)
	for _, gap := range append(slices.Clip(gaps), span{within.To, within.To}) {
		for _, s := range w.segments {
			if low, high := max(from, s.first), min(gap.From, within.To, s.end()); low < high {
				pieces = append(pieces, s.slice(low, high))
			}
		}
		from = max(from, gap.To)
	}
	return pieces
}
