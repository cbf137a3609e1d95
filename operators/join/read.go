package join

import (
	"time"

	"github.com/windrowml/windrow/internal/render"
	"github.com/windrowml/windrow/operators/internal/eventtime"
	"github.com/windrowml/windrow/operators/internal/pending"
	"github.com/windrowml/windrow/operators/internal/rowcodec"
	"github.com/windrowml/windrow/operators/internal/rowkey"
	"github.com/windrowml/windrow/pipeline"
)

// maxAhead is how far in the future a row's time may be. One beyond it is a mistake, and would never leave the disk.
const maxAhead = 365 * 24 * time.Hour

// reader turns one worker's batches of one side into rows for the store.
type reader struct {
	*side
	layout int
	column *eventtime.Column

	// These hold the last batch.
	rows      []pending.Row
	malformed [][]byte
	times     []int64
	bytes     []byte
}

func (r *reader) read(in pipeline.Batch, now time.Time) {
	r.rows, r.malformed, r.times, r.bytes = r.rows[:0], r.malformed[:0], r.times[:0], r.bytes[:0]
	rec := in.Record
	if rec == nil {
		return
	}
	data, id, timeOf := rowcodec.Encoder(rec, r.layout), rowkey.Reader(rec, r.id), r.timeReader(in, now)
	label := func(to []byte, _ int) []byte { return to }
	if r.label >= 0 {
		label = rowkey.Text(rec.Column(r.label))
	}
	// When the buffer is replaced by a larger one, earlier rows keep the old.
	take := func(part render.Cell, row int) []byte {
		start := len(r.bytes)
		r.bytes = part(r.bytes, row)
		return r.bytes[start:]
	}
	latest := now.Add(maxAhead).UnixMicro()
	for i := range int(rec.NumRows()) {
		row := pending.Row{ID: take(id, i), Time: timeOf(i), Label: take(label, i), Data: take(data, i)}
		switch {
		case len(row.ID) == 0:
			r.noID.Add(1)
		case r.clock != timeless && (row.Time < eventtime.Earliest || row.Time > latest):
			r.noTime.Add(1)
		case r.label >= 0 && len(row.Label) == 0:
			r.noLabel.Add(1)
		default:
			if r.rows = append(r.rows, row); r.clock != timeless {
				r.times = append(r.times, row.Time)
			}
			continue
		}
		r.malformed = append(r.malformed, row.Data)
	}
}

func (r *reader) timeReader(in pipeline.Batch, now time.Time) func(row int) int64 {
	switch r.clock {
	case byColumn:
		return r.column.Read(in.Record.Column(r.time))
	case byMessage:
		return func(row int) int64 { return in.Times[row] }
	case byArrival:
		return func(int) int64 { return now.UnixMicro() }
	}
	return func(int) int64 { return pending.Timeless }
}
