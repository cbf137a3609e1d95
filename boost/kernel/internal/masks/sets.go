package masks

import (
	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/kernel/internal/plan"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

func (r *Routines) fillSets(e *boost.Ensemble, sets *plan.Sets, b stage.Block, s *scratch) {
	c, classes, codes := &b.Columns[sets.Feature], s.classes.Rows[:b.Rows], sets.Classes-plan.FirstCode
	if e.Inputs() == boost.Float32 {
		classify(classes, column32(r, c, b.Start, b.Rows, s), float32(e.LowestCode()), codes)
	} else {
		classify(classes, column64(r, c, b.Start, b.Rows, s), e.LowestCode(), codes)
	}
	masks := len(sets.Tables) / sets.Classes * plan.Octet
	r.MatchSets(s.masks[sets.Into.Index():][:masks], s.classes, sets.Tables, sets.Classes/plan.PageClasses, b.Rows)
}

// classify is written so that its conditions compile to moves, not branches.
func classify[T Float](classes []byte, values []T, lowest T, codes int) {
	end := T(codes)
	for row, x := range values[:len(classes)] {
		class, code := plan.MissingClass, int(x)+plan.FirstCode
		if x >= lowest {
			class = code
		}
		if x < lowest {
			class = plan.OtherClass
		}
		if x >= end {
			class = plan.OtherClass
		}
		classes[row] = byte(class)
	}
}
