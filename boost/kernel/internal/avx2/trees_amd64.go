//go:build !noasm

package avx2

import (
	"math"
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
)

const (
	// A byte shuffle chooses among a page of leaves. Past these many pages, plain loads are faster.
	pageLeaves, maxPages32, maxPages64 = 16, 8, 4
	// sumsStride separates the outputs' sums. Its padding keeps them out of one cache set.
	sumsStride = plan.BlockRows + 16
)

// leafNumbers holds each row's leaf in one window.
type leafNumbers [plan.BlockRows]byte

// lookup is a plan.Lookup for the assembly. Places and sizes are in bytes.
type lookup struct {
	numbers, sums uint32
	// pages is zero if the table is a plain array of values.
	pages, size uint32
}

type group struct {
	shared, ruleOuts []plan.Pair
	windows          []plan.Window
	lookups          []lookup
	tables           []byte
}

// trees is the second half of the kernel, in the ensemble's sum precision.
type trees[T float] struct {
	groups    []group
	work      int
	base      []T
	sums      func(*scratch) []T
	addLeaves func(sums []T, numbers []leafNumbers, lookups []lookup, tables []byte, rows int)
	// place says where among a vector of rows each one's sum is.
	place [vectorRows]uint8
}

func newTrees(e *boost.Ensemble, p *plan.Plan) func([]float64, int, *scratch) {
	if e.Sums() == boost.Float32 {
		t := layOutTrees[float32](e, p, maxPages32)
		t.sums, t.addLeaves = func(s *scratch) []float32 { return s.sums32 }, addLeaves32
		return t.score
	}
	t := layOutTrees[float64](e, p, maxPages64)
	t.sums, t.addLeaves = func(s *scratch) []float64 { return s.sums64 }, addLeaves64
	return t.score
}

func layOutTrees[T float](e *boost.Ensemble, p *plan.Plan, maxPages int) *trees[T] {
	t := &trees[T]{groups: make([]group, len(p.Groups)), work: p.Work.Index(), base: make([]T, e.NumOutputs())}
	// Shuffles stay within 128-bit lanes, so each vector of sums holds rows of both lanes.
	const laneBytes = 16
	run := laneBytes / sizeOf[T]()
	for row := range t.place {
		t.place[row] = uint8(row%laneBytes/run*2*run + row/laneBytes*run + row%run)
	}
	for output := range t.base {
		t.base[output] = T(e.Base(output))
	}
	for i, in := range p.Groups {
		g := group{shared: in.Shared, ruleOuts: in.RuleOuts, windows: in.Windows}
		for _, l := range in.Lookups {
			tables, pages := appendTable(g.tables, l.Values, sizeOf[T](), maxPages)
			g.lookups = append(g.lookups, lookup{
				numbers: uint32(l.Window * plan.BlockRows), sums: uint32(l.Output * sumsStride * sizeOf[T]()),
				pages: uint32(pages), size: uint32(len(tables) - len(g.tables)),
			})
			g.tables = tables
		}
		g.tables = slices.Clone(g.tables)
		t.groups[i] = g
	}
	return t
}

// appendTable stores few values as pages for byte shuffles: the first bytes of 16 values, then
// their second bytes, and so on. Each page is XORed with the one before, so that XORing all pages
// up to a leaf's own gives its value. It stores more values as a plain array.
func appendTable(table []byte, values []float64, size, maxPages int) (_ []byte, pages int) {
	byteOf := func(leaf, b int) byte {
		switch {
		case leaf < 0 || leaf >= len(values):
			return 0
		case size == 4:
			return byte(math.Float32bits(float32(values[leaf])) >> (8 * b))
		}
		return byte(math.Float64bits(values[leaf]) >> (8 * b))
	}
	if len(values) > maxPages*pageLeaves {
		for leaf := range values {
			for b := range size {
				table = append(table, byteOf(leaf, b))
			}
		}
		return table, 0
	}
	for first := 0; first < len(values); first += pageLeaves {
		for b := range size {
			for leaf := first; leaf < first+pageLeaves; leaf++ {
				table = append(table, byteOf(leaf, b)^byteOf(leaf-pageLeaves, b))
			}
		}
		pages++
	}
	return table, pages
}

// score writes the margins of one block of rows, whose splits' masks are in the scratch area.
func (t *trees[T]) score(dst []float64, rows int, s *scratch) {
	sums := t.sums(s)
	for output, base := range t.base {
		fill(sums[output*sumsStride:][:roundUp(rows, 2*vectorRows)], base)
	}
	for i := range t.groups {
		g := &t.groups[i]
		if len(g.shared) > 0 {
			joinPairs(s.masks[t.work:], s.masks, g.shared)
		}
		findLeaves(s.numbers, s.masks, g.ruleOuts, g.windows, rows)
		t.addLeaves(sums, s.numbers, g.lookups, g.tables, rows)
	}
	outputs := len(t.base)
	for row := range rows {
		at := row&^(vectorRows-1) + int(t.place[row&(vectorRows-1)])
		margins := dst[row*outputs:][:outputs]
		for output := range margins {
			margins[output] = float64(sums[at+output*sumsStride])
		}
	}
}

func fill[T any](dst []T, value T) {
	dst[0] = value
	for done := 1; done < len(dst); done *= 2 {
		copy(dst[done:], dst[:done])
	}
}
