package file

import (
	"context"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/pipeline"
)

// output is one of the three ways to treat a path.
type output interface {
	write(ctx context.Context, p []byte) (int, error)
	// checkpoint makes what was written as safe as it can be before the end. flush empties the encoder's buffers.
	checkpoint(flush func() error) error
	// finish makes the output whole, once the encoder is closed.
	finish() error
	close() error
}

type sink struct {
	name string
	out  output
	// compressed rows wait for the checkpoint, since each flush ends a gzip member or a zstd frame.
	compressed bool

	mu                sync.Mutex
	encoder           *arrowio.Writer
	ctx               context.Context // of the call that holds mu
	err               error           // the first failed write; nothing may follow a torn line
	hasRows, finished bool
}

func (p sinkPlan) open(ctx context.Context, open func(context.Context) (output, error)) (_ pipeline.Sink, err error) {
	s := &sink{name: p.path, ctx: ctx, compressed: p.options.Compression != arrowio.Uncompressed}
	if p.path == standardStream {
		s.name = "standard output"
	}
	if s.out, err = open(ctx); err != nil {
		return nil, nameError(s.name, err)
	}
	if s.encoder, err = arrowio.NewWriter(sinkBytes{s}, p.schema, p.options); err != nil {
		s.out.close()
		return nil, nameError(s.name, err)
	}
	return s, nil
}

// sinkBytes is where the encoder writes.
type sinkBytes struct{ *sink }

func (s sinkBytes) Write(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.out.write(s.ctx, p)
	}
	return n, s.err
}

// do runs f under the lock.
func (s *sink) do(ctx context.Context, f func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx = ctx; s.err == nil {
		// A write's own error is clearer than what an encoder makes of it.
		if err := f(); s.err == nil {
			s.err = err
		}
	}
	return nameError(s.name, s.err)
}

// write runs f, which gives rows to the encoder, and passes them on at once.
func (s *sink) write(ctx context.Context, f func() error) error {
	return s.do(ctx, func() error {
		s.hasRows = true
		if err := f(); err != nil || s.compressed {
			return err
		}
		return s.encoder.Flush()
	})
}

func (s *sink) Flush(ctx context.Context) error {
	return s.do(ctx, func() error { return s.out.checkpoint(s.encoder.Flush) })
}

func (s *sink) Finish(ctx context.Context) error {
	return s.do(ctx, func() error {
		s.finished = true
		if err := s.encoder.Close(); err != nil || s.err != nil {
			return err
		}
		return s.out.finish()
	})
}

func (s *sink) Close() error {
	if !s.finished {
		// A partial file is marked by its name, and gets a footer so that its rows can be read. A stream must get none.
		if _, marked := s.out.(*replaced); !marked || !s.hasRows {
			s.err = errStopped
		}
		s.encoder.Close()
	}
	return nameError(s.name, s.out.close())
}

func (s *sink) NewWriter() (pipeline.Writer, error) {
	if encoder := s.encoder.NewEncoder(); encoder != nil {
		return &textWriter{sink: s, encoder: encoder}, nil
	}
	return &recordWriter{sink: s}, nil
}

// textWriter encodes on its worker.
type textWriter struct {
	sink    *sink
	encoder *arrowio.Encoder
	lines   []byte
}

func (w *textWriter) Encode(rec arrow.Record) (err error) {
	w.lines, err = w.encoder.AppendRecord(w.lines, rec)
	return err
}

func (w *textWriter) Write(ctx context.Context) error {
	lines := w.lines
	w.lines = lines[:0]
	return w.sink.write(ctx, func() error { return w.sink.encoder.WriteEncoded(lines) })
}

// recordWriter holds records until its turn, for formats whose encoder has state that spans the file.
type recordWriter struct {
	sink    *sink
	pending []arrow.Record
}

func (w *recordWriter) Encode(rec arrow.Record) error {
	rec.Retain()
	w.pending = append(w.pending, rec)
	return nil
}

func (w *recordWriter) Write(ctx context.Context) error {
	defer w.Close()
	return w.sink.write(ctx, func() error {
		for _, rec := range w.pending {
			if err := w.sink.encoder.Write(rec); err != nil {
				return err
			}
		}
		return nil
	})
}

// Close releases the pending records.
func (w *recordWriter) Close() error {
	for _, rec := range w.pending {
		rec.Release()
	}
	w.pending = nil
	return nil
}
