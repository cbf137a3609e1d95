package arrowio

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/arrowio/internal/columnar"
	"github.com/windrowml/windrow/arrowio/internal/infer"
)

func (r *Reader) openArrow(ctx context.Context) error {
	reader, err := columnar.OpenIPC(r.feed.Stream(ctx), columnar.MaxBatchBytes)
	if err != nil {
		return err
	}
	if err := r.chooseColumns(reader.Schema()); err != nil {
		return err
	}
	return r.readRecords(reader.Schema(), func(ctx context.Context) (arrow.Record, error) {
		return reader.Next(r.feed.Stream(ctx))
	})
}

func (r *Reader) openParquet(ctx context.Context, compressed bool) (err error) {
	file := r.file
	if file == nil || compressed {
		if file, err = r.spoolInput(ctx); err != nil {
			return err
		}
	}
	r.stopFeed()
	size := r.bytesRead.Swap(0)
	if file == r.file {
		size = file.Size()
	}
	reader, err := columnar.OpenParquet(file, r.opts.ChunkRows)
	if err != nil {
		return err
	}
	if err := r.chooseColumns(reader.Schema()); err != nil {
		return err
	}
	var rows int64
	return r.readRecords(reader.Project(r.schema), func(context.Context) (arrow.Record, error) {
		rec, err := reader.Next()
		if err == nil { // columns are read from all over the file, so progress goes by rows
			rows += rec.NumRows()
			r.bytesRead.Store(int64(float64(size) * (float64(rows) / float64(max(rows, reader.Rows())))))
		}
		return rec, err
	})
}

// spoolInput copies the input to a temporary file, to read it from its end, as Parquet is, or twice.
func (r *Reader) spoolInput(ctx context.Context) (_ *io.SectionReader, err error) {
	if r.spool, err = os.CreateTemp("", "windrow-*"); err != nil {
		return nil, fmt.Errorf("the input must be copied to a temporary file: %w", err)
	}
	_ = os.Remove(r.spool.Name()) // so that a crash leaves nothing; where an open file must stay, Close removes it
	size, err := io.Copy(r.spool, r.feed.Stream(ctx))
	return io.NewSectionReader(r.spool, 0, size), err
}

// chooseColumns settles the schema, given the stored one.
func (r *Reader) chooseColumns(stored *arrow.Schema) error {
	r.schema, r.columns = r.opts.Schema, fieldNames(stored.Fields())
	if r.schema == nil {
		r.opts.respellHints(fieldNames(stored.Fields()))
		fields := withTypes(stored, r.opts.Types, r.opts.Hints)
		for _, name := range r.opts.Columns {
			if path, dataType := columnar.Find(stored, name); len(path) > 1 && !slices.Contains(fieldNames(fields), name) {
				fields = append(fields, arrow.Field{Name: name, Type: dataType, Nullable: true})
			}
		}
		for i, field := range fields { // a clock reading becomes an instant once its zone is known
			if t, ok := field.Type.(*arrow.TimestampType); ok && t.TimeZone == "" && r.dates.Zone != nil {
				fields[i].Type = &arrow.TimestampType{Unit: t.Unit, TimeZone: "UTC"}
			}
		}
		if keeps := r.opts.keeps(); keeps != nil {
			fields = slices.DeleteFunc(fields, func(f arrow.Field) bool { return !keeps(f.Name) })
		}
		r.schema = arrow.NewSchema(fields, nil)
	}
	for _, field := range r.schema.Fields() {
		if path, _ := columnar.Find(stored, field.Name); path == nil {
			return noColumn(field.Name, fieldNames(stored.Fields()))
		}
	}
	return nil
}

// readRecords sets the reader up to cut the records that read returns, which it borrows, into chunks.
func (r *Reader) readRecords(stored *arrow.Schema, read func(context.Context) (arrow.Record, error)) error {
	conversion, err := columnar.NewConversion(stored, r.schema, r.dates)
	if err != nil {
		return err
	}
	var current arrow.Record
	var start, end int64 // of current, in rows of the file
	var position int64
	r.next = func(ctx context.Context) (*Chunk, error) {
		for position >= end {
			rec, err := read(ctx)
			if err != nil {
				return nil, err
			}
			current, start, end = rec, end, end+rec.NumRows()
		}
		rows := min(int64(r.opts.ChunkRows), end-position)
		content := &columnarContent{current.NewSlice(position-start, position-start+rows), position, conversion, r.opts.Allocator}
		position += rows
		return &Chunk{end: position, content: content}, nil
	}
	return nil
}

// withTypes returns the stored columns with the caller's types, followed by the named ones inside structs.
func withTypes(stored *arrow.Schema, types, hints []arrow.Field) []arrow.Field {
	declared := infer.ByName(types)
	wanted := slices.Clone(types)
	for _, hint := range hints {
		path, dataType := columnar.Find(stored, hint.Name)
		if _, taken := declared[hint.Name]; taken || path == nil {
			continue
		}
		if dataType.ID() != arrow.NULL || infer.IsOpen(hint) {
			hint = arrow.Field{Name: hint.Name, Type: dataType, Nullable: true}
		}
		declared[hint.Name], wanted = hint, append(wanted, hint)
	}
	fields := stored.Fields()
	for _, field := range wanted {
		if found := stored.FieldIndices(field.Name); found != nil {
			fields[found[0]] = field
		} else {
			fields = append(fields, field)
		}
	}
	return fields
}

type columnarContent struct {
	rows       arrow.Record
	first      int64
	conversion *columnar.Conversion
	mem        memory.Allocator
}

func (c *columnarContent) decode() (arrow.Record, []BadRecord) {
	var bad []BadRecord
	rec := c.conversion.Apply(c.rows, c.mem, func(row int, text []byte, column string, cause error) {
		err := &DecodeError{Offset: -1, Column: column, Cause: cause}
		bad = append(bad, BadRecord{Line: c.first + int64(row) + 1, Row: row - len(bad), Data: text, Err: err})
	})
	return rec, bad
}

func (c *columnarContent) release() { c.rows.Release() }
