package metric

import (
	"cmp"
	"math"
	"slices"
)

// point is the weight of the positive and of the negative rows that score at least a threshold.
type point struct{ threshold, positives, negatives float64 }

// curves keeps the latest curve of a sample, and its room for the next.
type curves struct {
	class  int
	points []point
}

// score measures a sample by a function of one class's curve.
func (c *curves) score(s Sample, measure func(curve []point, level float64) float64, level float64) float64 {
	return s.overClasses(func(class int) float64 {
		if c.points == nil || c.class != class {
			c.class, c.points = class, s.curve(slices.Grow(c.points[:0], len(s.Labels)+1), class)
		}
		return measure(c.points, level)
	})
}

// curve starts with no rows, and then has one point for each distinct score, from the highest
// down. Rows that tie therefore enter together, whatever their order.
func (s Sample) curve(buffer []point, class int) []point {
	outputs := s.outputs()
	points := append(buffer[:0], point{threshold: math.NaN()})
	for row, y := range s.Labels {
		score := s.Predictions[row*outputs+min(class, outputs-1)]
		if w := s.weightOf(row); w > 0 && int(y) == class {
			points = append(points, point{threshold: score, positives: w})
		} else if w > 0 {
			points = append(points, point{threshold: score, negatives: w})
		}
	}
	slices.SortFunc(points[1:], func(a, b point) int { return cmp.Compare(b.threshold, a.threshold) })
	last := 0
	for _, p := range points[1:] {
		p.positives += points[last].positives
		p.negatives += points[last].negatives
		if p.threshold != points[last].threshold {
			last++
		}
		points[last] = p
	}
	return points[:last+1]
}

func areaUnderROC(curve []point, _ float64) float64 {
	all, twice := curve[len(curve)-1], 0.0
	for i, p := range curve[1:] {
		twice += float64((p.negatives - curve[i].negatives) * ((p.positives + curve[i].positives) / all.positives))
	}
	return twice / all.negatives / 2
}

// averagePrecision holds precision level between points, as a straight line would flatter a model.
func averagePrecision(curve []point, _ float64) float64 {
	area := 0.0
	for i, p := range curve[1:] {
		area += float64((p.positives - curve[i].positives) * (p.positives / (p.positives + p.negatives)))
	}
	return area / curve[len(curve)-1].positives
}

// recallAt is the best recall of any threshold whose false-positive rate is at most the level.
func recallAt(curve []point, level float64) float64 {
	all := curve[len(curve)-1]
	if all.negatives == 0 {
		return math.NaN()
	}
	over := slices.IndexFunc(curve, func(p point) bool { return p.negatives/all.negatives > level })
	return curve[over-1].positives / all.positives
}
