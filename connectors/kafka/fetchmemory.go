package kafka

import (
	"errors"
	"math/bits"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// pollTarget is the memory that the records of one poll should take, from all brokers together.
	pollTarget = 4 << 20
	// pollLimit is where decompressing stops until the next poll.
	pollLimit = 2 * pollTarget
	// maxBatchBytes limits one record batch, decompressed.
	maxBatchBytes = 64 << 20

	firstFetchBytes   = 256 << 10
	minFetchBytes     = 16 << 10
	maxPartitionBytes = 1 << 20

	recordOverhead = int(unsafe.Sizeof(kgo.Record{}))
)

// errPollFull makes the client stop at a batch and fetch it again later.
var errPollFull = errors.New("enough is decompressed for one poll")

// fetchMemory bounds and recycles the memory of fetched records.
//
// Kafka limits a fetch by its size on the wire, but the client decodes a response whole, which can take a thousand
// times that. So fetches are sized by how much the last ones expanded, and a sudden rise is cut off at pollLimit.
type fetchMemory struct {
	decompressor kgo.Decompressor
	records      slicePool[kgo.Record]
	bytes        slicePool[byte]

	wire, decoded atomic.Int64 // bytes since the last poll
	brokers       atomic.Int64
	lastRatio     atomic.Int64 // of the last batch decompressed, rounded up
	expansion     float64      // decoded per wire byte; the poller's own
}

func (m *fetchMemory) GetRecords(n int) []kgo.Record { return m.records.get(n) }
func (m *fetchMemory) PutRecords(r []kgo.Record)     { m.records.put(r) }
func (m *fetchMemory) PutDecompressBytes(b []byte)   { m.bytes.put(b) }

func (m *fetchMemory) GetDecompressBytes(compressed []byte, _ kgo.CompressionCodecType) []byte {
	return m.bytes.get(int(min(int64(len(compressed))*m.lastRatio.Load(), maxPartitionBytes)))
}

func (m *fetchMemory) Decompress(src []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if m.decoded.Load() > pollLimit {
		return nil, errPollFull
	}
	out, err := m.decompressor.Decompress(src, codec)
	m.decoded.Add(int64(cap(out)))
	m.lastRatio.Store(int64(len(out)/max(len(src), 1) + 1))
	return out, err
}

func (m *fetchMemory) OnFetchBatchRead(_ kgo.BrokerMetadata, _ string, _ int32, batch kgo.FetchBatchMetrics) {
	if batch.NumRecords > 0 {
		m.wire.Add(int64(batch.CompressedBytes))
		m.decoded.Add(int64(batch.CompressedBytes + batch.NumRecords*recordOverhead))
	}
}

// polled starts the count afresh, and returns how many bytes to ask each broker for next.
func (m *fetchMemory) polled() int32 {
	wire, decoded := m.wire.Swap(0), m.decoded.Swap(0)
	if wire > 0 {
		// It falls slowly, because topics that expand unlike each other may take turns.
		m.expansion = max(float64(decoded)/float64(wire), m.expansion*0.9, 1)
	}
	if m.expansion == 0 {
		return firstFetchBytes
	}
	return max(int32(pollTarget/m.expansion/float64(max(m.brokers.Load(), 1))), minFetchBytes)
}

// slicePool keeps slices by capacity, in four classes to each doubling, so that at most a fifth of one is unused.
type slicePool[T any] struct{ classes [4 * bits.UintSize]sync.Pool }

// sizeClass returns the largest class whose size is at most n, and the step to the next one.
func sizeClass(n int) (class, step int) {
	shift := max(bits.Len(uint(n))-3, 0)
	return 4*shift + n>>shift, 1 << shift
}

func (p *slicePool[T]) get(n int) []T {
	_, step := sizeClass(n)
	size := (max(n, 1) + step - 1) / step * step
	class, _ := sizeClass(size)
	if s, ok := p.classes[class].Get().(*[]T); ok {
		return *s
	}
	return make([]T, 0, size)
}

func (p *slicePool[T]) put(s []T) {
	if cap(s) > 0 {
		s = s[:0]
		class, _ := sizeClass(cap(s))
		p.classes[class].Put(&s)
	}
}
