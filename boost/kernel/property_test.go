package kernel_test

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel"
	"github.com/windrowml/windrow/internal/randmodel"
)

// names lists every strategy of every kernel, and the cost model's choice among them.
// With -short, which is for the race detector and emulators, it keeps to the fastest kernel.
func names() []string {
	if available := kernel.Available(); testing.Short() {
		return []string{available[len(available)-1] + "/masks", available[len(available)-1] + "/mixed", "auto"}
	}
	return append(kernel.Forced(), "auto")
}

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

// named says which strategy a scorer was forced to, in a failure's message.
type named struct {
	boost.Scorer
	name string
}

func (n named) Name() string { return n.name }

func compileAll(t testing.TB, e *boost.Ensemble) (scorers []boost.Scorer) {
	t.Helper()
	for _, name := range names() {
		scorers = append(scorers, named{compile(t, name, e), name})
	}
	return scorers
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
	scorers := compileAll(t, e)
	for _, size := range sizes {
		require.NoError(t, randmodel.CompareAll(forRows(scorers, size), e, cut(rows, r.IntN(most-size+1), size)), "%+v", note)
	}
}

// forRows spares large batches the scan in Go, which is slow and takes only a few rows at a time anyway.
func forRows(scorers []boost.Scorer, rows int) []boost.Scorer {
	return slices.DeleteFunc(slices.Clone(scorers), func(s boost.Scorer) bool { return rows > 70 && s.Name() == "portable/scan" })
}

// seeds is fewer with -short, which CI gives the race detector after a full run without it.
func seeds(all uint64) uint64 {
	if testing.Short() {
		return all / 6
	}
	return all
}

func anySpec(r *rand.Rand, seed uint64) boost.Spec {
	if seed%3 == 2 {
		return randmodel.AnyImported(r)
	}
	return randmodel.Spec(r, randmodel.AnyShape(r))
}

func TestRandomEnsemblesMatchTheWalk(t *testing.T) {
	for seed := range seeds(72) {
		r := randmodel.Source(seed)
		e := build(t, anySpec(r, seed))
		matchWalk(t, r, e, map[string]uint64{"seed": seed}, r.IntN(1100), r.IntN(70))
	}
}

// eachPrecision runs a shape in all four pairs of widths, or with -short in the two that match.
func eachPrecision(t *testing.T, shape randmodel.Shape, run func(*testing.T, randmodel.Shape)) {
	for _, shape.Inputs = range []boost.Precision{boost.Float32, boost.Float64} {
		for _, shape.Sums = range []boost.Precision{boost.Float32, boost.Float64} {
			if testing.Short() && shape.Inputs != shape.Sums {
				continue
			}
			t.Run(shape.Inputs.String()+"-"+shape.Sums.String(), func(t *testing.T) { run(t, shape) })
		}
	}
}

func TestEveryTailLength(t *testing.T) {
	shape := randmodel.Shape{Trees: 3, Depth: 7, EarlyLeaf: 0.1, Features: 3, Outputs: 2, Thresholds: 200, Categorical: 1, Codes: 4}
	eachPrecision(t, shape, func(t *testing.T, shape randmodel.Shape) {
		// Each precision takes every fourth of the longer tails.
		r, turn := randmodel.Source(1), 2*int(shape.Inputs)+int(shape.Sums)
		sizes := slices.DeleteFunc(r.Perm(600), func(size int) bool { return size > 66 && (size%4 != turn || testing.Short() && size%5 > 0) })
		matchWalk(t, r, build(t, randmodel.Spec(r, shape)), shape, append(sizes, 255, 256, 257, 511, 512, 513, 1025)...)
	})
}

func FuzzKernelsMatchTheWalk(f *testing.F) {
	f.Add(uint64(0), uint16(1), []byte{})
	f.Add(uint64(7), uint16(513), []byte("\x01\x00\x80\x7f\x00\x00\xf0\x7f\x01\x00\x00\x80\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, seed uint64, rows uint16, raw []byte) {
		r := randmodel.Source(seed)
		spec := anySpec(r, seed)
		numbers := rawNumbers(raw)
		for _, x := range numbers {
			plantThreshold(r, spec, x)
		}
		e := build(t, spec)
		batch := randmodel.EdgeRows(r, e, int(rows%1100))
		for _, x := range numbers {
			plantValue(r, batch, x)
		}
		require.NoError(t, randmodel.CompareAll(compileAll(t, e), e, batch))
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
		tree := spec.Trees[r.IntN(len(spec.Trees))]
		nodes := tree.Nodes
		if tree.Oblivious != nil {
			nodes = tree.Oblivious.Levels
		}
		if len(nodes) > 0 {
			nodes[r.IntN(len(nodes))].Threshold = x
		}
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
