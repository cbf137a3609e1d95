package loss

import "math"

// Pair is a row's gradient and hessian for one output, both multiplied by the row's weight.
type Pair struct{ Grad, Hess float32 }

// Round gives the pairs that one round of trees is fitted to.
type Round[F Float] struct {
	loss            Loss
	margins         []F
	labels, weights []float64
	maxDeltaStep    float32
	// spread is the typical size of a residual, which sets how far the corner of the absolute and
	// quantile losses is rounded.
	spread float32
}

// NewRound takes the margins as they stand, and they must not change while the Round is in use.
// maxDeltaStep is the tree setting, which XGBoost also adds to the margin in Poisson's hessian.
func NewRound[F Float](l Loss, margins []F, labels, weights []float64, maxDeltaStep float64) Round[F] {
	r := Round[F]{loss: l, margins: margins, labels: labels, weights: weights, maxDeltaStep: float32(maxDeltaStep)}
	if l.Kind != Absolute && l.Kind != Quantile {
		return r
	}
	roots := 0.0
	for row, y := range labels {
		residual := float32(margins[row]) - float32(y)
		roots += float64(float32(weightOf(weights, row)) * sqrt32(max(residual, -residual)))
	}
	if total := totalWeight(weights, len(labels)); total > 0 {
		r.spread = float32((roots / total) * (roots / total))
	}
	return r
}

// smallestHessian keeps a leaf of confident rows from dividing by zero.
const smallestHessian = 1e-16

// Pairs fills in the rows from `from` up to `to`. dst covers all the rows, output after output:
// a pair is at dst[output×rows + row]. Calls for separate rows may run side by side.
func (r Round[F]) Pairs(dst []Pair, from, to int) {
	if r.loss.Kind == Softmax {
		r.softmax(dst, from, to)
		return
	}
	if r.loss.Kind == Logistic {
		from = r.logisticMost(dst, from, to)
	}
	for ; from < to; from += stripRows {
		r.strip(dst, from, min(from+stripRows, to))
	}
}

// stripRows is how many rows have their exponentials taken together.
const stripRows = 256

func (r Round[F]) strip(dst []Pair, from, to int) {
	dst = dst[from:to]
	margins, labels := r.margins[from:to][:len(dst)], r.labels[from:to][:len(dst)]
	switch r.loss.Kind {
	case Squared:
		for i, z := range margins {
			dst[i] = Pair{float32(z) - float32(labels[i]), 1}
		}
	case Logistic:
		logisticPairs(dst, margins, labels)
	case Poisson:
		poissonPairs(dst, margins, labels, r.maxDeltaStep)
	case Huber:
		slope := float32(r.loss.slope())
		for i, z := range margins {
			dst[i] = huberPair(float32(z)-float32(labels[i]), slope)
		}
	case Absolute:
		for i, z := range margins {
			dst[i] = absolutePair(float32(z)-float32(labels[i]), r.spread)
		}
	case Quantile:
		alpha := float32(r.loss.alpha())
		for i, z := range margins {
			dst[i] = quantilePair(float32(z)-float32(labels[i]), r.spread, alpha)
		}
	case SmoothHinge:
		for i, z := range margins {
			_, derivative := smoothHinge(float64(z), labels[i])
			dst[i] = Pair{float32(derivative), 1}
		}
	}
	if len(r.weights) > 0 {
		for i, w := range r.weights[from:to][:len(dst)] {
			dst[i] = Pair{dst[i].Grad * float32(w), dst[i].Hess * float32(w)}
		}
	}
}

func logisticPairs[F Float](dst []Pair, margins []F, labels []float64) {
	odds := make([]float32, stripRows)[:len(dst)]
	for i, z := range margins {
		odds[i] = atMost(-float32(z), 88.7)
	}
	exponentiate(odds)
	for i, against := range odds {
		p := 1 / (against + 1)
		dst[i] = Pair{p - float32(labels[i]), atLeast(p*(1-p), smallestHessian)}
	}
}

func poissonPairs[F Float](dst []Pair, margins []F, labels []float64, maxDeltaStep float32) {
	means := make([]float32, 2*stripRows)[:2*len(dst)]
	for i, z := range margins {
		means[2*i], means[2*i+1] = float32(z), float32(z)+maxDeltaStep
	}
	exponentiate(means)
	for i, y := range labels {
		dst[i] = Pair{means[2*i] - float32(y), means[2*i+1]}
	}
}

func huberPair(residual, slope float32) Pair {
	r2, s2 := float32(residual*residual), float32(slope*slope)
	root := sqrt32(1 + r2/s2)
	return Pair{residual / root, s2 / ((s2 + r2) * root)}
}

// absolutePair is the parabola that touches spread × √(spread² + residual²) from above.
func absolutePair(residual, spread float32) Pair {
	r, s := float64(residual), float64(spread)
	length := float32(math.Sqrt(r*r + s*s)) // these squares are exact, fused or not
	if length == 0 {
		return Pair{0, 1}
	}
	return Pair{residual * (spread / length), spread / length}
}

// quantilePair is the parabola that touches from above a pinball loss whose step is a tanh.
func quantilePair(residual, spread, alpha float32) Pair {
	const width, flattest = float32(0.04), 3e-4
	if spread == 0 {
		return Pair{}
	}
	x := residual / (width * spread)
	step, secant := float32(math.Tanh(float64(x))), float32(1)
	if x != 0 {
		secant = atLeast(step/x, flattest)
	}
	return Pair{spread / 2 * (step + 1 - (alpha + alpha)), 0.5 / width * secant}
}

func (r Round[F]) softmax(dst []Pair, from, to int) {
	rows, exps := len(r.labels), make([]float32, r.loss.Classes)
	for row := from; row < to; row++ {
		margins := r.margins[row*len(exps):][:len(exps)]
		top, total := float32(largest(margins)), 0.0
		for k, z := range margins {
			exps[k] = float32(z) - top
		}
		exponentiate(exps)
		for _, e := range exps {
			total += float64(e)
		}
		w, class := float32(weightOf(r.weights, row)), int(r.labels[row])
		for k, e := range exps {
			p := e / float32(total)
			dst[k*rows+row] = Pair{p * w, atLeast(2*p*(1-p)*w, smallestHessian)}
		}
		dst[class*rows+row].Grad = (exps[class]/float32(total) - 1) * w
	}
}

func sqrt32(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// atLeast and atMost are max and min as a branch, which is faster where the limit is rarely met.
func atLeast(x, limit float32) float32 {
	if x < limit {
		return limit
	}
	return x
}

func atMost(x, limit float32) float32 {
	if x > limit {
		return limit
	}
	return x
}
