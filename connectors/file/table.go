package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/windrowml/windrow/internal/filestamp"
	"github.com/windrowml/windrow/pipeline"
	"github.com/windrowml/windrow/pipeline/table"
)

var errStillChanging = errors.New("it changed while it was read")

// Table declares the setting "file": a table in a file, which is read again when it changes.
func Table() table.Kind {
	fields := append(SourceKind().Fields, pipeline.Field{
		Name: "poll", Type: pipeline.TypeDuration, Default: "1s", Min: "1ms",
		Doc: "How often to look for a change. The file is read again once it has stood still for this long.",
	})
	for i, f := range fields {
		switch f.Name {
		case "path":
			fields[i].Doc = "The file."
		case "schema":
			fields[i].Doc = "The columns to read, and their types. By default both are inferred when the job starts."
		case "infer_from":
			fields[i].Default = "all"
		}
	}
	return table.Kind{
		Setting: pipeline.Field{Name: "file", Type: pipeline.TypeObject, Fields: fields, Doc: "A table in a file, which is read as `file_source` reads one."},
		Example: "{path: merchants.csv, columns: [merchant, country, risk]}",
		Plan:    planTable,
	}
}

// fileTable has the source from which each reading starts.
type fileTable struct {
	planned source
	poll    time.Duration
}

func planTable(ctx context.Context, cfg *pipeline.Config, needs table.Needs) (table.Plan, error) {
	options, err := readOptions(cfg)
	if err != nil {
		return table.Plan{}, err
	}
	options.Hints, options.InferFromAll = needs.Wants, options.InferFromAll && options.Schema == nil
	if options.Schema == nil {
		options.Types = slices.Concat(needs.Types, options.Types) // the last of a name counts
	}
	path := cfg.String("path")
	if info, err := os.Stat(path); path == standardStream || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return table.Plan{}, cfg.Errorf("path", "path: a table must be a file that can be read again, not a stream")
	}
	in, err := newInput(path, nil)
	if err != nil {
		return table.Plan{}, cfg.Errorf("path", "%w", err)
	}
	t := &fileTable{source{input: in, options: options, schema: options.Schema, logger: cfg.Env().Logger}, cfg.Duration("poll")}
	if err := t.planned.sample(ctx, cfg); err != nil {
		return table.Plan{}, err
	}
	if options.Schema == nil { // later versions must have the same columns
		t.planned.options.Types, t.planned.options.Columns = t.planned.schema.Fields(), nil
		for _, f := range t.planned.options.Types {
			t.planned.options.Columns = append(t.planned.options.Columns, f.Name)
		}
	}
	return table.Plan{Schema: t.planned.schema, Detail: path, Follow: t.follow}, nil
}

func (t *fileTable) follow(ctx context.Context, to table.Receiver) error {
	path := t.planned.input.path
	tick := time.NewTicker(t.poll)
	defer tick.Stop()
	stamp := filestamp.Of(path)
	for seen, due := stamp, true; ; {
		if due {
			to.Begin()
			err := t.read(ctx, to)
			if !filestamp.Same(filestamp.Of(path), seen) {
				err = nameError(path, errStillChanging)
			}
			if stamp = seen; err == nil {
				err = to.Ready()
			}
			if err != nil {
				if err = cmp.Or(ctx.Err(), to.Abandon(err)); err != nil {
					return err
				}
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-tick.C:
		}
		before := seen
		seen = filestamp.Of(path)
		due = filestamp.Same(seen, before) && !filestamp.Same(seen, stamp)
	}
}

func (t *fileTable) read(ctx context.Context, to table.Receiver) error {
	s := t.planned
	t.planned.plannedNotes = nil
	defer s.Close()
	if err := s.open(ctx); err != nil {
		return err
	}
	rows := &decoder{source: &s, anyOrder: true}
	for {
		chunk, err := s.reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			s.logNotes()
			return nil
		} else if err != nil {
			return s.input.wrap(err)
		}
		err = giveChunk(rows, chunk, to)
		if chunk.Release(); err != nil {
			return err
		}
	}
}

func giveChunk(rows *decoder, chunk any, to table.Receiver) error {
	rec, rejected, err := rows.Decode(chunk)
	if err != nil {
		return err
	}
	defer rec.Release()
	for _, bad := range rejected {
		if err := to.Reject(nil, fmt.Errorf("%s:%d: %w", rows.source.input.name, bad.Line, bad.Cause)); err != nil {
			return err
		}
	}
	return rows.source.input.wrap(to.Add(rec, nil))
}
