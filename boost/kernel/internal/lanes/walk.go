package lanes

import (
	"math"

	"github.com/windrowml/windrow/boost/kernel/internal/order"
	"github.com/windrowml/windrow/boost/kernel/internal/stage"
)

const (
	chunkLanes = stage.MaxRows
	// blockKeys bounds the keys of the rows that are walked together, which stay in cache.
	blockKeys = 1 << 14
)

type lane struct {
	node uint32
	// keys is the index of the row's first key, and id the lane's place in its chunk.
	keys, id uint16
}

type walker[T stage.Float] struct {
	*layout
	slots, rows int
	keys        []uint64
	lanes       [chunkLanes]lane
	leaves      [chunkLanes]uint32
}

func newWalker[T stage.Float](l *layout) *walker[T] {
	w := &walker[T]{layout: l, slots: 1 + len(l.views)}
	w.rows = min(max(1, blockKeys/w.slots), stage.MaxRows)
	w.keys = make([]uint64, w.rows*w.slots)
	return w
}

func (w *walker[T]) add(dst []float64, b stage.Block) {
	w.run.Start(dst)
	outputs := w.run.NumOutputs()
	for first := 0; first < b.Rows; first += w.rows {
		rows := min(w.rows, b.Rows-first)
		order.Fill(w.keys[1:], w.slots, w.views, stage.Block{Columns: b.Columns, Start: b.Start + first, Rows: rows})
		for trees := w.trees; len(trees) > 0; {
			chunk := trees[:min(len(trees), chunkLanes/rows)]
			w.findLeaves(chunk, rows)
			if margins := dst[first*outputs:][:rows*outputs]; outputs == 1 {
				w.sumOne(margins, len(chunk))
			} else {
				w.sumSeveral(margins, chunk, outputs)
			}
			trees = trees[len(chunk):]
		}
	}
}

// findLeaves leaves the leaves' nodes tree after tree.
func (w *walker[T]) findLeaves(trees []tree, rows int) {
	live := w.lanes[:len(trees)*rows]
	for id, i, row := 0, 0, 0; id < len(live); id++ {
		live[id] = lane{node: trees[i].root, keys: uint16(row * w.slots), id: uint16(id)}
		if row++; row == rows {
			i, row = i+1, 0
		}
	}
	for len(live) > 0 {
		if len(w.sets) == 0 {
			live = live[:advance(live, &w.nodes[0], &w.keys[0], &w.leaves[0])]
		} else {
			live = live[:advanceWithSets(live, &w.nodes[0], &w.keys[0], &w.sets[0], &w.leaves[0])]
		}
	}
}

// advance moves the lanes that are still at a split to the front, and counts them.
func advance(live []lane, nodes *node, keys *uint64, leaves *uint32) (kept uint32) {
	first := &live[0]
	for _, l := range live {
		row := stage.At(keys, uint32(l.keys))
		n := stage.At(nodes, l.node)
		n = stage.At(nodes, n.child+order.Above(*stage.At(row, n.slot), n.threshold))
		l.node = n.child + order.Above(*stage.At(row, n.slot), n.threshold)
		*stage.At(first, kept), *stage.At(leaves, uint32(l.id)) = l, l.node
		kept += order.Above(uint64(stage.At(nodes, l.node).slot), 0)
	}
	return kept
}

func advanceWithSets(live []lane, nodes *node, keys, sets *uint64, leaves *uint32) (kept uint32) {
	first := &live[0]
	for _, l := range live {
		n := stage.At(nodes, l.node)
		key := *stage.At(keys, uint32(l.keys)+n.slot&^isSet)
		bit := (n.threshold + key) & uint64(int32(n.slot)>>31)
		l.node = n.child + order.Above(key, n.threshold) + uint32(*stage.At(sets, uint32(bit/64))>>(bit%64)&1)
		*stage.At(first, kept), *stage.At(leaves, uint32(l.id)) = l, l.node
		kept += order.Above(uint64(stage.At(nodes, l.node).slot), 0)
	}
	return kept
}

func (w *walker[T]) sumOne(margins []float64, trees int) {
	nodes, leaves := &w.nodes[0], w.leaves[:trees*len(margins)]
	for row := range margins {
		sum := T(margins[row])
		for id := row; id < len(leaves); id += len(margins) {
			sum += T(math.Float64frombits(stage.At(nodes, leaves[id]).threshold))
		}
		margins[row] = float64(sum)
	}
}

func (w *walker[T]) sumSeveral(margins []float64, trees []tree, outputs int) {
	nodes, id := &w.nodes[0], 0
	for _, t := range trees {
		for at := int(t.output); at < len(margins); at, id = at+outputs, id+1 {
			held := stage.At(nodes, w.leaves[id]).threshold
			if t.width == 1 {
				margins[at] = float64(T(margins[at]) + T(math.Float64frombits(held)))
				continue
			}
			for k, value := range w.values[held:][:t.width] {
				margins[at+k] = float64(T(margins[at+k]) + T(value))
			}
		}
	}
}
