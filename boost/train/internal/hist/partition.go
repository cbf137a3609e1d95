package hist

import (
	"slices"

	"github.com/windrowml/windrow/internal/reuse"
	"github.com/windrowml/windrow/internal/trees/bins"
	"github.com/windrowml/windrow/internal/trees/grow"
)

// partition knows which rows are in which node. A row never leaves its lane's part of order, so a
// node has a span in each lane, in which rows ascend. The rows that are out of the sample have a
// second span in each lane, which is divided alike but never added up.
type partition struct {
	order           []int32
	lanes, laneRows int
	spans           []span
	// columns finds the codes of each feature.
	columns []column
	// sides has for each split being made, from the place given in starts, a byte for each code: 1 for right.
	sides  []uint8
	starts []int
	sums   []grow.Sum
}

type span struct{ from, to int32 }

// column is one of its three forms.
type column struct {
	narrow []uint8
	wide   []uint16
	sparse *bins.SparseColumn
}

func newPartition(m *bins.Matrix, threads int) partition {
	const bestRows, mostLanes = 1 << 15, 64 // for each thread
	lanes := threads * min(1+m.Rows/(threads*bestRows), mostLanes)
	p := partition{order: make([]int32, m.Rows), laneRows: (m.Rows + lanes - 1) / lanes, columns: make([]column, len(m.Features))}
	p.lanes = (m.Rows + p.laneRows - 1) / p.laneRows
	p.sums = make([]grow.Sum, p.lanes)
	for i, feature := range m.Narrow.Features {
		p.columns[feature].narrow = m.Narrow.ByColumn[i*m.Rows:][:m.Rows]
	}
	for i, feature := range m.Wide.Features {
		p.columns[feature].wide = m.Wide.ByColumn[i*m.Rows:][:m.Rows]
	}
	for i := range m.Sparse {
		p.columns[m.Sparse[i].Feature].sparse = &m.Sparse[i]
	}
	return p
}

// in returns a node's two spans in a lane: that in the sample, then that out of it.
func (p *partition) in(node, lane int) *[2]span { return (*[2]span)(p.spans[2*(node*p.lanes+lane):]) }

func (p *partition) rows(s span) []int32 { return p.order[s.from:s.to] }

// sampled returns a node's rows in a lane that are in the sample.
func (p *partition) sampled(node, lane int) []int32 { return p.rows(p.in(node, lane)[0]) }

func (p *partition) count(node int) (rows int) {
	for lane := range p.lanes {
		rows += len(p.sampled(node, lane))
	}
	return rows
}

func (b *Builder) gatherRoot(sample grow.Sample) (total grow.Sum) {
	p := &b.rows
	p.spans = reuse.SetLen(p.spans, 2*p.lanes)
	b.team.Blocks(len(p.order), p.laneRows, func(worker, from, to int) {
		rows, picked := p.order[from:to], to-from
		for i := range rows {
			rows[i] = int32(from + i)
		}
		if sample.Share < 1 {
			picked = pick(rows, b.workers[worker].spare, sample)
		}
		sum := sumRows(rows[:picked], b.pairs, b.scale)
		lane, middle := from/p.laneRows, int32(from+picked)
		p.sums[lane], *p.in(0, lane) = sum, [2]span{{int32(from), middle}, {middle, int32(to)}}
	})
	for _, sum := range p.sums {
		total = total.Plus(sum)
	}
	return total
}

// pick moves the rows of the sample to the front, and counts them.
func pick(rows, spare []int32, sample grow.Sample) (picked int) {
	for i, row := range rows {
		rows[picked], spare[i-picked] = row, row
		step := 0
		if sample.Has(int(row)) {
			step = 1
		}
		picked += step
	}
	copy(rows[picked:], spare)
	return picked
}

// Divide implements [grow.Builder].
func (b *Builder) Divide(nodes []grow.Node, which []int) error {
	p := &b.rows
	p.spans = reuse.SetLen(p.spans, 2*p.lanes*len(nodes))
	for batch := range slices.Chunk(which, 256) {
		p.sides, p.starts = p.sides[:0], p.starts[:0]
		for _, node := range batch {
			s := &nodes[node].Split
			start := len(p.sides)
			p.starts, p.sides = append(p.starts, start), appendSides(p.sides, s, &b.matrix.Features[s.Feature])
			if c := p.columns[s.Feature].sparse; c != nil {
				p.sides[start] = p.sides[start+1+c.Absent]
			}
		}
		b.team.Run(p.lanes, func(worker, lane int) {
			for i, node := range batch {
				p.divide(b.workers[worker], lane, node, &nodes[node], p.sides[p.starts[i]:])
			}
		})
	}
	return nil
}

// appendSides writes the side of each code from the second place on. The first is for absent entries.
func appendSides(dst []uint8, s *grow.Split, f *bins.Feature) []uint8 {
	start := len(dst) + 1
	dst = append(dst, make([]uint8, f.Bins()+2)...)
	sides := dst[start:]
	for _, bin := range s.Right {
		sides[bin] = 1
	}
	if f.Categories == nil {
		for bin := s.LastLeft + 1; bin < f.Bins(); bin++ {
			sides[bin] = 1
		}
	}
	if !s.MissingLeft {
		sides[f.Bins()] = 1
	}
	return dst
}

func (p *partition) divide(w *worker, lane, number int, node *grow.Node, sides []uint8) {
	c := &p.columns[node.Split.Feature]
	for half, s := range p.in(number, lane) {
		middle := s.from
		switch rows := p.rows(s); {
		case len(rows) == 0:
		case c.narrow != nil:
			middle += separate(rows, w.spare, c.narrow, 0, sides[1:])
		case c.wide != nil:
			middle += separate(rows, w.spare, c.wide, 0, sides[1:])
		default:
			middle += p.separateSparse(w, rows, c.sparse, sides)
		}
		p.in(node.Left, lane)[half], p.in(node.Left+1, lane)[half] = span{s.from, middle}, span{middle, s.to}
	}
}

// separateSparse spreads out the part of the column that the rows span, for as long as it is needed.
func (p *partition) separateSparse(w *worker, rows []int32, c *bins.SparseColumn, sides []uint8) int32 {
	w.codes = reuse.SetLen(w.codes, p.laneRows)
	first := rows[0]
	from, _ := slices.BinarySearch(c.Rows, first)
	to, _ := slices.BinarySearch(c.Rows, rows[len(rows)-1]+1)
	for i := from; i < to; i++ {
		w.codes[c.Rows[i]-first] = c.Codes[i] + 1
	}
	left := separate(rows, w.spare, w.codes, first, sides)
	for _, row := range c.Rows[from:to] {
		w.codes[row-first] = 0
	}
	return left
}

// AddLeaves implements [grow.Builder].
func (b *Builder) AddLeaves(nodes []grow.Node, dst grow.Margins) error {
	b.team.Run(b.rows.lanes, func(_, lane int) {
		for i := range nodes {
			if nodes[i].Left == 0 {
				for _, s := range b.rows.in(i, lane) {
					dst.Add(b.rows.rows(s), nodes[i].Value)
				}
			}
		}
	})
	return nil
}
