package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/pipeline"
)

type source struct {
	input   *input
	options arrowio.ReadOptions
	schema  *arrow.Schema // as planned: the reader's columns, less those that the input turned out to lack
	logger  *slog.Logger
	reader  *arrowio.Reader

	unread       []string // the input's columns that the settings leave out
	plannedNotes []string // warnings from planning that the run's reader may not repeat
}

func (s *source) open(ctx context.Context) error {
	src, err := s.input.open()
	if err == nil {
		s.reader, err = arrowio.NewReader(ctx, src, s.input.path, s.options)
	}
	return s.input.wrap(err)
}

func (s *source) Read(ctx context.Context, feed *pipeline.Feed) error {
	if stream := s.input.stream; stream != nil {
		// What was taken from a stream cannot be read again, so a drain ends the stream and keeps all that it gave.
		defer context.AfterFunc(ctx, stream.stop)()
		ctx = context.WithoutCancel(ctx)
	}
	if err := s.read(ctx, feed); !errors.Is(err, errStopped) {
		return err
	}
	return nil
}

func (s *source) read(ctx context.Context, feed *pipeline.Feed) error {
	if s.reader == nil {
		if err := s.open(ctx); err != nil {
			return err
		}
	}
	s.logNotes()
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		chunk, err := s.reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			return s.finish(ctx, feed)
		}
		if err != nil {
			return s.input.wrap(err)
		}
		err = feed.Send(ctx, pipeline.Chunk{
			Partition: pipeline.Partition{Stream: s.input.name},
			Next:      chunk.End(),
			Data:      chunk,
			Release:   chunk.Release,
		})
		if err != nil {
			return err
		}
		if size := s.input.size; size > 0 {
			feed.SetProgress(float64(s.reader.BytesRead()) / float64(size))
		}
	}
}

// finish waits for the last chunks to be decoded, since only then does the reader know all that it has to say.
func (s *source) finish(ctx context.Context, feed *pipeline.Feed) error {
	feed.SetProgress(1)
	if err := feed.Checkpoint(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	s.logNotes()
	if absent := s.reader.Absent(); len(absent) > 0 && s.options.Schema != nil {
		s.logger.Warn("no record has these keys of the schema, so their columns are all null", "keys", absent)
	}
	return nil
}

func (s *source) logNotes() {
	notes := slices.DeleteFunc(s.reader.Notes(), func(note string) bool { return slices.Contains(s.plannedNotes, note) })
	for _, note := range append(s.plannedNotes, notes...) {
		s.logger.Warn(note, "file", s.input.name)
	}
	s.plannedNotes = nil
}

func (s *source) NewDecoder() (pipeline.Decoder, error) { return &decoder{source: s}, nil }

func (s *source) Close() error {
	if s.input.stream != nil {
		s.input.stream.stop()
	}
	if s.reader != nil {
		s.reader.Close()
		s.reader = nil
	}
	s.input.close()
	return nil
}

type decoder struct {
	source   *source
	anyOrder bool // of columns, as in a table's new version
	rejected []pipeline.Rejected
}

func (d *decoder) Decode(data any) (arrow.Record, []pipeline.Rejected, error) {
	rec, bad := data.(*arrowio.Chunk).Decode()
	defer rec.Release()
	d.rejected = d.rejected[:0]
	for _, b := range bad {
		d.rejected = append(d.rejected, pipeline.Rejected{Row: b.Row, Line: b.Line, Value: b.Data, Cause: b.Err})
	}
	// The planned columns are the reader's, with some perhaps left out.
	planned, before := d.source.schema, -1
	columns := make([]arrow.Array, planned.NumFields())
	for i := range columns {
		f, at := planned.Field(i), i
		if at >= int(rec.NumCols()) || rec.ColumnName(at) != f.Name {
			at = append(slices.Clip(rec.Schema().FieldIndices(f.Name)), -1)[0]
		}
		if at <= before || !arrow.TypeEqual(f.Type, rec.Column(at).DataType()) {
			return nil, nil, fmt.Errorf("%s: column %q has changed since the job was planned", d.source.input.name, f.Name)
		}
		if columns[i] = rec.Column(at); !d.anyOrder {
			before = at
		}
	}
	return array.NewRecord(planned, columns, rec.NumRows()), d.rejected, nil
}
