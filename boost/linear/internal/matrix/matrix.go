// Package matrix multiplies a data set's rows by a linear model's weights, in both directions.
//
// A margin adds its terms in feature order and a gradient in row order, however the rows are stored
// and the loops unrolled. Dense and sparse rows therefore give the same bits as each other, and as
// the scorer. Each product is written as a conversion, so that Go cannot fuse it with the sum.
//
// Weights and gradients have one value for each output of feature 0, then those of feature 1, and
// so on. Margins and their derivatives have one for each output of each listed row.
package matrix

import (
	"fmt"
	"math"

	"github.com/windrowml/windrow/boost"
)

// Matrix is a batch laid out row after row, with 0 for every value that is not finite.
type Matrix struct {
	parts   []part
	outputs int
}

// part is a run of neighbouring features.
type part interface {
	addMargins(margins, weights []float64, rows []int, outputs int)
	addGradient(gradient, derivatives []float64, rows []int, outputs int)
	drain(total, gradient []float64, rows []int, outputs int)
	visit(row int, f func(feature int, x float64))
}

// RangeError is a finite value beyond float32's range. Sums of its squares could overflow, and it
// would leave its column's other values no say.
type RangeError struct {
	Row, Feature int
	Value        float64
}

func (e *RangeError) Error() string {
	return fmt.Sprintf("the value %v is too large to train on; the limit is ±3.4e38", e.Value)
}

// New takes a batch whose shape has been checked. It copies dense columns, and shares sparse blocks.
func New(batch boost.Batch, outputs int) (*Matrix, *RangeError) {
	m := &Matrix{outputs: outputs}
	columns, next := batch.Columns, 0
	for i := 0; i <= len(batch.Sparse); i++ {
		width := len(columns)
		if i < len(batch.Sparse) {
			width = batch.Sparse[i].First - next
		}
		if width > 0 {
			p, err := newDense(columns[:width], next, batch.Rows)
			if err != nil {
				return nil, err
			}
			m.parts, columns = append(m.parts, p), columns[width:]
		}
		if i < len(batch.Sparse) {
			m.parts = append(m.parts, newSparse(batch.Sparse[i]))
			next = batch.Sparse[i].First + batch.Sparse[i].Width
		}
	}
	return m, nil
}

// AddMargins adds the rows' weighted sums to their margins.
func (m *Matrix) AddMargins(margins, weights []float64, rows []int) {
	for _, p := range m.parts {
		p.addMargins(margins, weights, rows, m.outputs)
	}
}

// AddGradient adds each row, times its derivatives, to a gradient.
func (m *Matrix) AddGradient(gradient, derivatives []float64, rows []int) {
	for _, p := range m.parts {
		p.addGradient(gradient, derivatives, rows, m.outputs)
	}
}

// Drain adds to a total the gradient of these rows alone, and leaves that gradient zero. It takes
// no longer than the rows have entries, however wide they are.
func (m *Matrix) Drain(total, gradient []float64, rows []int) {
	for _, p := range m.parts {
		p.drain(total, gradient, rows, m.outputs)
	}
}

// Visit calls f with each value of a row that is not 0.
func (m *Matrix) Visit(row int, f func(feature int, x float64)) {
	for _, p := range m.parts {
		p.visit(row, f)
	}
}

// Move adds from to total, and leaves from zero.
func Move(total, from []float64) {
	total = total[:len(from)]
	for i, x := range from {
		total[i], from[i] = total[i]+x, 0
	}
}

type float interface{ float32 | float64 }

func isFinite[F float](x F) bool { return math.Abs(float64(x)) <= math.MaxFloat64 }

// addScaled adds s × a to dst.
func addScaled[F float](dst []float64, s float64, a []F) {
	a = a[:len(dst)]
	for i, x := range a {
		dst[i] += float64(s * float64(x))
	}
}

// addScaled4 is four calls of addScaled, with one load and one store of dst.
func addScaled4[F float](dst []float64, s0, s1, s2, s3 float64, a0, a1, a2, a3 []F) {
	a0, a1, a2, a3 = a0[:len(dst)], a1[:len(dst)], a2[:len(dst)], a3[:len(dst)]
	for i, sum := range dst {
		dst[i] = sum + float64(s0*float64(a0[i])) + float64(s1*float64(a1[i])) +
			float64(s2*float64(a2[i])) + float64(s3*float64(a3[i]))
	}
}
