package topic

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/cmd/windrow/internal/lines"
	"github.com/windrowml/windrow/internal/phrase"
	"github.com/windrowml/windrow/internal/suggest"
	"github.com/windrowml/windrow/pipeline"
)

const (
	linesName  = "lines"
	batchBytes = 1 << 20
	// linesAhead bounds the memory of long lines.
	linesAhead = 256
)

var lineSchema = arrow.NewSchema([]arrow.Field{
	{Name: "key", Type: arrow.BinaryTypes.Binary, Nullable: true},
	{Name: "value", Type: arrow.BinaryTypes.Binary},
}, nil)

func linesKind() pipeline.Kind {
	return pipeline.Kind{
		Name: linesName, Doc: "Gives each line of a file as a value.",
		Fields: []pipeline.Field{
			{Name: "path", Type: pipeline.TypeInputFile, Required: true},
			{Name: "key", Type: pipeline.TypeString, Doc: "The JSON field that is the key."},
			{Name: "json", Type: pipeline.TypeBool, Doc: "Whether to warn of lines that are not JSON."},
			{Name: "objects", Type: pipeline.TypeBool, Doc: "Whether the file is JSON that is not in lines."},
			{Name: "batch_rows", Type: pipeline.TypeInt, Default: batchRows},
		},
		PlanSource: func(_ context.Context, cfg *pipeline.Config) (pipeline.SourcePlan, error) {
			s := &lineSource{cfg: cfg, name: cfg.String("path"), key: cfg.String("key")}
			plan := pipeline.SourcePlan{Schema: lineSchema, Open: s.open}
			if s.name == standardStream {
				plan.Unbounded = true
				return plan, nil
			}
			_, err := os.Stat(s.name)
			return plan, err
		},
	}
}

type message struct{ key, value []byte }

type lineSource struct {
	io.ReadCloser
	cfg       *pipeline.Config
	name, key string

	// These belong to the goroutine that scans.
	sawKey             bool
	notJSON, firstLine int
}

func (s *lineSource) open(context.Context) (_ pipeline.Source, err error) {
	if s.name == standardStream {
		s.name, s.ReadCloser = "standard input", io.NopCloser(s.cfg.Env().Stdin)
	} else {
		s.ReadCloser, err = os.Open(s.name)
	}
	return s, err
}

// Read leaves the goroutine that scans behind if the job stops, since a read of a pipe cannot be interrupted.
func (s *lineSource) Read(ctx context.Context, feed *pipeline.Feed) error {
	scanned, scanErr := make(chan message, linesAhead), error(nil)
	go func() {
		defer close(scanned)
		scanErr = s.scan(ctx, scanned)
	}()
	var sent int64
	for {
		var batch []message
		select {
		case <-ctx.Done():
			return ctx.Err()
		case first, more := <-scanned:
			if !more {
				return scanErr
			}
			batch = append(batch, first)
		}
		for size, limit := 0, s.cfg.Int("batch_rows"); len(scanned) > 0 && len(batch) < limit && size < batchBytes; {
			batch = append(batch, <-scanned)
			size += len(batch[len(batch)-1].value)
		}
		sent += int64(len(batch))
		if err := feed.Send(ctx, pipeline.Chunk{Partition: pipeline.Partition{Stream: s.name}, Next: sent, Data: batch}); err != nil {
			return err
		}
	}
}

func (s *lineSource) scan(ctx context.Context, to chan<- message) error {
	wantsJSON, each, unit := s.cfg.Bool("json"), lines.Each, "line"
	if s.cfg.Bool("objects") {
		each, unit = lines.EachObject, "object"
	}
	err := each(s.ReadCloser, func(number int, line []byte) error {
		if wantsJSON && !json.Valid(line) {
			if s.notJSON++; s.notJSON == 1 {
				s.firstLine = number
			}
		}
		key, err := s.keyOf(line)
		if err != nil {
			return fmt.Errorf("%s %d %w", unit, number, err)
		}
		select {
		case to <- message{key, bytes.Clone(line)}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if err != nil {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	if s.notJSON > 0 {
		s.cfg.Env().Logger.Warn("malformed JSON is sent as it is: "+phrase.Counted(s.notJSON, "line"), "first", s.firstLine)
	}
	return nil
}

// keyOf gives no key to a line that lacks the field. Only the first object must have it, which catches a misspelling.
func (s *lineSource) keyOf(line []byte) ([]byte, error) {
	if s.key == "" {
		return nil, nil
	}
	object := objectOf(line)
	value := field(object, s.key)
	if value == nil && object != nil && !s.sawKey {
		return nil, fmt.Errorf("has no field %q for the key%s", s.key, suggest.Hint(s.key, slices.Sorted(maps.Keys(object))))
	}
	s.sawKey = s.sawKey || value != nil
	return lines.Unquoted(value), nil
}

// objectOf returns nil for anything but a JSON object.
func objectOf(text []byte) (object map[string]json.RawMessage) {
	_ = json.Unmarshal(text, &object)
	return object
}

// field takes a name with dots for a path too, as a source does.
func field(object map[string]json.RawMessage, name string) []byte {
	outer, inner, nested := strings.Cut(name, ".")
	if value, ok := object[name]; ok || !nested {
		return value
	}
	return field(objectOf(object[outer]), inner)
}

func (s *lineSource) NewDecoder() (pipeline.Decoder, error) {
	return lineDecoder{s.cfg.Env().Allocator}, nil
}

type lineDecoder struct{ allocator memory.Allocator }

func (d lineDecoder) Decode(data any) (arrow.Record, []pipeline.Rejected, error) {
	b := array.NewRecordBuilder(d.allocator, lineSchema)
	defer b.Release()
	keys, values := b.Field(0).(*array.BinaryBuilder), b.Field(1).(*array.BinaryBuilder)
	for _, m := range data.([]message) {
		if values.Append(m.value); m.key == nil {
			keys.AppendNull()
		} else {
			keys.Append(m.key)
		}
	}
	return b.NewRecord(), nil, nil
}
