package lanes

import (
	"github.com/windrowml/windrow/boost/kernel/internal/order"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

const (
	chunkLanes = stage.MaxRows
	// blockKeys bounds the keys of the rows that are walked together, which stay in cache.
	blockKeys = 1 << 14
)

type walker[T stage.Float] struct {
	*layout[T]
	pass        func(live []Lane) int
	slots, rows int
	keys        []uint64
	narrowKeys  []uint32
	lanes       [chunkLanes]Lane
	// leaves holds the index of each lane's values. The last is for idle lanes.
	leaves [chunkLanes + 1]uint32
}

func newWalker[T stage.Float](l *layout[T], r *Routines) *walker[T] {
	w := &walker[T]{layout: l, slots: 1 + len(l.views)}
	w.rows = min(max(1, blockKeys/w.slots), stage.MaxRows)
	w.keys = make([]uint64, w.rows*w.slots)
	switch {
	case len(l.narrow) > 0:
		w.narrowKeys = make([]uint32, len(w.keys))
		w.pass = func(live []Lane) int { return r.Narrow(live, l.narrow, w.narrowKeys, w.leaves[:]) }
	case len(l.sets) > 0:
		w.pass = func(live []Lane) int { return r.WithSets(live, l.nodes, w.keys, l.sets, w.leaves[:]) }
	default:
		w.pass = func(live []Lane) int { return r.Wide(live, l.nodes, w.keys, nil, w.leaves[:]) }
	}
	return w
}

func (w *walker[T]) add(dst []float64, b stage.Block) {
	w.run.Start(dst)
	outputs := w.run.NumOutputs()
	for first := 0; first < b.Rows; first += w.rows {
		rows := min(w.rows, b.Rows-first)
		w.fillKeys(stage.Block{Columns: b.Columns, Start: b.Start + first, Rows: rows})
		for trees := w.trees; len(trees) > 0; {
			chunk := trees[:min(len(trees), chunkLanes/rows)]
			w.findLeaves(chunk, rows)
			if margins := dst[first*outputs:][:rows*outputs]; outputs == 1 {
				sumOne(margins, w.leaves[:len(chunk)*rows], &w.values[0])
			} else {
				w.sumSeveral(margins, chunk, outputs)
			}
			trees = trees[len(chunk):]
		}
	}
}

func (w *walker[T]) fillKeys(b stage.Block) {
	order.Fill(w.keys[1:], w.slots, w.views, b)
	if w.narrowKeys == nil {
		return
	}
	for row := 0; row < b.Rows*w.slots; row += w.slots {
		for i := row + 1; i < row+w.slots; i++ {
			w.narrowKeys[i] = order.Narrow(w.keys[i])
		}
	}
}

// findLeaves writes the leaves tree after tree.
func (w *walker[T]) findLeaves(trees []tree, rows int) {
	live, slots := 0, w.slots
	for _, t := range trees {
		own := w.lanes[live:][:rows]
		for row := range own {
			own[row] = Lane{Node: t.root, Keys: uint16(row * slots), ID: uint16(live + row)}
		}
		live += rows
	}
	for live > 0 {
		for ; live%Together != 0; live++ {
			w.lanes[live] = Lane{ID: chunkLanes}
		}
		live = w.pass(w.lanes[:live])
	}
}

func sumOne[T stage.Float](margins []float64, leaves []uint32, values *T) {
	if len(leaves) == len(margins) {
		for row, leaf := range leaves {
			margins[row] = float64(T(margins[row]) + *stage.At(values, leaf))
		}
		return
	}
	for row := range margins {
		sum := T(margins[row])
		for id := row; id < len(leaves); id += len(margins) {
			sum += *stage.At(values, leaves[id])
		}
		margins[row] = float64(sum)
	}
}

func (w *walker[T]) sumSeveral(margins []float64, trees []tree, outputs int) {
	id := 0
	for _, t := range trees {
		for at := int(t.output); at < len(margins); at, id = at+outputs, id+1 {
			own := margins[at:][:t.width]
			for k, value := range w.values[w.leaves[id]:][:len(own)] {
				own[k] = float64(T(own[k]) + value)
			}
		}
	}
}
