// Package table gathers a whole input into one record, for the commands that learn from it, and reads its label column.
//
// It has no reader of its own: it is a sink behind the file source that every job uses.
package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/compute"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/cmd/windrow/internal/oneshot"
	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/recycle"
	"github.com/windrowml/windrow/pipeline"
)

const kindName = "table"

// Request says what a command needs of its input.
type Request struct {
	// Needed lists the columns that the input must have. The table has them under these very names.
	Needed []string
	// Wanted lists columns that a model will read, with the types that suit it.
	Wanted []arrow.Field
	// Only leaves out every other column.
	Only bool
	// Output is a file that the command will write, so that planning can refuse one that it also reads.
	Output string
}

// Collector gathers the rows of one run.
type Collector struct {
	Request

	fields []arrow.Field
	// pieces holds each column's arrays, in order.
	pieces   [][]arrow.Array
	rows     int64
	finished bool
}

// Job returns the job, which needs [Collector.Kind] in the registry. By default, types are inferred from every row.
func (c *Collector) Job(in oneshot.Input) *pipeline.Job {
	var columns []string
	if c.Only {
		columns = c.Needed
	}
	sink := pipeline.Node{Name: kindName, Kind: kindName, From: []string{oneshot.InputNode}, Settings: map[string]any{}}
	if c.Output != "" {
		sink.Settings["output"] = c.Output
	}
	in.InferFrom = cmp.Or(in.InferFrom, "all")
	return in.Job("read", columns, sink)
}

// Kind declares the sink.
func (c *Collector) Kind() pipeline.Kind {
	return pipeline.Kind{
		Name: kindName, Doc: "Keeps every row in memory.",
		Fields:  []pipeline.Field{{Name: "output", Type: pipeline.TypeOutputFile, Doc: "What the command writes afterwards."}},
		Prepare: c.prepare, PlanSink: c.plan,
	}
}

func (c *Collector) prepare(context.Context, *pipeline.Config) (pipeline.Preparation, error) {
	return pipeline.Preparation{Wants: func([]arrow.Field) (wants []arrow.Field) {
		for _, name := range c.Needed {
			wants = append(wants, arrow.Field{Name: name, Type: arrow.Null, Nullable: true})
		}
		return append(wants, c.Wanted...)
	}}, nil
}

func (c *Collector) plan(_ context.Context, cfg *pipeline.Config, in pipeline.Input) (pipeline.SinkPlan, error) {
	const mostProblems = 5
	var problems []error
	for _, name := range c.Needed {
		if _, err := cfg.Column(kindName, in.Schema, name); err != nil && len(problems) < mostProblems {
			problems = append(problems, err)
		}
	}
	c.fields, c.pieces = in.Schema.Fields(), make([][]arrow.Array, in.Schema.NumFields())
	for i := range c.fields {
		c.fields[i].Type = cell.ValueType(c.fields[i].Type)
	}
	return pipeline.SinkPlan{Open: func(context.Context) (pipeline.Sink, error) { return sink{c}, nil }}, errors.Join(problems...)
}

// Table returns the rows, with dictionaries decoded. It may be called once, after the run.
func (c *Collector) Table() (arrow.Record, error) {
	switch {
	case !c.finished:
		return nil, errors.New("stopped before the end of the input")
	case c.rows == 0:
		return nil, errors.New("the input has no rows")
	}
	columns := make([]arrow.Array, len(c.fields))
	for i, pieces := range c.pieces {
		var err error
		if columns[i], err = array.Concatenate(pieces, memory.DefaultAllocator); err != nil {
			return nil, fmt.Errorf("column %q does not fit in one table, which holds up to 2 GiB of text a column: %w", c.fields[i].Name, err)
		}
		c.pieces[i] = nil
	}
	return array.NewRecord(arrow.NewSchema(c.fields, nil), columns, c.rows), nil
}

type sink struct{ *Collector }

func (s sink) NewWriter() (pipeline.Writer, error) { return &writer{sink: s}, nil }
func (sink) Flush(context.Context) error           { return nil }
func (sink) Close() error                          { return nil }

// Finish is called only if no row is left unread, so an interrupted command cannot go on with half a table.
func (s sink) Finish(context.Context) error {
	s.finished = true
	return nil
}

type writer struct {
	sink
	// pending holds a batch's columns, then the next batch's.
	pending     []arrow.Array
	pendingRows int64
}

// Copy returns a record's columns, with dictionaries decoded, in memory of their own. A sink that keeps rows needs
// it, as a record may point into the source's buffers.
func Copy(mem memory.Allocator, record arrow.Record) (columns []arrow.Array, err error) {
	for i, values := range record.Columns() {
		if dictionary, ok := values.(*array.Dictionary); ok {
			values, err = compute.TakeArray(context.Background(), dictionary.Dictionary(), dictionary.Indices())
		} else if id := values.DataType().ID(); arrow.IsInteger(id) || arrow.IsFloating(id) {
			values, err = array.Concatenate([]arrow.Array{values}, recycle.ForNumbers(mem))
		} else {
			values, err = array.Concatenate([]arrow.Array{values}, mem)
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", record.ColumnName(i), err)
		}
		columns = append(columns, values)
	}
	return columns, nil
}

func (w *writer) Encode(record arrow.Record) error {
	columns, err := Copy(memory.DefaultAllocator, record)
	w.pending, w.pendingRows = append(w.pending, columns...), w.pendingRows+record.NumRows()
	return err
}

// Write needs no lock, as a file is one partition.
func (w *writer) Write(context.Context) error {
	for i, values := range w.pending {
		column := i % len(w.pieces)
		w.pieces[column] = append(w.pieces[column], values)
	}
	w.rows += w.pendingRows
	w.pending, w.pendingRows = nil, 0
	return nil
}
