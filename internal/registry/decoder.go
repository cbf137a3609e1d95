package registry

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/column"
	"github.com/windrowml/windrow/internal/registry/internal/mapping"
	"github.com/windrowml/windrow/internal/render"
	"github.com/windrowml/windrow/internal/scalar"
	"github.com/windrowml/windrow/internal/suggest"
)

// maxPrograms bounds what each worker keeps compiled.
const maxPrograms = 256

var errTooLarge = fmt.Errorf("the record is over the limit of %d MiB", column.MaxRecordBytes>>20)

// Input says how keys or values become rows.
type Input struct {
	Format  Format
	Columns *arrow.Schema
	// Reader, which may be nil, gives former names and defaults.
	Reader    *Schema
	Dates     arrowio.DateOptions
	Allocator memory.Allocator
	Log       *slog.Logger
}

// Decoder gathers messages into batches, one row for each. It is for one goroutine.
type Decoder struct {
	Input
	cache *Cache
	// table holds the rows, except that json does for JSON Schema.
	table *column.Table
	json  *arrowio.Decoder

	frame     frame
	programs  map[string]mapping.Program // by frame
	lastFrame string
	last      mapping.Program
	wrapped   []byte
}

// NewDecoder returns a decoder. The cache may be nil if no message will be appended.
func (in Input) NewDecoder(cache *Cache) (*Decoder, error) {
	in.Allocator, in.Log = cmp.Or(in.Allocator, memory.DefaultAllocator), cmp.Or(in.Log, slog.New(slog.DiscardHandler))
	d := &Decoder{Input: in, cache: cache, programs: map[string]mapping.Program{}}
	order, err := scalar.ParseOrder(string(in.Dates.Order))
	switch {
	case err != nil:
	case in.Format == JSONSchema:
		d.json, err = arrowio.NewDecoder(arrowio.JSON, in.Columns, arrowio.DecodeOptions{Allocator: in.Allocator, Dates: in.Dates})
	default:
		d.table, err = column.NewTable(in.Columns, column.Dates{Order: order, Zone: in.Dates.Zone})
	}
	return d, err
}

// Check returns an error if the reader's own schema has no field for a column.
func (in Input) Check() error {
	d, err := in.NewDecoder(nil)
	if err != nil || in.Reader == nil {
		return err
	}
	_, missing, err := d.compile(in.Reader)
	if len(missing) > 0 {
		return fmt.Errorf("the schema file has no field %q%s", missing[0], hint(missing[0], in.Reader))
	}
	return err
}

func hint(name string, s *Schema) string {
	var names []string
	if columns, err := s.Columns(); err == nil {
		for _, field := range columns.Fields() {
			names = append(names, field.Name)
		}
	}
	return suggest.Hint(name, names)
}

// Append adds a message's row. header is the value of the header that may name its schema, or nil. After an error the
// batch is as it was. That error is about the message, unless it is an [UnavailableError].
func (d *Decoder) Append(message, header []byte) error {
	if len(message) > column.MaxRecordBytes {
		return errTooLarge
	}
	named := header
	if header == nil {
		named = message
	}
	// No frame is the start of another.
	if size := len(d.lastFrame); d.last == nil || len(named) < size || string(named[:size]) != d.lastFrame {
		if err := d.choose(named); header != nil && (errors.Is(err, errMagic) || errors.Is(err, errShort)) {
			return errHeader
		} else if err != nil {
			return err
		}
	}
	start, rows := 0, d.Len()
	if header == nil {
		start = len(d.lastFrame)
	}
	if failure := d.last(message[start:]); failure != nil {
		d.Truncate(rows)
		if failure.Offset >= 0 {
			failure.Offset += start
		}
		return fmt.Errorf("schema %s: %w", d.lastID(), &arrowio.DecodeError{Offset: failure.Offset, Column: failure.Column, Cause: failure.Cause})
	}
	if d.table != nil {
		d.table.EndRow()
	}
	return nil
}

func (d *Decoder) lastID() id {
	if d.lastFrame[0] == magicID {
		return id(d.lastFrame[:idSize])
	}
	return id(d.lastFrame[:guidSize])
}

// choose makes the program for the frame at the start of b the last one.
func (d *Decoder) choose(b []byte) error {
	framing := d.frame.parse(b, d.Format)
	if framing != nil && !errors.Is(framing, errIndexes) { // those are likely the payload of another format, as the schema will tell
		return framing
	}
	if program := d.programs[string(b[:d.frame.size])]; program != nil && framing == nil {
		d.last, d.lastFrame = program, string(b[:d.frame.size])
		return nil
	}
	i := id(b[:d.frame.idSize])
	e, err := d.cache.get(i)
	switch {
	case err != nil:
		return err
	case e.err != nil:
		return fmt.Errorf("schema %s cannot be used: %w", i, e.err)
	case e.schema.Format != d.Format:
		return fmt.Errorf("schema %s is %s, but the format is %s", i, e.schema.Format, d.Format)
	}
	writer := *e.schema
	if writer.file != nil {
		if writer.message = writer.file.At(d.frame.indexes); framing != nil || writer.message == nil {
			return fmt.Errorf("schema %s: %w", i, errIndexes)
		}
	}
	program, missing, err := d.compile(&writer)
	if err != nil {
		failure := column.Error{Offset: -1, Cause: err}
		program = func([]byte) *column.Error { return &failure }
	} else if list := strings.Join(missing, ", "); list != "" {
		if _, warned := e.warned.LoadOrStore(list, true); !warned {
			d.Log.Warn("a schema has no field for some columns, which are null in its messages"+hint(missing[0], &writer), "schema", i.String(), "columns", list)
		}
	}
	d.last, d.lastFrame = program, string(b[:d.frame.size])
	put(d.programs, maxPrograms, d.lastFrame, program)
	return nil
}

// compile also lists the columns that the writer has nothing for.
func (d *Decoder) compile(writer *Schema) (program mapping.Program, missing []string, err error) {
	if writer.json != nil {
		for _, field := range d.Columns.Fields() {
			if !writer.json.Has(field.Name) {
				missing = append(missing, field.Name)
			}
		}
		return d.readJSON, missing, nil
	}
	want, reader := mapping.NewWants(d.table.Columns), cmp.Or(d.Reader, new(Schema))
	if writer.avro != nil {
		program, err = writer.avro.Compile(d.table, want, reader.avro)
	} else {
		program = writer.message.Compile(want, reader.message)
	}
	want.Each(func(w *mapping.Want) {
		if w.Column != nil && !w.Found {
			missing = append(missing, w.Column.Name)
		}
	})
	return program, missing, err
}

var errNotOneValue = errors.New("not one JSON value")

// readJSON gives a value that is no object to the only column.
func (d *Decoder) readJSON(payload []byte) *column.Error {
	shift := 0
	if at := slices.IndexFunc(payload, func(c byte) bool { return c > ' ' }); at >= 0 && payload[at] != '{' && d.Columns.NumFields() == 1 {
		d.wrapped = append(render.AppendJSONString(append(d.wrapped[:0], '{'), d.Columns.Field(0).Name), ':')
		shift, d.wrapped = len(d.wrapped), append(append(d.wrapped, payload...), '}')
		payload = d.wrapped
	}
	rows, err := d.json.Append(payload)
	if failure, ok := errors.AsType[*arrowio.DecodeError](err); ok {
		return &column.Error{Offset: failure.Offset - shift, Column: failure.Column, Cause: failure.Cause}
	} else if rows != 1 {
		return &column.Error{Offset: -1, Cause: errNotOneValue}
	}
	return nil
}

// AppendNulls adds a row with no values.
func (d *Decoder) AppendNulls() {
	if d.json != nil {
		d.json.AppendNulls()
	} else {
		d.table.EndRow()
	}
}

// Len returns the number of rows in the batch.
func (d *Decoder) Len() int {
	if d.json != nil {
		return d.json.Len()
	}
	return d.table.Rows
}

// Truncate takes back all but the first rows.
func (d *Decoder) Truncate(rows int) {
	if d.json != nil {
		d.json.Truncate(rows)
	} else {
		d.table.Truncate(rows)
	}
}

// NewRecord returns the batch and starts an empty one.
func (d *Decoder) NewRecord() arrow.Record {
	if d.json != nil {
		return d.json.NewRecord()
	}
	return d.table.NewRecord(d.Allocator)
}
