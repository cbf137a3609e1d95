package linear

import (
	"sync"
	"sync/atomic"

	"github.com/windrowml/windrow/boost/linear/internal/matrix"
	"github.com/windrowml/windrow/internal/reuse"
)

// blockSum is what one block of rows adds up to. Its gradient is zero between uses.
type blockSum struct {
	rows         []int
	loss, weight float64
	gradient     []float64
}

// scratch is one worker's room for a block's rows.
type scratch struct{ margins, labels, weights []float64 }

// The blocks' gradients that wait to be added hold up to waveValues, so that they stay in cache, or
// up to mostWaveValues if the workers would otherwise lack one each.
const waveValues, mostWaveValues = 1 << 18, 4 * MaxWeights

// sum returns the rows' weighted loss and their weight, and unless gradient is nil overwrites it
// with that loss's gradient. Workers sum a wave of blocks in any order; the blocks are then added
// in their own order, so the result does not depend on the workers.
func (e *Evaluator) sum(gradient, w []float64, rows []int) (total, weight float64) {
	clear(gradient)
	blocks := (len(rows)-1)/e.options.BlockRows + 1
	wave := min(blocks, max(min(e.options.Workers, mostWaveValues/e.Size()), waveValues/e.Size()))
	e.sums = append(e.sums, make([]blockSum, max(0, wave-len(e.sums)))...)
	intercepts := e.features * e.outputs
	for len(rows) > 0 {
		sums := e.sums[:0]
		for len(sums) < wave && len(rows) > 0 {
			n := min(len(rows), e.options.BlockRows)
			sums = sums[:len(sums)+1]
			sums[len(sums)-1].rows, rows = rows[:n], rows[n:]
		}
		e.sumWave(sums, w, gradient != nil)
		for _, s := range sums {
			total, weight = total+s.loss, weight+s.weight
			if gradient != nil {
				e.matrix.Drain(gradient, s.gradient, s.rows)
				matrix.Move(gradient[intercepts:], s.gradient[intercepts:])
			}
		}
	}
	return total, weight
}

func (e *Evaluator) sumWave(sums []blockSum, w []float64, withGradient bool) {
	workers := min(e.options.Workers, len(sums))
	e.scratch = append(e.scratch, make([]scratch, max(0, workers-len(e.scratch)))...)
	if workers == 1 {
		for i := range sums {
			e.sumBlock(&sums[i], &e.scratch[0], w, withGradient)
		}
		return
	}
	var taken atomic.Int64
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(sums); i = int(taken.Add(1)) - 1 {
				e.sumBlock(&sums[i], &e.scratch[worker], w, withGradient)
			}
		})
	}
	group.Wait()
}

func (e *Evaluator) sumBlock(s *blockSum, room *scratch, w []float64, withGradient bool) {
	intercepts := e.features * e.outputs
	margins, labels := resize(&room.margins, len(s.rows)*e.outputs), resize(&room.labels, len(s.rows))
	for filled := copy(margins, w[intercepts:]); filled < len(margins); filled *= 2 {
		copy(margins[filled:], margins[:filled])
	}
	for i, row := range s.rows {
		labels[i] = e.labels[row]
	}
	var weights []float64
	weight := float64(len(s.rows))
	if len(e.weights) > 0 {
		weights, weight = resize(&room.weights, len(s.rows)), 0
		for i, row := range s.rows {
			weights[i] = e.weights[row]
			weight += weights[i]
		}
	}
	e.matrix.AddMargins(margins, w, s.rows)
	derivatives := margins
	s.loss, s.weight = e.summed.Derivatives(derivatives, margins, labels, weights), weight
	if !withGradient {
		return
	}
	e.matrix.AddGradient(resize(&s.gradient, e.Size()), derivatives, s.rows)
	for k := range e.outputs {
		total := 0.0
		for i := k; i < len(derivatives); i += e.outputs {
			total += derivatives[i]
		}
		s.gradient[intercepts+k] = total
	}
}

func resize(buffer *[]float64, n int) []float64 {
	*buffer = reuse.Resize(*buffer, n)
	return *buffer
}
