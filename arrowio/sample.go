package arrowio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio/internal/csvio"
	"github.com/windrowml/windrow/arrowio/internal/infer"
	"github.com/windrowml/windrow/arrowio/internal/jsonio"
	"github.com/windrowml/windrow/internal/column"
)

const (
	sampleRecords = 10_000
	sampleBytes   = 2 << 20
	sampleWait    = 250 * time.Millisecond
	maxLateKeys   = 5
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

func (r *Reader) sampleJSON(ctx context.Context, t *textSource, _ Format) (newParser, error) {
	t.splitter = &jsonio.Splitter{}
	evidence, err := r.jsonEvidence(ctx, t)
	if err != nil {
		return nil, err
	}
	r.opts.respellHints(evidence.Names())
	if len(t.pending) == 1 && errors.Is(t.err, io.EOF) {
		for _, hint := range r.opts.Hints {
			if arrow.IsFloating(hint.Type.ID()) && evidence.IsNested(hint.Name) {
				return nil, fmt.Errorf("key %q holds many values, but each object is one row; %s", hint.Name, jsonio.RecordsAdvice)
			}
		}
	}
	r.inferSchema(evidence, r.opts.Hints)
	if len(t.pending) > 0 {
		r.findings.absent = slices.DeleteFunc(fieldNames(r.schema.Fields()), evidence.Has)
	}
	return func(table *column.Table) (parser, func()) {
		d := jsonio.NewDecoder(table)
		if r.opts.Schema == nil && r.opts.Columns == nil {
			d.OnIgnored = r.findings.noteLateKey
		}
		return d, func() {
			r.findings.Lock()
			defer r.findings.Unlock()
			r.findings.absent = slices.DeleteFunc(r.findings.absent, d.Seen)
		}
	}, nil
}

// jsonEvidence samples until a record is well-formed. With a schema, the evidence serves only Absent.
func (r *Reader) jsonEvidence(ctx context.Context, t *textSource) (*infer.Table, error) {
	inferring := r.opts.Schema == nil
	sampler := jsonio.Sampler{Table: infer.Table{Dates: r.dates}}
	var firstFault error
	for sampled, good := 0, false; !good; {
		wait := chunkWait
		if inferring {
			wait = sampleWait
		}
		if err := t.gatherSample(ctx, sampled+1, wait); err != nil {
			return nil, err
		}
		if len(t.pending) == sampled {
			return &sampler.Table, firstFault
		}
		for _, span := range t.pending[sampled:] {
			failure := sampler.Add(t.window(span.Start, span.End), span.Line)
			switch {
			case failure == nil || !inferring:
				good = true
			case errors.Is(failure.Cause, jsonio.ErrTooWide):
				return nil, fmt.Errorf("line %d: %w", span.Line, failure.Cause)
			case firstFault == nil:
				firstFault = fmt.Errorf("no record to infer the columns from: line %d: %w",
					span.Line, &DecodeError{Offset: failure.Offset, Cause: failure.Cause})
			}
		}
		if sampled = len(t.pending); !good && t.cursor-t.pending[0].Start >= sampleBytes {
			return nil, firstFault
		}
	}
	return &sampler.Table, nil
}

func (f *findings) noteLateKey(path []byte) {
	f.Lock()
	defer f.Unlock()
	if len(f.lateKeys) == maxLateKeys || f.lateKeys[string(path)] {
		return
	}
	if f.lateKeys == nil {
		f.lateKeys = map[string]bool{}
	}
	f.lateKeys[string(path)] = true
	f.notes = append(f.notes, fmt.Sprintf("key %.64q is not read, as the first records lack it; declare its type to read it", path))
}

func (r *Reader) sampleCSV(ctx context.Context, t *textSource, format Format) (newParser, error) {
	opts := r.opts.CSV
	t.splitter = &csvio.Splitter{Separator: opts.Separator}
	least := 2
	if opts.NoHeader {
		least = 1
	}
	if err := t.gatherSample(ctx, least, sampleWait); err != nil {
		return nil, err
	}
	if len(t.pending) == 0 {
		r.inferSchema(&infer.Table{}, r.opts.Hints)
		return nil, nil // an empty file has no chunk to parse
	}
	records := make([]csvio.Record, len(t.pending))
	for i, span := range t.pending {
		records[i] = csvio.Record{Text: t.window(span.Start, span.End), Line: span.Line}
	}
	dialect := csvio.Dialect{Separator: opts.Separator, DecimalComma: opts.DecimalComma, KeepSpaces: opts.KeepSpaces}
	layout, err := csvio.DetectLayout(records, dialect, opts.SeparatorFor(format), !opts.NoHeader)
	if err != nil {
		return nil, err
	}
	r.findings.note(layout.Notes...)
	targets, err := r.matchColumns(layout, records[layout.Preamble:])
	if err != nil {
		return nil, err
	}
	t.restartCSV(layout)
	return func(table *column.Table) (parser, func()) {
		return csvio.NewDecoder(table, layout.Dialect, targets, layout.Header), nil
	}, nil
}

// restartCSV splits the data again, now that the separator is known, as that decides which quotes open a field.
func (t *textSource) restartCSV(layout *csvio.Layout) {
	first := t.pending[max(0, layout.Preamble-1)]
	s := &csvio.Splitter{Separator: layout.Separator, Lines: first.Line - 1}
	t.splitter, t.cursor, t.pending, t.err = s, first.Start, nil, nil
	t.lastNotes = func() []string { return s.Notes(len(layout.Names)) }
	if layout.Preamble > 0 {
		s.Pass(t.window(first.Start, first.End))
		t.cursor = first.End
	}
}

// matchColumns settles the schema, and returns the column for each field of a record.
func (r *Reader) matchColumns(layout *csvio.Layout, data []csvio.Record) ([]int, error) {
	required := r.opts.Types
	if r.opts.Schema != nil {
		required = r.opts.Schema.Fields()
		byPosition := r.opts.CSV.NoHeader || layout.Header == nil && len(layout.Names) == len(required)
		if byPosition {
			r.schema = r.opts.Schema
			return inOrder(len(required)), nil
		}
		data = nil
	}
	hinted := infer.ByName(r.opts.Hints)
	unhinted := slices.DeleteFunc(slices.Clone(r.opts.Columns), func(name string) bool { return hinted[name].Type != nil })
	r.opts.respellHints(layout.Names)
	infer.Rename(layout.Names, append(fieldNames(slices.Concat(required, r.opts.Hints)), unhinted...))
	evidence := layout.Sample(data, r.dates)
	for _, field := range required {
		if !evidence.Has(field.Name) {
			return nil, noColumn(field.Name, layout.Names)
		}
	}
	r.inferSchema(evidence, slices.DeleteFunc(slices.Clone(r.opts.Hints), func(f arrow.Field) bool { return !evidence.Has(f.Name) }))
	targets := make([]int, len(layout.Names))
	for i, name := range layout.Names {
		if targets[i] = csvio.Ignored; r.schema.HasField(name) {
			targets[i] = r.schema.FieldIndices(name)[0]
		}
	}
	return targets, nil
}
