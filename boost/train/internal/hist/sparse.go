package hist

import (
	"slices"

	"github.com/windrowml/windrow/boost/train/internal/bins"
	"github.com/windrowml/windrow/boost/train/internal/grow"
	"github.com/windrowml/windrow/boost/train/internal/team"
)

// shard is a run of sparse features, which one thread adds up and searches.
type shard struct {
	columns []bins.SparseColumn
	// firstSlots has the slot of each column's code 0, and then the number of slots.
	firstSlots []int32
	// Row r has its entries in the slots from slots[starts[r]] up to slots[starts[r+1]].
	starts []int
	slots  []int32
	// empty is a histogram of no rows that lists every slot, and stands for the root's parent.
	empty []cell
	// lists holds the nodes' histograms: their slots that are not empty, in order. A feature whose
	// entries are too light to make a child is left out, as they only get lighter further down.
	lists [][]cell
}

type cell struct {
	sum          grow.Sum
	slot, column int32
}

// sparseWork is the part of a thread's work area that shards use.
type sparseWork struct {
	// totals has a sum for each slot. Only those in the parent's list are cleared, or read.
	totals []grow.Sum
	// cells is the memory of the lists that the thread has made for this tree.
	cells []cell
	sums  []grow.Sum
	bins  []int32
}

// newShards cuts the sparse features into a run for each thread.
func newShards(t *team.Team, m *bins.Matrix) []shard {
	const mostShards = 16 // each has an index of the rows
	var shards []shard
	total, passed, first := 0, 0, 0
	for _, c := range m.Sparse {
		total += len(c.Rows) + 1
	}
	for i, c := range m.Sparse {
		if passed += len(c.Rows) + 1; passed*min(t.Size(), mostShards) >= total*(len(shards)+1) || passed == total {
			shards, first = append(shards, shard{columns: m.Sparse[first : i+1]}), i+1
		}
	}
	t.Run(len(shards), func(_, i int) { shards[i].index(m) })
	return shards
}

// index turns the columns into rows.
func (s *shard) index(m *bins.Matrix) {
	s.firstSlots, s.starts = make([]int32, len(s.columns)+1), make([]int, m.Rows+2)
	for i, c := range s.columns {
		s.firstSlots[i+1] = s.firstSlots[i] + int32(m.Features[c.Feature].Codes())
		for _, row := range c.Rows {
			s.starts[row+2]++
		}
	}
	for row := range m.Rows {
		s.starts[row+2] += s.starts[row+1]
	}
	s.slots, s.empty = make([]int32, s.starts[m.Rows+1]), make([]cell, 0, s.firstSlots[len(s.columns)])
	for i, c := range s.columns {
		for k, row := range c.Rows {
			s.slots[s.starts[row+1]] = s.firstSlots[i] + int32(c.Codes[k])
			s.starts[row+1]++
		}
		for slot := s.firstSlots[i]; slot < s.firstSlots[i+1]; slot++ {
			if int(slot-s.firstSlots[i]) != c.Absent {
				s.empty = append(s.empty, cell{slot: slot, column: int32(i)})
			}
		}
	}
}

// scanSparse makes the histograms of a job's nodes for one shard, and searches them.
func (b *Builder) scanSparse(w *worker, nodes []grow.Node, j *job, s *shard) (found [2]grow.Split) {
	parent := s.empty
	if j.parent >= 0 {
		parent = s.lists[j.parent]
	}
	b.addSparse(w, s, parent, j.added)
	start := len(w.cells)
	w.cells = slices.Grow(w.cells, len(parent))
	for i := range parent {
		if c := &parent[i]; w.totals[c.slot] != (grow.Sum{}) {
			w.cells = append(w.cells, cell{w.totals[c.slot], c.slot, c.column})
			if j.derived != 0 {
				c.sum = c.sum.Minus(w.totals[c.slot])
			}
		}
	}
	lists := [2][]cell{w.cells[start:], parent}
	for side, node := range j.nodes {
		s.lists[node] = nil
		if w.scanner.begin(&nodes[node], b.scale) {
			s.lists[node], found[side] = b.searchList(w, s, lists[side]), w.scanner.best
		}
	}
	w.cells = w.cells[:start+len(s.lists[j.added])]
	return found
}

func (b *Builder) addSparse(w *worker, s *shard, parent []cell, node int) {
	if len(parent) == 0 {
		return
	}
	w.totals = resized(w.totals, int(s.firstSlots[len(s.columns)]))
	totals := w.totals
	for i := range parent {
		totals[parent[i].slot] = grow.Sum{}
	}
	for lane := range b.rows.lanes {
		for _, row := range b.rows.sampled(node, lane) {
			sum := b.scale.Fix(b.pairs[row])
			for _, slot := range s.slots[s.starts[row]:s.starts[row+1]] {
				totals[slot] = totals[slot].Plus(sum)
			}
		}
	}
}

// searchList offers each feature to the scanner, and returns what is worth keeping of the list.
func (b *Builder) searchList(w *worker, s *shard, list []cell) []cell {
	kept := 0
	for i := 0; i < len(list); {
		column, first := list[i].column, kept
		var stored grow.Sum
		for ; i < len(list) && list[i].column == column; i++ {
			if c := list[i]; c.sum.Hess != 0 {
				list[kept], stored = c, stored.Plus(c.sum)
				kept++
			}
		}
		if !w.scanner.heavyEnough(stored) {
			kept = first
		} else if c := &s.columns[column]; w.scanner.node.Features.Has(c.Feature) {
			w.unpack(list[first:kept], s.firstSlots[column], c.Absent, w.scanner.node.Sum.Minus(stored), b.matrix.Features[c.Feature].Bins())
			w.scanner.numbers(c.Feature, w.sums, w.bins)
		}
	}
	return list[:kept]
}

// unpack lists a feature's bins that hold rows, with the one for absent entries in its place.
func (w *sparseWork) unpack(cells []cell, firstSlot int32, absent int, absentSum grow.Sum, missing int) {
	w.sums, w.bins = w.sums[:0], w.bins[:0]
	pending := absent != missing
	for _, c := range cells {
		code := c.slot - firstSlot
		if pending && int(code) > absent {
			w.sums, w.bins, pending = append(w.sums, absentSum), append(w.bins, int32(absent)), false
		}
		if int(code) != missing {
			w.sums, w.bins = append(w.sums, c.sum), append(w.bins, code)
		}
	}
	if pending {
		w.sums, w.bins = append(w.sums, absentSum), append(w.bins, int32(absent))
	}
}
