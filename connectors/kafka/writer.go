package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/arrowio"
	"github.com/windrowml/windrow/pipeline"
)

// These bound what Kafka's framing adds to a batch of one message, and to each header.
const (
	messageFraming = 128
	headerFraming  = 10
)

// slab holds the messages of one Write. When a slice grows, earlier messages keep pointing at its old array.
type slab struct {
	messages []kgo.Record
	headers  []kgo.RecordHeader
	data     []byte // never nil, so that an empty key or value is not taken for a null one

	weight         int64
	unacknowledged int
	acknowledge    func(*kgo.Record, error)
}

func (b *slab) memory() int64 {
	return int64(cap(b.data) + cap(b.messages)*recordOverhead + cap(b.headers)*int(unsafe.Sizeof(kgo.RecordHeader{})))
}

func (b *slab) reset() {
	clear(b.messages) // or the garbage collector would follow every pointer in a slab that waits to be used
	b.messages, b.headers, b.data = b.messages[:0], b.headers[:0], b.data[:0]
}

func (b *slab) inOrder(i int) *kgo.Record { return &b.messages[i] }

// cell returns the bytes of a binary value, the text of any other, and nil for null.
func (b *slab) cell(column arrow.Array, row int) []byte {
	if column.IsNull(row) {
		return nil
	}
	start := len(b.data)
	b.data = arrowio.AppendText(b.data, column, row)
	return b.data[start:]
}

// writer is a worker's [pipeline.Writer].
type writer struct {
	*sink
	encoder *arrowio.Encoder // nil for a registry's format
	bound   boundFormats
	slab    *slab
	layout  slabLayout
	pending []outgoing // their bytes are in slab
	// oversized are the rows that the last Encode left out.
	oversized []int32
}

// oversizedError is the size of a message that is over the limit.
type oversizedError int

func (e oversizedError) Error() string { return fmt.Sprintf("a message of %d bytes", int(e)) }

// Parts implements [pipeline.Splitter].
func (w *writer) Parts() []pipeline.Part { return []pipeline.Part{{Origins: w.oversized}} }

func (w *writer) Encode(rec arrow.Record) error {
	if err := w.bind(rec); err != nil {
		return err
	}
	if w.slab == nil {
		w.slab = w.newSlab()
	}
	b, rows := w.slab, int(rec.NumRows())
	first := len(w.pending)
	w.pending = slices.Grow(w.pending, rows)[:first+rows]
	next := first
	w.oversized = w.oversized[:0]
	for row := range rows {
		data, headers := len(b.data), len(b.headers)
		err := w.encodeRow(&w.pending[next], rec, row)
		if err == nil {
			next++
			continue
		}
		if _, large := errors.AsType[oversizedError](err); !large || !w.routeOversized {
			w.pending = w.pending[:first]
			return err
		}
		b.data, b.headers = b.data[:data], b.headers[:headers]
		w.oversized = append(w.oversized, int32(row))
	}
	w.pending = w.pending[:next]
	return nil
}

func (w *writer) encodeRow(m *outgoing, rec arrow.Record, row int) (err error) {
	b := w.slab
	firstHeader := len(b.headers)
	if m.Key, err = w.encodeKey(rec, row); err != nil {
		return err
	}
	if m.Value, err = w.encodeValue(rec, row); err != nil {
		return err
	}
	for _, h := range w.headers {
		if value := b.cell(rec.Column(h.column), row); value != nil {
			b.headers = append(b.headers, kgo.RecordHeader{Key: h.name, Value: value})
		}
	}
	m.group = w.layout.group(m.Key)
	size := messageFraming + len(m.Key) + len(m.Value)
	m.Headers = b.headers[firstHeader:]
	for _, h := range m.Headers {
		size += headerFraming + len(h.Key) + len(h.Value)
	}
	if size > w.maxMessageBytes {
		return fmt.Errorf("%w for topic %q is over max_message_bytes (%d); raise that and the topic's max.message.bytes, or set oversized: route",
			oversizedError(size), w.topic, w.maxMessageBytes)
	}
	return nil
}

func (w *writer) Write(ctx context.Context) error {
	b, pending := w.slab, w.pending
	if len(pending) == 0 {
		return nil
	}
	w.slab, w.pending = nil, pending[:0]
	return w.produce(ctx, b, b.arrange(w.topic, pending))
}
