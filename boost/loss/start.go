package loss

import (
	"cmp"
	"math"
	"slices"
)

// epsilon keeps a mean or a share off the edge of its link's range.
const epsilon = 1e-6

// Start estimates the margin of each output from the labels alone, as XGBoost does. It is 0 if
// the rows weigh nothing.
//
// It departs from XGBoost where that gives no usable model: Poisson labels that are all 0 start
// at log(1e-6), and Huber starts at the median if XGBoost's estimate lies outside the labels.
func (l Loss) Start(labels, weights []float64) []float64 {
	total := totalWeight(weights, len(labels))
	if total <= 0 {
		return make([]float64, l.Outputs())
	}
	if l.Kind == Softmax {
		return centredLogShares(l.Classes, labels, weights, total)
	}
	start := 0.0
	for row, y := range labels {
		start += float64(weightOf(weights, row) * y)
	}
	switch start /= total; l.Kind {
	case Absolute:
		start += l.newtonStep(start, labels, weights)
	case Huber:
		if start = l.newtonStep(0, labels, weights); !(start >= slices.Min(labels) && start <= slices.Max(labels)) {
			start = quantile(0.5, labels, weights)
		}
	case Quantile:
		start = quantile(l.alpha(), labels, weights)
	case Poisson:
		start = math.Log(cmp.Or(start, epsilon))
	case Logistic:
		p := min(max(start, epsilon), 1-epsilon)
		start = math.Log(p / (1 - p))
	case SmoothHinge:
		start += start - 1
	}
	return []float64{start}
}

func centredLogShares(classes int, labels, weights []float64, total float64) []float64 {
	start, centre := make([]float64, classes), 0.0
	for row, y := range labels {
		start[int(y)] += weightOf(weights, row)
	}
	for k := range start {
		start[k] = math.Log(start[k]/total + epsilon)
		centre += start[k] / float64(classes)
	}
	for k := range start {
		start[k] -= centre
	}
	return start
}

// newtonStep is the leaf of an unpenalised tree with no split, grown from one margin for all rows.
func (l Loss) newtonStep(margin float64, labels, weights []float64) float64 {
	margins, pairs := slices.Repeat([]float32{float32(margin)}, len(labels)), make([]Pair, len(labels))
	NewRound(l, margins, labels, weights, 0).Pairs(pairs, 0, len(pairs))
	var grad, hess float64
	for _, p := range pairs {
		grad, hess = grad+float64(p.Grad), hess+float64(p.Hess)
	}
	return -grad / max(hess, epsilon)
}

// quantile has XGBoost's two definitions. Without weights it interpolates at rank alpha × (n + 1).
// With them it is the first label at which the running weight reaches alpha of the whole.
func quantile(alpha float64, labels, weights []float64) float64 {
	if len(weights) == 0 {
		sorted, last := slices.Sorted(slices.Values(labels)), len(labels)-1
		place := min(max(float64(alpha*float64(last+2))-1, 0), float64(last))
		below := int(place)
		return sorted[below] + float64((place-float64(below))*(sorted[min(below+1, last)]-sorted[below]))
	}
	order := make([]int, len(labels))
	for row := range order {
		order[row] = row
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(labels[a], labels[b]) })
	wanted, running := alpha*totalWeight(weights, len(labels)), 0.0
	for _, row := range order {
		if running += weights[row]; running >= wanted {
			return labels[row]
		}
	}
	return labels[order[len(order)-1]]
}
