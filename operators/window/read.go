package window

import (
	"crypto/sha256"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/zeebo/xxh3"

	"github.com/windrowml/windrow/internal/reuse"
	"github.com/windrowml/windrow/operators/internal/eventtime"
	"github.com/windrowml/windrow/operators/internal/rowcodec"
	"github.com/windrowml/windrow/operators/internal/rowkey"
	"github.com/windrowml/windrow/operators/window/internal/history"
)

// maxKeyBytes is the longest key that is stored as it is. A longer one is its first bytes and then its digest.
const maxKeyBytes = 63

// The layouts of what rows carry, for [rowcodec].
const carriesValues, carriesNothing = 0, 1

var nothingCarried = []byte{carriesNothing}

// reader turns one worker's batches into rows for a shard. Its buffers hold the last batch.
type reader struct {
	*plan
	times   *eventtime.Column
	rows    []history.Row
	numbers []float64
	hashes  []int64
	bytes   []byte
	text    []byte
}

// read leaves the Key of a malformed row nil.
func (r *reader) read(rec arrow.Record) []history.Row {
	n, numbers, hashes := int(rec.NumRows()), r.spec.Numbers, r.spec.Hashes
	r.rows, r.numbers, r.hashes = reuse.Resize(r.rows, n), reuse.Resize(r.numbers, n*numbers), reuse.Resize(r.hashes, n*hashes)
	r.bytes = r.bytes[:0] // when it is replaced by a larger one, earlier rows keep the old
	keyOf, timeOf := rowkey.Reader(rec, r.key), r.times.Read(rec.Column(r.time))
	for i := range r.rows {
		start := len(r.bytes)
		if r.bytes = keyOf(r.bytes, i); len(r.bytes)-start > maxKeyBytes {
			digest := sha256.Sum256(r.bytes[start:])
			r.bytes = append(r.bytes[:start+maxKeyBytes+1-len(digest)], digest[:]...)
		}
		row := history.Row{Time: timeOf(i), Numbers: r.numbers[i*numbers:][:numbers], Hashes: r.hashes[i*hashes:][:hashes]}
		switch {
		case len(r.bytes) == start:
			r.counts.noKey.Add(1)
		case row.Time < eventtime.Earliest || row.Time > eventtime.Latest:
			r.counts.noTime.Add(1)
		default:
			row.Key = r.bytes[start:]
		}
		r.rows[i] = row
	}
	for c, index := range r.stored[aNumber] {
		numberOf := rowkey.Numbers(rec.Column(index))
		for i := range n {
			r.numbers[i*numbers+c] = numberOf(i)
		}
	}
	for c, index := range r.stored[aKeyPart] {
		textOf := rowkey.Text(rec.Column(index))
		for i := range n {
			r.text = textOf(r.text[:0], i)
			r.hashes[i*hashes+c] = hashOf(r.text)
		}
	}
	r.readCarried(rec)
	return r.rows
}

func hashOf(text []byte) int64 {
	if len(text) == 0 {
		return history.NoHash
	}
	return int64(max(xxh3.Hash(text), history.NoHash+1))
}

func (r *reader) readCarried(rec arrow.Record) {
	if len(r.stored[anyValue]) == 0 {
		return
	}
	var fields []arrow.Field
	var columns []arrow.Array
	for _, index := range r.stored[anyValue] {
		fields, columns = append(fields, rec.Schema().Field(index)), append(columns, rec.Column(index))
	}
	carried := array.NewRecord(arrow.NewSchema(fields, nil), columns, rec.NumRows())
	defer carried.Release()
	encode := rowcodec.Encoder(carried, carriesValues)
	for i := range r.rows {
		start := len(r.bytes)
		if r.bytes = encode(r.bytes, i); len(r.bytes)-start > history.MaxCarried {
			r.bytes = append(r.bytes[:start], nothingCarried...)
			r.counts.tooLong.Add(1)
		}
		r.rows[i].Carried = r.bytes[start:]
	}
}
