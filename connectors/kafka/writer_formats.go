package kafka

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/internal/registry"
)

// rowEncoder appends a row's key or value.
type rowEncoder func(dst []byte, row int) ([]byte, error)

// boundFormats encodes the rows of one record.
type boundFormats struct {
	key, value rowEncoder // key is nil for plain keys
	// keyFrame and valueFrame are nil unless a header names the schema.
	keyFrame, valueFrame []byte
	tombstones           *array.Boolean
}

func (w *writer) bind(rec arrow.Record) (err error) {
	f, b := w.formats, &w.bound
	if f.writeTombstone {
		b.tombstones = rec.Column(f.tombstone).(*array.Boolean)
	}
	if f.keys != nil {
		b.keyFrame = f.keys.Header()
		if b.key, err = f.keys.Bind(rec); err != nil {
			return err
		}
	}
	if f.values != nil {
		b.valueFrame = f.values.Header()
		b.value, err = f.values.Bind(rec)
	}
	return err
}

// encodeKey and encodeValue append to the slab, its headers too.
func (w *writer) encodeKey(rec arrow.Record, row int) ([]byte, error) {
	switch {
	case w.key == noColumn, rec.Column(w.key).IsNull(row):
		return nil, nil
	case w.bound.key == nil:
		return w.slab.cell(rec.Column(w.key), row), nil
	}
	return w.slab.encode(w.bound.key, row, kgo.RecordHeader{Key: registry.KeyHeader, Value: w.bound.keyFrame})
}

func (w *writer) encodeValue(rec arrow.Record, row int) (_ []byte, err error) {
	b := w.slab
	switch deleted := w.bound.tombstones; {
	case deleted != nil && deleted.IsValid(row) && deleted.Value(row):
		return nil, nil
	case w.format == rawFormat:
		return b.cell(rec.Column(w.raw), row), nil
	case w.bound.value != nil:
		return b.encode(w.bound.value, row, kgo.RecordHeader{Key: registry.ValueHeader, Value: w.bound.valueFrame})
	}
	start := len(b.data)
	b.data, err = w.encoder.AppendRow(b.data, rec, row)
	return b.data[start:], err
}

func (b *slab) encode(encode rowEncoder, row int, frame kgo.RecordHeader) (_ []byte, err error) {
	if frame.Value != nil {
		b.headers = append(b.headers, frame)
	}
	start := len(b.data)
	b.data, err = encode(b.data, row)
	return b.data[start:], err
}
