package linear

import (
	"math"
	"slices"
)

// axis is a feature, or the intercept, as a solver sees it: with one coordinate for each output.
type axis struct {
	feature int
	// A weight is its coordinate times scale, and multiplies the feature's distance from centre.
	scale, centre float64
	// l1 and l2 are the penalties on a coordinate.
	l1, l2 float64
}

// problem is the objective after a change of variables that gives every column, and the labels, a
// size near 1. The minimum is the same. Features that do not vary are left out, and keep the weight
// that they start with.
type problem struct {
	*Evaluator
	// axes ends with the intercept's, if that is fitted.
	axes    []axis
	columns []column
	units   units
	// counted lists the rows that have any weight, and total is its sum.
	counted []int
	total   float64
	// w and rawGradient are in the model's own terms.
	w, rawGradient []float64
}

// newProblem starts from the given weights, which it keeps, or if they are nil from the labels alone.
func newProblem(e *Evaluator, c Config, w []float64) *problem {
	p := &problem{Evaluator: e, w: w, rawGradient: make([]float64, e.Size()), counted: e.rows}
	if slices.Contains(e.weights, 0) {
		p.counted = slices.DeleteFunc(slices.Clone(e.rows), func(row int) bool { return e.weights[row] == 0 })
	}
	for _, row := range p.counted {
		p.total += e.weightOf(row)
	}
	start := make([]float64, e.outputs)
	if c.Intercept {
		start = e.loss.Start(e.labels, e.weights)
	}
	if w == nil {
		p.w = append(make([]float64, e.Size()-e.outputs, e.Size()), start...)
	}
	p.columns, p.units = e.describe(p.counted, p.total), e.unitsOf(start[0], p.total)
	if c.L2 == Auto {
		c.L2 = e.defaultL2(p.units, len(p.counted))
	}
	if !c.Rescale {
		p.units = units{1, 1}
	}
	for feature, column := range p.columns {
		if column.variance > 0 || !c.Intercept && column.meanSquare(0) > 0 {
			p.axes = append(p.axes, p.axisOf(feature, c))
		}
	}
	if c.Intercept {
		p.columns = append(p.columns, column{mean: 1, density: 1})
		p.axes = append(p.axes, axis{feature: e.features, scale: p.units.margin})
	}
	return p
}

func (p *problem) axisOf(feature int, c Config) axis {
	a, column := axis{feature: feature, scale: 1}, p.columns[feature]
	if c.Rescale {
		// Centring a column that is mostly zeros would gain little, and make every row dense.
		if c.Intercept && column.density > 0.5 {
			a.centre = column.mean
		}
		size := column.meanSquare(a.centre)
		if c.Solver.isStochastic() {
			size /= column.density // or a rare feature would tower over the batch that holds it
		}
		a.scale = p.units.margin / math.Sqrt(size+c.L2/p.units.curvature)
	}
	a.l1 = c.L1 * a.scale / p.units.objective()
	a.l2 = c.L2 * a.scale * a.scale / p.units.objective()
	return a
}

// size is the number of coordinates.
func (p *problem) size() int { return len(p.axes) * p.outputs }

// of picks one feature's or one axis's values, one for each output, out of a vector.
func (p *problem) of(vector []float64, i int) []float64 { return vector[i*p.outputs:][:p.outputs] }

// coordinates returns the point that p.w stands at.
func (p *problem) coordinates() []float64 {
	u, shifts := make([]float64, p.size()), make([]float64, p.outputs)
	for i, a := range p.axes {
		for k, w := range p.of(p.w, a.feature) {
			if a.feature == p.features {
				w += shifts[k]
			}
			u[i*p.outputs+k] = w / a.scale
			shifts[k] += float64(a.centre * w)
		}
	}
	return u
}

// weightsAt returns the model at a point. It is valid until the next call of any method.
func (p *problem) weightsAt(u []float64) []float64 {
	for k := range p.outputs {
		shift := 0.0
		for i := range p.axes {
			a := &p.axes[i]
			w := float64(u[i*p.outputs+k] * a.scale)
			if a.feature == p.features {
				w -= shift
			}
			p.w[a.feature*p.outputs+k] = w
			shift += float64(a.centre * w)
		}
	}
	return p.w
}

// evaluate returns the objective at u, as estimated from some of the counted rows. Unless gradient
// is nil, it gets the gradient of all but the L1 term.
func (p *problem) evaluate(gradient, u []float64, rows []int) float64 {
	raw := p.rawGradient
	if gradient == nil {
		raw = nil
	}
	sum, _ := p.sum(raw, p.weightsAt(u), rows)
	// Dividing by the rows' own weight would give a light batch the same say as a heavy one.
	divisor := p.total * (float64(len(rows)) / float64(len(p.counted))) * p.units.objective()
	penalty := 0.0
	for i := range p.axes {
		a := &p.axes[i]
		for k, x := range p.of(u, i) {
			penalty += float64(a.l1*math.Abs(x)) + float64(a.l2*x*x/2)
			if gradient != nil {
				g := raw[a.feature*p.outputs+k] - float64(a.centre*raw[p.features*p.outputs+k])
				gradient[i*p.outputs+k] = g*a.scale/divisor + float64(a.l2*x)
			}
		}
	}
	return sum/divisor + penalty
}

// point is a place in a problem's coordinates, with what is known of the objective there.
type point struct {
	u, gradient []float64
	objective   float64
	// measured is false if u has moved since the objective and the gradient were taken.
	measured bool
}

func newPoint(u []float64) *point { return &point{u: u, gradient: make([]float64, len(u))} }

// measure returns the objective at a point, and brings its gradient up to date.
func (p *problem) measure(at *point) float64 {
	if !at.measured {
		at.objective, at.measured = p.evaluate(at.gradient, at.u, p.counted), true
	}
	return at.objective
}

// slope writes the shortest subgradient at a measured point, which is 0 only at the minimum. A
// coordinate no larger than tiny is taken to be on the corner of its L1 term.
func (p *problem) slope(dst []float64, at *point, tiny float64) {
	for i := range p.axes {
		for j := i * p.outputs; j < (i+1)*p.outputs; j++ {
			if math.Abs(at.u[j]) > tiny {
				dst[j] = at.gradient[j] + math.Copysign(p.axes[i].l1, at.u[j])
			} else {
				dst[j] = soft(at.gradient[j], p.axes[i].l1)
			}
		}
	}
}

// soft moves x toward 0 by an amount, and no further than 0. NaN stays NaN.
func soft(x, amount float64) float64 {
	if math.Abs(x) <= amount {
		return 0
	}
	return x - math.Copysign(amount, x)
}
