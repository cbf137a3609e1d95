package arrowio

import (
	"context"
	"errors"
	"io"

	"github.com/windrowml/windrow/arrowio/internal/feed"
)

// prepareSecondReading sets reopen, once the input is known to be text and before any of it is consumed.
func (r *Reader) prepareSecondReading(ctx context.Context) (err error) {
	file, compression := r.file, r.opts.Compression
	if file == nil {
		if file, err = r.spoolInput(ctx); err != nil {
			return err
		}
		r.stopFeed()
		r.file, r.feed, compression = file, feed.New(io.NewSectionReader(file, 0, file.Size())), Uncompressed
	}
	r.reopen = func(ctx context.Context) (*feed.Feed, error) {
		again := Reader{opts: ReadOptions{Compression: compression}, feed: feed.New(io.NewSectionReader(file, 0, file.Size()))}
		if _, err := again.decompress(ctx, ""); err != nil {
			again.feed.Close(true)
			return nil, err
		}
		return again.feed.UTF8(ctx), nil
	}
	return nil
}

// scanAll shows visit each record from start on, in a reading of its own that holds one chunk at a time. Where the
// input is damaged it just stops, and leaves the error to the reading that counts.
func (r *Reader) scanAll(ctx context.Context, s splitter, start int, visit func(record []byte, line int64) error) error {
	text, err := r.reopen(ctx)
	if err != nil {
		return err
	}
	defer text.Close(true)
	if _, err := text.Stream(ctx).Peek(start); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	t := &textSource{feed: text, splitter: s, cursor: max(start, int(text.Offset()))}
	for t.err == nil {
		t.pending = t.pending[:0]
		if err := errors.Join(ctx.Err(), t.gather(ctx, batch{least: 1, most: defaultChunkRows, bytes: chunkBytes})); err != nil {
			return err
		}
		if t.lastFault != nil {
			t.pending = t.pending[:len(t.pending)-1]
		}
		for _, span := range t.pending {
			if err := visit(t.window(span.Start, span.End), span.Line); err != nil {
				return err
			}
		}
		text.Discard(t.cursor - int(text.Offset()))
	}
	return nil
}
