package masks

import (
	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

// scratch is the memory that one call works in.
type scratch struct {
	masks    []plan.Mask
	numbers  []LeafNumbers
	ranks    Ranks
	classes  *Classes
	sums32   []float32
	sums64   []float64
	column32 *[plan.BlockRows]float32
	column64 *[plan.BlockRows]float64
}

// New compiles a run. It returns nil if the run is too large for a plan.
func New(run stage.Trees, r *Routines) stage.Stage {
	p := plan.Compile(run, r.Shortcuts())
	if p == nil {
		return nil
	}
	fillLadders, score := newLadders(r, run.Inputs(), p.Ladders), newTrees(r, run, p)
	sets, masks, windows := p.Sets, p.Masks, p.Windows
	return func() stage.Add {
		s := newScratch(run.Ensemble, masks, windows)
		if len(sets) > 0 {
			s.classes = new(Classes)
		}
		return func(dst []float64, b stage.Block) {
			fillLadders(b, s)
			for i := range sets {
				r.fillSets(run.Ensemble, &sets[i], b, s)
			}
			score(dst, b.Rows, s)
		}
	}
}

func newScratch(e *boost.Ensemble, masks, windows int) *scratch {
	s := &scratch{masks: make([]plan.Mask, masks), numbers: make([]LeafNumbers, windows)}
	all := s.masks[plan.All.Index()][:]
	all[0] = 0xff
	stage.Repeat(all, 1)
	if e.Inputs() == boost.Float32 {
		s.column32 = new([plan.BlockRows]float32)
	} else {
		s.column64 = new([plan.BlockRows]float64)
	}
	if sums := e.NumOutputs() * sumsStride; e.Sums() == boost.Float32 {
		s.sums32 = make([]float32, sums)
	} else {
		s.sums64 = make([]float64, sums)
	}
	return s
}
