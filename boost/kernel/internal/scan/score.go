package scan

import (
	"github.com/windrowml/windrow/boost/kernel/internal/order"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

// togetherRows share each group's steps while those are in the first-level cache.
const togetherRows = 8

type worker[T stage.Float] struct {
	*layout[T]
	keys    []uint64
	ranks   [togetherRows]Ranks
	numbers []byte
	sums    []T
}

func (l *layout[T]) worker() stage.Add {
	w := &worker[T]{
		layout: l, keys: make([]uint64, togetherRows*len(l.views)),
		numbers: make([]byte, togetherRows*len(l.groups)*Lanes), sums: make([]T, l.run.NumOutputs()),
	}
	return w.add
}

func (w *worker[T]) add(dst []float64, b stage.Block) {
	w.run.Start(dst)
	stride, outputs := len(w.groups)*Lanes, len(w.sums)
	for first := 0; first < b.Rows; first += togetherRows {
		rows := min(togetherRows, b.Rows-first)
		order.Fill(w.keys, len(w.views), w.views, stage.Block{Columns: b.Columns, Start: b.Start + first, Rows: rows})
		for row := range rows {
			w.rank(&w.ranks[row], w.keys[row*len(w.views):])
		}
		w.routine(w.numbers, stride, w.ranks[:rows], w.steps, w.groups, max(1, (len(w.list)+PageSlots-1)/PageSlots))
		for row := 0; row < rows; row++ {
			switch margins, numbers := dst[(first+row)*outputs:], w.numbers[row*stride:]; {
			case outputs > 1:
				w.sumOutputs(margins, &numbers[0])
			case rows-row >= 4:
				w.sumFourRows((*[4]float64)(margins), &numbers[0], &numbers[stride], &numbers[2*stride], &numbers[3*stride])
				row += 3
			default:
				margins[0] = float64(w.sumRow(T(margins[0]), &numbers[0]))
			}
		}
	}
}

func (l *layout[T]) sumRow(sum T, numbers *byte) T {
	values := &l.values[0]
	for _, t := range l.terms {
		sum += *stage.At(values, t.values+uint32(*stage.At(numbers, t.number)))
	}
	return sum
}

// sumFourRows fills the time for which each addition waits for the one before.
func (l *layout[T]) sumFourRows(margins *[4]float64, n0, n1, n2, n3 *byte) {
	s0, s1, s2, s3, values := T(margins[0]), T(margins[1]), T(margins[2]), T(margins[3]), &l.values[0]
	for _, t := range l.terms {
		table := stage.At(values, t.values)
		s0 += *stage.At(table, uint32(*stage.At(n0, t.number)))
		s1 += *stage.At(table, uint32(*stage.At(n1, t.number)))
		s2 += *stage.At(table, uint32(*stage.At(n2, t.number)))
		s3 += *stage.At(table, uint32(*stage.At(n3, t.number)))
	}
	*margins = [4]float64{float64(s0), float64(s1), float64(s2), float64(s3)}
}

func (w *worker[T]) sumOutputs(margins []float64, numbers *byte) {
	for output := range w.sums {
		w.sums[output] = T(margins[output])
	}
	values, sums, outputs := &w.values[0], &w.sums[0], w.outputs[:len(w.terms)]
	for i, t := range w.terms {
		*stage.At(sums, uint32(outputs[i])) += *stage.At(values, t.values+uint32(*stage.At(numbers, t.number)))
	}
	for output, sum := range w.sums {
		margins[output] = float64(sum)
	}
}
