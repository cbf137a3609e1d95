package kernel

import (
	"math"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/isa"
	"github.com/windrowml/windrow/boost/kernel/internal/masks"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
)

func newAuto(e *boost.Ensemble) boost.Scorer {
	var best isa.Set
	for _, set := range sets {
		if set.Unavailable == nil {
			best = set
		}
	}
	if best.Masks == nil {
		return walk{e}
	}
	p, err := plan.Compile(e)
	if err != nil { // too large for a plan, but the walk takes any ensemble
		return walk{e}
	}
	rows := breakEven(e, p)
	if rows > plan.BlockRows {
		return walk{e}
	}
	return bySize{Scorer: masks.New(best.Name, best.Masks, e, p), ensemble: e, minRows: rows}
}

// breakEven estimates the fewest rows for which a vector pass beats the walk. A pass visits every
// leaf and mask however few its rows are, while the walk follows one path per row and tree.
func breakEven(e *boost.Ensemble, p *plan.Plan) int {
	// Rough costs in nanoseconds. Only their ratios matter.
	const perCall, perLadder, perMask, perTree, perLeaf, perStep = 40, 40, 2, 20, 1.5, 15
	pass, row := float64(perCall+perLadder*len(p.Ladders)+perMask*p.Masks), float64(perStep)
	for i := range e.NumTrees() {
		t := e.Tree(i)
		leaves := float64(t.NumLeaves())
		pass += perTree + perLeaf*leaves*float64(t.Width())
		row += perStep * (math.Log2(leaves) + float64(t.Width()))
	}
	return int(math.Ceil(pass / row))
}

// bySize is a vector kernel that leaves small batches to the walk.
type bySize struct {
	boost.Scorer
	ensemble *boost.Ensemble
	minRows  int
}

func (s bySize) Margins(dst []float64, batch boost.Batch) error {
	if batch.Rows < s.minRows {
		return s.ensemble.Margins(dst, batch)
	}
	return s.Scorer.Margins(dst, batch)
}
