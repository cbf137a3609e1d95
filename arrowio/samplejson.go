package arrowio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio/internal/infer"
	"github.com/windrowml/windrow/arrowio/internal/jsonio"
	"github.com/windrowml/windrow/internal/column"
)

func (r *Reader) sampleJSON(ctx context.Context, t *textSource, _ Format) (newParser, error) {
	splitter := &jsonio.Splitter{}
	t.splitter = splitter
	evidence, err := r.jsonEvidence(ctx, t)
	if err != nil {
		return nil, err
	}
	if line := splitter.LastComment; line > 0 {
		r.findings.note(fmt.Sprintf("comments are skipped up to line %d", line))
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
	if r.opts.keeps() != nil { // otherwise all that is left out is objects, whose members are read
		r.columns = evidence.Names()
	}
	if len(t.pending) > 0 {
		r.findings.absent = slices.DeleteFunc(fieldNames(r.schema.Fields()), evidence.Has)
	}
	return func(table *column.Table) (parser, func()) {
		d := jsonio.NewDecoder(table)
		d.TrailingCommas = true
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
	if r.reopen == nil {
		return &sampler.Table, nil
	}
	sampler.Table = infer.Table{Dates: r.dates, Whole: true}
	return &sampler.Table, r.scanAll(ctx, &jsonio.Splitter{}, 0, func(record []byte, line int64) error {
		if failure := sampler.Add(record, line); failure != nil && errors.Is(failure.Cause, jsonio.ErrTooWide) {
			return fmt.Errorf("line %d: %w", line, failure.Cause)
		}
		return nil
	})
}
