package linear

import (
	"math"

	"github.com/windrowml/windrow/boost/loss"
)

// units are the sizes that the labels give a problem. Dividing by them lets one tolerance and one
// range of learning rates serve for labels in cents and in millions.
type units struct {
	// margin is how far a margin typically has to move from its start.
	margin float64
	// curvature is the loss's typical second derivative on the way.
	curvature float64
}

func (u units) objective() float64 { return u.curvature * square(u.margin) }

// unitsOf measures the labels from the loss's starting margin.
func (e *Evaluator) unitsOf(start, total float64) units {
	meanOf := func(f func(residual float64) float64) float64 {
		mean := 0.0
		for row, y := range e.labels {
			mean += float64(e.weightOf(row) / total * f(math.Abs(y-start)))
		}
		return mean
	}
	// Less than this is rounding in the start, or labels that are all alike.
	noise := max(1e-12*math.Abs(start), 1e-100)
	switch l := e.loss; l.Kind {
	case loss.Squared:
		return units{orOne(math.Sqrt(meanOf(square)), noise), 1}
	case loss.Absolute, loss.Quantile, loss.Huber:
		spread := orOne(square(meanOf(math.Sqrt)), noise) // outliers sway this little
		if l.Kind == loss.Huber {
			return units{spread, min(1, l.Parameter()/spread)}
		}
		return units{spread, 1 / spread}
	case loss.Poisson:
		return units{1, math.Exp(start)}
	case loss.Logistic:
		return units{1, 1 / (2 + math.Exp(start) + math.Exp(-start))}
	case loss.Softmax:
		return units{1, 1 / float64(l.Classes)}
	}
	return units{1, 1}
}

func orOne(x, noise float64) float64 {
	if x <= noise {
		return 1
	}
	return x
}

// defaultL2 is scikit-learn's default (C = 1, alpha = 1). Where the loss grows only in step with the
// residual it is divided by the residuals' size, or it would crush a model of large labels.
func (e *Evaluator) defaultL2(u units, rows int) float64 {
	if e.loss.Classifier() || e.loss.Kind == loss.Poisson {
		return 1 / float64(rows)
	}
	return u.curvature / float64(rows)
}
