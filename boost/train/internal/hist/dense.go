package hist

import (
	"github.com/windrowml/windrow/internal/reuse"
	"github.com/windrowml/windrow/internal/trees/bins"
	"github.com/windrowml/windrow/internal/trees/grow"
)

const (
	// blockRows is the number of rows that pass over a few features, whose slots then fit the
	// first-level cache, before the next few have their turn.
	blockRows = 1024
	// batchBytes limits the histograms that are made in one step, and heldBytes those that are kept
	// for subtraction. Without its parent's, a node is added up from its rows.
	batchBytes = 16 << 20
	heldBytes  = 256 << 20
	sumBytes   = 16
)

// histogram has a slot for every code of every dense feature.
type histogram []grow.Sum

// denseFeatures lays histograms out, and owns them.
type denseFeatures struct {
	features     []denseFeature
	narrow, wide []int // the first slot of each feature
	slots        int
	// batch is the most jobs in a step, and room the most histograms in use after it.
	batch, room, inUse int
	held, free         []histogram // held is by node
	pieces             []piece
	parts              []histogram // those of the pieces
	shares             []int       // where each task's pieces end
}

type denseFeature struct{ number, from, to int }

// piece is a part of a node's rows, counted through the lanes, and the histogram that they go to.
type piece struct {
	node, from, to int
	dst            histogram
}

func newDenseFeatures(m *bins.Matrix) denseFeatures {
	var d denseFeatures
	place := func(features []int) (starts []int) {
		for _, number := range features {
			f := denseFeature{number, d.slots, d.slots + m.Features[number].Codes()}
			d.features, starts, d.slots = append(d.features, f), append(starts, f.from), f.to
		}
		return starts
	}
	d.narrow, d.wide = place(m.Narrow.Features), place(m.Wide.Features)
	bytes := sumBytes * max(d.slots, 1)
	d.batch, d.room = min(max(batchBytes/bytes, 1), 256), max(heldBytes/bytes, 8)
	return d
}

// take returns a histogram that holds leftovers.
func (d *denseFeatures) take() histogram {
	d.inUse++
	if last := len(d.free) - 1; last >= 0 {
		h := d.free[last]
		d.free = d.free[:last]
		return h
	}
	return make(histogram, d.slots)
}

func (d *denseFeatures) release(h *histogram) {
	if *h != nil {
		d.free, *h = append(d.free, *h), nil
		d.inUse--
	}
}

func (d *denseFeatures) releaseAll() {
	for node := range d.held {
		d.release(&d.held[node])
	}
}

// releaseDense gives up the histograms of a step that no later one will use.
func (b *Builder) releaseDense(nodes []grow.Node) {
	d := &b.dense
	for i := range b.jobs {
		j := &b.jobs[i]
		for side, node := range j.nodes {
			for part := 1; part < len(j.parts[side]); part++ {
				d.release(&j.parts[side][part])
			}
			if nodes[node].Split.Gain == 0 || d.inUse > d.room {
				d.release(&d.held[node])
			}
		}
	}
}

// fillDense adds up the rows of the step's jobs.
func (b *Builder) fillDense() {
	d := &b.dense
	if d.slots == 0 {
		return
	}
	d.pieces = d.pieces[:0]
	for i := range b.jobs {
		j := &b.jobs[i]
		d.pieces = append(d.pieces, piece{node: j.added, to: j.rows})
		if j.derived == 0 {
			continue
		}
		if d.held[j.derived], d.held[j.parent] = d.held[j.parent], nil; d.held[j.derived] == nil {
			d.pieces = append(d.pieces, piece{node: j.derived, to: b.rows.count(j.derived)})
		}
	}
	d.share(b.team.Size())
	d.assign(b.jobs)
	b.team.Run(len(d.shares)-1, func(worker, task int) {
		for _, p := range d.pieces[d.shares[task]:d.shares[task+1]] {
			b.fill(b.workers[worker], p)
		}
	})
}

// share cuts the pieces, each a whole node, into runs of about equal cost.
func (d *denseFeatures) share(threads int) {
	// Clearing a histogram, or adding one to another, costs about as much as this many rows.
	overhead := d.slots / len(d.features)
	whole, total := len(d.pieces), 0
	for _, p := range d.pieces {
		total += p.to + overhead
	}
	// Further tasks even out the threads, where they are long enough to repay another histogram.
	quota := total/(threads*min(max(total/(threads*64*overhead), 1), 1+3*min(threads-1, 1))) + 1
	d.shares = append(d.shares[:0], 0)
	used := 0
	for _, p := range d.pieces[:whole] {
		for end := p.to; ; p.from = p.to {
			if p.to = p.from + max(quota-used-overhead, overhead); end-p.to < overhead {
				p.to = end
			}
			d.pieces = append(d.pieces, p)
			if used += p.to - p.from + overhead; used >= quota {
				d.shares, used = append(d.shares, len(d.pieces)-whole), 0
			}
			if p.to == end {
				break
			}
		}
	}
	if d.pieces = append(d.pieces[:0], d.pieces[whole:]...); used > 0 {
		d.shares = append(d.shares, len(d.pieces))
	}
}

// assign gives every piece a histogram. That of a node's first piece is the node's own.
func (d *denseFeatures) assign(jobs []job) {
	next := 0
	d.parts = reuse.SetLen(d.parts, len(d.pieces))
	for i := range jobs {
		for side, node := range jobs[i].nodes {
			first := next
			for ; next < len(d.pieces) && d.pieces[next].node == node; next++ {
				d.parts[next] = d.take()
				d.pieces[next].dst = d.parts[next]
			}
			if jobs[i].parts[side] = d.parts[first:next]; next > first {
				d.held[node] = d.parts[first]
			}
		}
	}
}

func (b *Builder) fill(w *worker, p piece) {
	clear(p.dst)
	w.entries = reuse.SetLen(w.entries, min(blockRows, b.matrix.Rows)+lookAhead)
	filled := 0
	for lane, passed := 0, 0; passed < p.to; lane++ {
		all := b.rows.sampled(p.node, lane)
		rows := all[min(max(p.from-passed, 0), len(all)):min(p.to-passed, len(all))]
		for passed += len(all); len(rows) > 0; {
			entries := w.entries[filled:][:min(len(rows), blockRows-filled)]
			listEntries(entries, rows[:len(entries)], b.pairs, b.scale)
			if rows, filled = rows[len(entries):], filled+len(entries); filled == blockRows {
				b.addBlock(p.dst, w.entries[:filled])
				filled = 0
			}
		}
	}
	b.addBlock(p.dst, w.entries[:filled])
}

func (b *Builder) addBlock(dst histogram, entries []entry) {
	addRows(dst, b.dense.narrow, b.matrix.Narrow.ByRow, entries)
	addRows(dst, b.dense.wide, b.matrix.Wide.ByRow, entries)
}

// scanDense completes the histograms of a job's nodes for some features, and searches them.
func (b *Builder) scanDense(w *worker, nodes []grow.Node, j *job, features []denseFeature) (found [2]grow.Split) {
	from, to := features[0].from, features[len(features)-1].to
	for side, node := range j.nodes {
		h := b.dense.held[node]
		if parts := j.parts[side]; len(parts) == 0 {
			subtract(h[from:to], b.dense.held[j.added][from:to])
		} else {
			for _, part := range parts[1:] {
				add(h[from:to], part[from:to])
			}
		}
		if !w.scanner.begin(&nodes[node], b.scale) {
			continue
		}
		for _, f := range features {
			switch feature := &b.matrix.Features[f.number]; {
			case !nodes[node].Features.Has(f.number):
			case feature.Categories != nil:
				w.scanner.categories(f.number, h[f.from:][:feature.Bins()], feature.Categories)
			default:
				w.scanner.numbers(f.number, h[f.from:][:feature.Bins()], nil)
			}
		}
		found[side] = w.scanner.best
	}
	return found
}
