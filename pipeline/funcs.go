package pipeline

import (
	"context"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
)

// SourceFunc declares a source whose rows a function sends, as records of one schema. Send borrows its record, blocks
// while the job is behind, and is for one goroutine at a time. The function returns nil at the end of its input, and
// ctx.Err() once ctx has ended.
//
// Such a source keeps no position, so each run starts it anew; one that resumes implements [Source]. Its one setting,
// "unbounded", is [SourcePlan.Unbounded].
func SourceFunc(name string, schema *arrow.Schema, read func(ctx context.Context, send func(arrow.Record) error) error) Kind {
	return Kind{
		Name:   name,
		Doc:    "Reads rows from the program.",
		Fields: []Field{{Name: "unbounded", Type: TypeBool, Default: false, Doc: "Whether the rows go on until the job is stopped."}},
		PlanSource: func(_ context.Context, cfg *Config) (SourcePlan, error) {
			return SourcePlan{Schema: schema, Unbounded: cfg.Bool("unbounded"), Open: func(context.Context) (Source, error) {
				return funcSource{Partition{Stream: cfg.Node()}, read}, nil
			}}, nil
		},
	}
}

type funcSource struct {
	partition Partition
	read      func(context.Context, func(arrow.Record) error) error
}

func (s funcSource) Read(ctx context.Context, feed *Feed) error {
	var next int64
	return s.read(ctx, func(rec arrow.Record) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		rec.Retain()
		next += rec.NumRows()
		return feed.Send(context.WithoutCancel(ctx), Chunk{Partition: s.partition, Next: next, Data: rec, Release: rec.Release})
	})
}

func (s funcSource) NewDecoder() (Decoder, error) { return recordDecoder{}, nil }
func (s funcSource) Close() error                 { return nil }

type recordDecoder struct{}

func (recordDecoder) Decode(data any) (arrow.Record, []Rejected, error) {
	rec := data.(arrow.Record)
	rec.Retain()
	return rec, nil, nil
}

// SinkFunc declares a sink that lends its rows to a function: one record at a time for each node of the kind, and in the
// order of each source partition. The rows count as safe once the function has returned; a sink that buffers implements [Sink].
func SinkFunc(name string, write func(ctx context.Context, rec arrow.Record) error) Kind {
	return Kind{Name: name, Doc: "Gives rows to the program.", PlanSink: func(context.Context, *Config, Input) (SinkPlan, error) {
		return SinkPlan{Open: func(context.Context) (Sink, error) { return &funcSink{write: write}, nil }}, nil
	}}
}

type funcSink struct {
	mu    sync.Mutex
	write func(context.Context, arrow.Record) error
}

func (s *funcSink) NewWriter() (Writer, error)  { return &funcWriter{sink: s}, nil }
func (s *funcSink) Flush(context.Context) error { return nil }
func (s *funcSink) Close() error                { return nil }

// funcWriter holds records until their turn has come.
type funcWriter struct {
	sink *funcSink
	held []arrow.Record
}

func (w *funcWriter) Encode(rec arrow.Record) error {
	rec.Retain()
	w.held = append(w.held, rec)
	return nil
}

func (w *funcWriter) Write(ctx context.Context) error {
	defer w.release()
	w.sink.mu.Lock()
	defer w.sink.mu.Unlock()
	for _, rec := range w.held {
		if err := w.sink.write(ctx, rec); err != nil {
			return err
		}
	}
	return nil
}

func (w *funcWriter) release() {
	for _, rec := range w.held {
		rec.Release()
	}
	clear(w.held)
	w.held = w.held[:0]
}

func (w *funcWriter) Close() error {
	w.release()
	return nil
}

// Stateless returns the [OperatorPlan.Open] of an operator that is one function, on the terms of [Processor.Process].
// Workers call it side by side.
func Stateless(process func(ctx context.Context, in arrow.Record) (arrow.Record, error)) func(context.Context) (Operator, error) {
	return func(context.Context) (Operator, error) { return funcOperator{process}, nil }
}

type funcOperator struct{ process funcProcessor }

func (o funcOperator) NewProcessor() (Processor, error) { return o.process, nil }
func (o funcOperator) Close() error                     { return nil }

type funcProcessor func(context.Context, arrow.Record) (arrow.Record, error)

func (f funcProcessor) Process(ctx context.Context, in arrow.Record) (arrow.Record, error) {
	return f(ctx, in)
}
