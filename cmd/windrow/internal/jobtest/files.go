package jobtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/cmd/windrow/internal/lines"
	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/render"
)

// maxEntries bounds a file's rows, which are all held in memory.
const maxEntries = 1_000_000

var errTooManyEntries = fmt.Errorf("more than %d rows", maxEntries)

// entries returns a list, or the records of a file. The columns that a table shares with schema get its types.
func (c *Case) entries(ctx context.Context, rows nodeRows, schema *arrow.Schema, dates arrowio.DateOptions) ([]entry, error) {
	if rows.file == "" {
		return rows.list, nil
	}
	entries, err := readEntries(ctx, c.path(rows.file), schema, dates)
	if err != nil {
		return nil, c.badf(rows.line, "%s: %w", rows.file, bare(err))
	}
	return entries, nil
}

// bare leaves the path out of an error.
func bare(err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func readEntries(ctx context.Context, path string, schema *arrow.Schema, dates arrowio.DateOptions) (entries []entry, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.NewSectionReader(file, 0, lines.HeadSize))
	if err != nil || len(head) == 0 {
		return nil, err
	}
	if !lines.AreJSON(head) {
		return readTable(ctx, file, schema, dates)
	}
	err = lines.Each(file, func(number int, line []byte) error {
		if entries = append(entries, entry{number, rowOfJSON(line), slices.Clone(line)}); len(entries) > maxEntries {
			return errTooManyEntries
		}
		return nil
	})
	return entries, err
}

func readTable(ctx context.Context, file *os.File, schema *arrow.Schema, dates arrowio.DateOptions) (entries []entry, err error) {
	reader, err := openTable(ctx, file, schema, dates)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	fields := reader.Schema().Fields()
	for i, f := range fields {
		if known, ok := fieldFor(f.Name, reader.Schema(), schema); ok {
			fields[i].Name = known.Name
		}
	}
	for len(entries) <= maxEntries {
		chunk, err := reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return nil, err
		}
		rec, bad := chunk.Decode()
		for _, r := range rowsOf(fields, rec.Columns(), int(rec.NumRows())) {
			entries = append(entries, entry{row: r})
		}
		if rec.Release(); len(bad) > 0 {
			return nil, fmt.Errorf("line %d: %w", bad[0].Line, bad[0].Err)
		}
	}
	return nil, errTooManyEntries
}

// openTable looks at the columns first, since a type for one that the file lacks is an error.
func openTable(ctx context.Context, file *os.File, schema *arrow.Schema, dates arrowio.DateOptions) (*arrowio.Reader, error) {
	options := arrowio.ReadOptions{Dates: dates, InferFromAll: true}
	sample, err := arrowio.NewReader(ctx, file, file.Name(), options)
	if err != nil {
		return nil, err
	}
	sample.Close()
	for _, column := range sample.Schema().Fields() {
		f, ok := fieldFor(column.Name, sample.Schema(), schema)
		if !ok {
			continue
		}
		f.Type = cell.ValueType(f.Type)
		if declared, err := arrowio.ParseField(column.Name, arrowio.TypeName(f)); err == nil {
			options.Types = append(options.Types, declared)
		}
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	return arrowio.NewReader(ctx, file, file.Name(), options)
}

// fieldFor finds the field that a table's column stands for. Letter case counts only where the table has the exact name.
func fieldFor(column string, table, schema *arrow.Schema) (arrow.Field, bool) {
	for _, f := range append(schema.Fields(), arrow.Field{Name: partKey, Type: arrow.BinaryTypes.String}) {
		if f.Name == column || strings.EqualFold(f.Name, column) && !table.HasField(f.Name) && !schema.HasField(column) {
			return f, true
		}
	}
	return arrow.Field{}, false
}

func rowsOf(fields []arrow.Field, columns []arrow.Array, count int) []row {
	rows := make([]row, count)
	for i, column := range columns {
		value := render.JSON(column)
		for r := range rows {
			rows[r] = append(rows[r], member{fields[i].Name, value(nil, r)})
		}
	}
	return rows
}
