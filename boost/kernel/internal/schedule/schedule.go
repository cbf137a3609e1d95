// Package schedule chooses a strategy for each tree of an ensemble, once for small batches and once
// for large ones, from a model of their costs. It times nothing, so a choice never varies between runs.
package schedule

import (
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/isa"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

// Strategy is a way to score some trees.
type Strategy int

// Each is the package of its name.
const (
	Lanes Strategy = iota
	Scan
	Masks
	strategies = iota
)

func (s Strategy) String() string { return [...]string{"lanes", "scan", "masks"}[s] }

// Run gives a strategy the trees from First up to End.
type Run struct {
	Strategy   Strategy
	First, End int
}

// Schedule covers the trees twice, in order.
type Schedule struct {
	Few, Many []Run
	// ManyFrom is the fewest rows for Many.
	ManyFrom int
}

// Choose finds the schedule that takes the least time, compiling included, to score so many rows in all.
func Choose(e *boost.Ensemble, set *isa.Set, lifetime float64) Schedule {
	m := model{newSurvey(e), set}
	few, fewCost := m.cheapest(1, lifetime)
	many, manyCost := m.cheapest(int(min(lifetime, stage.MaxRows)), lifetime)
	from := 1
	for !slices.Equal(few, many) && from < stage.MaxRows && manyCost.of(from, lifetime) > fewCost.of(from, lifetime) {
		from++
	}
	return Schedule{few, many, from}
}

// cheapest is the shortest path through the trees, where each change of strategy costs a new run.
func (m model) cheapest(rows int, lifetime float64) (runs []Run, total cost) {
	if len(m.trees) == 0 {
		return []Run{{}}, cost{}
	}
	var opening, times [strategies]float64
	for s := range Strategy(strategies) {
		opening[s] = m.run(s).of(rows, lifetime)
	}
	times = opening
	least := func() Strategy { return Strategy(slices.Index(times[:], slices.Min(times[:]))) }
	before := make([][strategies]Strategy, len(m.trees))
	for i := range m.trees {
		best := least()
		bestTime := times[best]
		for s := range Strategy(strategies) {
			if before[i][s] = s; bestTime+opening[s] < times[s] {
				before[i][s], times[s] = best, bestTime+opening[s]
			}
			times[s] += m.tree(s, &m.trees[i]).of(rows, lifetime)
		}
	}
	for i, s := len(m.trees)-1, least(); i >= 0; i, s = i-1, before[i][s] {
		if len(runs) == 0 || runs[len(runs)-1].Strategy != s {
			runs, total = append(runs, Run{Strategy: s, End: i + 1}), total.plus(m.run(s))
		}
		runs[len(runs)-1].First, total = i, total.plus(m.tree(s, &m.trees[i]))
	}
	slices.Reverse(runs)
	return runs, total
}
