package arrowio

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio/internal/csvio"
	"github.com/windrowml/windrow/arrowio/internal/infer"
	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/match"
)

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
	dialect := csvio.Dialect{Separator: opts.Separator, DecimalComma: opts.DecimalComma,
		MarkIsKnown: opts.DecimalComma || opts.DecimalPoint, KeepSpaces: opts.KeepSpaces, KeepEmptyRows: opts.KeepEmptyRows}
	layout, err := csvio.DetectLayout(records, errors.Is(t.err, io.EOF), dialect, opts.SeparatorFor(format), !opts.NoHeader)
	if err != nil {
		return nil, err
	}
	targets, err := r.matchColumns(ctx, t, layout)
	if err != nil {
		return nil, err
	}
	if err := layout.CheckNumbers(r.schema, targets); err != nil {
		return nil, err
	}
	r.findings.notes = append(layout.Notes, r.findings.notes...)
	s, start := t.dataSplitter(layout)
	t.splitter, t.cursor, t.lastNotes, t.pending, t.err = s, start, s.Notes, nil, nil
	return func(table *column.Table) (parser, func()) {
		return layout.NewDecoder(table, targets), nil
	}, nil
}

// dataSplitter is for splitting the data again, now that the separator is known, as that decides which quotes open
// a field.
func (t *textSource) dataSplitter(layout *csvio.Layout) (s *csvio.Splitter, start int) {
	first := t.pending[max(0, layout.Preamble-1)]
	if s = layout.NewSplitter(first.Line - 1); layout.Preamble == 0 {
		return s, first.Start
	}
	s.Pass(t.window(first.Start, first.End))
	return s, first.End
}

// csvEvidence looks at the values, unless there is a schema.
func (r *Reader) csvEvidence(ctx context.Context, t *textSource, layout *csvio.Layout) (*infer.Table, error) {
	sampler := layout.NewSampler(r.dates)
	if r.reopen != nil {
		s, start := t.dataSplitter(layout)
		sampler.Table.Whole = true
		return &sampler.Table, r.scanAll(ctx, s, start, func(record []byte, line int64) error {
			sampler.Add(record, line)
			return nil
		})
	}
	for i := 0; r.opts.Schema == nil && i < len(layout.Data); i++ {
		sampler.Add(layout.Data[i].Text, layout.Data[i].Line)
	}
	return &sampler.Table, nil
}

// matchColumns settles the schema, and returns the column for each field of a record.
func (r *Reader) matchColumns(ctx context.Context, t *textSource, layout *csvio.Layout) ([]int, error) {
	required := r.opts.Types
	if r.opts.Schema != nil {
		required = r.opts.Schema.Fields()
		byPosition := r.opts.CSV.NoHeader || layout.Header == nil && len(layout.Names) == len(required)
		if byPosition {
			r.schema = r.opts.Schema
			return inOrder(len(required)), nil
		}
	}
	hinted := infer.ByName(r.opts.Hints)
	unhinted := slices.DeleteFunc(slices.Clone(r.opts.Columns), func(name string) bool { return hinted[name].Type != nil })
	r.opts.respellHints(layout.Names)
	match.Rename(layout.Names, append(fieldNames(slices.Concat(required, r.opts.Hints)), unhinted...))
	evidence, err := r.csvEvidence(ctx, t, layout)
	if err != nil {
		return nil, err
	}
	for _, field := range required {
		if !evidence.Has(field.Name) {
			return nil, noColumn(field.Name, layout.Names)
		}
	}
	r.inferSchema(evidence, slices.DeleteFunc(slices.Clone(r.opts.Hints), func(f arrow.Field) bool { return !evidence.Has(f.Name) }))
	r.columns = layout.Names
	targets := make([]int, len(layout.Names))
	for i, name := range layout.Names {
		if targets[i] = csvio.Ignored; r.schema.HasField(name) {
			targets[i] = r.schema.FieldIndices(name)[0]
		}
	}
	return targets, nil
}
