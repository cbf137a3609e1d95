package arrowio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio/internal/feed"
	"github.com/windrowml/windrow/internal/column"
)

const (
	chunkBytes  = 1 << 20
	chunkValues = 4 << 20 // bounds the memory for sparse rows of a very wide table
	// chunkWait is how long a chunk from a pipe waits for more records after its first.
	chunkWait = 2 * time.Millisecond
)

// splitter finds the records of one text format. One that comes with an error is bad, and the last.
type splitter interface {
	Next(b []byte, atEOF bool) (span column.Span, advance int, err error)
	Line() int64
}

// textSource finds records in a feed, and keeps them there until a chunk takes them. Its positions are in the stream.
type textSource struct {
	feed      *feed.Feed
	splitter  splitter
	canIdle   bool
	lastNotes func() []string // warnings for the end of the input; may be nil
	pending   []column.Span
	cursor    int // where the splitter goes on
	atEOF     bool
	err       error // what ends the input, after the pending records
	lastFault error // why the input's last record is bad, if the splitter found it so
	spare     sync.Pool
	decoders  sync.Pool
}

func (t *textSource) window(start, end int) []byte {
	base := int(t.feed.Offset())
	return t.feed.Bytes()[start-base : end-base]
}

// batch says how many records to gather.
type batch struct {
	least, most int
	bytes       int
	wait        time.Duration // once there are the least
}

// gather extends pending. It returns only the context's error, and keeps any other for when pending is used up.
func (t *textSource) gather(ctx context.Context, want batch) error {
	var timeout <-chan time.Time
	for t.split(want); t.err == nil && !t.isFull(want); t.split(want) {
		if len(t.pending) == 0 {
			t.feed.Discard(t.cursor - int(t.feed.Offset()))
		}
		if t.canIdle && timeout == nil && len(t.pending) >= want.least {
			timeout = time.After(want.wait)
		}
		switch err := t.feed.More(ctx, timeout); {
		case err == nil:
		case errors.Is(err, feed.ErrIdle):
			return nil
		case errors.Is(err, ctx.Err()):
			return err
		case errors.Is(err, io.EOF):
			t.atEOF = true
		default:
			t.err = err
		}
	}
	return nil
}

func (t *textSource) isFull(want batch) bool {
	n := len(t.pending)
	return n >= want.most || n >= want.least && t.cursor-t.pending[0].Start >= want.bytes
}

// split adds the whole records that have arrived.
func (t *textSource) split(want batch) {
	rest := t.feed.Bytes()[t.cursor-int(t.feed.Offset()):]
	for t.err == nil && !t.isFull(want) {
		span, advance, err := t.splitter.Next(rest, t.atEOF)
		span.Start, span.End = span.Start+t.cursor, span.End+t.cursor
		t.cursor, rest = t.cursor+advance, rest[advance:]
		switch {
		case span.End > span.Start:
			if t.pending = append(t.pending, span); err != nil {
				t.lastFault, t.err = err, io.EOF
			}
		case err != nil:
			t.err = err
		case t.atEOF:
			t.err = io.EOF
		case len(rest) > column.MaxRecordBytes:
			t.err = fmt.Errorf("line %d: %w; is a quote or a bracket left open?", t.splitter.Line(), errTooLarge)
		default:
			return
		}
	}
}

func (t *textSource) next(ctx context.Context, rows int) (*Chunk, error) {
	if err := t.gather(ctx, batch{least: 1, most: rows, bytes: chunkBytes, wait: chunkWait}); err != nil {
		return nil, err
	}
	if len(t.pending) == 0 {
		return nil, t.err
	}
	spans := t.pending[:min(rows, len(t.pending))]
	end := spans[len(spans)-1].End
	chunk := &Chunk{end: int64(end), content: t.takeContent(spans)}
	if len(t.pending) > rows {
		t.pending = t.pending[rows:]
	} else {
		t.pending = t.pending[:0]
	}
	return chunk, nil
}

// takeContent moves the first pending records out of the feed.
func (t *textSource) takeContent(spans []column.Span) *textContent {
	c, ok := t.spare.Get().(*textContent)
	if !ok {
		c = &textContent{source: t}
	}
	if c.spans, c.lastFault = append(c.spans[:0], spans...), nil; len(spans) == len(t.pending) {
		c.lastFault = t.lastFault
	}
	c.data = t.feed.Take(spans[len(spans)-1].End-int(t.feed.Offset()), c.data)
	return c
}

// chunkDecoder is a decoder with what to do after each chunk, if anything.
type chunkDecoder struct {
	Decoder
	after func()
}

type textContent struct {
	source    *textSource
	spans     []column.Span
	data      []byte // up to the last span's end
	lastFault error
}

func (c *textContent) decode() (arrow.Record, []BadRecord) {
	d := c.source.decoders.Get().(*chunkDecoder)
	defer c.source.decoders.Put(d)
	var bad []BadRecord
	base := c.spans[len(c.spans)-1].End - len(c.data)
	for i, span := range c.spans {
		record := c.data[span.Start-base : span.End-base]
		var err error
		if c.lastFault != nil && i == len(c.spans)-1 {
			err = &DecodeError{Cause: c.lastFault}
		} else {
			_, err = d.Append(record)
		}
		if err != nil && !errors.Is(err, errEmptyMessage) {
			bad = append(bad, BadRecord{Line: span.Line, Row: d.Len(), Data: bytes.Clone(record), Err: err})
		}
	}
	if d.after != nil {
		d.after()
	}
	return d.NewRecord(), bad
}

func (c *textContent) release() { c.source.spare.Put(c) }
