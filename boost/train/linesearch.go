package train

import "math"

// bestScale finds the factor on the gathered step that would give the least loss if the learning
// rate were 1. The rate still applies afterwards: taking the whole of that step diverges with momentum.
func (m *tracked) bestScale(learningRate float64) float64 {
	trials := make([][]float64, m.team.Size())
	return minimise(func(scale float64) float64 {
		return m.meanLoss(func(worker, from, to int) []float64 {
			trial, factor := append(trials[worker][:0], m.ahead[from:to]...), scale/learningRate
			for i, step := range m.step[from:to] {
				trial[i] += float64(factor * step)
			}
			trials[worker] = trial
			return trial
		})
	})
}

// minimise finds the lowest point of a convex function from 0 up, to within a hundredth of its
// first bracket, by golden sections.
func minimise(f func(float64) float64) float64 {
	const (
		largest  = 20
		sections = 10
	)
	low, inner, high := 0.0, 1.0, math.Phi
	atInner := f(inner)
	for high < largest {
		atHigh := f(high)
		if !(atHigh < atInner) {
			break
		}
		inner, atInner, high = high, atHigh, high*math.Phi
	}
	for range sections {
		// The mirror image of one golden section is the other.
		other := low + high - inner
		atOther := f(other)
		// An overflow, at larger steps, sends the search toward 0.
		if atOther < atInner || other < inner && !(atInner <= math.MaxFloat64) {
			inner, atInner, other = other, atOther, inner
		}
		if other < inner {
			low = other
		} else {
			high = other
		}
	}
	return inner
}
