package linear

import (
	"context"
	"math"
	"slices"
)

// parallelBoosting is parallel boosting with momentum (Mukherjee, Canini, Frongillo and Singer,
// 2013). Each axis has a rate that is safe even when all of a row's weights move at once.
type parallelBoosting struct {
	*problem
	rates []float64
	// The step is taken from ahead, which lies a share a of the way from the point to target.
	a, beta                 float64
	target, ahead, gradient []float64
}

func newParallelBoosting(p *problem, at *point) *parallelBoosting {
	b := &parallelBoosting{
		problem: p, a: 0.5, beta: 0.5, target: slices.Clone(at.u),
		ahead: make([]float64, p.size()), gradient: make([]float64, p.size()),
	}
	entries := float64(p.mostEntries())
	for _, a := range p.axes {
		curvature := p.summed.Curvature() * p.columns[a.feature].meanSquare(a.centre) * a.scale * a.scale / p.units.objective()
		rate := 0.0
		if curvature+a.l2 > 0 {
			rate = 1 / (entries * (curvature + a.l2))
		}
		b.rates = append(b.rates, rate)
	}
	return b
}

// mostEntries is the most axes on which any row is not 0.
func (p *problem) mostEntries() int {
	everywhere, sometimes := 0, make([]bool, p.features)
	for _, a := range p.axes {
		if a.centre != 0 || a.feature == p.features {
			everywhere++
		} else {
			sometimes[a.feature] = true
		}
	}
	var most, entries int
	count := func(feature int, _ float64) {
		if sometimes[feature] {
			entries++
		}
	}
	for _, row := range p.counted {
		entries = 0
		p.matrix.Visit(row, count)
		most = max(most, entries)
	}
	return everywhere + most
}

func (b *parallelBoosting) epoch(_ context.Context, at *point) bool {
	for j, u := range at.u {
		b.ahead[j] = float64((1-b.a)*u) + float64(b.a*b.target[j])
	}
	b.evaluate(b.gradient, b.ahead, b.counted)
	for i, rate := range b.rates {
		for j := i * b.outputs; j < (i+1)*b.outputs; j++ {
			at.u[j] = soft(b.ahead[j]-float64(rate*b.gradient[j]), float64(rate*b.axes[i].l1))
			b.target[j] -= (b.ahead[j] - at.u[j]) / b.a
		}
	}
	b.a = math.Sqrt(b.beta+square(b.beta/2)) - float64(b.beta/2)
	b.beta *= 1 - b.a
	at.measured = false
	return true
}
