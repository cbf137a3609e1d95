package featurizer

import (
	"errors"
	"math"
	"slices"

	"github.com/windrowml/windrow/transform/internal/step"
)

var binsKind = &step.Kind{
	Name: "bins", Doc: "The number, from 0, of the value's quantile bin. Bins that ties leave with no width are merged.",
	Settings: []step.Setting{{Name: "count", Type: step.Int, Min: 2, Max: 65536, Default: "10", Doc: "The most bins."}},
	Fit:      fitBins,
	New:      func() step.Step { return &bins{} },
}

type bins struct {
	// Edges are the lowest values of the bins after the first.
	Edges []float64 `json:"edges"`
}

func fitBins(in *step.Column, s step.Settings, _ *step.Training) (step.Step, error) {
	b, values, count := &bins{}, sorted(in), s.Int("count")
	if len(values) == 0 {
		return b, nil
	}
	last := values[0]
	for i := 1; i < count; i++ {
		// The averaged inverted distribution function, by way of a percentage so as to round as scikit-learn does.
		below, fraction := math.Modf(float64(len(values)) * (float64(i) * (100 / float64(count)) / 100))
		edge := values[min(int(below), len(values)-1)]
		if fraction == 0 {
			edge -= (edge - values[int(below)-1]) / 2
		}
		if edge > last {
			b.Edges, last = append(b.Edges, edge), edge
		}
	}
	return b, nil
}

func (b *bins) Prepare() (step.Shape, error) {
	if !slices.IsSorted(b.Edges) {
		return step.Shape{}, errors.New("the edges are out of order")
	}
	return step.Shape{Width: 1, Name: suffixed("bin")}, nil
}

func (b *bins) NewApply() step.Apply {
	return inPlace(b.assign)
}

func (b *bins) assign(values []float64) {
	edges := b.Edges
	for i, x := range values {
		if !math.IsNaN(x) {
			values[i] = float64(countUpTo(edges, x))
		}
	}
}

// countUpTo counts the edges that are at most x. Unlike slices.BinarySearch, it has no branch to mispredict.
func countUpTo(edges []float64, x float64) (count int) {
	for left := len(edges); left > 0; left >>= 1 {
		var reached int
		if edges[count+left>>1] <= x {
			reached = 1
		}
		count += -reached & (left - left>>1)
	}
	return count
}
