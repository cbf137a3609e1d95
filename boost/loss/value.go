package loss

import "math"

// Float is a width in which margins are kept.
type Float interface{ float32 | float64 }

// Mean is the weighted mean loss of the rows, and NaN if they weigh nothing.
func Mean[F Float](l Loss, margins []F, labels, weights []float64) float64 {
	return sum(l, nil, margins, labels, weights) / totalWeight(weights, len(labels))
}

// Derivatives returns the weighted sum of the rows' losses, added in order. Unless dst is nil, it
// gets the derivative of that sum by each margin. dst may be the same slice as margins.
func (l Loss) Derivatives(dst, margins, labels, weights []float64) float64 {
	return sum(l, dst, margins, labels, weights)
}

func sum[F Float](l Loss, dst []float64, margins []F, labels, weights []float64) float64 {
	if l.Kind == Softmax {
		return softmaxSum(l.Classes, dst, margins, labels, weights)
	}
	slope, alpha, total := l.slope(), l.alpha(), 0.0
	for row, y := range labels {
		z, w := float64(margins[row]), weightOf(weights, row)
		var value, derivative float64
		switch r := z - y; {
		case w == 0: // the row must not count even if its loss is infinite
		case l.Kind == Squared:
			value, derivative = r*r/2, r
		case l.Kind == Logistic:
			value, derivative = logistic(z, y)
		case l.Kind == Poisson:
			mean := math.Exp(z)
			value, derivative = mean-float64(y*z), mean-y
		case l.Kind == Huber:
			root := math.Hypot(1, r/slope)
			value, derivative = r*(r/(1+root)), r/root
		case l.Kind == Absolute:
			value, derivative = pinball(r, 1, 1)
		case l.Kind == Quantile:
			value, derivative = pinball(r, alpha, 1-alpha)
		default:
			value, derivative = smoothHinge(z, y)
		}
		total += float64(w * value)
		if dst != nil {
			dst[row] = w * derivative
		}
	}
	return total
}

func logistic(z, y float64) (value, derivative float64) {
	e := math.Exp(-math.Abs(z))
	if z < 0 {
		return math.Log1p(e) - float64(y*z), e/(1+e) - y
	}
	return math.Log1p(e) + float64((1-y)*z), (1 - y) - e/(1+e)
}

// pinball takes the derivative at the corner to be 0, so that an exact fit is at rest.
func pinball(r, under, over float64) (value, derivative float64) {
	switch {
	case r > 0:
		derivative = over
	case r < 0:
		derivative = -under
	}
	return derivative * r, derivative
}

func smoothHinge(z, y float64) (value, derivative float64) {
	sign := y + y - 1
	short := 1 - float64(sign*z)
	switch {
	case short <= 0:
		return 0, 0
	case short < 1:
		return short * short / 2, -sign * short
	}
	return short - 0.5, -sign
}

func softmaxSum[F Float](classes int, dst []float64, margins []F, labels, weights []float64) float64 {
	total := 0.0
	for row, y := range labels {
		z, w := margins[row*classes:][:classes], weightOf(weights, row)
		var out []float64
		if dst != nil {
			out = dst[row*classes:][:classes]
		}
		if w == 0 {
			clear(out)
			continue
		}
		top, own, exps := float64(largest(z)), float64(z[int(y)]), 0.0
		for k, m := range z {
			e := math.Exp(float64(m) - top)
			exps += e
			if out != nil {
				out[k] = e
			}
		}
		total += float64(w * (math.Log(exps) + (top - own)))
		if out != nil {
			share := w / exps
			for k := range out {
				out[k] *= share
			}
			out[int(y)] -= w
		}
	}
	return total
}

// largest is slices.Max without its care for NaN, which reaches the result through the margin itself.
func largest[F Float](values []F) F {
	top := values[0]
	for _, v := range values[1:] {
		if v > top {
			top = v
		}
	}
	return top
}
