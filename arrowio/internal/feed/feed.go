// Package feed reads ahead from a stream on a goroutine, and undoes compression and UTF-16.
//
// A Read on a pipe can be neither cancelled nor timed out. Behind a channel it can, which lets a reader act on what
// has arrived so far. Each layer of decoding has its own goroutine, so decompression runs beside parsing.
package feed

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"time"
)

const (
	blockSize   = 128 << 10
	blocksAhead = 4
)

// ErrIdle is returned when nothing arrived in time.
var ErrIdle = errors.New("no input arrived in time")

type block struct {
	data []byte
	err  error
}

// Feed is a window on a stream: More extends its end, and Discard moves its start.
type Feed struct {
	buf    []byte
	start  int
	offset int64
	err    error

	filled chan block
	free   chan []byte
	stop   chan struct{}
	done   chan struct{}
	below  *Feed // the feed that this one decodes
}

// New starts reading src.
func New(src io.Reader) *Feed {
	f := &Feed{
		filled: make(chan block, blocksAhead), free: make(chan []byte, blocksAhead),
		stop: make(chan struct{}), done: make(chan struct{}),
	}
	for range blocksAhead {
		f.free <- nil
	}
	go f.pump(src)
	return f
}

func (f *Feed) pump(src io.Reader) {
	defer close(f.done)
	for {
		select {
		case <-f.stop:
			return
		case data := <-f.free:
			if data == nil {
				data = make([]byte, blockSize)
			}
			n, err := src.Read(data[:blockSize])
			if f.filled <- (block{data[:n], err}); err != nil { // never blocks: there is room for every block
				return
			}
		}
	}
}

// Bytes returns the window. It is valid until the next More or Take.
func (f *Feed) Bytes() []byte { return f.buf[f.start:] }

// Offset returns the position of the window in the stream.
func (f *Feed) Offset() int64 { return f.offset }

// Discard drops the window's first n bytes.
func (f *Feed) Discard(n int) {
	f.start += n
	f.offset += int64(n)
}

// Take drops the window's first n bytes and returns a buffer that ends with them, for the caller to keep. In return
// the caller gives up spare, which may be nil. Only the shorter of those bytes and the rest is copied.
func (f *Feed) Take(n int, spare []byte) []byte {
	taken, rest := f.Bytes()[:n], f.Bytes()[n:]
	if f.Discard(n); len(rest) >= n {
		return append(spare[:0], taken...)
	}
	buffer := f.buf[:f.start]
	f.buf, f.start = append(spare[:0], rest...), 0
	return buffer
}

// More waits for more bytes. It returns io.EOF at the end, and ErrIdle if timeout, which may be nil, comes first.
func (f *Feed) More(ctx context.Context, timeout <-chan time.Time) error {
	if f.err != nil {
		return f.err
	}
	select {
	case b := <-f.filled:
		if f.start > 0 {
			f.buf, f.start = f.buf[:copy(f.buf, f.Bytes())], 0
		}
		if len(b.data) > cap(f.buf)-len(f.buf) {
			f.buf = slices.Grow(f.buf, max(len(b.data), len(f.buf)))
		}
		f.buf, f.err = append(f.buf, b.data...), b.err
		f.free <- b.data
		return nil
	case <-timeout:
		return ErrIdle
	case <-ctx.Done():
		return ctx.Err()
	case <-f.stop:
		return fs.ErrClosed
	}
}

// Close stops the goroutines and must be called once. One that is inside a Read of the source ends when that
// returns; wait says whether to wait for it.
func (f *Feed) Close(wait bool) {
	close(f.stop)
	if f.below != nil {
		f.below.Close(wait)
	}
	if wait || f.below != nil {
		<-f.done
	}
}

// Stream is a view of a feed whose calls wait until a context ends.
type Stream struct {
	*Feed
	ctx context.Context
}

// Stream returns the view for ctx.
func (f *Feed) Stream(ctx context.Context) Stream { return Stream{f, ctx} }

// Peek returns the window once it holds n bytes, or with the error that ended the stream before.
func (s Stream) Peek(n int) ([]byte, error) {
	for len(s.Bytes()) < n {
		if err := s.More(s.ctx, nil); err != nil {
			return s.Bytes(), err
		}
	}
	return s.Bytes(), nil
}

func (s Stream) Read(p []byte) (int, error) {
	b, err := s.Peek(1)
	n := copy(p, b)
	s.Discard(n)
	return n, err
}

// HasPrefix reports whether the window starts with prefix. It waits only while the answer is open.
func (s Stream) HasPrefix(prefix string) bool {
	for i := range len(prefix) {
		if b, err := s.Peek(i + 1); err != nil || b[i] != prefix[i] {
			return false
		}
	}
	return true
}
