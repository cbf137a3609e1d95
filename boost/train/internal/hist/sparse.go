package hist

import (
	"github.com/windrowml/windrow/internal/reuse"
	"github.com/windrowml/windrow/internal/trees/bins"
	"github.com/windrowml/windrow/internal/trees/grow"
	"github.com/windrowml/windrow/internal/trees/team"
)

// shard is a run of sparse features, which one thread adds up and searches.
type shard struct {
	features []sparseFeature
	numSlots int32
	// Row r has its entries in the slots from slots[starts[r]] up to slots[starts[r+1]].
	starts []int
	slots  []int32
	// empty is a histogram of no rows that lists every slot, and stands for the root's parent.
	empty []cell
	// lists holds the nodes' histograms: their slots that are not empty, in order. A feature whose
	// entries are too light to make a child is left out, as they only get lighter further down.
	lists [][]cell
}

// sparseFeature is all that a search reads of a feature, kept small as there may be millions.
type sparseFeature struct {
	number, firstSlot int32
	// These are codes.
	absent, missing int32
}

// cell is a slot of the shard's feature at some place.
type cell struct {
	sum         grow.Sum
	slot, place int32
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
	var runs [][]bins.SparseColumn
	total, passed, first := 0, 0, 0
	for _, c := range m.Sparse {
		total += len(c.Rows) + 1
	}
	for i, c := range m.Sparse {
		if passed += len(c.Rows) + 1; passed*min(t.Size(), mostShards) >= total*(len(runs)+1) || passed == total {
			runs, first = append(runs, m.Sparse[first:i+1]), i+1
		}
	}
	shards := make([]shard, len(runs))
	t.Run(len(runs), func(_, i int) { shards[i].index(m, runs[i]) })
	return shards
}

// index turns the columns into rows.
func (s *shard) index(m *bins.Matrix, columns []bins.SparseColumn) {
	s.features, s.starts = make([]sparseFeature, len(columns)), make([]int, m.Rows+2)
	for i, c := range columns {
		f := &m.Features[c.Feature]
		s.features[i] = sparseFeature{int32(c.Feature), s.numSlots, int32(c.Absent), int32(f.Bins())}
		s.numSlots += int32(f.Codes())
		for _, row := range c.Rows {
			s.starts[row+2]++
		}
	}
	for row := range m.Rows {
		s.starts[row+2] += s.starts[row+1]
	}
	s.slots, s.empty = make([]int32, s.starts[m.Rows+1]), make([]cell, 0, int(s.numSlots)-len(columns))
	for i, c := range columns {
		first := s.features[i].firstSlot
		for k, row := range c.Rows {
			s.slots[s.starts[row+1]] = first + int32(c.Codes[k])
			s.starts[row+1]++
		}
		for code := range m.Features[c.Feature].Codes() {
			if code != c.Absent {
				s.empty = append(s.empty, cell{slot: first + int32(code), place: int32(i)})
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
	if cap(w.cells)-len(w.cells) < len(parent) {
		// Earlier lists stay where they are, as other threads may be working on them.
		w.cells = make([]cell, 0, 2*max(cap(w.cells), len(parent)))
	}
	start := len(w.cells)
	for i := range parent {
		if c := &parent[i]; w.totals[c.slot] != (grow.Sum{}) {
			w.cells = append(w.cells, cell{w.totals[c.slot], c.slot, c.place})
			if j.derived != 0 {
				c.sum = c.sum.Minus(w.totals[c.slot])
			}
		}
	}
	lists := [2][]cell{w.cells[start:], parent}
	for side, node := range j.nodes {
		s.lists[node] = nil
		if w.scanner.begin(&nodes[node], b.scale) {
			s.lists[node], found[side] = s.search(w, lists[side]), w.scanner.best
		}
	}
	w.cells = w.cells[:start+len(s.lists[j.added])]
	return found
}

func (b *Builder) addSparse(w *worker, s *shard, parent []cell, node int) {
	if len(parent) == 0 {
		return
	}
	w.totals = reuse.SetLen(w.totals, int(s.numSlots))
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

// search offers each feature to the scanner, and returns what is worth keeping of the list.
func (s *shard) search(w *worker, list []cell) []cell {
	kept := 0
	for i := 0; i < len(list); {
		place, first := list[i].place, kept
		var stored grow.Sum
		for ; i < len(list) && list[i].place == place; i++ {
			if c := list[i]; c.sum.Hess != 0 {
				list[kept], stored = c, stored.Plus(c.sum)
				kept++
			}
		}
		if !w.scanner.heavyEnough(stored) {
			kept = first
		} else if f := s.features[place]; w.scanner.node.Features.Has(int(f.number)) {
			w.unpack(list[first:kept], f, w.scanner.node.Sum.Minus(stored))
			w.scanner.numbers(int(f.number), w.sums, w.bins)
		}
	}
	return list[:kept]
}

// unpack lists a feature's bins that hold rows, with the one for absent entries in its place.
func (w *sparseWork) unpack(cells []cell, f sparseFeature, absent grow.Sum) {
	sums, codes, pending := w.sums[:0], w.bins[:0], f.absent != f.missing
	for _, c := range cells {
		code := c.slot - f.firstSlot
		if pending && code > f.absent {
			sums, codes, pending = append(sums, absent), append(codes, f.absent), false
		}
		if code != f.missing {
			sums, codes = append(sums, c.sum), append(codes, code)
		}
	}
	if pending {
		sums, codes = append(sums, absent), append(codes, f.absent)
	}
	w.sums, w.bins = sums, codes
}
