package arrowio

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio/internal/infer"
	"github.com/windrowml/windrow/internal/column"
)

const (
	sampleRecords = 10_000
	sampleBytes   = 2 << 20
	sampleWait    = 250 * time.Millisecond
)

// newParser makes the parser for one goroutine's table, and what to do after each chunk.
type newParser func(*column.Table) (p parser, after func())

// openText settles the schema from the first records, which stay pending for the first chunks.
func (r *Reader) openText(ctx context.Context, format Format) error {
	t := &textSource{feed: r.feed, canIdle: r.file == nil, cursor: int(r.feed.Offset())}
	sample := r.sampleCSV
	if format == JSON {
		sample = r.sampleJSON
	}
	newParser, err := sample(ctx, t, format)
	if err != nil {
		return err
	}
	if _, err := column.NewTable(r.schema, r.dates); err != nil {
		return err
	}
	t.decoders.New = func() any {
		table, _ := column.NewTable(r.schema, r.dates) // checked above
		d := &chunkDecoder{Decoder: Decoder{table: table, mem: r.opts.Allocator}}
		d.parser, d.after = newParser(table)
		return d
	}
	rows := min(r.opts.ChunkRows, chunkValues/max(1, r.schema.NumFields()))
	r.next = func(ctx context.Context) (*Chunk, error) {
		chunk, err := t.next(ctx, rows)
		if errors.Is(err, io.EOF) && t.lastNotes != nil {
			r.findings.note(t.lastNotes()...)
		}
		return chunk, err
	}
	return nil
}

// gatherSample fails only if the input does before the least records.
func (t *textSource) gatherSample(ctx context.Context, least int, wait time.Duration) error {
	if err := t.gather(ctx, batch{least: least, most: sampleRecords, bytes: sampleBytes, wait: wait}); err != nil {
		return err
	}
	if len(t.pending) < least && !errors.Is(t.err, io.EOF) {
		return t.err
	}
	return nil
}

func (r *Reader) inferSchema(evidence *infer.Table, hints []arrow.Field) {
	if r.schema = r.opts.Schema; r.schema == nil {
		fields, warnings := evidence.Fields(r.opts.Types, hints, r.opts.keeps())
		r.schema = arrow.NewSchema(fields, nil)
		r.findings.note(warnings...)
	}
}
