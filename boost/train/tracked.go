package train

import (
	"slices"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/loss"
	"github.com/windrowml/windrow/internal/trees/grow"
	"github.com/windrowml/windrow/internal/trees/team"
)

// blockRows is the number of rows whose floating-point sums are taken apart, to be added in order.
const blockRows = 2048

// tracked is the margins of some rows as they change, row after row.
type tracked struct {
	team            *team.Team
	loss            loss.Loss
	labels, weights []float64
	// model is what the ensemble gives, and ahead is where gradients are taken. Without momentum
	// they are one slice.
	model, ahead []float64
	// step gathers a round's trees, unless it is nil because they go straight into model.
	step []float64
	// single says that the ensemble adds in float32.
	single bool
}

func newTracked(t *team.Team, p *problem, margins, labels, weights []float64) *tracked {
	m := &tracked{team: t, loss: p.Loss, labels: labels, weights: weights, model: margins, ahead: margins, single: p.start.Sums == boost.Float32}
	if p.Acceleration == Nesterov {
		m.ahead = slices.Clone(margins)
	}
	if p.Acceleration == Nesterov || p.LineSearch {
		m.step = make([]float64, len(margins))
	}
	return m
}

// target is where the leaves of one output's tree are added.
func (m *tracked) target(output int) grow.Margins {
	if m.step != nil {
		return grow.Margins{Values: m.step[output:], Stride: m.loss.Outputs()}
	}
	return grow.Margins{Values: m.model[output:], Stride: m.loss.Outputs(), Single: m.single}
}

// advance takes the gathered step, scaled, from the look-ahead, and then looks ahead again.
func (m *tracked) advance(scale, momentum float64) {
	m.team.Blocks(len(m.step), 4*blockRows, func(_, from, to int) {
		for i := from; i < to; i++ {
			next := m.ahead[i] + float64(scale*m.step[i])
			m.model[i], m.ahead[i], m.step[i] = next, next+float64(momentum*(next-m.model[i])), 0
		}
	})
}

// meanLoss is that of the margins which a function gives for each block of rows.
func (m *tracked) meanLoss(margins func(worker, from, to int) []float64) float64 {
	type part struct{ loss, weight float64 }
	outputs, parts := m.loss.Outputs(), make([]part, (len(m.labels)+blockRows-1)/blockRows)
	m.team.Blocks(len(m.labels), blockRows, func(worker, from, to int) {
		var weights []float64
		weight := float64(to - from)
		if len(m.weights) > 0 {
			weights, weight = m.weights[from:to], 0
			for _, w := range weights {
				weight += w
			}
		}
		parts[from/blockRows] = part{m.loss.Derivatives(nil, margins(worker, from*outputs, to*outputs), m.labels[from:to], weights), weight}
	})
	var total part
	for _, p := range parts {
		total = part{total.loss + p.loss, total.weight + p.weight}
	}
	return total.loss / total.weight
}

func (m *tracked) modelLoss() float64 {
	return m.meanLoss(func(_, from, to int) []float64 { return m.model[from:to] })
}
