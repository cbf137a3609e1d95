package linear

import "github.com/windrowml/windrow/boost/loss"

// corner is a loss that is linear on either side of the label, with a parabola between.
type corner struct {
	// under and over are the slopes below and above the label, and curvature is the parabola's.
	under, over, curvature float64
}

// corners returns the stand-ins, bluntest first, for a loss whose corner is sharp beside the
// residuals. A full-batch solver would stick on that, or crawl, so it solves each stand-in from the
// last one's answer. Huber ends with itself, and the other losses have none.
func (p *problem) corners() (stages []function) {
	var c corner
	switch parameter := p.loss.Parameter(); p.loss.Kind {
	case loss.Absolute:
		c.under, c.over = 1, 1
	case loss.Quantile:
		c.under, c.over = parameter, 1-parameter
	case loss.Huber:
		c.under, c.over = parameter, parameter
	default:
		return nil
	}
	residual := p.unitsOf(p.loss.Start(p.labels, p.weights)[0], p.total).margin
	for _, share := range []float64{1e-1, 1e-2, 1e-3, 1e-4, 1e-5} {
		if c.curvature = max(c.under, c.over) / (share * residual); c.curvature < p.loss.Curvature() {
			stages = append(stages, c)
		}
	}
	if len(stages) > 0 && isFinite(p.loss.Curvature()) {
		stages = append(stages, p.loss)
	}
	return stages
}

// Curvature and Derivatives are as those of a [loss.Loss].
func (c corner) Curvature() float64 { return c.curvature }

func (c corner) Derivatives(dst, margins, labels, weights []float64) float64 {
	total := 0.0
	for i, y := range labels {
		residual, w := margins[i]-y, 1.0
		if len(weights) > 0 {
			w = weights[i]
		}
		slope := min(max(residual*c.curvature, -c.under), c.over)
		total += float64(w * slope * (residual - slope/(c.curvature+c.curvature)))
		dst[i] = w * slope
	}
	return total
}
