package masks

import (
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

// sumsStride separates the outputs' sums. Its padding keeps them out of one cache set.
const sumsStride = plan.BlockRows + 16

type group[T Float] struct {
	shared, ruleOuts []plan.Pair
	windows          []plan.Window
	lookups          []Lookup
	tables           []byte
	levels           []plan.Levels
	// deep holds the lookups of a tree whose leaf numbers take two bytes.
	deep []deepLookup[T]
}

type deepLookup[T Float] struct {
	output int
	values []T
}

// trees is the second half of the kernel, in the ensemble's sum precision.
type trees[T Float] struct {
	*Routines
	groups []group[T]
	work   int
	run    stage.Trees
	sums   func(*scratch) []T
	add    func(sums []T, numbers []LeafNumbers, lookups []Lookup, tables []byte, rows int)
	place  [SumRows]uint8
}

func newTrees(r *Routines, run stage.Trees, p *plan.Plan) func([]float64, int, *scratch) {
	if run.Sums() == boost.Float32 {
		t := layOutTrees(r, run, p, r.Sums32)
		t.sums = func(s *scratch) []float32 { return s.sums32 }
		return t.score
	}
	t := layOutTrees(r, run, p, r.Sums64)
	t.sums = func(s *scratch) []float64 { return s.sums64 }
	return t.score
}

func layOutTrees[T Float](r *Routines, run stage.Trees, p *plan.Plan, sums Sums[T]) *trees[T] {
	t := &trees[T]{Routines: r, groups: make([]group[T], len(p.Groups)), work: p.Work.Index(), run: run, add: sums.Add}
	for row := range t.place {
		if t.place[row] = uint8(row); sums.Place != nil {
			t.place[row] = uint8(sums.Place(row))
		}
	}
	var values [256]T
	var tables []byte
	for i, in := range p.Groups {
		g := group[T]{shared: in.Shared, ruleOuts: in.RuleOuts, windows: in.Windows, levels: in.Levels, lookups: make([]Lookup, len(in.Lookups))}
		tables = tables[:0]
		for k, l := range in.Lookups {
			if len(l.Values) > len(values) {
				g.deep = append(g.deep, deepLookup[T]{l.Output, make([]T, len(l.Values))})
				Convert(g.deep[k].values, l.Values)
				continue
			}
			Convert(values[:], l.Values)
			grown, pages := sums.AppendTable(tables, values[:len(l.Values)])
			g.lookups[k] = Lookup{
				Numbers: uint32(l.Window * plan.BlockRows), Sums: uint32(l.Output * sumsStride * SizeOf[T]()),
				Pages: uint32(pages), Size: uint32(len(grown) - len(tables)),
			}
			tables = grown
		}
		g.tables = slices.Clone(tables)
		t.groups[i] = g
	}
	return t
}

// score adds to the margins of one block of rows, whose splits' masks are in the scratch area.
func (t *trees[T]) score(dst []float64, rows int, s *scratch) {
	sums, outputs := t.sums(s), t.run.NumOutputs()
	for output := range outputs {
		// Rows past the last get a number too, as leftovers could be slow subnormals.
		own := sums[output*sumsStride:][:roundUp(rows, SumRows)]
		own[0] = T(t.run.Base(output))
		stage.Repeat(own, 1)
		for row := 0; row < rows && t.run.First > 0; row++ {
			own[t.at(row)] = T(dst[row*outputs+output])
		}
	}
	for i := range t.groups {
		t.addGroup(&t.groups[i], sums, rows, s)
	}
	for row := range rows {
		at, margins := t.at(row), dst[row*outputs:][:outputs]
		for output := range margins {
			margins[output] = float64(sums[at+output*sumsStride])
		}
	}
}

func (t *trees[T]) at(row int) int { return row&^(SumRows-1) + int(t.place[row&(SumRows-1)]) }

func (t *trees[T]) addGroup(g *group[T], sums []T, rows int, s *scratch) {
	if len(g.shared) > 0 {
		t.JoinPairs(s.masks[t.work:], s.masks, g.shared)
	}
	if len(g.levels) > 0 {
		t.ReadLevels(s.numbers, s.masks, g.levels, rows)
	} else {
		t.FindLeaves(s.numbers, s.masks, g.ruleOuts, g.windows, rows)
	}
	if len(g.deep) == 0 {
		t.add(sums, s.numbers, g.lookups, g.tables, rows)
	}
	for _, l := range g.deep {
		own, low, high := sums[l.output*sumsStride:], s.numbers[0][:rows], s.numbers[1][:rows]
		for row := range low {
			own[t.at(row)] += l.values[int(high[row])<<8|int(low[row])]
		}
	}
}
