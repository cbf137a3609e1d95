package boost

import (
	"math"

	"github.com/windrowml/windrow/internal/derived"
	"github.com/windrowml/windrow/internal/reuse"
)

// deriver turns an ensemble's batches into those of its core.
type deriver struct {
	ensemble *Ensemble
	batch    Batch
	values   []float32
	keys     []uint64
	spread   []float64
	hashes   map[int][]uint64
}

// NewDeriver returns a deriver with empty buffers.
func (e *internals) NewDeriver() derived.Deriver[Batch] {
	return &deriver{ensemble: e.public(), hashes: map[int][]uint64{}}
}

func (d *deriver) Derive(batch Batch, start, end int) Batch {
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
	d.keys, d.values = reuse.Resize(d.keys, rows), reuse.Resize(d.values, rows*e.NumDerived())
	for feature, hashes := range d.hashes {
		d.hashes[feature] = hashes[:0]
	}
	values := d.values
	for i := range e.tables {
		x := &e.tables[i]
		d.findEntries(x)
		for k := range x.width {
			column := values[:rows:rows]
			gather(column, x.entries[k:], d.keys)
			d.batch.Columns, values = append(d.batch.Columns, Column{Float32: column}), values[rows:]
		}
	}
	return d.batch
}

// gather is not inlined, so that its loop keeps to registers.
//
//go:noinline
func gather(dst, values []float32, places []uint64) {
	for i, place := range places[:len(dst)] {
		dst[i] = values[place]
	}
}

func (d *deriver) Forget() {
	clear(d.batch.Columns)
	clear(d.batch.Sparse)
}

// findEntries leaves in keys where each row's entry starts.
func (d *deriver) findEntries(x *index) {
	keys := d.keys
	clear(keys)
	for _, part := range x.parts {
		if part.Kind == derived.HashPart {
			for row, hash := range d.hashesOf(part.Feature)[:len(keys)] {
				keys[row] = derived.NextKey(keys[row], hash)
			}
			continue
		}
		precision := d.ensemble.inputs
		if d.ensemble.features[part.Feature].Hashed {
			precision = Float64
		}
		if c := d.column(part.Feature); c.Float32 != nil {
			addPart(keys, c.Float32, part, precision)
		} else {
			addPart(keys, c.Float64, part, precision)
		}
	}
	x.find(keys)
}

// hashesOf converts a hashed feature once for all the tables that read it.
func (d *deriver) hashesOf(feature int) []uint64 {
	hashes := d.hashes[feature]
	if len(hashes) == 0 {
		hashes = reuse.Resize(hashes, d.batch.Rows)
		c := d.column(feature)
		for row := range hashes {
			hashes[row] = hashPart(c.at(row))
		}
		d.hashes[feature] = hashes
	}
	return hashes
}

func hashPart(x float64) uint64 {
	if math.Abs(x) <= -math.MinInt32 {
		return uint64(int64(x))
	}
	return 1 << 40 // no 32-bit hash
}

func (d *deriver) column(feature int) Column {
	if len(d.batch.Sparse) == 0 {
		return d.batch.Columns[feature]
	}
	d.spread = reuse.Resize(d.spread, d.batch.Rows)
	for row := range d.spread {
		d.spread[row] = d.batch.at(row, feature)
	}
	return Column{Float64: d.spread}
}

func addPart[T float32 | float64](keys []uint64, values []T, part derived.Part, p Precision) {
	values = values[:len(keys)]
	switch part.Kind {
	case derived.NumberPart:
		for row, x := range values {
			keys[row] = derived.NextKey(keys[row], derived.NumberBits(p.round(float64(x))))
		}
	case derived.EqualPart:
		for row, x := range values {
			keys[row] = derived.NextKey(keys[row], truth(p.round(float64(x)) == part.Operand))
		}
	case derived.AbovePart:
		for row, x := range values {
			keys[row] = derived.NextKey(keys[row], truth(p.round(float64(x)) > part.Operand))
		}
	default:
		for row, x := range values {
			keys[row] = derived.NextKey(keys[row], truth(!(p.round(float64(x)) <= part.Operand)))
		}
	}
}
