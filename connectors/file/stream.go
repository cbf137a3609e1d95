package file

import (
	"context"
	"errors"
	"io"
	"sync"
)

var errStopped = errors.New("the job has stopped")

// abandonable waits for call, or leaves it behind once ctx ends. A call that has already returned is never abandoned.
func abandonable[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	if ctx.Err() == nil {
		go func() {
			value, err := call()
			done <- result{value, err}
		}()
	}
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
	}
	select {
	case r := <-done:
		return r.value, r.err
	default:
		var zero T
		return zero, context.Cause(ctx)
	}
}

// streamReader reads a stream that may block for ever, until stop makes Read return errStopped.
type streamReader struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	// source opens the stream on first use, since opening a named pipe blocks too.
	source func() (io.ReadCloser, error)
	buffer []byte // an abandoned read must not write to the caller's
}

func newStreamReader(open func() (io.ReadCloser, error)) *streamReader {
	r := &streamReader{buffer: make([]byte, 256<<10)}
	r.ctx, r.cancel = context.WithCancelCause(context.Background())
	r.source = sync.OnceValues(func() (io.ReadCloser, error) {
		src, err := open()
		if err == nil {
			context.AfterFunc(r.ctx, func() { src.Close() })
		}
		return src, err
	})
	return r
}

func (r *streamReader) stop() { r.cancel(errStopped) }

func (r *streamReader) Read(p []byte) (int, error) {
	buffer := r.buffer[:min(len(p), len(r.buffer))]
	n, err := abandonable(r.ctx, func() (int, error) {
		src, err := r.source()
		if err != nil {
			return 0, err
		}
		return src.Read(buffer)
	})
	if err != nil && !errors.Is(err, io.EOF) && r.ctx.Err() != nil {
		err = errStopped
	}
	return copy(p, buffer[:n]), err
}
