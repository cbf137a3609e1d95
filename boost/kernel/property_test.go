package kernel_test

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/internal/randmodel"
)

// names lists every strategy of every kernel, and the cost model's choice among them.
func names() []string { return append(kernel.Forced(), "auto") }

func build(t testing.TB, spec boost.Spec) *boost.Ensemble {
	t.Helper()
	e, err := boost.New(spec)
	require.NoError(t, err)
	return e
}

func compile(t testing.TB, name string, e *boost.Ensemble) boost.Scorer {
	t.Helper()
	scorer, err := kernel.Compile(name, e)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, scorer.Close()) })
	return scorer
}

// cut returns some rows of a batch, in columns that end with the last of them.
func cut(batch boost.Batch, start, rows int) boost.Batch {
	out := boost.Batch{Rows: rows, Columns: make([]boost.Column, len(batch.Columns))}
	for i, c := range batch.Columns {
		switch {
		case c.Float32 != nil:
			out.Columns[i].Float32 = c.Float32[start : start+rows : start+rows]
		case c.Float64 != nil:
			out.Columns[i].Float64 = c.Float64[start : start+rows : start+rows]
		}
	}
	return out
}

// matchWalk reuses one scorer for batches of several sizes, so each meets the last one's leftovers.
func matchWalk(t *testing.T, r *rand.Rand, e *boost.Ensemble, note any, sizes ...int) {
	t.Helper()
	const most = 1100
	rows := randmodel.EdgeRows(r, e, most)
	for _, name := range names() {
		scorer := compile(t, name, e)
		for _, size := range sizes {
			batch := cut(rows, r.IntN(most-size+1), size)
			require.NoError(t, randmodel.Compare(scorer, e, batch), "kernel %s, %+v", name, note)
		}
	}
}

// seeds is fewer with -short, which CI gives the race detector after a full run without it.
func seeds(all uint64) uint64 {
	if testing.Short() {
		return all / 6
	}
	return all
}

func TestRandomEnsemblesMatchTheWalk(t *testing.T) {
	for seed := range seeds(120) {
		r := randmodel.Source(seed)
		e := build(t, randmodel.Spec(r, randmodel.AnyShape(r)))
		matchWalk(t, r, e, map[string]uint64{"seed": seed}, r.IntN(1100), r.IntN(70))
	}
}

// eachPrecision runs a shape in all four pairs of widths.
func eachPrecision(t *testing.T, shape randmodel.Shape, run func(*testing.T, randmodel.Shape)) {
	for _, shape.Inputs = range []boost.Precision{boost.Float32, boost.Float64} {
		for _, shape.Sums = range []boost.Precision{boost.Float32, boost.Float64} {
			t.Run(shape.Inputs.String()+"-"+shape.Sums.String(), func(t *testing.T) { run(t, shape) })
		}
	}
}

func TestEveryTailLength(t *testing.T) {
	shape := randmodel.Shape{Trees: 3, Depth: 7, Features: 3, Outputs: 2, Thresholds: 200, Categorical: 1, Codes: 4}
	eachPrecision(t, shape, func(t *testing.T, shape randmodel.Shape) {
		r, sizes := randmodel.Source(1), randmodel.Source(2).Perm(600)
		matchWalk(t, r, build(t, randmodel.Spec(r, shape)), shape, append(sizes, 1023, 1024, 1025)...)
	})
}

func FuzzKernelsMatchTheWalk(f *testing.F) {
	f.Add(uint64(0), uint16(1), []byte{})
	f.Add(uint64(7), uint16(513), []byte("\x01\x00\x80\x7f\x00\x00\xf0\x7f\x01\x00\x00\x80\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, seed uint64, rows uint16, raw []byte) {
		r := randmodel.Source(seed)
		spec := randmodel.Spec(r, randmodel.AnyShape(r))
		numbers := rawNumbers(raw)
		for _, x := range numbers {
			plantThreshold(r, spec, x)
		}
		e := build(t, spec)
		batch := randmodel.EdgeRows(r, e, int(rows%1100))
		for _, x := range numbers {
			plantValue(r, batch, x)
		}
		for _, name := range names() {
			require.NoError(t, randmodel.Compare(compile(t, name, e), e, batch), name)
		}
	})
}

// rawNumbers reads any bits as numbers of both widths, which reaches subnormals and signalling NaNs.
func rawNumbers(raw []byte) (numbers []float64) {
	for ; len(raw) >= 8; raw = raw[8:] {
		bits := binary.LittleEndian.Uint64(raw)
		numbers = append(numbers, math.Float64frombits(bits), float64(math.Float32frombits(uint32(bits))))
	}
	return numbers
}

func plantThreshold(r *rand.Rand, spec boost.Spec, x float64) {
	if len(spec.Trees) > 0 && !math.IsNaN(x) {
		nodes := spec.Trees[r.IntN(len(spec.Trees))].Nodes
		nodes[r.IntN(len(nodes))].Threshold = x
	}
}

func plantValue(r *rand.Rand, batch boost.Batch, x float64) {
	switch c := batch.Columns[r.IntN(len(batch.Columns))]; {
	case len(c.Float32) > 0:
		c.Float32[r.IntN(batch.Rows)] = float32(x)
	case len(c.Float64) > 0:
		c.Float64[r.IntN(batch.Rows)] = x
	}
}
