package join

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/windrowml/windrow/internal/cell"
	"github.com/windrowml/windrow/internal/keyhash"
	"github.com/windrowml/windrow/internal/render"
	"github.com/windrowml/windrow/operators/internal/cast"
	"github.com/windrowml/windrow/operators/internal/pending"
	"github.com/windrowml/windrow/operators/internal/rowcodec"
	"github.com/windrowml/windrow/pipeline"
)

const (
	// maxAhead is how far in the future a row's time may be. One beyond it is a mistake, and would never leave the disk.
	maxAhead = 365 * 24 * time.Hour
	// earliestTime is the start of the year 1.
	earliestTime = -62135596800e6
)

// reader turns one worker's batches of one side into rows for the store.
type reader struct {
	*side
	layout int
	parser *cast.Cast // for times that are text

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
	data, id, timeOf := rowcodec.Encoder(rec, r.layout), r.idReader(rec), r.timeReader(in, now)
	label := func(to []byte, _ int) []byte { return to }
	if r.label >= 0 {
		label = textReader(rec.Column(r.label))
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
		case r.clock != timeless && (row.Time < earliestTime || row.Time > latest):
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

// idReader appends nothing for an id that has a null or empty part. Ids go by their text, so their types may differ.
func (r *reader) idReader(rec arrow.Record) render.Cell {
	parts := make([]render.Cell, len(r.id))
	for i, index := range r.id {
		parts[i] = textReader(rec.Column(index))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return func(to []byte, row int) []byte {
		start := len(to)
		for _, part := range parts {
			before := len(to)
			if to = part(to, row); len(to) == before {
				return to[:start]
			}
			to = binary.BigEndian.AppendUint32(to, uint32(len(to)-before))
		}
		return to
	}
}

// textReader appends nothing for a null, or for a number that is not finite.
func textReader(values arrow.Array) render.Cell {
	text := keyhash.Text(values)
	mayBeNull := values.NullN() > 0 || values.DataType().ID() == arrow.DICTIONARY
	var float func(arrow.Array, int) float64
	if arrow.IsFloating(cell.ValueType(values.DataType()).ID()) {
		float = cell.Float(values.DataType())
	}
	return func(to []byte, row int) []byte {
		if mayBeNull && render.IsNull(values, row) || float != nil && !isFinite(float(values, row)) {
			return to
		}
		return text(to, row)
	}
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

func (r *reader) timeReader(in pipeline.Batch, now time.Time) func(row int) int64 {
	switch r.clock {
	case byColumn:
		values := in.Record.Column(r.time)
		if r.parser != nil {
			values, _ = r.parser.Apply(values, memory.DefaultAllocator) // which needs no Release
		}
		return columnTimes(values, microsOf(values.DataType()))
	case byMessage:
		return func(row int) int64 { return in.Times[row] }
	case byArrival:
		return func(int) int64 { return now.UnixMicro() }
	}
	return func(int) int64 { return pending.Timeless }
}

func columnTimes(values arrow.Array, micros func(int64) int64) func(row int) int64 {
	return func(row int) int64 {
		if values.IsNull(row) {
			return pipeline.NoTime
		}
		switch values := values.(type) {
		case *array.Date32:
			return micros(int64(values.Value(row)))
		case *array.Date64:
			return micros(int64(values.Value(row)))
		}
		return micros(int64(values.(*array.Timestamp).Value(row)))
	}
}
