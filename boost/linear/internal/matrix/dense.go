package matrix

import (
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
)

type dense[F float] struct {
	first, width int
	values       []F
}

func newDense(columns []boost.Column, first, rows int) (part, *RangeError) {
	if slices.ContainsFunc(columns, func(c boost.Column) bool { return c.Float32 == nil }) {
		return transpose[float64](columns, first, rows)
	}
	return transpose[float32](columns, first, rows)
}

func transpose[F float](columns []boost.Column, first, rows int) (part, *RangeError) {
	d := &dense[F]{first, len(columns), make([]F, rows*len(columns))}
	const strip = 256 // rows at a time, so that the writes stay in cache
	for from := 0; from < rows; from += strip {
		for j, c := range columns {
			for row := from; row < min(from+strip, rows); row++ {
				var x float64
				if c.Float32 != nil {
					x = float64(c.Float32[row])
				} else {
					x = c.Float64[row]
				}
				if math.Abs(x) <= math.MaxFloat32 {
					d.values[row*d.width+j] = F(x)
				} else if isFinite(x) {
					return nil, &RangeError{row, first + j, x}
				}
			}
		}
	}
	return d, nil
}

func (d *dense[F]) row(row int) []F { return d.values[row*d.width:][:d.width] }

// own is this part's share of the weights or of a gradient.
func (d *dense[F]) own(all []float64, outputs int) []float64 {
	return all[d.first*outputs:][:d.width*outputs]
}

func (d *dense[F]) addMargins(margins, weights []float64, rows []int, outputs int) {
	weights = d.own(weights, outputs)
	// Four rows' sums run side by side, as each must wait for its own last addition.
	for ; outputs == 1 && len(rows) >= 4; rows, margins = rows[4:], margins[4:] {
		addDots4((*[4]float64)(margins), weights, d.row(rows[0]), d.row(rows[1]), d.row(rows[2]), d.row(rows[3]))
	}
	for i, row := range rows {
		z, x, w := margins[i*outputs:][:outputs], d.row(row), weights
		for ; len(x) >= 4; x, w = x[4:], w[4*outputs:] {
			addScaled4(z, float64(x[0]), float64(x[1]), float64(x[2]), float64(x[3]), w, w[outputs:], w[2*outputs:], w[3*outputs:])
		}
		for j, value := range x {
			addScaled(z, float64(value), w[j*outputs:])
		}
	}
}

func addDots4[F float](z *[4]float64, weights []float64, x0, x1, x2, x3 []F) {
	x0, x1, x2, x3 = x0[:len(weights)], x1[:len(weights)], x2[:len(weights)], x3[:len(weights)]
	z0, z1, z2, z3 := z[0], z[1], z[2], z[3]
	for j, w := range weights {
		z0 += float64(w * float64(x0[j]))
		z1 += float64(w * float64(x1[j]))
		z2 += float64(w * float64(x2[j]))
		z3 += float64(w * float64(x3[j]))
	}
	*z = [4]float64{z0, z1, z2, z3}
}

func (d *dense[F]) addGradient(gradient, derivatives []float64, rows []int, outputs int) {
	gradient = d.own(gradient, outputs)
	for ; len(rows) >= 4; rows, derivatives = rows[4:], derivatives[4*outputs:] {
		x0, x1, x2, x3 := d.row(rows[0]), d.row(rows[1]), d.row(rows[2]), d.row(rows[3])
		d0, d1, d2, d3 := derivatives, derivatives[outputs:], derivatives[2*outputs:], derivatives[3*outputs:]
		if outputs == 1 {
			addScaled4(gradient, d0[0], d1[0], d2[0], d3[0], x0, x1, x2, x3)
			continue
		}
		for j := range x0 {
			addScaled4(gradient[j*outputs:][:outputs], float64(x0[j]), float64(x1[j]), float64(x2[j]), float64(x3[j]), d0, d1, d2, d3)
		}
	}
	for i, row := range rows {
		for j, x := range d.row(row) {
			addScaled(gradient[j*outputs:][:outputs], float64(x), derivatives[i*outputs:])
		}
	}
}

func (d *dense[F]) drain(total, gradient []float64, _ []int, outputs int) {
	Move(d.own(total, outputs), d.own(gradient, outputs))
}

func (d *dense[F]) visit(row int, f func(feature int, x float64)) {
	for j, x := range d.row(row) {
		if x != 0 {
			f(d.first+j, float64(x))
		}
	}
}
