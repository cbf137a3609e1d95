package metric

import "math"

func (s Sample) residual(row int) float64 { return s.Predictions[row] - s.Labels[row] }

func square(x float64) float64 { return x * x }

func meanSquaredError(s Sample) float64 {
	return s.mean(func(row int) float64 { return square(s.residual(row)) })
}

func rootMeanSquaredError(s Sample, _ float64) float64 { return math.Sqrt(meanSquaredError(s)) }

func meanAbsoluteError(s Sample, _ float64) float64 {
	return s.mean(func(row int) float64 { return math.Abs(s.residual(row)) })
}

func rSquared(s Sample, _ float64) float64 {
	// Measured from one of them, constant labels have a variance of exactly 0.
	first := 0
	for s.weightOf(first) == 0 {
		first++
	}
	shifted := func(row int) float64 { return s.Labels[row] - s.Labels[first] }
	centre := s.mean(shifted)
	variance := s.mean(func(row int) float64 { return square(shifted(row) - centre) })
	if variance == 0 {
		return math.NaN()
	}
	return 1 - meanSquaredError(s)/variance
}

func pinball(s Sample, alpha float64) float64 {
	return s.mean(func(row int) float64 { return max((1-alpha)*s.residual(row), -alpha*s.residual(row)) })
}

func poissonDeviance(s Sample, _ float64) float64 {
	return 2 * s.mean(func(row int) float64 {
		switch y, p := s.Labels[row], s.Predictions[row]; {
		case p < 0:
			return math.NaN()
		case y == 0:
			return p
		default:
			return float64(y*math.Log(y/p)) + (p - y)
		}
	})
}
