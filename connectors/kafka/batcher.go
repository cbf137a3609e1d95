package kafka

import (
	"context"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/windrowml/windrow/pipeline"
)

// batchLimits say when a chunk closes.
type batchLimits struct {
	rows, bytes int
	wait        time.Duration
}

// chunk is the data of a [pipeline.Chunk]: records of one partition, in order.
type chunk struct {
	records []*kgo.Record
	bytes   int
	next    int64 // past any transaction markers that follow the records
}

var chunks = sync.Pool{New: func() any { return new(chunk) }}

// Len returns the number of messages.
func (c *chunk) Len() int { return len(c.records) }

func (c *chunk) release() {
	recycle(c.records)
	clear(c.records)
	*c = chunk{records: c.records[:0]}
	chunks.Put(c)
}

func recycle(records []*kgo.Record) {
	for _, r := range records {
		r.Recycle()
	}
}

// batcher cuts each partition's records into chunks.
type batcher struct {
	limits batchLimits
	send   func(context.Context, pipeline.Chunk) error

	open     map[pipeline.Partition]*chunk
	deadline time.Time // of the oldest open chunk
	// held counts all bytes since the oldest open chunk began, as one record keeps its whole fetch in memory.
	held int
}

// add takes over the records.
func (b *batcher) add(ctx context.Context, p pipeline.Partition, records []*kgo.Record) error {
	var c *chunk
	for _, r := range records {
		if c == nil {
			c = b.openChunk(p)
		}
		c.next = r.Offset + 1
		if r.Attrs.IsControl() {
			r.Recycle()
			continue
		}
		size := len(r.Key) + len(r.Value)
		for _, h := range r.Headers {
			size += len(h.Key) + len(h.Value)
		}
		c.records = append(c.records, r)
		c.bytes += size
		b.held += size + recordOverhead
		if len(c.records) >= b.limits.rows || c.bytes >= b.limits.bytes {
			if err := b.close(ctx, p); err != nil {
				return err
			}
			c = nil
		}
	}
	return nil
}

// skipTo moves a partition's position over offsets that hold nothing to read.
func (b *batcher) skipTo(p pipeline.Partition, next int64) { b.openChunk(p).next = next }

func (b *batcher) openChunk(p pipeline.Partition) *chunk {
	if len(b.open) == 0 {
		b.deadline, b.held = time.Now().Add(b.limits.wait), 0
	}
	if b.open[p] == nil {
		b.open[p] = chunks.Get().(*chunk)
	}
	return b.open[p]
}

func (b *batcher) close(ctx context.Context, p pipeline.Partition) error {
	c := b.open[p]
	delete(b.open, p)
	out := pipeline.Chunk{Partition: p, Next: c.next, Release: c.release}
	if c.Len() > 0 {
		out.Data = c
	}
	return b.send(ctx, out)
}

// due reports whether the open chunks have waited long enough, or hold too much between them.
func (b *batcher) due() bool {
	return len(b.open) > 0 && (b.held > max(pollLimit, 2*b.limits.bytes) || !time.Now().Before(b.deadline))
}

func (b *batcher) closeAll(ctx context.Context) error {
	for p := range b.open {
		if err := b.close(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

// drop forgets a partition's open chunk. Its next owner reads those records.
func (b *batcher) drop(p pipeline.Partition) {
	if c := b.open[p]; c != nil {
		delete(b.open, p)
		c.release()
	}
}

func (b *batcher) dropAll() {
	for p := range b.open {
		b.drop(p)
	}
}
