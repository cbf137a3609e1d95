package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/scan"
	"github.com/windrowml/windrow/boost/kernel/internal/schedule"
)

// Forced lists names for [Compile] that overrule the cost model. "mixed" changes strategy at random trees.
func Forced() []string {
	names := []string{"portable/lanes", "portable/scan", fastest().Name + "/mixed"}
	for _, set := range sets {
		if set.Unavailable == nil {
			names = append(names, set.Name+"/masks")
		}
	}
	// An instruction set that borrows another's routines borrows them all.
	if set := fastest(); set.Lanes != nil {
		names = append(names, set.Name+"/lanes")
	}
	if set := fastest(); set.Scan != nil {
		names = append(names, set.Name+"/scan")
	}
	return names
}

// Compile is [New] that also takes the names of [Forced]. Lanes get the trees that a scan cannot take.
func Compile(name string, e *boost.Ensemble) (boost.Scorer, error) {
	setName, strategy, forced := strings.Cut(name, "/")
	if !forced {
		return New(name, e)
	}
	set, err := find(setName)
	if err != nil {
		return nil, err
	}
	return assemble(e, func(core *boost.Ensemble) boost.Scorer {
		if core.NumTrees() == 0 {
			return newScorer(core, set, schedule.Choose(core, set, math.Inf(1)))
		}
		r, all := rand.New(rand.NewPCG(uint64(core.NumTrees()), 1)), []string{"lanes", "scan", "masks"}
		var runs []schedule.Run
		for i := range core.NumTrees() {
			s := schedule.Strategy(slices.Index(all, strategy))
			if s < 0 {
				s = schedule.Strategy(r.IntN(len(all)))
			}
			if s == schedule.Scan && core.Tree(i).NumLeaves() > scan.MaxLeaves {
				s = schedule.Lanes
			}
			if len(runs) == 0 || runs[len(runs)-1].Strategy != s {
				runs = append(runs, schedule.Run{Strategy: s, First: i})
			}
			runs[len(runs)-1].End = i + 1
		}
		return newScorer(core, set, schedule.Schedule{Few: runs, Many: runs, ManyFrom: 1})
	})
}
