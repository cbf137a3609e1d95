package hist

import "github.com/windrowml/windrow/internal/trees/grow"

// sieve rules out most candidates with no division. Penalties and bounds only lower a score, so a
// split whose unbounded scores fall short of the bar cannot be the best. All is in fixed-point
// units. The assembly knows the order of the fields.
type sieve struct {
	// grad and hess are the node's sums.
	grad, hess             float64
	lambda, leastHess, bar float64
}

// passes reports whether the split of side from the rest of the node deserves a closer look.
func (s *sieve) passes(side grow.Sum) bool {
	g, h := float64(side.Grad), float64(side.Hess)
	otherG, otherH := s.grad-g, s.hess-h
	a, b := h+s.lambda, otherH+s.lambda
	return g*g*b+otherG*otherG*a >= s.bar*a*b && h >= s.leastHess && otherH >= s.leastHess
}

// next adds sums to side, from place i on, until a sum that is not empty gives a split that passes,
// or the sums end. It returns that place.
func (s *sieve) next(sums []grow.Sum, i, step int, side *grow.Sum) int {
	i = s.skip(sums, i, step, side)
	running := *side
	for ; uint(i) < uint(len(sums)); i += step {
		if running = running.Plus(sums[i]); s.passes(running) && sums[i].Hess != 0 {
			break
		}
	}
	*side = running
	return i
}
