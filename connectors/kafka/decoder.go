package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/internal/registry"
	"github.com/windrowml/windrow/pipeline"
)

// ErrTombstone is why a message without a value is rejected.
var ErrTombstone = errors.New("the message is a tombstone: it has no value")

// DecoderConfig holds the settings of kafka_source that say how messages become rows.
type DecoderConfig struct {
	// Format is that of each message's value. Empty means JSON.
	Format arrowio.Format
	// Schema lists the columns to read from each value.
	Schema *arrow.Schema
	// Dates says what the text of a date or time leaves open.
	Dates arrowio.DateOptions
	// Metadata lists the columns that follow those.
	Metadata []MetadataColumn
	// Allocator is for the records. Nil means the default.
	Allocator memory.Allocator

	formats sourceFormats
}

// Decoder turns messages into Arrow records exactly as kafka_source does. It is for one goroutine at a time.
type Decoder struct {
	schema    *arrow.Schema
	values    valueDecoder
	keys      *registry.Decoder // or nil
	formats   sourceFormats
	parts     []part
	allocator memory.Allocator

	rows     []*kgo.Record // the message of each row of the last batch
	rejected []Rejected
}

// valueDecoder gathers the values of messages, whatever their format.
type valueDecoder interface {
	append(*kgo.Record) (rows int, err error)
	AppendNulls()
	Len() int
	NewRecord() arrow.Record
}

type plainValues struct{ *arrowio.Decoder }

func (v plainValues) append(m *kgo.Record) (rows int, err error) {
	if rows, err = v.Append(m.Value); err != nil {
		err = adviseOnFraming(err, m)
	}
	return rows, err
}

func newValueDecoder(cfg DecoderConfig) (valueDecoder, error) {
	if f := cfg.formats; f.values != nil {
		decoder, err := f.values.NewDecoder(f.cache)
		return registryValues{decoder}, err
	}
	decoder, err := arrowio.NewDecoder(cmp.Or(cfg.Format, arrowio.JSON), cfg.Schema, arrowio.DecodeOptions{Allocator: cfg.Allocator, Dates: cfg.Dates})
	return plainValues{decoder}, err
}

// Rejected is a message that gave no row.
type Rejected struct {
	// Index is its place among the messages given, and Row is the number of rows that precede it.
	Index, Row int
	// Err says why, without quoting the message.
	Err error
}

// NewDecoder checks the configuration and returns a decoder for it.
func NewDecoder(cfg DecoderConfig) (*Decoder, error) {
	if cfg.Schema == nil {
		return nil, errors.New("a schema is required")
	}
	d := &Decoder{allocator: cmp.Or(cfg.Allocator, memory.DefaultAllocator), formats: cfg.formats}
	var err error
	if d.values, err = newValueDecoder(cfg); err != nil {
		return nil, err
	}
	fields := cfg.Schema.Fields()
	if keys := cfg.formats.keys; keys != nil {
		if d.keys, err = keys.NewDecoder(cfg.formats.cache); err != nil {
			return nil, err
		}
		for _, field := range keys.Columns.Fields() {
			if fields = append(fields, field); cfg.Schema.HasField(field.Name) {
				return nil, fmt.Errorf("column %q is in key_schema too", field.Name)
			}
		}
	}
	for _, column := range cfg.Metadata {
		p, err := parsePart(column.Part)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", column.Name, err)
		}
		if slices.ContainsFunc(fields, func(f arrow.Field) bool { return f.Name == column.Name }) {
			return nil, fmt.Errorf("there is already a column %q", column.Name)
		}
		d.parts = append(d.parts, p)
		fields = append(fields, arrow.Field{Name: column.Name, Type: p.dataType, Nullable: true})
	}
	metadata := cfg.Schema.Metadata()
	d.schema = arrow.NewSchema(fields, &metadata)
	return d, nil
}

// Schema returns the schema of the decoder's records.
func (d *Decoder) Schema() *arrow.Schema { return d.schema }

// Decode returns the rows of the good messages, in a record that the caller releases, and lists the others in order.
// Nothing that it returns points into the messages.
func (d *Decoder) Decode(messages []kafkago.Message) (arrow.Record, []Rejected) {
	records, pointers := make([]kgo.Record, len(messages)), make([]*kgo.Record, len(messages))
	for i, m := range messages {
		records[i] = kgo.Record{
			Key: m.Key, Value: m.Value, Timestamp: m.Time, Topic: m.Topic, Partition: int32(m.Partition), Offset: m.Offset,
		}
		for _, h := range m.Headers {
			records[i].Headers = append(records[i].Headers, kgo.RecordHeader(h))
		}
		pointers[i] = &records[i]
	}
	rec, rejected := d.decode(pointers)
	return rec, slices.Clone(rejected)
}

// decode reuses the list that it returns.
func (d *Decoder) decode(messages []*kgo.Record) (arrow.Record, []Rejected) {
	d.rejected, d.rows = d.rejected[:0], d.rows[:0]
	for i, m := range messages {
		if err := d.append(m); err != nil {
			d.rejected = append(d.rejected, Rejected{Index: i, Row: d.values.Len(), Err: err})
		}
	}
	values := d.values.NewRecord()
	if len(d.parts) == 0 && d.keys == nil {
		return values, d.rejected
	}
	defer values.Release()
	columns := slices.Clone(values.Columns())
	if d.keys != nil {
		keys := d.keys.NewRecord()
		defer keys.Release()
		columns = append(columns, keys.Columns()...)
	}
	for _, p := range d.parts {
		column := p.column(d.allocator, d.rows)
		defer column.Release()
		columns = append(columns, column)
	}
	return array.NewRecord(d.schema, columns, values.NumRows()), d.rejected
}

func (d *Decoder) append(m *kgo.Record) error {
	if m.Value == nil && d.formats.skippedTombstones != nil {
		d.formats.skippedTombstones.Add(1)
		return nil
	} else if m.Value == nil && !d.formats.keepTombstones {
		return ErrTombstone
	}
	for i := range d.parts {
		if err := d.parts[i].check(m); err != nil {
			return err
		}
	}
	if d.keys != nil { // first, as a key can be taken back
		if err := appendKey(d.keys, m); err != nil {
			return err
		}
	}
	rows, err := d.appendValue(m)
	for range rows {
		d.rows = append(d.rows, m)
	}
	if d.keys != nil {
		for i := 1; i < rows && err == nil; i++ {
			err = appendKey(d.keys, m) // which has just been read, and so cannot fail
		}
		d.keys.Truncate(len(d.rows))
	}
	return err
}

func (d *Decoder) appendValue(m *kgo.Record) (rows int, err error) {
	if m.Value == nil {
		d.values.AppendNulls()
		return 1, nil
	}
	return d.values.append(m)
}

// chunkDecoder is a worker's [pipeline.Decoder].
type chunkDecoder struct {
	messages *Decoder
	rejected []pipeline.Rejected
}

func (d *chunkDecoder) Decode(data any) (arrow.Record, []pipeline.Rejected, error) {
	messages := data.(*chunk).records
	rec, rejected := d.messages.decode(messages)
	clear(d.rejected)
	d.rejected = d.rejected[:0]
	for _, r := range rejected {
		if _, unavailable := errors.AsType[registry.UnavailableError](r.Err); unavailable {
			rec.Release()
			return nil, nil, r.Err
		}
		m := messages[r.Index]
		d.rejected = append(d.rejected, pipeline.Rejected{Row: r.Row, Offset: m.Offset, Key: m.Key, Value: m.Value, Headers: headersByName(m), Cause: r.Err})
	}
	return rec, d.rejected, nil
}

func headersByName(m *kgo.Record) map[string][]byte {
	if len(m.Headers) == 0 {
		return nil
	}
	headers := make(map[string][]byte, len(m.Headers))
	for _, h := range m.Headers {
		headers[h.Key] = h.Value
	}
	return headers
}

// Times implements [pipeline.Dater].
func (d *chunkDecoder) Times(to []int64) []int64 {
	for _, m := range d.messages.rows {
		// Kafka writes -1 for no time.
		if micros := m.Timestamp.UnixMicro(); micros >= 0 {
			to = append(to, micros)
		} else {
			to = append(to, pipeline.NoTime)
		}
	}
	return to
}
