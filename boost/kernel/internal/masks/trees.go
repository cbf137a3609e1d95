package masks

import (
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
)

// sumsStride separates the outputs' sums. Its padding keeps them out of one cache set.
const sumsStride = plan.BlockRows + 16

type group struct {
	shared, ruleOuts []plan.Pair
	windows          []plan.Window
	lookups          []Lookup
	tables           []byte
}

// trees is the second half of the kernel, in the ensemble's sum precision.
type trees[T Float] struct {
	*Routines
	groups []group
	work   int
	base   []T
	sums   func(*scratch) []T
	add    func(sums []T, numbers []LeafNumbers, lookups []Lookup, tables []byte, rows int)
	place  [SumRows]uint8
}

func newTrees(r *Routines, e *boost.Ensemble, p *plan.Plan) func([]float64, int, *scratch) {
	if e.Sums() == boost.Float32 {
		t := layOutTrees(r, e, p, r.Sums32)
		t.sums = func(s *scratch) []float32 { return s.sums32 }
		return t.score
	}
	t := layOutTrees(r, e, p, r.Sums64)
	t.sums = func(s *scratch) []float64 { return s.sums64 }
	return t.score
}

func layOutTrees[T Float](r *Routines, e *boost.Ensemble, p *plan.Plan, sums Sums[T]) *trees[T] {
	t := &trees[T]{Routines: r, groups: make([]group, len(p.Groups)), work: p.Work.Index(), base: make([]T, e.NumOutputs()), add: sums.Add}
	for row := range t.place {
		if t.place[row] = uint8(row); sums.Place != nil {
			t.place[row] = uint8(sums.Place(row))
		}
	}
	for output := range t.base {
		t.base[output] = T(e.Base(output))
	}
	var values [256]T
	var tables []byte
	for i, in := range p.Groups {
		g := group{shared: in.Shared, ruleOuts: in.RuleOuts, windows: in.Windows, lookups: make([]Lookup, len(in.Lookups))}
		tables = tables[:0]
		for k, l := range in.Lookups {
			convert(values[:], l.Values)
			start, pages := len(tables), 0
			tables, pages = sums.AppendTable(tables, values[:len(l.Values)])
			g.lookups[k] = Lookup{
				Numbers: uint32(l.Window * plan.BlockRows), Sums: uint32(l.Output * sumsStride * SizeOf[T]()),
				Pages: uint32(pages), Size: uint32(len(tables) - start),
			}
		}
		g.tables = slices.Clone(tables)
		t.groups[i] = g
	}
	return t
}

// score writes the margins of one block of rows, whose splits' masks are in the scratch area.
func (t *trees[T]) score(dst []float64, rows int, s *scratch) {
	sums := t.sums(s)
	for output, base := range t.base {
		fill(sums[output*sumsStride:][:roundUp(rows, SumRows)], base)
	}
	for i := range t.groups {
		g := &t.groups[i]
		if len(g.shared) > 0 {
			t.JoinPairs(s.masks[t.work:], s.masks, g.shared)
		}
		t.FindLeaves(s.numbers, s.masks, g.ruleOuts, g.windows, rows)
		t.add(sums, s.numbers, g.lookups, g.tables, rows)
	}
	outputs := len(t.base)
	for row := range rows {
		at := row&^(SumRows-1) + int(t.place[row&(SumRows-1)])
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
