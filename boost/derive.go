package boost

import (
	"math"
	"slices"
)

// Deriver turns an ensemble's batches into those of its [Ensemble.Core], for one goroutine at a time.
// Once its buffers have grown it allocates nothing.
type Deriver struct {
	ensemble *Ensemble
	batch    Batch
	values   []float32
	keys     []uint64
	spread   []float64
}

// NewDeriver returns a Deriver with empty buffers.
func (e *Ensemble) NewDeriver() *Deriver { return &Deriver{ensemble: e} }

// Derive returns the rows from start up to end of a batch that has passed [Ensemble.Check], with
// the derived columns added. The result shares the batch's memory, and is valid until the next call.
func (d *Deriver) Derive(batch Batch, start, end int) Batch {
	e, rows := d.ensemble, end-start
	d.batch = Batch{Rows: rows, Columns: d.batch.Columns[:0], Sparse: d.batch.Sparse[:0]}
	for feature, c := range batch.Dense {
		var part Column
		switch {
		case !e.used[feature]:
		case c.Float32 != nil:
			part.Float32 = c.Float32[start:end]
		default:
			part.Float64 = c.Float64[start:end]
		}
		d.batch.Columns = append(d.batch.Columns, part)
	}
	for _, block := range batch.Sparse {
		block.Starts = block.Starts[start:]
		d.batch.Sparse = append(d.batch.Sparse, block)
	}
	d.keys, d.values = resized(d.keys, rows), resized(d.values, rows*e.NumDerived())
	values := d.values
	for i := range e.tables {
		x := &e.tables[i]
		d.findEntries(x)
		for k := range x.width {
			column, entries := values[:rows:rows], x.entries[k:]
			for row, entry := range d.keys {
				column[row] = entries[entry]
			}
			d.batch.Columns, values = append(d.batch.Columns, Column{Float32: column}), values[rows:]
		}
	}
	return d.batch
}

// Forget drops the references to the last batch.
func (d *Deriver) Forget() {
	clear(d.batch.Columns)
	clear(d.batch.Sparse)
}

func resized[T any](buffer []T, n int) []T { return slices.Grow(buffer[:0], n)[:n] }

// findEntries leaves in keys where each row's entry starts.
func (d *Deriver) findEntries(x *index) {
	clear(d.keys)
	for _, part := range x.parts {
		precision := d.ensemble.inputs
		if d.ensemble.features[part.Feature].Hashed {
			precision = Float64
		}
		if c := d.column(part.Feature); c.Float32 != nil {
			addPart(d.keys, c.Float32, part, precision)
		} else {
			addPart(d.keys, c.Float64, part, precision)
		}
	}
	for row, key := range d.keys {
		d.keys[row] = uint64(x.find(key).entry)
	}
}

func (d *Deriver) column(feature int) Column {
	if len(d.batch.Sparse) == 0 {
		return d.batch.Columns[feature]
	}
	d.spread = resized(d.spread, d.batch.Rows)
	for row := range d.spread {
		d.spread[row] = d.batch.at(row, feature)
	}
	return Column{Float64: d.spread}
}

func addPart[T float32 | float64](keys []uint64, values []T, part Part, p Precision) {
	values = values[:len(keys)]
	switch part.Kind {
	case HashPart:
		for row, x := range values {
			hash := int64(1 << 40) // no 32-bit hash
			if math.Abs(float64(x)) <= -math.MinInt32 {
				hash = int64(x)
			}
			keys[row] = NextKey(keys[row], uint64(hash))
		}
	case NumberPart:
		for row, x := range values {
			keys[row] = NextKey(keys[row], NumberBits(p.round(float64(x))))
		}
	case EqualPart:
		for row, x := range values {
			keys[row] = NextKey(keys[row], uint64(bit(p.round(float64(x)) == part.Operand, 1)))
		}
	case AbovePart:
		for row, x := range values {
			keys[row] = NextKey(keys[row], uint64(bit(p.round(float64(x)) > part.Operand, 1)))
		}
	default:
		for row, x := range values {
			keys[row] = NextKey(keys[row], uint64(bit(!(p.round(float64(x)) <= part.Operand), 1)))
		}
	}
}
