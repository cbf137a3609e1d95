package linear

import (
	"github.com/windrowml/windrow/boost/loss"
)

// cornerWidths returns the widths, widest first, to which the loss's corner is rounded in turn.
// L-BFGS would stick on a sharp one, so it solves each rounded problem from the last one's answer.
// There are none for a smooth loss or another solver.
func (p *problem) cornerWidths(s Solver) []float64 {
	if s != LBFGS || p.loss.Kind != loss.Absolute && p.loss.Kind != loss.Quantile {
		return nil
	}
	size := p.unitsOf(p.loss.Start(p.labels, p.weights)[0], p.total).margin
	return []float64{size * 1e-1, size * 1e-2, size * 1e-3, size * 1e-4, size * 1e-5}
}

// roundCorner replaces the corner with a parabola that has the same lowest point, and changes the
// loss by less than width.
func (e *Evaluator) roundCorner(width float64) {
	under, over := 1.0, 1.0
	if e.loss.Kind == loss.Quantile {
		under = e.loss.Parameter()
		over = 1 - under
	}
	e.derivatives = func(dst, margins, labels, weights []float64) float64 {
		total := 0.0
		for i, y := range labels {
			residual, w := margins[i]-y, 1.0
			if len(weights) > 0 {
				w = weights[i]
			}
			slope := min(max(residual/width, -under), over)
			total += float64(w * slope * (residual - float64(slope*width/2)))
			dst[i] = w * slope
		}
		return total
	}
}
