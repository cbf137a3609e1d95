package randmodel

import (
	"fmt"
	"math"

	"github.com/windrowml/windrow/boost"
)

// Compare scores a batch and reports the first margin whose bits differ from the plain walk's,
// or a write outside the destination.
func Compare(scorer boost.Scorer, e *boost.Ensemble, batch boost.Batch) error {
	return CompareAll([]boost.Scorer{scorer}, e, batch)
}

// CompareAll is [Compare] for several scorers, with one walk.
func CompareAll(scorers []boost.Scorer, e *boost.Ensemble, batch boost.Batch) error {
	want := make([]float64, batch.Rows*e.NumOutputs())
	if err := e.Margins(want, batch); err != nil {
		return err
	}
	for _, scorer := range scorers {
		if err := match(scorer, e, batch, want); err != nil {
			return err
		}
	}
	return nil
}

func match(scorer boost.Scorer, e *boost.Ensemble, batch boost.Batch, want []float64) error {
	const guard, poison = 8, -12345.678
	guarded := make([]float64, len(want)+2*guard)
	for i := range guarded {
		guarded[i] = poison
	}
	got := guarded[guard : guard+len(want)]
	if err := scorer.Margins(got, batch); err != nil {
		return err
	}
	for i := range want {
		if math.Float64bits(got[i]) != math.Float64bits(want[i]) {
			return fmt.Errorf("row %d of %d, output %d: %s gives %v, the plain walk %v",
				i/e.NumOutputs(), batch.Rows, i%e.NumOutputs(), scorer.Name(), got[i], want[i])
		}
	}
	for i := range guard {
		if guarded[i] != poison || guarded[len(guarded)-1-i] != poison {
			return fmt.Errorf("%s wrote outside the destination for %d rows", scorer.Name(), batch.Rows)
		}
	}
	return nil
}
